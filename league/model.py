"""What `mlflow.pyfunc` loads. Every registered model imports this module, so it can never move."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from actors.players.history import unmerge_for
from games.errors import UserError
from games.game import Array
from games.parsing.moves import parse_moves
from games.plugins.guard import supervised
from league.evaluation.decisions import choices, decision
from league.mlflow.model_files import MEMBER, save_model
from league.players import load_players

__all__ = ["MEMBER", "Model", "save_model"]


class Model:
    @supervised()
    def __init__(self, path: str) -> None:
        game, _, [entrant] = load_players([path])
        self.game, [self.player] = unmerge_for(game, entrant.player)

    @supervised()
    def predict(self, positions: Any) -> Array:
        """float64 [positions, actions]: the chance of each action, for the player to move.

        A position is the moves that lead to it, as text (`"4,0"`) or a list (`[4, 0]`). Give a list
        of positions, or a table with the column `moves`.
        """
        if isinstance(positions, Mapping) or hasattr(positions, "columns"):
            if "moves" not in positions:
                raise UserError("a table of positions needs the column `moves`")
            positions = positions["moves"]
        listed = [positions] if isinstance(positions, str) else positions
        lines = [tuple(self._moves(position)) for position in listed]
        if not (states := [decision(self.game, line) for line in lines]):
            return np.zeros((0, self.game.actions))
        return choices(self.game, self.player, np.concatenate(states), seed=0, lines=lines)

    def _moves(self, position: Any) -> list[int]:
        if isinstance(position, str):
            return parse_moves(position, self.game)
        if isinstance(position, list | tuple | np.ndarray) and all(isinstance(m, Integral) for m in position):
            return [int(move) for move in position]
        raise UserError(
            f'{position!r} is no position; give a list of them, as in ["4,0", ""] or [[4, 0], []]'
        )


def _load_pyfunc(path: str) -> Model:
    """The name that MLflow calls."""
    return Model(path)
