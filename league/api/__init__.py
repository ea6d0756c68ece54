"""The Python API for what a run leaves: its history, its standings and its players."""

from games.lazy import exports

__getattr__ = exports(
    __name__,
    dict.fromkeys(("HistoryRow", "read_history"), "history")
    | dict.fromkeys(("LoadedPlayer", "Move", "load_player"), "players")
    | dict.fromkeys(("StandingsRow", "read_standings"), "standings"),
)
