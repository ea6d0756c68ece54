"""The process behind `cluster.train`: a request on standard input, and events on standard output."""

import json
import logging
import os
import signal
import sys
import threading
import traceback
from contextlib import suppress
from typing import Any

from cluster.cli.process import as_command
from games.errors import UserError
from games.plugins.guard import supervised
from league.secrets import redact

log = logging.getLogger("selfplay")


class _Events(logging.Handler):
    """One JSON object a line. It takes standard output for itself, so users' prints go to standard error."""

    def __init__(self) -> None:
        super().__init__()
        self._stream = os.fdopen(os.dup(1), "wb", buffering=0)
        os.dup2(2, 1)

    def send(self, **event: Any) -> None:
        with suppress(BrokenPipeError):
            self._stream.write(json.dumps(event).encode() + b"\n")

    def emit(self, record: logging.LogRecord) -> None:
        self.send(level=record.levelno, message=record.getMessage())


def _stop_with_the_caller() -> None:
    os.read(0, 1)  # returns when the caller has gone, however it went
    os.kill(os.getpid(), signal.SIGTERM)


def _serve() -> None:
    events, request = _Events(), json.loads(sys.stdin.buffer.readline())
    log.handlers = [events]
    threading.Thread(target=_stop_with_the_caller, daemon=True).start()
    try:
        from cluster.api.logged_training import train  # numpy reads the thread counts as it loads

        with supervised():
            events.send(run=train(**request))
    except KeyboardInterrupt:
        events.send(stopped=True)
    except UserError as error:
        events.send(mistake=redact(str(error)))
    except Exception:
        events.send(failure=redact(traceback.format_exc()))


if __name__ == "__main__":
    as_command(_serve)
