"""A user's game file: Nim that obeys the file `order` in FOLDER, in jobs after generation 2."""

import os
import time
import traceback
from pathlib import Path

FOLDER = Path("FOLDER")


class Nim:
    actions = 3

    def start(self):
        return 9, 0

    def turn(self, state):
        return state[1] if state[0] else -3

    def legal(self, state, player):
        return range(min(3, state[0]))

    def play(self, state, action):
        if state[0] == action + 1:
            obey()
        return state[0] - action - 1, 1 - state[1]

    def observe(self, state, player):
        return [float(state[0] == stones) for stones in range(10)]

    def payoffs(self, state):
        return (1, -1) if state[1] else (-1, 1)


def obey():
    order = FOLDER / "order"
    if not (order.exists() and (FOLDER / "run/generations/000002.json").exists()):
        return
    if not any(frame.filename.endswith("jobs.py") for frame in traceback.extract_stack()):
        return
    try:
        what = order.read_text()
        if what == "hang once":
            order.unlink()
    except FileNotFoundError:
        return
    if what == "spin":
        import numba

        kernel = numba.njit(nogil=True)(spin)
        kernel(1)
    (FOLDER / f"obeying-{os.getpid()}").touch()
    if what == "raise":
        raise ZeroDivisionError("no stones left to share")
    if what == "crash":
        os._exit(1)
    if what == "hang once":
        time.sleep(3600)
    if what == "spin":
        kernel(10**15)
    while order.exists():
        time.sleep(0.05)


def spin(steps):
    value = 0.5
    for _ in range(steps):
        value = 3.9 * value * (1 - value)
    return value
