"""Players, the rollout that plays them, and what it records."""

from typing import TYPE_CHECKING

from games.lazy import exports

if TYPE_CHECKING:
    from actors.gymnasium_env import GameEnv
    from actors.jobs import Batch, Request
    from actors.player import Choice, Noisy, Player, Policy, Uniform
    from actors.recorders import RecordCounts, RecordTrajectories
    from actors.table import Table

__all__ = [
    "Batch",
    "Choice",
    "GameEnv",
    "Noisy",
    "Player",
    "Policy",
    "RecordCounts",
    "RecordTrajectories",
    "Request",
    "Table",
    "Uniform",
]
__getattr__ = exports(
    __name__,
    {
        "Batch": "jobs",
        "Choice": "player",
        "GameEnv": "gymnasium_env",
        "Noisy": "player",
        "Player": "player",
        "Policy": "player",
        "RecordCounts": "recorders",
        "RecordTrajectories": "recorders",
        "Request": "jobs",
        "Table": "table",
        "Uniform": "player",
    },
)
