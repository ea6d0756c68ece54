"""A file that a command writes once its work is done."""

import os
from collections.abc import Callable
from functools import partial

from games.errors import UserError
from league.storage.local import LocalStore
from league.storage.locations import locate_file
from league.storage.run import belongs_to_run


def output_file(path: str | os.PathLike[str]) -> Callable[[bytes], None]:
    """A function that writes the file, whole or not at all. What can be refused is, before the work."""
    if not (text := os.fspath(path)).strip():  # as a shell variable that is not set leaves it
        raise UserError("the name of the file to write is empty")
    folder, name = locate_file(text)
    if isinstance(folder, LocalStore):
        file = folder.root.absolute() / name
        nearest = next(parent for parent in file.parents if os.path.exists(parent))  # noqa: PTH110 (never raises)
        if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
            raise UserError(f"cannot write {text}: {nearest} is not a folder that you may write to")
        if file.exists() and not file.is_file():  # writing replaces it
            raise UserError(f"{text} is {'a folder' if file.is_dir() else 'not a plain file'}; name a file")
    if belongs_to_run(folder, name):
        raise UserError(f"{text} belongs to a run; choose another file")
    return partial(folder.write, name)
