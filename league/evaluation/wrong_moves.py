"""How often a Connect Four player throws away a win or a draw, on positions that the solver has graded."""

import csv
from functools import cache
from pathlib import Path

import numpy as np

from actors.players.player import Player, Policy
from games.exact.connect_four import solves
from games.game import Array, Game, States

POSITIONS = Path(__file__).with_name("graded_positions.csv")  # made by benchmarks/graded_positions.py


def wrong_move_share(
    game: Game, player: Player, rng: np.random.Generator, positions: Path = POSITIONS
) -> float | None:
    """The share of moves that are worth less than the best; None unless the game is standard Connect Four.

    It is the expected share where the player's probabilities are known, and otherwise one sample's.
    """
    if not solves(game):
        return None
    states, wrong = graded(game, positions)
    if isinstance(player, Policy):
        return float((player.probabilities(game, states) * wrong).sum(axis=1).mean())
    return float(wrong[np.arange(len(states)), player.act(game, states, rng).actions].mean())


def graded(game: Game, positions: Path = POSITIONS) -> tuple[States, Array]:
    """The positions, and bool [positions, columns]: the wrong moves."""
    moves, values = _read(positions)
    states = game.start(len(moves))
    for column in moves.T:
        states[column >= 0] = game.step(states[column >= 0], column[column >= 0])
    return states, values < np.nanmax(values, axis=1, keepdims=True)


@cache
def _read(positions: Path) -> tuple[Array, Array]:
    """Moves [positions, 42], padded with -1, and the mover's values [positions, 7], NaN in full columns."""
    with positions.open(newline="") as file:
        rows = list(csv.DictReader(file))
    moves = [[*map(int, row["moves"]), *[-1] * (42 - len(row["moves"]))] for row in rows]
    values = [[float(row[f"column_{column}"] or "nan") for column in range(7)] for row in rows]
    return np.array(moves), np.array(values)
