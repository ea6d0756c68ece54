"""Where a run branched off others, in words."""

import json
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from league.secrets import redact
from league.storage.records import Fork


def parent_name(fork: Fork) -> str:
    return PurePosixPath(fork.location).name or fork.location


def changes_text(fork: Fork) -> str:
    """Empty if the fork changed nothing."""
    changes = (f"{key} from {_value(old)} to {_value(new)}" for key, (old, new) in fork.changes.items())
    return redact(", ".join(changes))


def fork_sentence(fork: Fork, parent: str | None = None, escape: Callable[[str], str] = str) -> str:
    """`parent` stands for the parent's name, and is not escaped."""
    changes = f", changing {escape(changes_text(fork))}" if fork.changes else ""
    return f"Forked from {parent or escape(parent_name(fork))} after generation {fork.generation:,}{changes}."


def _value(setting: Any) -> str:
    return setting if isinstance(setting, str) else json.dumps(setting)
