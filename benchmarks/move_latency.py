"""How long `player.move(position=...)` takes with search, in CPU time on one core.

Run `python -m benchmarks.move_latency [RUN]`. Without a run, it first trains `othello-alphazero` for about a
minute. The positions come from the first 40 moves of seeded random games, and each counts its best of 3 runs.
"""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import league
from benchmarks.measures import seconds, show
from games import load_game
from games.game import Game
from games.rules import TERMINAL

GAMES, MOVES, EVERY = 4, 40, 4
SHORT_RUN = ["generations=1", "rounds=4", "actors=0", "mlflow.enabled=false", "league.rating_games=2"]


def positions(game: Game) -> list[str]:
    rng, states, texts = np.random.default_rng(0), game.start(GAMES), []
    for move in range(MOVES + 1):
        if move % EVERY == 0:
            texts += game.to_text(states[game.turn(states) >= 0])
        states = game.step(states, game.random_moves(states, rng))
        states = states[game.turn(states) != TERMINAL]
    return list(dict.fromkeys(texts))


def train(folder: Path) -> str:
    run, selfplay = str(folder / "othello"), Path(sys.executable).with_name("selfplay")
    command = [str(selfplay), "train", "othello-alphazero", *SHORT_RUN, "--out", run]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return run


def measure(run: str, simulations: int) -> None:
    player = league.load_player(f"{run}:simulations={simulations}")
    texts = positions(load_game(player.game))
    times = [1e3 * seconds(partial(player.move, position=text), repeats=3) for text in texts]
    what = f"{player.game}, {simulations} simulations, {len(texts)} positions"
    target = "under 50" if (player.game, simulations) == ("othello", 400) else ""
    show(f"{what}: median", float(np.median(times)), "ms a move", target)
    show(f"{what}: worst", max(times), "ms a move", target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", nargs="?", help="an AlphaZero run, whose game has a text form")
    parser.add_argument("--simulations", type=int, default=400)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(arguments.run or train(Path(scratch)), arguments.simulations)
