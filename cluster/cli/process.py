"""Sets up the process of a command: its threads, its log and how it ends."""

import atexit
import faulthandler
import gc
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from cluster.cli.output.terminal import errors, show_log
from games.errors import UserError, user_lines
from games.plugins.frames import is_users, outwards
from games.plugins.guard import supervised
from games.plugins.watchdog import watchdog
from league.secrets import redact

_FAILURE, _MISTAKE = 1, 2  # exit statuses. A submitted job is restarted after the first only
_exit = os._exit


def as_command(work: Callable[[], object]) -> None:
    """With our log on standard error. A user's mistake or a failure of the system is one message."""
    # Parallelism comes from actors; and sums must not depend on how many threads a machine offers.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    # MLflow's thread may hold the interpreter for this long each time that a kernel or Ray lets it go.
    sys.setswitchinterval(0.0002)
    atexit.register(gc.freeze)  # spares a second of collecting MLflow's and torch's objects on the way out
    show_log()
    with _exit_before_finalising():
        _reporting_errors(work)


def _reporting_errors(work: Callable[[], object]) -> None:
    try:
        with _flushing_output(), _reporting_exits(), supervised():
            work()
    except UserError as error:
        _fail(str(error), _MISTAKE)
    except BrokenPipeError:  # the reader, such as `head`, has what it wanted
        sys.exit(_FAILURE)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail(place + (error.strerror or _last_line(error) or type(error).__name__), _FAILURE)
    except MemoryError as error:
        _fail(f"out of memory. {_last_line(error)}".rstrip(". "), _FAILURE)
    except Exception:
        sys.exit(redact(traceback.format_exc().rstrip()))


@contextmanager
def _exit_before_finalising() -> Iterator[None]:
    """A thread left waiting for MLflow may be inside C++, where Python's last steps would abort it."""
    status = [0]
    atexit.register(exit_if_publishing, status)  # it runs after those that the work registers
    try:
        yield
    except BaseException as error:
        code = error.code if isinstance(error, SystemExit) else _FAILURE
        status[0] = code if isinstance(code, int) else _FAILURE * bool(code)
        raise


def exit_if_publishing(status: list[int]) -> None:
    if any(thread.name.startswith("mlflow") for thread in threading.enumerate()):
        with suppress(OSError):
            sys.stderr.flush()
        _exit(status[0])


def _fail(message: str, status: int) -> NoReturn:
    with suppress(OSError):  # standard error may be on the same full disk
        errors.print(f"error: {redact(message)}", style="red")
    sys.exit(status)


def _last_line(error: Exception) -> str:
    """Ray puts an actor's traceback before the message."""
    return str(error).strip().rpartition("\n")[2]


@contextmanager
def _flushing_output() -> Iterator[None]:
    """Left to the interpreter, a failure to write the last of the output is reported as an ignored error."""
    try:
        yield
    except BaseException as error:
        if isinstance(error, SystemExit) and not error.code:
            _flush()
        else:
            with suppress(OSError):  # the first error is the one to show
                _flush()
        raise
    _flush()


def _flush() -> None:
    try:
        print(end="", flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or it would be tried again at exit
        raise OSError(error.errno, error.strerror, "standard output") from None


@contextmanager
def _reporting_exits() -> Iterator[None]:
    """Name the user's line where no exception can: in a crash, `os._exit`, or a call deaf to interrupts."""
    process = os.getpid()

    def report_exit(status: int) -> NoReturn:
        users = [frame for frame in outwards(sys._getframe(1)) if is_users(frame)]
        if users and os.getpid() == process:  # a forked child rightly ends this way
            lines = user_lines(traceback.extract_stack(users[0], len(users)))
            _abandon(f"your code ended the process with os._exit({status}), at:\n{lines}", status % 256)
        _exit(status)

    faulthandler.enable(2, all_threads=False)
    previous = os._exit, watchdog.abandon
    os._exit, watchdog.abandon = report_exit, _abandon
    try:
        yield
    finally:
        os._exit, watchdog.abandon = previous


def _abandon(message: str, status: int = 0) -> NoReturn:
    with suppress(OSError):
        # Past the log, whose locks the main thread may hold. A progress bar has hidden the cursor.
        os.write(2, b"\n\x1b[?25h" * os.isatty(2) + f"error: {redact(message)}\n".encode(errors="replace"))
    _exit(status or _MISTAKE)
