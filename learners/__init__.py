"""Experience in, a better policy out."""

from typing import TYPE_CHECKING

from games.lazy import exports
from learners.learner import Learner, RequiredMix, Round, Settings, ShardSettings

if TYPE_CHECKING:
    from learners.common.network import Device, Network
    from learners.common.network_settings import NetworkSettings
    from learners.common.rows import Rows
    from learners.common.schedules import Schedule

__all__ = [
    "Device",
    "Learner",
    "Network",
    "NetworkSettings",
    "RequiredMix",
    "Round",
    "Rows",
    "Schedule",
    "Settings",
    "ShardSettings",
]
__getattr__ = exports(
    __name__,
    {
        "Device": "common.network",
        "Network": "common.network",
        "NetworkSettings": "common.network_settings",
        "Rows": "common.rows",
        "Schedule": "common.schedules",
    },
)
