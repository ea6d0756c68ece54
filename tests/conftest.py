import atexit
import io
import json
import logging
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

# Set before anything imports Ray or MLflow, and inherited by every process that a test starts.
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_MODEL_CATALOG_URI="",
    ORT_DISABLE_TELEMETRY="1",
    SELFPLAY_CACHE=str(Path(__file__).parent.parent / ".games_cache"),
)
for name in ("MLFLOW_TRACKING_URI", "RAY_ADDRESS"):
    os.environ.pop(name, None)


def pytest_configure(config):
    config.addinivalue_line("markers", "fault: the slow tests that CI runs too, by `make test-faults`")
    config.addinivalue_line("markers", "oldest_ray: also run on the oldest Ray, by `make test-oldest-ray`")


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command in this process, which saves a second of imports each time."""
    from cluster.cli import main, process

    def run(*arguments, input=""):
        monkeypatch.setattr(sys, "argv", ["selfplay", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(input.encode())))
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        atexit.unregister(process.exit_if_publishing)  # the status of this process is pytest's
        return Output(ended.value.code or 0, *capsys.readouterr())

    # The command would point it at captured output, and a later crash would end pytest without a word.
    monkeypatch.setattr(process.faulthandler, "enable", lambda *_, **__: None)
    log = logging.getLogger("selfplay")
    for attribute in ("handlers", "propagate", "level"):
        monkeypatch.setattr(log, attribute, getattr(log, attribute))  # so that they are put back
    return run


class Output(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def error(self):
        assert self.status == 2 and "Traceback (most" not in self.err, self
        return self.err
