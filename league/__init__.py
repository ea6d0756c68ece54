"""Members, matchmaking, ratings, evaluation, the run directory, reports and MLflow."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

# A script's folder comes first on Python's path, and these names are common ones.
if _hiding := [
    f"{found.origin} hides selfplay-league's `{name}`"
    for name, ours in (("games", "lazy.py"), ("actors", "gymnasium_env.py"))
    if (found := find_spec(name)) and not Path(found.origin or name).with_name(ours).exists()
]:
    raise ImportError(f"{_hiding[0]}; rename it, or run `python -P`")

from games.lazy import exports

if TYPE_CHECKING:
    from league.api.history import HistoryRow, read_history
    from league.api.players import LoadedPlayer, Move, load_player
    from league.api.standings import StandingsRow, read_standings

__all__ = [
    "HistoryRow",
    "LoadedPlayer",
    "Move",
    "StandingsRow",
    "load_player",
    "read_history",
    "read_standings",
]
__getattr__ = exports(__name__, dict.fromkeys(__all__, "api"))
