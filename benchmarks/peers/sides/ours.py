"""Our side of the rows that time a function and not the command."""

import os
import tempfile

import numpy as np

from actors.players.player import Uniform
from actors.players.table import tabulate
from actors.rollouts.jobs import Job
from actors.rollouts.recorders import RecordResults, RecordTrajectories
from benchmarks.peers.sides import fastest, timed
from games import load_game
from games.compilation.compiled import Compiled
from games.compilation.unmerged import with_recall
from games.exact import response, saddle_point
from games.game import Game
from league.storage.run import Run
from learners.learner import Round, Settings
from learners.responses.xfp import FictitiousPlay

_BATCH = 4096  # as Pgx's
_CFR_ITERATIONS = 1000  # in a timed call, which also builds the payoff matrix


def exploitability(game: str, seconds: float, unmerged: bool = False, tabulating: bool = False) -> dict:
    """Of uniform play. With `tabulating`, every call first asks the policy about each information state."""

    def load() -> tuple[Compiled, np.ndarray]:
        compiled = with_recall(load_game(game)) if unmerged else load_game(game)
        table = tabulate(compiled, Uniform())
        response.exploitability(compiled, table)  # the first call finishes the set-up
        return compiled, table

    with tempfile.TemporaryDirectory() as empty:
        os.environ["SELFPLAY_CACHE"] = empty
        set_up, (compiled, table) = timed(load)

    def measure() -> float:
        # A new policy each time, since a policy's table is cached.
        return response.exploitability(compiled, tabulate(compiled, Uniform()) if tabulating else table)

    taken, value = fastest(measure, seconds)
    return {"seconds": taken, "set_up": set_up, "exploitability": value}


def xfp(iterations: int, seconds: float) -> dict:
    game, rng = load_game("leduc_poker"), np.random.default_rng(0)
    learner, any_round = FictitiousPlay(game, Settings(), rng), Round(0, 0, 0, rng)
    for _ in range(iterations):
        learner.update([], any_round)
    value = response.exploitability(game, tabulate(game, learner.policy()))
    return {"seconds": fastest(lambda: learner.update([], any_round), seconds)[0], "exploitability": value}


def cfr_plus(iterations: int, seconds: float) -> dict:
    game = load_game("leduc_poker")
    value = response.exploitability(game, saddle_point.cfr_plus(game.sequences, iterations))
    taken, _ = fastest(lambda: saddle_point.cfr_plus(game.sequences, _CFR_ITERATIONS), seconds)
    return {"seconds": taken / _CFR_ITERATIONS, "exploitability": value}


def random_play(game: str, seconds: float, recorded: bool) -> dict:
    rules, player = load_game(game), Uniform()
    if not recorded:
        return _playouts(rules, _BATCH, seconds)
    job = Job(player, player, _BATCH, RecordTrajectories(observations=True), (0, 1), (0,))

    def payoffs() -> np.ndarray:
        steps = job.run(rules).record
        return np.bincount(steps.games, steps.rewards * (steps.seats == 0), _BATCH)

    return _play_figures(payoffs(), fastest(lambda: job.run(rules), seconds)[0])


def playouts(game: str, games: int, seconds: float) -> dict:
    """By the game's own rules, with no attempt to compile its graph."""
    return _playouts(load_game(game, budget=0), games, seconds)


def _playouts(game: Game, games: int, seconds: float) -> dict:
    def play() -> np.ndarray:
        return game.playouts(game.start(games), np.random.default_rng(0))

    return _play_figures(play(), fastest(play, seconds)[0])


def _play_figures(payoffs: np.ndarray, seconds: float) -> dict:
    games = len(payoffs)
    return {"rate": games / seconds, "payoff": payoffs.mean(), "error": payoffs.std() / games**0.5}


def game_lengths(run: str, game: str, games: int) -> list[float]:
    """The mean number of moves when each generation's member plays itself."""
    rules, stored, lengths = load_game(game), Run(run), []
    for generation in stored.generations():
        player = stored.member(generation.members[0]).frozen.to_player()
        lengths.append(Job(player, player, games, RecordResults(), (0, 1), (0,)).run(rules).moves / games)
    return lengths
