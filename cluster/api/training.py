"""The Python API for training. It is kept working for ever.

The driver runs in a process of its own. Ray, MLflow and torch change a process's logging, signals,
environment and thread counts, and a run repeats only if those counts are set before numpy loads.
"""

import json
import logging
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from games.errors import UserError

log = logging.getLogger("selfplay")


def train(
    source: str | os.PathLike[str] | None = None,
    /,
    *,
    out: str | os.PathLike[str] | None = None,
    address: str | None = None,
    **settings: Any,
) -> str:
    """Train a preset, a configuration file or an existing run as `selfplay train` does, or resume it.

    `settings` are the command's keys, with dictionaries for sections. Returns the run's location.
    Progress goes to the logger `selfplay`. An interrupt discards only the generation under way.
    """
    if out is not None and not os.fspath(out).strip():
        raise UserError("`out` is empty; name a run directory, or leave it out")
    request = _json({"source": source, "overrides": [*_overrides(settings)], "out": out, "address": address})
    command = [sys.executable, "-P", "-m", "cluster.api.process"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as driver:
        assert driver.stdin and driver.stdout
        ending: dict[str, str] = {}
        try:
            print(request, file=driver.stdin, flush=True)
            for event in map(json.loads, driver.stdout):
                if "level" in event:
                    log.log(event["level"], "%s", event["message"])
                else:
                    ending = event
        except BaseException:
            driver.terminate()
            driver.stdout.read()  # until it has let go of the run, so that it can be resumed at once
            raise
        driver.wait()
    if "run" in ending:
        return ending["run"]
    if "mistake" in ending:
        raise UserError(ending["mistake"])
    if "stopped" in ending or driver.returncode > 128:
        raise KeyboardInterrupt
    raise RuntimeError(ending.get("failure", f"the driver ended with status {driver.returncode}"))


def _overrides(settings: Mapping[str, Any]) -> Iterator[str]:
    """As the command line has them, where `game` and `learner` take a bare name and the rest YAML."""
    for key, value in settings.items():
        if key == "learner" and isinstance(value, Mapping):
            yield from _overrides({f"learner.{inner}": item for inner, item in value.items()})
        elif key in ("game", "learner") and isinstance(value, str | os.PathLike):
            yield f"{key}={os.fspath(value)}"
        else:
            yield f"{key}={_json(value)}"


def _json(value: Any) -> str:
    def plain(item: Any) -> Any:
        if isinstance(item, os.PathLike):
            return os.fspath(item)
        if hasattr(item, "tolist"):  # numpy's numbers and arrays
            return item.tolist()
        raise UserError(
            f"settings are numbers, text, lists and dictionaries, not {item!r}; "
            "name your own code as PATH.py:Class"
        )

    try:
        return json.dumps(value, default=plain, ensure_ascii=False)
    except (ValueError, RecursionError):
        raise UserError("the settings contain themselves, or are nested far too deeply") from None
