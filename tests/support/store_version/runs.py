"""A run of every learner and kind of member, a sweep and a registered model, with what each then did."""

import runpy
import shlex
import shutil
from pathlib import Path

from actors.players.frozen import KINDS
from games import UserError
from league.storage.run import Run
from learners.catalogue import LEARNERS
from tests.support.small_runs import quick
from tests.support.store_version.members import ALPHAZERO, BOARD, NETWORK, answers
from tests.support.store_version.writing import ROOT, document, keep, selfplay, write

SHORT = (
    "generations=2 rounds=4 games_per_job=20 league.baselines=[] league.rating_games=2 lower_bound.every=0"
)
KUHN, OSHI_ZUMO = "game=kuhn_poker", "game=oshi_zumo:coins=4,size=1"
NEURAL = f"{NETWORK} learner.learning_rate=0.01 learner.batch_size=32"
BUFFERS = " ".join(
    f"learner.buffers.{each}"
    for each in (
        "always=true",
        "replay=100",
        "reservoir=100",
        "batch_size=16",
        "target_steps=7",
        "anticipation=0.5",
    )
)
RUNS = {
    "q-learning": f"{BOARD} learner=q_learning",
    "dqn": f"{BOARD} learner=dqn {NEURAL} learner.replay=100 learner.target_steps=7",
    "td-table": f"{BOARD} learner=td learner.function=table",
    "td-shaped": f"{BOARD} learner=td learner.function=table learner.rewards.draw=0.5",
    "td-network": f"{BOARD} learner=td learner.function=network {NEURAL}",
    "td-ntuples": "game=2048 games_per_job=1 learner=td learner.tuples=[[0,1],[1,5]]",
    "bootstrap": f"{BOARD} learner=bootstrap learner.tuples=[[0,1,2],[0,4,8]]",
    "alphazero": f"{ALPHAZERO} {NEURAL} learner.window=100 learner.bfloat16=false",  # as on any CPU
    "fsp": f"{KUHN} learner=fsp",
    "nfsp": f"{KUHN} learner=nfsp {NETWORK}",
    "nfsp-buffered": f"{KUHN} learner=nfsp {NETWORK} {BUFFERS}",
    "xfp": f"{KUHN} learner=xfp",
    "league-fsp": f"{KUHN} learner=league_fsp",
    "psro": f"{KUHN} learner=psro rounds=2",
    "psro-learned": f"{KUHN} learner=psro learner.response=learned rounds=9 games_per_job=200",
    "psro-by-history": "game=oshi_zumo:coins=6,size=1 learner=psro rounds=2",
    "minimax-q": f"{OSHI_ZUMO} learner=minimax_q",
    "reinforce": f"{OSHI_ZUMO} learner=reinforce",
    "reinforce-network": f"{KUHN} learner=reinforce {NETWORK}",
    "ppo": f"{KUHN} learner=ppo {NEURAL} learner.kl=0.1 learner.anchor_rate=0.1",
    "matrix": "game=matrix:file=biased_rock_paper_scissors.csv learner=reinforce",
    "own-game": "game=dots_and_boxes.py:DotsAndBoxes:rows=1,columns=2 league.baselines=my_bot.py:Central",
    "own-game-uncompiled": "game=minefield.py:Minefield:rows=2 node_budget=0",
    "own-batched-game": "game=batched_nim.py:Nim",
    "own-learner": f"{KUHN} learner=my_learner.py:RegretMatching",
    "own-learner-and-network": f"{KUHN} learner=imitator.py:Imitator"
    " learner.network.module=my_network.py:Residual:width=4,blocks=1",
}
SWEEP = (
    "sweep leduc-fsp leduc-xfp game=kuhn_poker rounds=2 games_per_job=50 actors=0 mlflow.enabled=false"
    " --out sweep"
)
TEST_VECTORS = 4


def store_runs(folder):
    for source in (ROOT / "examples", ROOT / "tests/compatibility/user_code"):
        shutil.copytree(source, ".", dirs_exist_ok=True)
    recorded, exported = {}, {}
    for name, settings in RUNS.items():
        run = f"trained/{name}"
        status = document("train", *quick(*SHORT.split(), *settings.split()), "--out", run)
        Path(run, "states/000001.safetensors").unlink()  # or an unreadable state would be replayed from it
        keep(run, f"kept/{name}")
        exported |= exports(name)
        evaluated = document("evaluate", f"{run}@latest", "--against", "random", "--actors", 0)
        figures = evaluated["opponents"][0] | evaluated
        recorded[name] = {
            "hashes": [generation["hash"] for generation in status["generations"]],
            "elo": {row["name"]: row["elo"] for row in document("standings", run)["members"]},
            "answers": answers(Path(run, "members/main-2.safetensors")),
            "evaluated": {key: figures[key] for key in ("exact", "exploitability", "payoff")},
            "resumed": resumed(run),
        }
    check_coverage([Run(f"trained/{name}") for name in RUNS])
    keep("kept", folder / "trained")  # git ignores any folder called runs
    write(folder / "trained.json", recorded)
    write(folder / "exports.json", exported)


def check_coverage(runs):
    learners = {run.manifest().config["learner"]["name"] for run in runs}
    kinds = {run.member(run.generations()[0].members[0]).frozen.kind for run in runs}
    kinds.add("member-mixture")  # no learner's: see `store_mixture`
    assert not (missing := (set(LEARNERS) - learners) | (set(KINDS) - kinds)), f"add to RUNS: {missing}"


def exports(name):
    found = {}
    for file in (f"{name}.json", f"{name}.onnx"):
        try:
            selfplay("export", f"trained/{name}@latest", "--out", file)
        except UserError:
            continue  # not a format for this kind of member
        manual = runpy.run_path("load_export.py")["load"](file).manual
        step = -(-len(manual["tests"]) // TEST_VECTORS)
        found[file] = {"fields": list(manual), "tests": manual["tests"][::step]}
    return found


def resumed(run):
    last = document("train", run, "generations=3")["generations"][-1]
    return {
        "games": last["games"],
        "exploitability": last["exploitability"],
        "metrics": Run(run).generations()[-1].members[0].metrics,
        "answers": answers(Path(run, "members/main-3.safetensors")),
    }


def store_sweep(folder):
    def finals(command):
        selfplay(*shlex.split(command))
        [comparison] = document("compare", "sweep")["comparisons"]
        return {group["label"]: group["final"]["mean"] for group in comparison["groups"]}

    first, extension = finals(f"{SWEEP} generations=2 --seeds 0-1"), f"{SWEEP} generations=3 --seeds 0-2"
    keep("sweep", folder / "sweep")
    write(
        folder / "sweep.json", {"finals": first, "extension": extension, "extended_finals": finals(extension)}
    )


def store_model(folder):
    """The files of the version that training registered, fetched through the registry."""
    settings = quick("generations=1", "mlflow.enabled=true", "learner=ppo", *NEURAL.split())
    address = document("train", *settings, "--out", "runs/mine")["mlflow_model"]

    from mlflow import MlflowClient  # only now, since training turns its telemetry off

    client = MlflowClient(f"sqlite:///{Path('runs/mlflow.db').resolve()}")
    source = client.get_model_version_by_alias(*address.removeprefix("models:/").split("@")).source
    keep(source.removeprefix("file://"), folder / "model")
    write(folder / "model.json", answers(folder / "model/member.safetensors"))
