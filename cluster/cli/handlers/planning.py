"""`selfplay plan`: times a run's parts, and prints its settings for a cluster."""

import shlex
from dataclasses import asdict
from typing import Any

from cluster.cli.output.plans import print_recommendation
from cluster.cli.output.terminal import errors, print_json, program
from cluster.planning.recommendation import recommend


def run_planning(source: str | None, overrides: list[str], cpus: int, json: bool) -> None:
    errors.print("timing a few jobs and updates", style="dim")
    found = recommend(source, overrides, cpus)
    command = f"{program()} train {shlex.join(found.arguments)}"
    if not json:
        print_recommendation(found, command)
        return
    print_json(
        {
            "command": command,
            "arguments": found.arguments,
            "cpus": cpus,
            "usable_cpus": found.usable_cpus,
            "costs": _plain(asdict(found.costs)),
            "settings": _plain(asdict(found.layout)),
            "projection": _plain(found.projection) | {"remedy": found.remedy},
        }
    )


def _plain(value: Any) -> Any:
    """With named tuples as objects, where JSON would drop their names."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value
