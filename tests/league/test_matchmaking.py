from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from league.matchmaking import MAX_OPPONENTS, Matchmaker, expected_scores, opponent_probs
from league.rating.standings import Standings
from league.settings import Mix
from league.storage.records import Member, Pairing

SCORES = np.array([0.9, 0.2, 0.6, 0.5])  # of main-4, the last against itself


def member(number, elo=0.0, agent="main"):
    return Member(f"{agent}-{number}", agent, f"{agent}{number}", elo, None, None)


@pytest.fixture
def standings():
    standings = Standings()
    for number in range(1, 5):
        standings.add_members(number, [member(number)])
    standings.add_pairings(
        [Pairing("main4", f"main{n}", s, 400, 0, 0, 0, 0, 0) for n, s in enumerate(SCORES[:3], 1)]
    )
    standings.nash = {"main2": 0.75, "main3": 0.0, "main4": 0.25}
    return standings


@pytest.mark.parametrize(
    ("rule", "weights"),
    [
        ("latest", [0, 0, 0, 1]),
        ("uniform", [1, 1, 1, 1]),
        ("prioritised", [0.01, 0.64, 0.16, 0.25]),
        ("balanced", [0.09, 0.16, 0.24, 0.25]),
        ("unbeaten", [0, 1, 0, 0]),
        ("nash", [0, 3, 0, 1]),
    ],
)
def test_each_rule_has_its_weights(standings, rule, weights):
    assert opponent_probs(standings, "main", rule) == pytest.approx(np.array(weights) / sum(weights))


def test_an_agent_that_nobody_beats_plays_itself_in_place_of_the_unbeaten(standings):
    standings.add_trials({"main": {f"main{n}": 0.6 for n in range(1, 5)}}, [])
    rng, probs = np.random.default_rng(0), opponent_probs(standings, "main", "unbeaten")
    assert Matchmaker(Mix(past=1), list(standings.active.values()), probs, {}, str, rng).draw(rng) is None


def test_a_member_not_met_is_judged_by_elo():
    standings = Standings()
    standings.add_members(1, [member(1, elo=100), member(2, elo=500)])
    standings.add_trials({"scout": {"main1": 0.5}}, [])
    weights = np.array([0.5, 10 / 11]) ** 2  # 400 points are odds of ten to one
    assert opponent_probs(standings, "scout", "prioritised") == pytest.approx(weights / weights.sum())


def test_an_exploiter_that_starts_afresh_or_beats_everyone_meets_all_alike(standings):
    beaten = {"scout": dict.fromkeys(["main1", "main2", "main3", "main4"], 1.0)}
    standings.add_trials(beaten, [])
    assert opponent_probs(standings, "scout", "prioritised") == pytest.approx([0.25] * 4)
    standings.add_trials({"scout": {"main1": 0.1}}, [member(4, agent="scout")])
    assert opponent_probs(standings, "scout", "prioritised") == pytest.approx([0.25] * 4)


def test_members_with_one_hash_share_its_nash_weight(standings):
    standings.add_members(5, [replace(member(5), hash="main2")])
    assert opponent_probs(standings, "main", "nash") == pytest.approx([0, 0.375, 0, 0.25, 0.375])


def test_a_member_that_repeats_an_old_one_has_its_results_against_later_ones(standings):
    standings.add_members(5, [replace(member(5), hash="main2")])
    scores = expected_scores(standings, "main")
    assert scores[[1, 3, 4]] == pytest.approx([0.5, 1 - SCORES[1], 0.5])


@pytest.mark.parametrize(
    ("rule", "weights"),
    [("latest", [0, 1, 0]), ("prioritised", [0.16, 0.25, 0.64]), ("nash", [0, 1, 3])],
)
def test_thinned_members_leave_the_others_their_own_weights(standings, rule, weights):
    standings.add_members(5, [replace(member(5, agent="scout"), hash="main2"), member(6, agent="scout")])
    standings.retire(["main-1", "main-2", "scout-6"])
    assert opponent_probs(standings, "main", rule) == pytest.approx(np.array(weights) / sum(weights))


@pytest.mark.parametrize("size", [4, 100])
def test_draws_follow_the_chances_and_baselines_keep_their_share(size):
    members, rng, drawn = [member(n) for n in range(size)], np.random.default_rng(0), Counter()
    odds = np.array([0.4, 0, *[0.6 / (size - 2)] * (size - 2)])
    for _ in range(200):
        matchmaker = Matchmaker(Mix(past=0.8, baselines=0.2), members, odds, {"random": None}, str, rng)
        names = [matchmaker.draw(rng).name for _ in range(60)]
        assert len(set(names)) <= MAX_OPPONENTS + 1
        drawn.update(names)
    assert [drawn[name] / 12_000 for name in ("random", "main-0")] == pytest.approx([0.2, 0.32], abs=0.02)
    assert drawn["main-1"] == 0
