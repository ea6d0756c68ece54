"""Whose code a stack frame runs."""

import traceback
from collections.abc import Iterator
from types import FrameType

from games.installation import PACKAGES

MODULE_PREFIX = "selfplay_user_"  # of the modules that users' files are loaded as


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def is_users(frame: FrameType) -> bool:
    return module_of(frame).startswith(MODULE_PREFIX)


def home_of(cls: type) -> str:
    """The module that defines it, or the package that all the files of a user's bundle are loaded in."""
    return cls.__module__.partition(".")[0] if cls.__module__.startswith(MODULE_PREFIX) else cls.__module__


def is_ours(frame: FrameType) -> bool:
    return module_of(frame).partition(".")[0] in PACKAGES


def outwards(frame: FrameType | None) -> Iterator[FrameType]:
    """This frame, its caller, and so on."""
    while frame is not None:
        yield frame
        frame = frame.f_back


def unwound(error: BaseException) -> Iterator[FrameType]:
    """The frames that an error has left."""
    return (frame for frame, _ in traceback.walk_tb(error.__traceback__))
