"""The command line and its Python functions, the generation loop, and Ray."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

# A script's folder comes first on Python's path. Only `games` is at risk: the driver runs without it.
if (_games := find_spec("games")) and not Path(_games.origin or "games").with_name("lazy.py").exists():
    raise ImportError(f"{_games.origin} hides selfplay-league's `games`; rename it, or run `python -P`")

from games.lazy import exports

if TYPE_CHECKING:
    from cluster.api.measuring import arena, evaluate, exploitability
    from cluster.api.results import (
        Evaluation,
        Exploitability,
        MatchResult,
        Rating,
        SeatResult,
        SprtResult,
        Tournament,
    )
    from cluster.api.training import train
    from league.rating.sprt import Sprt

__all__ = [
    "Evaluation",
    "Exploitability",
    "MatchResult",
    "Rating",
    "SeatResult",
    "Sprt",
    "SprtResult",
    "Tournament",
    "arena",
    "evaluate",
    "exploitability",
    "train",
]
__getattr__ = exports(__name__, dict.fromkeys(__all__, "api"))
