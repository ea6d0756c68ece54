"""The `selfplay` command."""

from cluster.cli.process import as_command


def main() -> None:
    def run() -> None:
        from cluster.cli.app import app  # numpy reads the thread counts as it loads

        app(prog_name="selfplay")

    as_command(run)
