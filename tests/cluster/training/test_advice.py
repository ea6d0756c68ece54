from types import SimpleNamespace

import pytest

from cluster.training.advice import Advisor
from cluster.training.context import RolloutContext
from cluster.training.usage import UsageMeter, bottleneck
from league.storage.records import BOTTLENECKS


@pytest.mark.parametrize(
    ("actors", "learners", "longest", "driver", "expected"),
    [
        (0.95, 0.75, "learning", 1.0, "actors"),
        (0.75, 0.95, "playing", 0.1, "learner"),
        (0.4, 0.6, "learning", 0.6, "learner"),
        (0.2, 0.1, "playing", 0.1, "jobs"),
        (0.2, 0.1, "playing", 0.9, "driver"),
        (0.3, 0.3, "rating", 0.9, "rating"),
        (0.3, 0.3, "saving", 0.1, "saving"),
    ],
)
def test_the_bottleneck_is_named(actors, learners, longest, driver, expected):
    split = dict.fromkeys(("playing", "learning", "rating", "saving"), 1.0) | {longest: 5.0}
    assert bottleneck({"actors": actors, "learners": learners}, split, driver) == expected
    assert expected in BOTTLENECKS


def test_busy_shares_are_of_the_time_since_the_last_reading(monkeypatch):
    now, pool = [100.0], SimpleNamespace(seconds=(7.0, 50.0))
    monkeypatch.setattr("cluster.training.usage.time.perf_counter", lambda: now[0])
    hosts = [SimpleNamespace(seconds=3.0), SimpleNamespace(seconds=0.0)]
    meter = UsageMeter(RolloutContext(pool), hosts)
    now[0], pool.seconds, hosts[0].seconds, hosts[1].seconds = 110.0, (17.0, 90.0), 5.0, 9.0
    usage = meter.take()
    assert (usage.seconds, usage.busy, usage.bottleneck) == (10, {"actors": 0.25, "learners": 0.9}, "learner")


def warnings_after(monkeypatch, records):
    warnings, advisor, counts = [], Advisor(), []
    monkeypatch.setattr("cluster.training.advice.log.warning", lambda *message: warnings.append(message))
    for actors, redone, busy in records:
        fields = {"split": {"playing": 9.0}, "busy": {"actors": busy}, "bottleneck": "jobs"}
        advisor.consider(SimpleNamespace(actors=actors, redone_jobs=redone, **fields))
        counts.append(len(warnings))
    return counts, [text % tuple(arguments) for text, *arguments in warnings]


def test_advice_skips_generations_with_new_actors_or_lost_jobs_and_comes_once(monkeypatch):
    pools = [(4, 0), (8, 0), (8, 3), (8, 3), (8, 3)]
    counts, [warning] = warnings_after(monkeypatch, [(*pool, 0.2) for pool in pools])
    assert counts == [0, 0, 0, 1, 1]
    assert "with 8, each is busy 20% of the time" in warning and "`jobs`" in warning


def test_busy_actors_are_no_cause_for_advice(monkeypatch):
    assert warnings_after(monkeypatch, [(8, 0, 0.5)] * 4)[1] == []
