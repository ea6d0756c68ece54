"""A member as an MLflow model: its own file, beside the text that tells `mlflow.pyfunc` to load it here.

Written directly, since MLflow's `log_model` takes seconds to find out what is known already.
"""

import platform
from collections.abc import Mapping
from importlib.metadata import version
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from actors.history import meeting
from games.errors import UserError
from games.game import Array
from games.moves import parse_moves
from league.analysis import choices, decision
from league.members import MemberFile
from league.players import load_players

MEMBER = "member.safetensors"


def save_model(member: MemberFile, folder: Path) -> None:
    python = platform.python_version()
    flavor = {
        "loader_module": __name__,
        "data": MEMBER,
        "python_version": python,
        "env": {"virtualenv": "python_env.yaml"},
    }
    documents = {
        "MLmodel": {
            "flavors": {"python_function": flavor},
            "metadata": {"member": member.name, "game": member.game.name},
        },
        "python_env.yaml": {
            "python": python,
            "build_dependencies": ["pip"],
            "dependencies": ["-r requirements.txt"],
        },
    }
    for name, document in documents.items():
        (folder / name).write_text(yaml.safe_dump(document))
    (folder / "requirements.txt").write_text(f"selfplay-league=={version('selfplay-league')}\n")
    (folder / MEMBER).write_bytes(member.pack())


class Model:
    def __init__(self, path: str) -> None:
        game, _, [entrant] = load_players([path])
        self.game, [self.player] = meeting(game, entrant.player)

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
        states = [decision(self.game, self._moves(position)) for position in listed]
        if not states:
            return np.zeros((0, self.game.actions))
        return choices(self.game, self.player, np.concatenate(states), seed=0)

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
