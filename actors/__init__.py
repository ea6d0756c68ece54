"""Players, the rollout that plays them, and what it records."""

from typing import TYPE_CHECKING

from games.lazy import exports

if TYPE_CHECKING:
    from actors.gymnasium_env import GameEnv
    from actors.jobs import Batch, Request
    from actors.player import Player, Policy
    from actors.recorders import RecordCounts, RecordTrajectories
    from actors.table import Table

__all__ = ["Batch", "GameEnv", "Player", "Policy", "RecordCounts", "RecordTrajectories", "Request", "Table"]
__getattr__ = exports(
    __name__,
    {
        "Batch": "jobs",
        "GameEnv": "gymnasium_env",
        "Player": "player",
        "Policy": "player",
        "RecordCounts": "recorders",
        "RecordTrajectories": "recorders",
        "Request": "jobs",
        "Table": "table",
    },
)
