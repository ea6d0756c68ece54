"""Tests wait on conditions, with deadlines that only a real fault reaches."""

import time


def until(condition, seconds=180, pause=0.05):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(pause)
    return value
