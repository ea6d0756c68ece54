"""A program that cannot outlive the process that started it, and neither can its children."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from subprocess import PIPE, Popen
from typing import IO

# The keeper leads the program's process group, and kills it when its standard input gives a byte or closes.
# The kernel closes that when we die, however we die. The keeper listens from a child of its own, because
# Ray kills an actor's direct children, and a byte lets it reap that child first, which leaves no zombie.
_KEEPER = """
import os, signal
if os.fork():
    os.wait()
elif os.read(0, 1):
    os._exit(0)
os.killpg(0, signal.SIGKILL)
"""


@contextmanager
def contained(command: Sequence[str], stderr: IO[bytes]) -> Iterator[Popen[bytes]]:
    """Run it with pipes, and without a shell. Its group is not the terminal's, so Ctrl-C reaches only us."""
    with ExitStack() as stack:
        keeper = stack.enter_context(
            Popen([sys.executable, "-I", "-S", "-c", _KEEPER], stdin=PIPE, process_group=0)
        )
        stack.callback(keeper.communicate, b".")
        program = stack.enter_context(
            Popen(command, bufsize=0, stdin=PIPE, stdout=PIPE, stderr=stderr, process_group=keeper.pid)
        )
        stack.callback(program.kill)
        yield program
