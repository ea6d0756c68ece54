"""The engine's side of GTP's framing: a line comes in, and a response goes out."""

from collections.abc import Callable, Iterable, Iterator

from games.errors import UserError
from league.secrets import redact

_CONTROLS = bytes([*range(9), *range(10, 32), 127])  # all but the tab, which counts as a space


def responses(lines: Iterable[bytes], execute: Callable[[str, list[str]], str]) -> Iterator[str]:
    """One for each command, up to `quit`. `execute` takes its name and arguments, and may raise UserError."""
    for line in lines:
        command = line.translate(None, _CONTROLS).partition(b"#")[0]
        if not (words := [word.decode(errors="replace") for word in command.split()]):
            continue
        number = words.pop(0) if is_int(words[0]) else ""
        name, *arguments = words or [""]
        try:
            status, text = "=", execute(name, arguments)
        except UserError as error:
            status, text = "?", redact(str(error))
        first, *rest = text.splitlines() or [""]
        # An empty line would end the response early.
        yield "\n".join([f"{status}{number} {first}", *filter(str.strip, rest)]) + "\n\n"
        if (status, name) == ("=", "quit"):
            return


def is_int(word: str) -> bool:
    """The protocol's have no sign, and at most ten digits."""
    return word.isascii() and word.isdecimal() and len(word) <= 10
