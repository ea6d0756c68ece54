"""How fast the exact solvers are on one core, each figure beside its target.

Run `python -m benchmarks.solvers`. Times are CPU time, with kernels compiled and no answer remembered.
"""

import csv
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from actors.opponents.minimax import minimax
from actors.players.player import Uniform
from actors.rollouts.jobs import Job
from actors.rollouts.recorders import RecordCounts, RecordResults, RecordTrajectories
from benchmarks.measures import seconds, show
from games import Game, load_game
from games.builtin import connect_four_solver
from games.exact import markov
from games.exact.response import exploitability
from games.exact.saddle_point import cfr_plus, linear_programme
from games.game import States

POSITIONS = Path(__file__).parents[1] / "tests/data/connect_four_positions.csv"


def equilibria() -> None:
    leduc, dice, soccer = map(load_game, ("leduc_poker", "liars_dice", "soccer"))
    for what, game, solve, target in [
        ("Leduc, linear programme", leduc, linear_programme, "1e-4 in under 2"),
        ("Leduc, 3,000 iterations of CFR+", leduc, partial(cfr_plus, iterations=3000), "1e-4 in under 2"),
        ("liar's dice, linear programme", dice, linear_programme, ""),
    ]:
        gap = exploitability(game, solve(game.sequences))
        show(f"{what}, to {gap:.1g}", seconds(partial(solve, game.sequences), 1), "s", target)
    show("soccer, Shapley's iteration", seconds(lambda: markov.solve(soccer.tree)), "s")


def recording() -> None:
    game, player = load_game("leduc_poker"), Uniform()
    for recorder, target in (
        (RecordResults(), "at least 2"),
        (RecordCounts(), "at least 2"),
        (RecordTrajectories(), ""),
    ):
        taken = seconds(partial(Job(player, player, 100_000, recorder, (0, 1), (0,)).run, game))
        show(f"Leduc, a job with {type(recorder).__name__}", 0.1 / taken, "million games/s", target)


def cold(work: Callable[[], object]) -> float:
    """Seconds, starting from an empty transposition table."""
    connect_four_solver._table().fill(0)
    began = time.process_time()
    work()
    return time.process_time() - began


def random_positions(game: Game, plies: int, count: int) -> States:
    """From random play, leaving out those with an immediate win, which need no search."""
    rng, states = np.random.default_rng(0), game.start(20 * count)
    for _ in range(plies):
        states = game.step(states, game.random_moves(states, rng))
        states = states[game.turn(states) >= 0]
    rows, moves, _ = game.moves(states)
    return np.delete(states, rows[game.turn(game.step(states[rows], moves)) < 0], axis=0)[:count]


def perfect_connect_four() -> None:
    game = load_game("connect_four")
    with POSITIONS.open() as file:
        lines = [[int(move) for move in row["moves"]] for row in csv.DictReader(file)]
    samples = {
        "reference": np.concatenate([game.replay(line) for line in lines if len(line) == 14]),
        "random": random_positions(game, 14, 100),
    }
    for solve, what in (
        (connect_four_solver.values, "value"),
        (connect_four_solver.action_values, "all columns"),
    ):
        solve(game, game.replay(max(lines, key=len)))
        for sample, states in samples.items():
            taken = np.mean([cold(partial(solve, game, state[None])) for state in states])
            show(
                f"Connect Four, {len(states)} {sample} positions of 14 plies, {what}",
                1000 * taken,
                "ms",
                "under 60",
            )
    show("Connect Four, the start", cold(lambda: connect_four_solver.action_values(game, game.start(1))), "s")
    for name, opponent in ("random", Uniform()), ("itself", minimax(game)):
        job = Job(minimax(game), opponent, 400, RecordResults(), (0, 1), (0,), random_positions(game, 2, 400))
        show(f"Connect Four, 400 games of minimax against {name}", cold(partial(job.run, game)), "s")


if __name__ == "__main__":
    equilibria()
    recording()
    perfect_connect_four()
