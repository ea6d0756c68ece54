"""Sets up the process of a command: its threads, its log and how it ends."""

import atexit
import gc
import os
import sys
import traceback
from collections.abc import Callable

from cluster.cli.output.terminal import errors, show_log
from games.errors import UserError
from league.secrets import redact


def as_command(work: Callable[[], object]) -> None:
    """With our log on standard error, and a user's mistake as one message and exit status 2."""
    # Parallelism comes from actors; and sums must not depend on how many threads a machine offers.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    # MLflow's thread may hold the interpreter for this long each time that a kernel or Ray lets it go.
    sys.setswitchinterval(0.0002)
    atexit.register(gc.freeze)  # spares a second of collecting MLflow's and torch's objects on the way out
    show_log()
    try:
        work()
    except Exception as error:
        if not isinstance(error, UserError):
            sys.exit(redact(traceback.format_exc().rstrip()))
        errors.print(f"error: {redact(str(error))}", style="red")
        sys.exit(2)
