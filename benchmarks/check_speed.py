"""How long `selfplay check` takes on large games, the first time and again.

Run `python -m benchmarks.check_speed`. Times are the whole command's CPU time.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measures import show

EXAMPLE = Path(__file__).parents[1] / "examples/othello.py"
GAMES = (
    "openspiel:hive",
    f"{EXAMPLE}:PlainOthello",
    f"{EXAMPLE}:FastOthello",
    "othello",
    "hex:size=13",
    "go",
)


def check(game: str, cache: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "cluster", "check", game]
    subprocess.run(command, env={**os.environ, "SELFPLAY_CACHE": cache}, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    for game in GAMES:
        with tempfile.TemporaryDirectory() as cache:
            for when in ("the first time", "again"):
                show(f"{game.rpartition('/')[2]}, {when}", check(game, cache), "s", "under 10")
