"""CPU time and peak memory, as several benchmarks measure and print them."""

import re
import time
from collections.abc import Callable
from pathlib import Path


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The best of some runs, after one that lets numba compile."""
    work()
    times = []
    for _ in range(repeats):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def peak_megabytes() -> float:
    """This process's, on Linux. `ru_maxrss` would not do: a child inherits its parent's peak."""
    [kibibytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6


def show(what: str, figure: float, unit: str, target: str = "") -> None:
    print(f"{what:<58}{figure:>9.3g} {unit:<17}{target and f'target {target}'}", flush=True)
