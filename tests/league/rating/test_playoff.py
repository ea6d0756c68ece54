"""The play-off that confirms a sampled champion."""

from dataclasses import replace

import numpy as np
import pytest

from league.rating.playoff import finalists, playoff_pairs
from league.rating.selection import playoff_survivors
from league.rating.standings import Standings
from league.storage.records import Generation, Member, Pairing
from tests.support.simulated_league import league_of, measured

STRENGTHS = [100, 700, 400, 900, 600, 800]


def names(members):
    return [member.name for member in members]


def alone(name, score, error):
    return Pairing(name, name, score, 800, error**2, 1, 0, 0, score)


def test_the_finalists_are_the_four_best_with_no_copy_and_none_that_was_thinned():
    standings = league_of(STRENGTHS).standings
    assert names(finalists(standings)) == ["main-4", "main-6", "main-2", "main-5"]
    standings.add_members(7, [replace(standings.members["main-4"], name="main-7")])
    standings.retire(["main-6"])
    assert names(finalists(standings)) == ["main-7", "main-2", "main-5", "main-3"]
    assert len(playoff_pairs(standings)) == 6


def test_there_is_no_playoff_with_exact_exploitability_or_no_rival():
    *_, exact = measured([0.5, 0.2, 0.2])
    assert finalists(exact) == finalists(league_of([100]).standings) == finalists(Standings()) == []


def test_a_leader_that_fresh_games_show_to_be_weaker_is_not_champion_and_no_rating_moves():
    league = league_of(STRENGTHS)
    fit = league.standings.ratings.fit()
    league.elo["main-4"] = 700  # its rating games flattered it
    assert league.standings.champion().name == "main-4"
    assert league.play_off().champion().name == "main-6"
    assert league.standings.ratings.fit() == fit and league.standings.table()[0][1].champion
    assert league.add(0).playoff == [] and league.standings.champion().name == "main-4"


def test_only_the_latest_records_playoff_counts():
    def record(number, playoff):
        member = Member(f"main-{number}", "main", str(number), None, None, score=10.0 - number)
        return Generation(number, 0, 0, 0, 0, {}, 0, 0, [member], [], [], playoff=playoff)

    records = [record(1, []), record(2, [alone("1", 7.0, 1), alone("2", 7.1, 1)]), record(3, [])]
    assert [Standings(records[:count]).champion().name for count in (2, 3)] == ["main-2", "main-1"]
    assert [names(pair) for pair in playoff_pairs(Standings(records[:2]))] == [["main-1"] * 2, ["main-2"] * 2]


@pytest.mark.parametrize("players", [2, 4])
def test_one_of_equals_is_ruled_out_as_seldom_as_is_promised(players):
    rng, pairs = np.random.default_rng(0), np.transpose(np.triu_indices(players, 1)).astype(str)
    playoffs = (
        [Pairing(a, b, rng.normal(0.5, 0.02), 800, 0.02**2, 0, 0, 0, 0) for a, b in pairs]
        for _ in range(2000)
    )
    assert 0.012 < np.mean(["0" not in playoff_survivors(playoff) for playoff in playoffs]) < 0.033
