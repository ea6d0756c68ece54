"""How long 400 games against a searching opponent take on one core, in CPU time.

Run `python -m benchmarks.search_speed`. Games start from random two-move openings.
"""

import time

import numpy as np

from actors.opponents.baselines import load_baseline
from actors.opponents.minimax import substitute
from actors.rollouts.jobs import Job
from actors.rollouts.recorders import RecordResults
from games import load_game

GAMES = 400


def match(name: str, first: str, second: str, target: str = "") -> None:
    game, rng = load_game(name), np.random.default_rng(0)
    player, opponent = (load_baseline(text, game)[0] for text in (first, second))
    starts = game.start(GAMES)
    for _ in range(2):
        starts = game.step(starts, game.random_moves(starts, rng))
    Job(player, opponent, 2, RecordResults(), (0, 1), (0,)).run(game)  # lets numba compile
    began = time.process_time()
    Job(player, opponent, GAMES, RecordResults(), (0, 1), (0,), starts).run(game)
    what = f"{name}: {first}" + (f" against {second}" if game.players == 2 else "")
    print(f"{what:<76}{time.process_time() - began:>7.1f} s  {target and f'target {target}'}", flush=True)


if __name__ == "__main__":
    match("connect_four", "random", "minimax:depth=6", "under 30")
    match("connect_four", "minimax:depth=6", "minimax:depth=6", "under 30")
    match("connect_four", "mcts:simulations=1000", "minimax:depth=6")
    for large in ("connect_four", "mnk:rows=9,columns=9,k=5", "mnk:rows=15,columns=15,k=5", "2048"):
        match(large, substitute(load_game(large)), "minimax:depth=2", "about 60 at most")
