"""The verdict's claims, in leagues whose truth is known. `benchmarks.verdict` has their error rates."""

from dataclasses import replace

import numpy as np
import pytest

from league.rating.elo import Z95, Ratings
from league.rating.standings import Standings
from league.reporting.formatting import listed
from league.reporting.verdict import outcome, verdict
from league.storage.records import Member, NashMixture, Pairing
from tests.support.simulated_league import league_of, measured


def text(standings):
    return " ".join(verdict(standings, "runs/a").sentences)


def test_there_is_no_verdict_without_members_and_no_trend_or_rival_with_one():
    assert verdict(Standings()) is None
    assert text(league_of([900]).standings).startswith("Ship main-1: it has no rival yet. It beats minimax")
    assert "It takes 5 generations" in text(league_of([900]).standings)


def test_a_sampled_champion_is_unconfirmed_until_its_playoff():
    league = league_of([100, 200, 300, 400, 500])
    assert not verdict(league.standings).confirmed and "is unconfirmed" in text(league.standings)
    found = verdict(league.play_off())
    assert (found.champion, found.confirmed, found.tied) == ("main-5", True, [])
    assert found.baselines == {"minimax:depth=2": "loses", "random": "beats"}
    assert "held its place in a play-off among the best 4, on 4,800 fresh games" in found.sentences[0]
    assert found.sentences[-1].startswith("The run is still improving: from generation 1 to 5")
    league.elo["main-5"] = 300
    assert text(league.play_off()).startswith("Ship main-4: main-5 has the best rating, but fell behind")


def test_ties_are_judged_by_the_gap_to_the_champion_and_not_by_the_gap_to_random():
    standings = league_of([1900, 1900, 2000, 2000, 2000]).standings
    found, margins = verdict(standings), standings.ratings.margins()
    assert {found.champion, *found.tied} == {"main-3", "main-4", "main-5"}
    assert margins["main-1"] > 100  # which would have covered them all


def test_the_margin_of_a_gap_is_the_spread_of_that_gap_over_repeats():
    league, gaps = league_of([100, 200, 300, 400]), []
    pairs = [
        (p.player, p.opponent) for m in league.standings.members for p in league.standings.results(m).values()
    ]
    for _ in range(300):
        ratings = Ratings()
        ratings.add([league.play(*pair) for pair in dict.fromkeys(pairs)])
        fit = ratings.fit()
        gaps.append([value - fit["main-3"] for value in fit.values()])
    margins = ratings.margins(relative_to="main-3")
    assert list(margins.values()) == pytest.approx(Z95 * np.std(gaps, axis=0), rel=0.15)


def test_the_best_of_equals_is_seldom_left_out_of_the_tie():
    found = [verdict(league_of([600] * 6, seed).play_off()) for seed in range(60)]
    assert np.mean([1 + len(each.tied) for each in found]) / 6 > 0.94
    assert np.mean([each.baselines["minimax:depth=2"] == "undecided" for each in found]) > 0.85


def test_exact_ties_are_equals_and_the_mixture_is_named_only_where_it_is_less_exploitable():
    *_, standings = measured([0.5, 0.2, 0.2, 0.21])
    assert text(standings).startswith(
        "Ship main-3 (exploitability 0.2): it is the least exploitable member. main-2 is exactly as"
    )
    for exploitability, named in ((0.05, True), (0.2 - 1e-12, False), (0.3, False), (None, False)):
        standings.mixture = NashMixture([{"main-1": 0.5, "main-2": 0.5}, {"main-4": 1.0}], exploitability)
        assert verdict(standings).mixture_is_less_exploitable == named
        assert (
            "3 members, their Nash mixture runs/a@nash is less exploitable: 0.05" in text(standings)
        ) == named


def test_a_single_player_is_quoted_at_its_score_on_fresh_games():
    *_, standings = measured([10, 90, 100, 95], "score")
    assert verdict(standings).tied is None and "(score 100): it has the best score" in text(standings)
    standings.playoff = [
        Pairing(name, name, score, 800, 4.0, 1, 0, 0, score, (score - 4, score + 4), 800)
        for name, score in {"main-1": 10, "main-2": 92, "main-3": 80, "main-4": 94}.items()
    ]
    assert text(standings).startswith(
        "Ship main-4 (score 94 on fresh games, 95% interval 88.9 to 99.1): main-3 has"
    )
    assert verdict(standings).tied == ["main-2"]


def test_a_baseline_is_beaten_only_beyond_the_interval():
    exact = Pairing("a", "b", 0.52, 400, 0, 0, 0, 0, 0)
    assert [outcome(replace(exact, score=s, payoff=2 * s - 1)) for s in (0.52, 0.5 - 1e-9, 0.48)] == [
        "beats",
        "level",
        "loses",
    ]
    assert outcome(replace(exact, variance=0.0006, interval=(0.47, 0.57))) == "undecided"


def test_long_lists_are_cut_short():
    assert [listed(list("abcde"[:n])) for n in (1, 2, 4, 5)] == [
        "a",
        "a and b",
        "a, b, c and d",
        "a, b, c and 2 more",
    ]


@pytest.mark.parametrize(("payoff", "expected"), [(1e-17, "level"), (-0.001, "level"), (0.001, "beats")])
def test_winning_most_contests_beats_nobody_unless_it_wins_on_average(payoff, expected):
    assert outcome(Pairing("a", "minimax", 0.502, 400, 0, 0.5, 0, 0.5, payoff)) == expected


def test_a_mixture_of_searching_members_is_named_with_its_search():
    standings = Standings()
    standings.add_members(1, [Member(f"{a}-1", a, a, 0, 0.5, None, simulations=8) for a in "ab"])
    standings.mixture = NashMixture([{"a-1": 1}, {"b-1": 1}], 0.1)
    assert "runs/a@nash:simulations=8 is less exploitable: 0.1" in text(standings)
