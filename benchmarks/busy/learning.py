"""Whether learning survives a cluster's settings: `connect-four-alphazero` with and without, at equal games.

Run `python -m benchmarks.busy.learning FOLDER [SEED]`. Both train at once in a process each, for about 12
minutes, which gives the members that any cluster would. Finished runs are only read again.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.graded_positions import POSITIONS, REFERENCE
from benchmarks.measures import show
from benchmarks.presets import SELFPLAY
from league.evaluation.wrong_moves import wrong_move_share
from league.players import load_players

SHARED = "connect-four-alphazero", "actors=0", "mlflow.enabled=false", "lower_bound.every=0"
# The round is twice as large. Its jobs stay large too, since their size only changes the speed and the seeds.
SETTINGS = {"two": (), "cluster": ("jobs=4", "rounds=4", "lag=2", "league.rating_lag=1", "learner.shards=8")}


def wrong_moves(member: str, positions: Path) -> float:
    lineup = load_players([member])
    return wrong_move_share(lineup.game, lineup.entrants[0].player, np.random.default_rng(0), positions)


def main(folder: str, seed: str = "11") -> None:
    runs = {name: f"{folder}/{name}-{seed}" for name in SETTINGS}
    commands = ([*SELFPLAY, "train", *SHARED, *SETTINGS[n], f"seed={seed}", "--out", runs[n]] for n in runs)
    for process in [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]:
        if process.wait():
            sys.exit(process.returncode)
    for simulations in (0, 200):
        for title, positions in ("1,800 graded", POSITIONS), ("600 reference", REFERENCE):
            two, cluster = (
                wrong_moves(f"{run}@latest:simulations={simulations}", positions) for run in runs.values()
            )
            what = f"{simulations} simulations, {title}: {cluster:.2%} against {two:.2%}"
            show(what, cluster / two, "times", "0.8 to 1.2")


if __name__ == "__main__":
    main(*sys.argv[1:])
