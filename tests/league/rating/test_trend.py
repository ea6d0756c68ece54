"""The trend and the plateau, on runs whose truth is known. `benchmarks.verdict` has their error rates."""

import numpy as np
import pytest
from scipy import stats

from league.rating.standings import Standings
from league.rating.trend import has_plateaued, student_quantile, trend
from league.storage.records import Member, NashMixture
from tests.support.simulated_league import league_of, measured

GENERATIONS = np.arange(1, 41)


def noisy(values, seed, spread=0.1):
    return values * np.random.default_rng(seed).lognormal(0, spread, len(values))


def stops_at(course):
    return next((len(standings.members) for standings in course if has_plateaued(standings)), None)


def test_the_quantile_is_students():
    for freedom in range(3, 9):
        assert student_quantile(0.975, freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=0.025)
    assert student_quantile(0.995, 8) == pytest.approx(stats.t.ppf(0.995, 8), rel=0.005)


def test_the_change_is_that_of_least_squares_over_the_latest_half():
    scores = noisy(100.0 * GENERATIONS[:20], seed=0)
    *_, standings = measured(scores, "score")
    found, line = trend(standings), stats.linregress(GENERATIONS[10:20], scores[10:])
    assert (found.direction, found.measure, found.first, found.last) == ("improving", "score", 11, 20)
    assert found.change == pytest.approx(9 * line.slope)
    assert found.interval[1] - found.change == pytest.approx(
        9 * line.stderr * stats.t.ppf(0.975, 8), rel=0.005
    )


@pytest.mark.parametrize(
    ("values", "direction", "change"),
    [
        (0.9**GENERATIONS, "improving", 0.9**19 - 1),
        (1.1**GENERATIONS, "worsening", 1.1**19 - 1),
        (0.999**GENERATIONS, "flat", 0.999**19 - 1),  # certain, but too small to matter
        (np.maximum(1 / GENERATIONS, 0.1), "flat", 0),
        ([4, 3, 2, 1], "unknown", None),
        ([1, 0], "flat", None),
    ],
)
def test_exploitability_changes_by_a_share(values, direction, change):
    *_, standings = measured(values)
    assert (trend(standings).direction, trend(standings).change) == (direction, pytest.approx(change))


def test_elo_that_climbs_is_improving_unless_the_members_go_round():
    assert trend(league_of(400 + 10 * GENERATIONS[:30]).standings).direction == "improving"
    assert trend(league_of([600] * 30).standings).direction == "flat"
    spinning = league_of([600] * 30, spin=200, turn=0.2).standings
    assert trend(spinning).direction == "cycling" and has_plateaued(spinning)


def test_a_run_that_still_improves_is_seldom_stopped_however_often_it_is_asked():
    stops = [stops_at(measured(noisy(GENERATIONS**-0.5, seed))) for seed in range(100)]
    assert sum(stop is not None for stop in stops) <= 2


def test_a_run_that_has_levelled_off_is_stopped_and_a_perfect_one_at_once():
    stops = [stops_at(measured(noisy(np.maximum(1 / GENERATIONS, 0.2), seed, 0.03))) for seed in range(30)]
    assert None not in stops and min(stops) == 20
    assert stops_at(measured([1, 0.5, 0, 0])) == 3


def test_a_mixture_that_improves_on_flat_members_keeps_the_run_going():
    for start, measure in ((0.5, "mixture_exploitability"), (50, "exploitability")):
        for standings in measured([1.0] * 30):
            standings.mixture = NashMixture([], start / len(standings.members))
        assert trend(standings).measure == measure and has_plateaued(standings) == (start == 50)


def test_it_follows_the_best_main_agent_and_no_exploiter():
    standings = Standings()
    for n in range(1, 21):
        values = {"slow": (1.0, "main"), "fast": (0.9**n, "main"), "hunter": (0.001, "main_exploiter")}
        members = [Member(f"{a}-{n}", a, f"{a}{n}", None, v, None, role=r) for a, (v, r) in values.items()]
        standings.add_members(n, members)
    assert trend(standings).change == pytest.approx(0.9**9 - 1)
