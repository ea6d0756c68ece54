"""An engine's name, `gtp:COMMAND`. The command is quoted as for a shell, but no shell ever sees it."""

import shlex

from games.errors import UserError

PREFIX = "gtp:"


def is_engine(text: str) -> bool:
    return text.lstrip().startswith(PREFIX)


def parse_command(text: str) -> tuple[str, ...]:
    """The program and its arguments."""
    try:
        command = tuple(shlex.split(text.strip().removeprefix(PREFIX)))
    except ValueError as error:
        raise UserError(f"the command in {text!r} cannot be read: {str(error).lower()}") from None
    if not command or not command[0]:
        raise UserError('give the engine\'s command, as in "gtp:gnugo --mode gtp"')
    if not "".join(command).isprintable():  # the name is shown in terminals and tables
        raise UserError(f"the command in {text!r} holds a character that cannot be printed")
    return command
