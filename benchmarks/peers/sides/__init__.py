"""One module for each library. Its functions run in a process of their own, and take and return JSON.

All but `ours` run in the peers' environment.
"""

import time
from collections.abc import Callable


def timed(work: Callable[[], object]) -> tuple[float, object]:
    """CPU seconds, and the result."""
    began = time.process_time()
    result = work()
    return time.process_time() - began, result


def fastest(work: Callable[[], object], seconds: float) -> tuple[float, object]:
    """The quickest of as many calls as it takes to fill `seconds`, and the first one's result."""
    end = time.process_time() + seconds
    best, result = timed(work)
    while time.process_time() < end:
        best = min(best, timed(work)[0])
    return best, result
