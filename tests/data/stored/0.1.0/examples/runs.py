"""Trains runs for the scripts in this folder, through the command line."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any


def selfplay(*arguments: object) -> dict[str, Any]:
    """The JSON document of a `selfplay` command."""
    command = [sys.executable, "-P", "-m", "cluster", *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def history(*arguments: object, out: Path | str) -> list[dict[str, Any]]:
    """The generations, as `selfplay status` lists them, of `selfplay train ARGUMENTS --out OUT`.

    It trains in one process with MLflow off. An unfinished run is resumed, and a finished one only read.
    """
    return selfplay("train", *arguments, "actors=0", "mlflow.enabled=false", "--out", out)["generations"]
