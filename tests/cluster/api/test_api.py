"""The Python API: `cluster.train`, `league.read_standings` and `league.load_player`."""

import dataclasses
import logging
import os
import re
import signal
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from cluster import train
from games import UserError
from league import load_player, read_standings
from league.storage.run import Run
from tests.support import small_runs
from tests.support.waiting import until

QUICK = {"actors": 0, "rounds": 2, "jobs": 2, "games_per_job": 100, "mlflow": {"enabled": False}}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return small_runs.train(tmp_path_factory.mktemp("runs") / "run", "learner.discount=0.9")


def hashes(run):
    return [member.hash for record in run.generations() for member in record.members]


def test_the_documented_code_runs(tmp_path, monkeypatch, capsys):
    [code] = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[3] / "docs/python.md").read_text(), re.S
    )
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert capsys.readouterr().out.count("champion") == 1


def test_a_thread_trains_the_commands_members_and_the_process_is_left_as_it_was(run, tmp_path, caplog):
    def process():
        logs = [
            (log.level, list(log.handlers), log.propagate) for log in map(logging.getLogger, ("", "selfplay"))
        ]
        return logs, list(map(signal.getsignal, (signal.SIGINT, signal.SIGTERM))), dict(os.environ)

    caplog.set_level(logging.INFO, "selfplay")
    before, settings = process(), {**QUICK, "generations": np.int64(3), "learner": {"discount": 0.9}}
    with ThreadPoolExecutor() as threads:
        location = threads.submit(train, out=tmp_path / "é run", **settings).result()
    assert process() == before and "generation 3" in caplog.text
    assert hashes(Run(location)) == hashes(run)


@pytest.mark.slow
def test_it_trains_on_ray_and_publishes(run, tmp_path):
    settings = {**QUICK, "actors": 1, "mlflow": {"enabled": True}, "learner": {"discount": 0.9}}
    assert hashes(Run(train(out=tmp_path / "run", generations=3, **settings))) == hashes(run)
    assert (tmp_path / "mlflow.db").exists()


def test_mistakes_in_training_are_user_errors():
    with pytest.raises(UserError, match="did you mean 'seed'"):
        train(sed=1)
    with pytest.raises(UserError, match=r"PATH\.py:Class"):
        train(game=object())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_driver_stops_with_its_caller(tmp_path, number):
    run = Run(tmp_path / "run")
    code = (
        "import signal, cluster; signal.signal(signal.SIGINT, signal.default_int_handler); "
        f"cluster.train(out={run.location!r}, time='3m', **{QUICK})"
    )
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, text=True) as caller:
        until(run.count)
        caller.send_signal(number)
        assert ("KeyboardInterrupt" in caller.communicate()[1]) == (number == signal.SIGINT)
    assert run.state() == "stopped"


def test_standings_are_the_commands(cli, run):
    rows, listed = (
        read_standings(Path(run.location)),
        cli("standings", run.location, "--json").json["members"],
    )
    fields = ("name", "elo", "elo_low", "elo_high", "exploitability")
    assert [[getattr(row, f) for f in fields] for row in rows] == [[row[f] for f in fields] for row in listed]
    assert [row.player for row in rows if row.champion] == [load_player(run.location).name]
    with pytest.raises(dataclasses.FrozenInstanceError):
        rows[0].elo = 0


def test_moves_are_seeded_and_follow_the_probabilities(cli, run):
    player = load_player(f"{run.location}@2:noise=0.5")
    [analysed] = cli("analyze", player.name, "--json", input="4,0").json["positions"]
    moves = [player.move([4, 0], seed=seed) for seed in range(1000)]
    assert moves[:20] == [player.move("40", seed=seed) for seed in range(20)]
    assert moves[0].probabilities == tuple(analysed["policy"].get(str(action), 0) for action in range(9))
    counts = Counter(move.action for move in moves)
    assert [counts[action] / 1000 for action in range(9)] == pytest.approx(moves[0].probabilities, abs=0.05)


def test_one_seed_does_not_tie_a_games_moves_together():
    player = load_player("random", game="rock_paper_scissors")
    firsts = [player.move(seed=seed).action for seed in range(300)]
    ties = sum(player.move([first], seed=seed).action == first for seed, first in enumerate(firsts))
    assert 70 < ties < 130


def test_a_search_gives_a_move_and_no_probabilities():
    move = load_player("mcts:simulations=200", game="mnk").move(np.array([0, 3, 1, 4]), seed=0)
    assert (move.action, move.probabilities) == (2, None)


@pytest.mark.parametrize(
    ("moves", "seed", "complaint"),
    [([4, 4], 0, "illegal"), ([0, 3, 1, 4, 2], 0, "over"), ([1.5], 0, "action numbers"), ([], -1, "seed")],
)
def test_bad_moves_are_user_errors(run, moves, seed, complaint):
    with pytest.raises(UserError, match=complaint):
        load_player(run.location).move(moves, seed=seed)


def test_importing_the_api_loads_nothing_heavy():
    code = "import sys; from cluster import train; from league import *; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "league.api.players" in loaded and not {"ray", "mlflow", "torch"} & set(loaded)
