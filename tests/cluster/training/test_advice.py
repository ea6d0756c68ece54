from types import SimpleNamespace

import pytest

from cluster.training.advice import Advisor, diagnose
from cluster.training.context import ActorLoad

WAITING, LEARNING = {"playing": 9.0, "learning": 1.0}, {"playing": 2.0, "learning": 8.0}


@pytest.mark.parametrize(
    ("split", "load", "expected"),
    [
        (WAITING, ActorLoad(jobs=100, seconds=16, at_once=2), "busy 20% of the time, since at most 2 jobs"),
        (LEARNING, ActorLoad(jobs=100, seconds=8, at_once=16), "the driver spends 80% of it learning"),
        (WAITING, ActorLoad(jobs=16_000, seconds=8, at_once=16), "only 0.5 ms; raise `games_per_job`"),
    ],
)
def test_idle_actors_are_explained(split, load, expected):
    assert expected in diagnose(split, load, actors=8)


def test_busy_actors_are_no_cause_for_advice_even_if_the_driver_never_waits():
    assert diagnose(LEARNING, ActorLoad(jobs=100, seconds=70, at_once=16), actors=8) is None


def test_advice_skips_generations_with_new_actors_or_lost_jobs_and_comes_once(monkeypatch):
    warnings, load = [], ActorLoad()
    monkeypatch.setattr("cluster.training.advice.log.warning", lambda *message: warnings.append(message))
    advisor, counts = Advisor(load), []
    for actors, redone in [(4, 0), (8, 0), (8, 3), (8, 3), (8, 3)]:
        load.add(1)
        load.finish(SimpleNamespace(seconds=1.0))
        advisor.consider(SimpleNamespace(split=WAITING, actors=actors, redone_jobs=redone))
        counts.append(len(warnings))
    assert counts == [0, 0, 0, 1, 1]
