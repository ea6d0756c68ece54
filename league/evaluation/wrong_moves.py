"""How often a player throws away a win or a draw, on positions that its game's solver has graded."""

import csv
from functools import cache
from pathlib import Path

import numpy as np

from actors.players.player import Player, Policy
from games.capabilities import solver_of
from games.game import Array, Game, States


def wrong_move_share(
    game: Game, player: Player, rng: np.random.Generator, positions: Path | None = None
) -> float | None:
    """The share of moves that are worth less than the best; None unless the game has a solver.

    It is the expected share where the player's probabilities are known, and otherwise one sample's.
    """
    if not solver_of(game):
        return None
    states, wrong = graded(game, positions)
    if isinstance(player, Policy):
        return float((player.probabilities(game, states) * wrong).sum(axis=1).mean())
    return float(wrong[np.arange(len(states)), player.act(game, states, rng).actions].mean())


def graded(game: Game, positions: Path | None = None) -> tuple[States, Array]:
    """The positions, and bool [positions, actions]: the wrong moves."""
    solver = solver_of(game)
    assert solver
    moves, values = _read(positions or solver.graded_positions, game.actions)
    states = game.start(len(moves))
    for column in moves.T:
        states[column >= 0] = game.step(states[column >= 0], column[column >= 0])
    return states, values < np.nanmax(values, axis=1, keepdims=True)


@cache
def _read(positions: Path, actions: int) -> tuple[Array, Array]:
    """Moves [positions, most moves], padded with -1, and the mover's values [positions, actions] or NaN."""
    with positions.open(newline="") as file:
        rows = list(csv.DictReader(file))
    most = max(len(row["moves"]) for row in rows)
    moves = [[*map(int, row["moves"]), *[-1] * (most - len(row["moves"]))] for row in rows]
    values = [[float(row[f"column_{column}"] or "nan") for column in range(actions)] for row in rows]
    return np.array(moves), np.array(values)
