"""The process behind `cluster.train`: a request on standard input, and events on standard output."""

import json
import logging
import os
import signal
import sys
import threading
import traceback
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from games.errors import UserError

if TYPE_CHECKING:
    from league.records import Generation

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


class _Progress:
    def round_done(self) -> None:
        pass

    def generation_done(self, record: "Generation") -> None:
        log.info("generation %d: %s games in %.1f s", record.generation, f"{record.games:,}", record.seconds)


def _train(source: str | None, overrides: list[str], out: str | None, address: str | None) -> str:
    from cluster.driver import drive
    from configs.plan import is_run, read_plan
    from league.run import Run

    plan = read_plan(source, overrides)
    run = Run(out or (source if source and is_run(source) else plan.default_out()))
    drive(plan, run, address, _Progress())
    return run.location


def _stop_with_the_caller() -> None:
    os.read(0, 1)  # returns when the caller has gone, however it went
    os.kill(os.getpid(), signal.SIGTERM)


def _serve() -> None:
    from league.secrets import redact

    events, request = _Events(), json.loads(sys.stdin.buffer.readline())
    log.handlers = [events]
    threading.Thread(target=_stop_with_the_caller, daemon=True).start()
    try:
        events.send(run=_train(**request))
    except KeyboardInterrupt:
        events.send(stopped=True)
    except UserError as error:
        events.send(mistake=redact(str(error)))
    except Exception:
        events.send(failure=redact(traceback.format_exc()))


if __name__ == "__main__":
    from cluster.cli import as_command

    as_command(_serve)
