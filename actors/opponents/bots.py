"""Scripted opponents for games of perfect information. Among equal choices they are uniformly random."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from actors.opponents.minimax import minimax
from actors.players.player import Policy, normalise
from actors.search.players import imperfect_information, require_minimax
from games import in_a_row
from games.compilation.compiled import Compiled
from games.game import Array, Game, States
from games.rules import TERMINAL

_STATES_AT_ONCE = 1 << 16  # made by looking one move ahead

Heuristic = Callable[[Game, States], Array]
"""Gives bool [batch, actions]: the legal moves that it favours, which may be none."""


@dataclass(frozen=True, eq=False)
class Scripted(Policy):
    """Follows the first heuristic that favours any move."""

    heuristics: tuple[Heuristic, ...]

    def probabilities(self, game: Game, states: States) -> Array:
        chosen, undecided = game.legal(states).copy(), np.arange(len(states))
        for heuristic in self.heuristics:
            favoured = heuristic(game, states[undecided])
            decided = favoured.any(axis=1)
            chosen[undecided[decided]], undecided = favoured[decided], undecided[~decided]
        return normalise(chosen)


@dataclass(frozen=True, eq=False)
class Corners(Policy):
    """Takes the lowest free corner, else any cell, until the opponent has a corner; then plays `expert`."""

    cells: Array  # bool [cells] the corners
    expert: Policy

    def probabilities(self, game: Game, states: States) -> Array:
        legal = game.legal(states)
        free = legal & self.cells
        policy = normalise(free & (free.cumsum(axis=1) == 1), legal)
        provoked = (in_a_row.stones(game, states)[:, 1] & self.cells).any(axis=1)
        policy[provoked] = self.expert.probabilities(game, states[provoked])
        return policy


def opportunist(game: Game) -> Policy:
    """Wins at once if it can."""
    return _scripted(game, wins)


def spoiler(game: Game) -> Policy:
    """Blocks an immediate loss if it can."""
    return _scripted(game, blocks)


def opportunist_spoiler(game: Game) -> Policy:
    """Wins at once if it can, and otherwise blocks."""
    return _scripted(game, wins, blocks)


def corners(game: Game) -> Policy:
    require_minimax(game)
    if not game.spec.in_a_row or in_a_row.has_gravity(game):
        raise ValueError(
            f"it plays k in a row where corners can be taken at will, as in mnk, not {game.name}"
        )
    if not isinstance(game, Compiled):
        why = f"unfit, because {game.inexact}" if game.inexact else "too large"
        raise ValueError(f"it falls back on perfect play, for which {game.name} is {why}")
    cells = np.zeros(in_a_row.grid(game), bool)
    cells[np.ix_([0, -1], [0, -1])] = True
    return Corners(cells.ravel(), minimax(game, ties="first"))


def wins(game: Game, states: States) -> Array:
    """The moves that end the game in the mover's favour."""
    return _test_moves(game, states, lambda after, seats: _outcomes(game, after, seats) > 0)


def blocks(game: Game, states: States) -> Array:
    """In k in a row, the moves that take a cell where the opponent would complete a line.

    Other games have no such cells, so there it is every move that leaves the opponent no immediate win.
    """
    if game.spec.in_a_row:
        return in_a_row.completing_moves(game, states, side=1)

    def safe(after: States, seats: Array) -> Array:
        lost, replying = _outcomes(game, after, seats) < 0, game.turn(after) == 1 - seats
        lost[replying] = wins(game, after[replying]).any(axis=1)
        return ~lost

    return _test_moves(game, states, safe)


def _scripted(game: Game, *heuristics: Heuristic) -> Policy:
    require_minimax(game)
    if game.players != 2:
        raise ValueError(f"it needs an opponent, and {game.name} has one player")
    if unseen := imperfect_information(game):
        raise ValueError(
            f"it looks ahead, which would reveal the {unseen} of {game.name}; use random or minimax"
        )
    return Scripted(heuristics)


def _test_moves(game: Game, states: States, good: Callable[[States, Array], Array]) -> Array:
    """bool [batch, actions]: `good(the state after it, the seat that made it)` for each legal move."""
    verdicts, seats = np.zeros((len(states), game.actions), bool), game.turn(states)
    all_rows, all_moves = np.nonzero(game.legal(states))
    for start in range(0, len(all_rows), _STATES_AT_ONCE):
        rows, moves = all_rows[start : start + _STATES_AT_ONCE], all_moves[start : start + _STATES_AT_ONCE]
        verdicts[rows, moves] = good(game.step(states[rows], moves), seats[rows])
    return verdicts


def _outcomes(game: Game, states: States, seats: Array) -> Array:
    """[batch]: what `seats` have won, or 0 while the game goes on."""
    return np.where(game.turn(states) == TERMINAL, game.payoff(states) * (1 - 2 * seats), 0)
