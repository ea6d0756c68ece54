"""What we add to a PettingZoo environment's own cost, in CPU time on one core.

Run `python -m benchmarks.pettingzoo_cost [GAME ...]`. A job of random games, recorded with observations as
PPO's are, is set against PettingZoo's usual loop over the same seeds and moves, which chooses nothing and
keeps nothing. The two alternate, and medians are given. We leave out PettingZoo's wrappers that only catch
misuse, so both sides are timed with the environment as it is made, and without those.
"""

import gc
import sys
import time
from functools import partial
from timeit import timeit
from unittest.mock import patch

import numpy as np

from actors.players.player import Uniform
from actors.rollouts.decisions import RecordDecisions
from actors.rollouts.jobs import Job
from actors.rollouts.recorders import RecordResults
from games import load_game
from games.backends.pettingzoo import runners
from games.backends.pettingzoo.game import SEED_MOVES, seed_of
from games.loading import load_rules

GAMES, REPEATS = 128, 41
NAMES = [f"pettingzoo:classic.{name}" for name in ("connect_four_v3", "tictactoe_v3", "rps_v2")]


def aec_loop(env, seats, seed: int, moves: list[int]) -> None:
    env.reset(seed=seed)
    coming = iter(moves)
    for agent in env.agent_iter():
        _, _, terminated, truncated, _ = env.last()
        env.step(None if terminated or truncated else seats[agent].actions[next(coming)])


def parallel_loop(env, seats, seed: int, moves: list[int]) -> None:
    env.reset(seed=seed)
    coming = iter(moves)
    while env.agents:
        env.step({agent: seats[agent].actions[next(coming)] for agent in env.agents})


def compare(name: str) -> None:
    game, player = load_game(name), Uniform()
    envs, seats = (game.create(), game.new_runner().env), {seat.agent: seat for seat in game.seats}
    loop, everyone = parallel_loop if game.parallel else aec_loop, tuple(range(game.players))
    results = Job(player, player, GAMES, RecordResults(), everyone, (0,)).run(game).record
    lines = [line.tolist() for line in np.split(results.moves, results.first[1:-1])]
    job = Job(player, player, GAMES, RecordDecisions(observations=True), everyone, (0,))
    job.run(game)  # lets numba compile
    with patch.object(runners, "_GUARDS", ()):
        wrapped = load_rules(name)
        wrapped.reseeders = game.reseeders
        job.run(wrapped)  # which makes all the environments that it will use

    def replay(env) -> None:
        for line in lines:
            loop(env, seats, seed_of(line), line[SEED_MOVES:])

    tasks = [partial(replay, env) for env in envs] + [partial(job.run, each) for each in (wrapped, game)]
    times = [[timeit(task, gc.enable, time.process_time, 1) for task in tasks] for _ in range(REPEATS)]
    made, bare, ours_made, ours_bare = (
        np.median(times, axis=0) / (len(results.moves) - SEED_MOVES * GAMES) * 1e6
    )
    print(
        f"{name:<36} µs a move, the loop's and ours. As made: {made:.1f} and {ours_made:.1f} "
        f"({ours_made / made - 1:+.0%}, target under +20%). Without wrappers: {bare:.1f} and {ours_bare:.1f} "
        f"({ours_bare / bare - 1:+.0%})",
        flush=True,
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        compare(name)
