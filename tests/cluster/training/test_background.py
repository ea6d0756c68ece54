import random
import threading
import time

import pytest

from cluster.training.background import Background, take_turns, waiting


def test_only_one_thread_runs_at_a_time_and_both_get_on():
    running, order, rng = [], [], random.Random(0)

    def work(name):
        for _ in range(50):
            running.append(name)
            time.sleep(rng.random() / 5000)  # which would let an ordinary thread in
            assert running.pop() == name and not running
            order.append(name)
            with waiting():
                time.sleep(rng.random() / 5000)
        return name

    background = Background(lambda: work("background"))
    work("main")
    assert background.result() == "background"
    assert order != sorted(order, reverse=True)


def test_it_runs_while_the_caller_waits():
    ran = threading.Event()
    background = Background(ran.set)
    assert not ran.wait(0.05)
    with waiting():
        assert ran.wait(60)
    background.result()


def test_its_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        Background(lambda: 1 / 0).result()


def test_cancelling_ends_it_at_its_next_wait_whatever_it_catches():
    turns = []

    def endless():
        while True:
            try:
                turns.append(1)
                take_turns()
            except Exception:
                pass

    background = Background(endless)
    while len(turns) < 3:
        take_turns()
    background.cancel()
    assert background.done() and len(turns) == 3
