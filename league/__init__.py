"""Members, matchmaking, ratings, evaluation, the run directory, reports and MLflow."""

from typing import TYPE_CHECKING

from games.lazy import exports

if TYPE_CHECKING:
    from league.api import LoadedPlayer, Move, StandingsRow, load_player, read_standings

__all__ = ["LoadedPlayer", "Move", "StandingsRow", "load_player", "read_standings"]
__getattr__ = exports(__name__, dict.fromkeys(__all__, "api"))
