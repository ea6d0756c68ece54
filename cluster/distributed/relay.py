"""Brings what an actor logs to the driver, with the result of the call. Its own log is seldom read."""

import logging
from typing import Any, NamedTuple

log = logging.getLogger("selfplay")


class Reply(NamedTuple):
    value: Any
    lines: list[tuple[int, str]]  # each with its level


class Outbox(logging.Handler):
    """In an actor: keeps what is logged at `level` or above."""

    def __init__(self, level: int) -> None:
        super().__init__()
        self._lines: list[tuple[int, str]] = []
        log.setLevel(level)
        log.addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self._lines.append((record.levelno, record.getMessage()))

    def reply(self, value: Any) -> Reply:
        lines, self._lines = self._lines, []
        return Reply(value, lines)


class Inbox:
    """In the driver: logs each line once, however many actors send it."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    def open(self, reply: Reply) -> Any:
        for level, line in reply.lines:
            if line not in self._seen:
                self._seen.add(line)
                log.log(level, "%s", line)
        return reply.value
