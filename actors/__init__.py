"""Players, the rollout that plays them, and what it records."""

from typing import TYPE_CHECKING

from games.lazy import exports

if TYPE_CHECKING:
    from actors.gymnasium_env import GameEnv
    from actors.pettingzoo_env import GameAECEnv, GameParallelEnv
    from actors.players.player import Choice, Noisy, Player, Policy, Uniform
    from actors.players.table import Table
    from actors.rollouts.jobs import Batch, Request
    from actors.rollouts.recorders import RecordCounts, RecordTrajectories

__all__ = [
    "Batch",
    "Choice",
    "GameAECEnv",
    "GameEnv",
    "GameParallelEnv",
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
        "Batch": "rollouts.jobs",
        "Choice": "players.player",
        "GameAECEnv": "pettingzoo_env",
        "GameEnv": "gymnasium_env",
        "GameParallelEnv": "pettingzoo_env",
        "Noisy": "players.player",
        "Player": "players.player",
        "Policy": "players.player",
        "RecordCounts": "rollouts.recorders",
        "RecordTrajectories": "rollouts.recorders",
        "Request": "rollouts.jobs",
        "Table": "players.table",
        "Uniform": "players.player",
    },
)
