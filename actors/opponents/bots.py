"""Scripted opponents for games of perfect information. Among equal choices they are uniformly random."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from actors.opponents.minimax import minimax
from actors.players.player import Policy, normalise
from games.backends.interpreted import Interpreted
from games.builtin.mnk import MnkGame, mnk
from games.builtin.tic_tac_toe import TicTacToe
from games.compilation.compiled import Compiled, source_of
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
        provoked = (_stones(game, states)[:, 1] & self.cells).any(axis=1)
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
    board = _board(game)
    if board is None or board.gravity:
        raise ValueError(f"it plays tic_tac_toe and mnk, whose corners can be taken at will, not {game.name}")
    if not isinstance(game, Compiled):
        raise ValueError(f"it falls back on perfect play, for which {game.name} is too large")
    cells = np.zeros((board.rows, board.columns), bool)
    cells[np.ix_([0, -1], [0, -1])] = True
    return Corners(cells.ravel(), minimax(game, ties="first"))


def wins(game: Game, states: States) -> Array:
    """The moves that end the game in the mover's favour."""
    return _test_moves(game, states, lambda after, seats: _outcomes(game, after, seats) > 0)


def blocks(game: Game, states: States) -> Array:
    """In k in a row, the moves that take a cell where the opponent would complete a line.

    Other games have no such cells, so there it is every move that leaves the opponent no immediate win.
    """
    if (board := _board(game)) is not None:
        return _threats(board, _stones(game, states))

    def safe(after: States, seats: Array) -> Array:
        lost, replying = _outcomes(game, after, seats) < 0, game.turn(after) == 1 - seats
        lost[replying] = wins(game, after[replying]).any(axis=1)
        return ~lost

    return _test_moves(game, states, safe)


def _scripted(game: Game, *heuristics: Heuristic) -> Policy:
    if game.players != 2:
        raise ValueError(f"it needs an opponent, and {game.name} has one player")
    if game.hidden or game.simultaneous:
        unseen = "hidden information" if game.hidden else "simultaneous moves"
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


def _board(game: Game) -> MnkGame | None:
    """The geometry of a built-in game of k in a row."""
    source = source_of(game)
    if isinstance(source, Interpreted) and isinstance(source.rules, TicTacToe):
        return mnk(3, 3, 3)
    return source if isinstance(source, MnkGame) else None


def _stones(game: Game, states: States) -> Array:
    """bool [batch, 2, cells]: the mover's, then the opponent's."""
    return game.observe(states).reshape(len(states), 2, game.observation_size // 2) > 0


def _threats(board: MnkGame, stones: Array) -> Array:
    """bool [batch, actions]: the moves with which the opponent would win, were it the opponent's turn."""
    rows, windows = np.nonzero(stones[:, 1, board.windows].sum(axis=2) == board.k - 1)
    threatened = np.zeros_like(stones[:, 0])
    threatened[rows[:, None], board.windows[windows]] = True
    empty = ~(stones[:, 0] | stones[:, 1])[:, board.slots]
    return np.asarray((threatened[:, board.slots] & empty & (empty.cumsum(axis=2) == 1)).any(axis=2))
