"""Fixed opponents, by name."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from actors.minimax import minimax
from actors.player import Player, Uniform
from games.compiled import Compiled
from games.errors import UserError, unknown
from games.game import Game
from games.options import build, parse_options


class Baseline(NamedTuple):
    factory: Callable[..., Player]  # takes the game, then the options; refuses by raising ValueError
    summary: str


BASELINES = {
    "random": Baseline(lambda game: Uniform(), "moves uniformly at random"),
    "minimax": Baseline(minimax, "perfect play; option: noise"),
}


def is_baseline(text: str) -> bool:
    return text.partition(":")[0].strip() in BASELINES


def load_baseline(text: str, game: Game, source: str | None = None) -> tuple[Player, str]:
    """The player called `NAME[:key=value,...]`, and its canonical name.

    `source` stands in for the file of a user's bot.
    """
    name, _, options = (part.strip() for part in text.partition(":"))
    if name not in BASELINES:
        raise UserError(unknown("player", name, BASELINES))
    return build(partial(BASELINES[name].factory, game), name, parse_options(options, name))


def default_baselines(game: Game) -> list[str]:
    """What a league meets unless told otherwise, weakest first. The last is `evaluate`'s default opponent."""
    if isinstance(game, Compiled) and game.players == 2:
        return ["random", "minimax:noise=0.25", "minimax"]
    return ["random"]
