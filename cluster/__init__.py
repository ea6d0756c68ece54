"""The command line, the generation loop and Ray."""

from typing import TYPE_CHECKING

from games.lazy import exports

if TYPE_CHECKING:
    from cluster.api import train

__all__ = ["train"]
__getattr__ = exports(__name__, {"train": "api"})
