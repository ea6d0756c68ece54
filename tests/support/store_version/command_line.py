"""Commands and their flags, configuration keys, and the fields of every JSON document."""

import json
import re
import shlex
import shutil
import tempfile
from contextlib import chdir

from typer.main import get_command

from cluster.cli.app import app
from configs.plan import read_plan
from learners.catalogue import find_learner
from tests.compatibility.outlines import json_types, settings_keys
from tests.support.store_version.writing import document, selfplay, write

# With the sections that are empty by default filled in.
LEAGUE = """
    game=kuhn_poker time=10m actors=2:4 node_budget=1000 league.thinning.latest=5 league.matchmaking=nash
    agents.hunter.role=main_exploiter agents.hunter.start=main lower_bound.learner.name=q_learning
    cluster.job_timeout=90s mlflow.group=paper mlflow.uri=sqlite:///mlflow.db
"""
GAMES = {"minimax_q": "soccer"} | dict.fromkeys(("td", "bootstrap", "alphazero"), "tic_tac_toe")

LOCAL = "actors=0 mlflow.enabled=false generations=1 rounds=2 games_per_job=20"
SAMPLED = "--games 20 --actors 0"
BOUND = "lower_bound.always=true lower_bound.every=1 lower_bound.games=100 lower_bound.scoring_games=100"
DOCUMENTS = {
    "train": f"train tic-tac-toe {LOCAL} {BOUND} --out new --json",
    "sweep": f"sweep leduc-fsp game=kuhn_poker {LOCAL} --vary learner.sweeps=1,2 --seeds 0 --out new --json",
    "status": "status run --json",
    "status-one-player": "status trained/td-ntuples --json",
    "standings": "standings run --top 3 --json",
    "standings-sampled": "standings trained/own-game-uncompiled --json",
    "standings-one-player": "standings trained/td-ntuples --json",
    "levels": "standings run --levels 2 --json",
    "compare": "compare sweep --json",
    "compare-games": "compare sweep --x games --at 200 --json",
    "compare-time": "compare sweep --x time --metric elo --json",
    "compare-seconds": "compare sweep --x seconds --json",
    "compare-generation": "compare sweep --x generation --at 1 --json",
    "evaluate": "evaluate trained/q-learning --json",
    "evaluate-poker": "evaluate run@latest:noise=0.1 --against random --against minimax --json",
    "evaluate-sampled": f"evaluate trained/q-learning {SAMPLED} --opening-moves 1 --seed 1 --json",
    "evaluate-one-player": f"evaluate trained/td-ntuples {SAMPLED} --json",
    "evaluate-positions": "evaluate random --game tic_tac_toe --positions positions/graded.csv --json",
    "arena": "arena run@1 run@rival-4 minimax --json",
    "arena-sampled": f"arena trained/q-learning mcts:simulations=4 minimax:depth=1 {SAMPLED} --json",
    "solve": "solve --game tic_tac_toe --moves 40 --json",
    "solve-poker": "solve --game kuhn_poker --json",
    "solve-simultaneous": "solve --game oshi_zumo:coins=4,size=1 --json",
    "analyze": "analyze trained/q-learning --json",
    "check-game": "check tic_tac_toe --json",
    "check-game-sampled": "check kuhn_poker --node-budget 0 --json",
    "check-configuration": "check leduc-league seed=1 --json",
    "list": "list --json",
    "export": "export trained/fsp --format json",
    "export-network": "export trained/ppo:noise=0.1",
    "export-by-hash": "export trained/own-game-uncompiled",
    "export-by-history": "export trained/psro-by-history",
}
POSITIONS = "stage,moves," + ",".join(f"column_{n}" for n in range(9)) + "\nopening,041,,,0,-1,,-1,-1,-1,-1\n"


def store_commands(folder):
    flags = {
        name: {
            flag: not option.is_flag
            for option in command.params
            for flag in option.opts + option.secondary_opts
            if flag.startswith("-")
        }
        for name, command in get_command(app).commands.items()
    }
    with_json = {name for name in flags if "--json" in flags[name]}
    assert with_json <= {command.split()[0] for command in DOCUMENTS.values()}, "add one to DOCUMENTS"
    write(folder / "flags.json", flags)
    listed = document("list")
    write(folder / "catalogue.json", {kind: [entry["name"] for entry in listed[kind]] for kind in listed})


def store_settings(folder):
    learners = [entry["name"] for entry in document("list")["learners"]]
    models = {"run": type(read_plan(None).config)} | {name: find_learner(name).Settings for name in learners}
    write(folder / "keys.json", {name: settings_keys(model) for name, model in models.items()})
    cases = {name: f"game={GAMES.get(name, 'kuhn_poker')} learner={name}" for name in learners}
    resolved = {
        name: document("check", *text.split())["config"]
        for name, text in (cases | {"league": LEAGUE}).items()
    }
    write(folder / "configurations.json", resolved)


def store_documents(folder):
    (folder / "positions").mkdir(exist_ok=True)
    (folder / "positions/graded.csv").write_text(POSITIONS)
    recorded = {}
    for name, command in DOCUMENTS.items():
        needs = sorted(set(re.findall(r"(?<= )(trained/[\w-]+|run\b|sweep|positions)", command)))
        typed = "-\n1,1\n" * (name == "analyze")
        with chdir(tempfile.mkdtemp(dir=".")):
            for need in needs:
                shutil.copytree(folder / need, need)
            types = json_types(json.loads(selfplay(*shlex.split(command), input=typed)))
        recorded[name] = {"command": command, "needs": needs, "input": typed, "types": types}
    write(folder / "documents.json", recorded)
