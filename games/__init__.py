"""Rules, the batched interface over them, and compiling them to flat arrays."""

from typing import TYPE_CHECKING

from games.compatibility import forward_moved_modules
from games.errors import UserError
from games.lazy import exports
from games.rules import CHANCE, SIMULTANEOUS, TERMINAL, FastRules, Rules

if TYPE_CHECKING:
    from games.game import Game
    from games.loading import load_game
    from games.spec import GameSpec, Symmetries

__all__ = [
    "CHANCE",
    "SIMULTANEOUS",
    "TERMINAL",
    "FastRules",
    "Game",
    "GameSpec",
    "Rules",
    "Symmetries",
    "UserError",
    "load_game",
]
__getattr__ = exports(
    __name__, {"Game": "game", "GameSpec": "spec", "Symmetries": "spec", "load_game": "loading"}
)

forward_moved_modules()  # every other package imports this one first
