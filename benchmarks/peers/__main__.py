"""Measure us and the peers on the same two cores, and write the table in docs/performance.md.

That page has the method. `make bench` builds the peers' environment and runs every row. Needs Linux.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.peers import commands, functions
from benchmarks.peers.processes import PEERS_PYTHON, Bench
from benchmarks.peers.table import Line, markdown, publish

ROWS = {
    "nfsp": commands.nfsp,
    "sampled": commands.sampled,
    "exploitability": functions.exploitability,
    "iterations": functions.iterations,
    "playouts": functions.playouts,
    "fast_rules": functions.fast_rules,
    "ppo": commands.ppo,
}
# MCCFR takes minutes of one core, and the functions use the other meanwhile.
_TOGETHER = "exploitability", "iterations", "playouts", "fast_rules", "sampled"


def measure(rows: list[str], bench: Bench) -> Iterator[tuple[str, list[Line]]]:
    def lines(row: str) -> tuple[str, list[Line]]:
        return row, list(ROWS[row](bench))

    with ThreadPoolExecutor(len(_TOGETHER)) as threads:
        yield from threads.map(lines, [row for row in _TOGETHER if row in rows])
    yield from map(lines, [row for row in rows if row not in _TOGETHER])


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.peers", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}; by default all")
    parser.add_argument("--quick", action="store_true", help="a short trial, which writes nothing")
    options = parser.parse_args()
    if strangers := set(options.rows) - set(ROWS):
        parser.error(f"there is no row {min(strangers)}; choose from {', '.join(ROWS)}")
    if not PEERS_PYTHON.exists():
        parser.error("the peers are not installed; `make bench` installs them")
    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch:
        for row, lines in measure(options.rows or list(ROWS), Bench(Path(scratch), options.quick)):
            print(f"{row}, after {time.perf_counter() - began:.0f} s:\n{markdown(lines)}\n", flush=True)
            for line in lines:
                if line.misses_target:
                    print(f"Below its target of {line.aim:,} times {line.peer}: {line.work}\n")
            if not options.quick:
                publish(row, lines, list(ROWS))


if __name__ == "__main__":
    main()
