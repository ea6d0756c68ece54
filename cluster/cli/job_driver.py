"""The process that drives a submitted job, which `cluster.submission.supervisor` starts."""

import sys

from cluster.cli.process import as_command
from cluster.submission.supervisor import AFTER_CRASH


def _run() -> None:
    from cluster.cli.handlers.job import report_crash, run_job  # numpy reads the thread counts as it loads

    if AFTER_CRASH in sys.argv:
        report_crash()
    else:
        run_job()


if __name__ == "__main__":
    as_command(_run)
