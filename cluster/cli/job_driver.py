"""The process that drives a submitted job, which `cluster.submission.supervisor` starts."""

from cluster.cli.process import as_command


def _run() -> None:
    from cluster.cli.handlers.job import run_job  # numpy reads the thread counts as it loads

    run_job()


if __name__ == "__main__":
    as_command(_run)
