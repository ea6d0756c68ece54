"""Running commands, and keeping what they make."""

import json
import shutil
from pathlib import Path

from typer.testing import CliRunner

from cluster.cli.app import app
from league.storage.store import LOCK

ROOT = Path(__file__).parents[3]


def selfplay(*arguments, input=""):
    """Standard output of a command that must succeed. It runs in this process, to be quick."""
    result = CliRunner().invoke(app, [*map(str, arguments)], input, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def document(*arguments):
    return json.loads(selfplay(*arguments, "--json"))


def keep(source, target):
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target, ignore=shutil.ignore_patterns(LOCK, "__pycache__"))


def write(file, entries):
    """As JSON with one entry a line, which is compact and still compares well."""
    lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    file.write_text("{\n" + ",\n".join(lines) + "\n}\n")
