"""Calling a user's code."""

from collections.abc import Iterator
from contextlib import contextmanager

from games.errors import UserError, user_traceback


@contextmanager
def guard(heading: str) -> Iterator[None]:
    """Whatever is raised inside becomes one message, with the user's part of the traceback."""
    try:
        yield
    except UserError:
        raise
    except (Exception, SystemExit) as error:
        raise UserError(f"{heading}:\n{user_traceback(error)}") from None
