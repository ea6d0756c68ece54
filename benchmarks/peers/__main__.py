"""Measure us and the peers on the same two cores, and write the table in docs/performance.md.

That page has the method. `make bench` builds the peers' environment and runs every row. Needs Linux.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.peers import commands, functions
from benchmarks.peers.processes import PEERS_PYTHON, Bench
from benchmarks.peers.table import markdown, publish

ROWS = {
    "nfsp": commands.nfsp,
    "sampled": commands.sampled,
    "exploitability": functions.exploitability,
    "iterations": functions.iterations,
    "playouts": functions.playouts,
    "ppo": commands.ppo,
    "first-result": commands.first_result,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.peers", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}; by default all")
    parser.add_argument("--quick", action="store_true", help="a short trial, which writes nothing")
    options = parser.parse_args()
    if strangers := set(options.rows) - set(ROWS):
        parser.error(f"there is no row {min(strangers)}; choose from {', '.join(ROWS)}")
    if not PEERS_PYTHON.exists():
        parser.error("the peers are not installed; `make bench` installs them")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options.quick)
        for row in options.rows or ROWS:
            print(f"measuring {row}", file=sys.stderr, flush=True)
            began, lines = time.perf_counter(), list(ROWS[row](bench))
            print(f"{markdown(lines)}\n{row} took {time.perf_counter() - began:.0f} s\n", flush=True)
            if not options.quick:
                publish(row, lines, list(ROWS))


if __name__ == "__main__":
    main()
