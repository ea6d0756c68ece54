"""The controller's side of GTP: a command goes out, and a response or a named failure comes back."""

import os
import re
import selectors
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from subprocess import Popen, TimeoutExpired
from tempfile import TemporaryFile
from typing import IO

from actors.opponents.gtp.process import contained
from games.plugins.watchdog import VARIABLE

# A response starts a line with = or ?, and ends at an empty line. Anything before it, such as a banner, goes.
_RESPONSE = re.compile(rb"^([=?])\d*(.*?)\n *\n", re.DOTALL | re.MULTILINE)
_CONTROLS = bytes([*range(9), *range(11, 32), 127])  # which the protocol discards, carriage returns included
_LONGEST = 1 << 20  # bytes in answer to one command
_TICK = 0.25  # seconds; a longer wait was spent suspended, and does not count
_GRACE = 2.0  # seconds for an engine to exit by itself
_SHOWN = 600  # bytes of its last output


class EngineError(Exception):
    """What an engine did wrong, as the rest of a sentence about it."""


class CommandRefused(EngineError):
    """It answered with `?`, and can still be used."""


class Connection:
    def __init__(self, process: Popen[bytes], stderr: IO[bytes], timeout: float) -> None:
        assert process.stdin and process.stdout
        self._process, self._stderr, self._timeout = process, stderr, timeout
        self._commands, self._responses = process.stdin.fileno(), process.stdout.fileno()
        os.set_blocking(self._commands, False)
        self._selector = selectors.PollSelector()
        self._selector.register(self._responses, selectors.EVENT_READ)
        self._unread = b""

    def ask(self, command: str) -> str:
        self._send(command)
        waited = 0.0
        while not (response := _RESPONSE.search(self._unread)):
            if len(self._unread) > _LONGEST:
                raise self._failure(f"wrote over a megabyte without answering `{command}`")
            if waited >= self._timeout:
                limit = f"{self._timeout:g} s ({VARIABLE} sets the limit)"
                raise self._failure(f"stalled: it did not answer `{command}` within {limit}")
            began = time.monotonic()
            if not self._receive():
                raise self._failure(f"crashed: it {self._ending()} before answering `{command}`")
            waited += min(time.monotonic() - began, _TICK)
        self._unread, text = self._unread[response.end() :], response[2].decode(errors="replace").strip()
        if response[1] == b"?":
            raise CommandRefused(f"refused `{command}`: {text[:_SHOWN]!r}")
        return text

    def quit(self) -> None:
        """Give it a moment to close its own files. Its games are over, so nothing can go wrong any more."""
        with suppress(EngineError, TimeoutExpired):
            self._send("quit")
            self._process.wait(_GRACE)

    def _send(self, command: str) -> None:
        try:
            os.write(self._commands, f"{command}\n".encode())
        except BrokenPipeError:
            pass  # waiting for the response will tell how it ended
        except BlockingIOError:
            raise self._failure("stalled: it does not read its commands") from None

    def _receive(self) -> bool:
        """Wait a moment for output. False if there will be no more."""
        alive = self._process.poll() is None  # once it is dead, a child of its own may hold the pipe open
        if not self._selector.select(_TICK):
            return alive
        data = os.read(self._responses, 1 << 16)
        self._unread += data.replace(b"\t", b" ").translate(None, _CONTROLS)
        return bool(data)

    def _ending(self) -> str:
        try:
            status = self._process.wait(_GRACE)
        except TimeoutExpired:
            return "closed its output"
        if status < 0:
            return f"was ended by signal {-status} ({signal.strsignal(-status)})"
        return f"exited with status {status}"

    def _failure(self, problem: str) -> EngineError:
        errors = self._stderr.fileno()
        logged = os.pread(errors, _SHOWN, max(os.fstat(errors).st_size - _SHOWN, 0))
        output = (self._unread[-_SHOWN:] + b"\n" + logged).translate(None, _CONTROLS)
        lines = [f"\n  {line}" for line in output.decode(errors="replace").splitlines() if line.strip()]
        return EngineError(problem + "\nIts last output:" * bool(lines) + "".join(lines[-8:]))


@contextmanager
def connect(command: Sequence[str], timeout: float) -> Iterator[Connection]:
    """Start an engine, which has `timeout` seconds for each response. It is gone when the block ends."""
    with ExitStack() as stack:
        stderr = stack.enter_context(TemporaryFile())  # a pipe would fill, and block the engine
        try:
            process = stack.enter_context(contained(command, stderr))
        except OSError as error:
            raise EngineError(f"could not be started: {error.strerror}") from None
        connection = Connection(process, stderr, timeout)
        yield connection
        connection.quit()
