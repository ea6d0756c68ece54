"""Experience in, a better policy out."""

from typing import TYPE_CHECKING

from games.lazy import exports
from learners.learner import Learner, RequiredMix, Round, Settings

if TYPE_CHECKING:
    from learners.network import Device, Network, NetworkSettings
    from learners.rows import Rows
    from learners.schedules import Schedule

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
]
__getattr__ = exports(
    __name__,
    {
        "Device": "network",
        "Network": "network",
        "NetworkSettings": "network",
        "Rows": "rows",
        "Schedule": "schedules",
    },
)
