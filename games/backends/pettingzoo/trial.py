"""A few games that show whether an environment keeps the promises that training relies on."""

import logging
import math
import random
from collections import defaultdict
from collections.abc import Callable, Hashable
from itertools import cycle, islice
from typing import Any

import numpy as np

from games.backends.pettingzoo.game import SEED_BASE, SEED_MOVES, Environment, Snapshot, seed_of, unrepeatable
from games.game import Array
from games.plugins.guard import guard
from games.plugins.seeding import seeded
from games.plugins.watchdog import QUICK, timed
from games.rules import MAX_MOVES, TERMINAL

_MOVES = 2_000  # in all the games of a fingerprint, unless those would be too few
_FEWEST_GAMES, _MOST_GAMES = 4, 64
_TRIED_SHARE = 4  # there is one game here for so many of those

_GLOBAL_GENERATORS: dict[Callable[[int], None], Callable[[], object]] = {  # how to seed each, and to read it
    random.seed: random.getstate,
    np.random.seed: lambda: [np.asarray(part).tolist() for part in np.random.get_state()],  # noqa: NPY002
}

log = logging.getLogger("selfplay")


def try_out(game: Environment) -> int:
    """Refuse an environment that never ends or does not repeat. Returns how many games to fingerprint."""
    rng = random.Random(0)  # unlike numpy's generators, promised never to change
    game.reseeders = list(_GLOBAL_GENERATORS)
    [first] = _random_games(game, 1, rng)
    games = min(max(_MOVES // len(first), _FEWEST_GAMES), _MOST_GAMES)
    # Games that were played side by side are played again one by one, in environments that have been used.
    played = [first, *_random_games(game, max(games // _TRIED_SHARE, 2), rng)]
    for snapshots in played:
        if (unlike := _first_difference(game, snapshots, snapshots[-1].moves)) is not None:
            raise unrepeatable(unlike.moves)
    if not any(_seed_matters(game, snapshots, rng) for snapshots in islice(cycle(played), games)):
        game.stochastic, game.idle_moves = False, SEED_MOVES
    with guard(f"{game.name} raised"):
        game.reseeders = _generators_used(game, [seed_of(snapshots[-1].line) for snapshots in played], rng)
        if not game.parallel:
            _compare_rewards(game, first[-1].moves)
    return games


def _random_games(game: Environment, count: int, rng: random.Random) -> list[list[Snapshot]]:
    """Each one's positions after the start."""
    games: list[list[Snapshot]] = [[] for _ in range(count)]
    states, live = game.start(count), np.arange(count)
    while len(live):
        if states[0].length < SEED_MOVES:
            moves = [_seed_move(rng) for _ in live]
        else:
            moves = [_pick(legal, rng) for legal in game.legal(states)]
        states = game.step(states, np.array(moves))
        for row, state in zip(live, states, strict=True):
            games[row].append(state)
        going = game.turn(states) != TERMINAL
        states, live = states[going], live[going]
    return games


def _pick(legal: Array, rng: random.Random) -> int:
    return int(np.flatnonzero(legal)[int(rng.random() * legal.sum())])


def _seed_move(rng: random.Random) -> int:
    return SEED_BASE + int(rng.random() * SEED_BASE)


def _first_difference(game: Environment, snapshots: list[Snapshot], moves: list[int]) -> Snapshot | None:
    """The first of a game's positions that these moves do not give again."""
    states = game.start(1)
    for before, move in zip(snapshots, moves, strict=True):
        states = game.step(states, np.array([move]))
        if not before.matches(states[0]):
            return before
    return None


def _seed_matters(game: Environment, snapshots: list[Snapshot], rng: random.Random) -> bool:
    """If it does not, two games with the same actions are one game, and no more evidence than one."""
    moves = [_seed_move(rng) for _ in range(SEED_MOVES)] + snapshots[-1].moves[SEED_MOVES:]
    return _first_difference(game, snapshots, moves) is not None


@timed(QUICK)
def _generators_used(game: Environment, seeds: list[int], rng: random.Random) -> list[Callable[[int], None]]:
    """Seeding one takes as long as a cheap environment's move, so only those that it draws from are."""
    runner = game.new_runner()
    with seeded("trial"):
        before = {reseed: read() for reseed, read in _GLOBAL_GENERATORS.items()}
        for seed in seeds:
            runner.reset(seed)
            for _ in range(SEED_MOVES, game.spec.max_moves or MAX_MOVES):
                if runner.turn == TERMINAL:
                    break
                runner.step(_pick(game.layout.legal(np.frombuffer(runner.view, np.uint8)), rng))
        return [reseed for reseed, read in _GLOBAL_GENERATORS.items() if read() != before[reseed]]


@timed(QUICK)
def _compare_rewards(game: Environment, line: list[int]) -> None:
    """An AEC environment gives its rewards twice, and a slip in its bookkeeping makes the two differ."""
    runner = game.new_runner()
    told: dict[Hashable, float] = defaultdict(float)
    step = runner.env.step

    def noting(action: Any) -> None:
        told[runner.env.agent_selection] += float(np.sum(runner.env.last(observe=False)[1]))
        step(action)

    runner.env.step = noting
    with seeded("trial"):
        for length in range(SEED_MOVES, len(line) + 1):
            game.play(runner, line, length)
    for seat, paid in zip(game.seats, runner.returns, strict=True):
        if runner.turn == TERMINAL and not math.isclose(told[seat.agent], paid, rel_tol=1e-4, abs_tol=1e-4):
            log.warning(
                "%s: in one game %s got %g by `rewards`, which is what counts here, but %g by last(). "
                "PettingZoo's api_test shows where they part",
                *(game.name, seat.agent, paid, told[seat.agent]),
            )
            return
