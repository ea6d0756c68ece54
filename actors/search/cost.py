"""Roughly how long a search takes, so that one that would run for hours is refused before it starts.

Estimates come from the shape of a few seeded random games (after Knuth 1975), never from a clock:
every machine accepts the same players and picks the same defaults. They are in seconds of one core
for one player's moves in one game, when many games are played at once. At a table, that player is the
opponent, who fills the seats of every side but one.
"""

from bisect import bisect_right
from functools import lru_cache

import numpy as np

from actors.search.alpha_beta import MAX_DEPTH
from actors.search.uct import NODES_AT_ONCE
from games.backends.interpreted import Interpreted
from games.capabilities import FusedSearch
from games.compilation.compiled import Compiled, source_of
from games.game import Array, Game
from games.rules import TERMINAL

LONGEST_GAME = 20.0  # seconds; an evaluation's 400 games then take over two hours

_GAMES = 16
_NUMPY_CALLS = 6e-5  # seconds for one simulation's calls, whatever the size of the batch
_SURVIVAL = 4  # a single player who searches lasts this many times longer than a random one


def minimax_seconds(game: Game, depth: int, trained: bool = False) -> float:
    """Or max-n's, unless the game is scalar. `trained` says that a member gives the values at the leaves."""
    source = source_of(game)
    if isinstance(source, FusedSearch) and game.scalar and not trained:
        return _searches(game) * _nodes(game, depth, pruning=0.65) * source.node_seconds
    if isinstance(game, Compiled):
        node = 5e-8 if game.scalar else 1e-5 if game.has_evaluation else 2e-7  # max-n asks the rules anew
        visits = depth if game.tree.cyclic and not game.scalar else 1  # of one node, at different depths
        return _searches(game) * min(_nodes(game, depth, pruning=1), visits * len(game.tree.child)) * node
    pruning = 1 if game.stochastic or game.players == 1 or not game.scalar else 0.8
    leaves = _nodes(game, depth, pruning, through_chance=trained)
    return _searches(game) * leaves * ((1e-5 if isinstance(game, Interpreted) else 2e-7) + 3e-6 * trained)


def mcts_seconds(game: Game, simulations: int) -> float:
    playout = float(np.mean([len(deciding) for deciding, _ in _random_games(game)])) / 2
    per_move = 1e-5 if isinstance(game, Interpreted) else 6e-8
    calls = _NUMPY_CALLS / np.clip(NODES_AT_ONCE // simulations, 1, 100)
    return float(_searches(game) * simulations * ((playout + 10) * per_move + calls))


def rules_seconds(game: Game) -> float:
    """What the rules themselves take, for all players."""
    moves = float(np.mean([len(deciding) for deciding, _ in _random_games(game)]))
    return moves * (2e-5 if isinstance(game, Interpreted) else 1e-6)


def typical_moves(game: Game) -> int:
    """How many moves the players make between them in a random game: the median."""
    return int(np.median([deciding.sum() for deciding, _ in _random_games(game)]))


def game_shape(game: Game) -> tuple[float, int, float]:
    """The players' moves in a game, as a mean and at most, and the mean number of legal ones."""
    deciding, branches = map(np.concatenate, zip(*_random_games(game), strict=True))
    moves = max(_decisions(game), 1)
    longest = max(len(turns) for turns, _ in _random_games(game)) * (_SURVIVAL if game.players == 1 else 1)
    return moves, longest, float(branches[deciding].mean()) if deciding.any() else 1.0


def fewest_moves(game: Game) -> int:
    """How many moves the players make between them in the shortest of a few random games."""
    return int(min(deciding.sum() for deciding, _ in _random_games(game)))


def chance_branches(game: Game) -> float:
    """How many ways chance could go along a random game: the median."""
    logs = [np.log(branches[~deciding]).sum() for deciding, branches in _random_games(game)]
    return float(np.exp(min(np.median(logs), 100)))


def deepest(game: Game, seconds: float, trained: bool = False) -> int:
    """The greatest depth that takes at most this long a game; 0 if there is none."""
    return bisect_right(range(1, MAX_DEPTH + 1), seconds, key=lambda d: minimax_seconds(game, d, trained))


def most_simulations(game: Game, seconds: float) -> int:
    """The greatest round number of simulations that takes at most this long a game; 0 if there is none."""
    counts = [digit * 10**power for power in range(7) for digit in (1, 2, 5)]
    return max((n for n in counts if n < NODES_AT_ONCE and mcts_seconds(game, n) <= seconds), default=0)


def most_guided(game: Game, multiplications: int) -> int:
    """The most simulations that a network of this size can guide within `LONGEST_GAME`."""
    rules = 3e-5 if isinstance(game, Interpreted) else 1e-6
    return int(LONGEST_GAME / (max(_searches(game), 1) * (rules + 1e-5 + 3e-11 * multiplications)))


def seat_share(game: Game) -> float:
    """The part of an estimate that falls to each seat of its player."""
    return game.side_count / (game.players * max(game.side_count - 1, 1))


def _searches(game: Game) -> float:
    return _decisions(game) * max(game.side_count - 1, 1) / game.side_count


def _decisions(game: Game) -> float:
    decisions = float(np.mean([deciding.sum() for deciding, _ in _random_games(game)]))
    return decisions if game.players > 1 else decisions * _SURVIVAL


def _nodes(game: Game, depth: int, pruning: float, through_chance: bool = False) -> float:
    """The mean size of a search. Below the root, a player's b moves count as b ** pruning."""
    sizes = []
    for deciding, branches in _random_games(game):
        logs, roots = np.log(branches), np.flatnonzero(deciding)
        grown = np.cumsum(np.where(deciding, pruning * logs, logs))
        lasts = np.append(roots[1:] - 1, len(logs) - 1) if through_chance else roots
        ends = lasts[np.minimum(np.arange(len(roots)) + depth, len(roots)) - 1]
        sizes.append(np.exp(np.minimum(grown[ends] - grown[roots] + logs[roots], 100)))
    found = np.concatenate(sizes)
    return 2 * float(found.mean()) if len(found) else 0.0  # as many inner nodes as leaves, at most


@lru_cache(maxsize=8)
def _random_games(game: Game) -> list[tuple[Array, Array]]:
    """For each game, two arrays [moves]: whether a player made the move, and out of how many."""
    rng, states, live = np.random.default_rng(0), game.start(_GAMES), np.arange(_GAMES)
    plies = []
    while len(live):
        turn = game.turn(states)
        going = turn != TERMINAL
        states, live = states[going], live[going]
        plies.append((live, turn[going] >= 0, np.bincount(game.moves(states).rows)))
        states = game.step(states, game.random_moves(states, rng))
    owners, deciding, branches = map(np.concatenate, zip(*plies, strict=True))
    return [(deciding[owners == index], branches[owners == index]) for index in range(_GAMES)]
