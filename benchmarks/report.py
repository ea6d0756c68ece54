"""The time and size of `selfplay standings --html` for a league of 1,000 members, replay included.

Run `python -m benchmarks.report`. The champion is trained on Leduc, and the other records are invented,
with sampled results, since intervals are the costly part. The limits are 10 s and 5 MB.
"""

import os
import sys
import tempfile
from pathlib import Path

from league.rating.standings import Standings
from tests.support.commands import selfplay
from tests.support.invented_league import invent
from tests.support.small_runs import train

SECONDS, BYTES = 10, 5_000_000

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        run, page = (
            train(Path(folder, "run"), "game=leduc_poker", "generations=1"),
            Path(folder, "report.html"),
        )
        members = len(Standings(invent(run, generations=600, panel=16).generations()).members)
        before = os.times()
        selfplay("standings", run.location, "--html", page).check_returncode()
        after, size = os.times(), page.stat().st_size
        assert "An exact best response" in page.read_text()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    wall = after.elapsed - before.elapsed
    print(f"{members:,} members: {wall:.1f} s ({cpu:.1f} s of CPU) for the command, {size / 1e6:.2f} MB")
    sys.exit(wall > SECONDS or size > BYTES)
