"""How fast games are played, compiled and measured on one core, each figure beside its target.

Run `python -m benchmarks.game_speed`. Times are CPU time; an empty cache makes every game compile afresh.
"""

import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable

import numpy as np

from actors.players.player import Uniform
from actors.players.table import tabulate
from actors.rollouts.jobs import Job
from actors.rollouts.recorders import RecordResults
from benchmarks.measures import peak_megabytes, seconds, show
from games import load_game
from games.compilation.compiled import Compiled
from games.exact.response import exploitability
from learners.gradients.ppo import Ppo, PpoSettings
from learners.learner import Round


def random_play() -> None:
    player, rng = Uniform(), np.random.default_rng(0)

    def job(games: int) -> Job:
        return Job(player, player, games, RecordResults(), (0, 1), (0,))

    leduc, connect_four, puzzle = map(load_game, ("leduc_poker", "connect_four", "2048"))
    show("Leduc, a job", 0.1 / seconds(lambda: job(100_000).run(leduc)), "million games/s", "at least 2")
    taken = seconds(lambda: connect_four.playouts(connect_four.start(200_000), rng))
    show("Connect Four, playouts", 0.2 / taken, "million games/s", "at least 1")
    show("Connect Four, a job", 0.004 / seconds(lambda: job(4000).run(connect_four)), "million games/s")
    # Two tiles are placed at the start and one after each slide; only slides count as moves.
    slides = (job(4000).run(puzzle).moves / 4000 - 2) / 2
    taken = seconds(lambda: puzzle.playouts(puzzle.start(20_000), rng))
    show("2048, playouts", 0.02 * slides / taken, "million moves/s", "at least 5")
    show("2048, a job", 0.004 * slides / seconds(lambda: job(4000).run(puzzle)), "million moves/s")


def ppo_moves_per_second(name: str, games: int = 256) -> float:
    """Playing and learning together, with the default settings."""
    game, rng = load_game(name, budget=0), np.random.default_rng(0)
    learner, round, moves = Ppo(game, PpoSettings(device="cpu"), rng), Round(0, 0, games, rng), []

    def train() -> None:
        [request] = learner.requests(round)
        batch = Job(request.player, request.player, games, request.recorder, (0, 1), (len(moves),)).run(game)
        learner.update([[batch]], round)
        moves.append(batch.moves)

    taken = seconds(train)
    return np.mean(moves) / taken


def ppo() -> None:
    for title, name in (
        ("6×6 Othello, plain Python", "examples/othello.py:PlainOthello:size=6"),
        ("6×6 Othello, fast rules", "examples/othello.py:FastOthello:size=6"),
        ("6×6 Othello, built in", "othello:size=6"),
        ("Connect Four", "connect_four"),
    ):
        show(f"PPO on {title}", ppo_moves_per_second(name) / 1e3, "thousand moves/s")


def measure(name: str, target: str, repeats: int) -> None:
    game = load_game(name)
    assert isinstance(game, Compiled)
    table = tabulate(game, Uniform())
    taken = seconds(lambda: exploitability(game, table), repeats)
    show(f"{name}, exact exploitability", 1000 * taken, "ms", target)


def load(name: str, target: str) -> None:
    began = time.process_time()
    game = load_game(name)
    compiled = isinstance(game, Compiled)
    show(f"{name}, {'compiled' if compiled else 'found too large'}", time.process_time() - began, "s", target)
    if isinstance(game, Compiled):
        show(f"{name}, size", len(game.tree.turn) / 1e6, "million nodes")
        measure(name, "", repeats=1)
    show(f"{name}, peak memory", peak_megabytes() / 1e3, "GB", "under 4")


def alone(work: Callable[..., None], *arguments: object) -> None:
    """In a process of its own, so that the peak memory is its own too."""
    process = multiprocessing.get_context("spawn").Process(target=work, args=arguments)
    process.start()
    process.join()
    if process.exitcode:
        raise SystemExit(process.exitcode)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["SELFPLAY_CACHE"] = cache
        for large in ("connect_four", "2048", "mnk:rows=5,columns=5,k=4", "mnk:rows=15,columns=15,k=5"):
            alone(load, large, "")
        alone(load, "mnk:rows=4,columns=4,k=4", "under 120")
        random_play()
        ppo()
        measure("leduc_poker", "under 0.3", repeats=100)
        measure("liars_dice", "under 10", repeats=20)
