from collections import Counter

import numpy as np
import pytest

from actors.baselines import default_baselines, load_baseline
from actors.jobs import LocalPool
from games import load_game
from league.league import League, Newcomer
from league.records import Member
from league.settings import LeagueSettings, Mix


def league_of(players, name="tic_tac_toe", hashes=None, **settings):
    """A league that has admitted these baselines as members, and what each admission gave."""
    game = load_game(name)
    baselines = {name: load_baseline(name, game)[0] for name in default_baselines(game)}
    frozen = {f"main-{n}": load_baseline(player, game)[0] for n, player in enumerate(players, 1)}
    league = League(game, LeagueSettings(**settings), baselines, lambda member: frozen[member.name])
    admitted = []
    for n, (member, player) in enumerate(frozen.items(), 1):
        newcomer = Newcomer(
            Member(member, "main", hashes[n - 1] if hashes else f"hash{n}", None, None, None), player
        )
        admitted.append(league.admit(n, [newcomer], LocalPool(game), (0, n)))
        league.thin(n)
    return league, admitted


@pytest.mark.parametrize("name", ["tic_tac_toe", "leduc_poker"])
@pytest.mark.parametrize("player", ["minimax", "minimax:noise=0.4"])
def test_fifty_equally_strong_members_show_no_trend_in_elo(name, player):
    league, admitted = league_of([player] * 50, name)
    assert np.ptp([members[0].elo for members, _ in admitted]) < 0.01
    assert np.ptp([member.elo for member in league.standings.table()[0]]) < 0.01


def test_stronger_members_are_rated_higher_and_the_least_exploitable_is_champion():
    league, _ = league_of(["minimax:noise=0.5", "minimax", "random", "minimax:noise=0.1"])
    members, baselines = league.standings.table()
    assert [member.name for member in members] == ["main-2", "main-4", "main-1", "main-3"]
    assert [member.name for member in members if member.champion] == ["main-2"]
    assert members[-1].exploitability == pytest.approx(0.9598296957671957)
    assert (baselines[-1].name, baselines[-1].elo) == ("random", 0)


def test_a_newcomer_meets_the_baselines_and_at_most_sixteen_members():
    _, admitted = league_of(["random"] * 40, "kuhn_poker")
    assert [len(pairings) for _, pairings in admitted] == [3 + min(n, 16) for n in range(40)]
    met = [pairing.opponent for pairing in admitted[-1][1]]
    assert len(set(met)) == len(met) and {"hash1", "hash39"} < set(met)


def test_members_with_one_hash_share_one_rating():
    league, admitted = league_of(["minimax", "random", "minimax"], hashes="aba")
    elo = {member.name: member.elo for member in league.standings.table()[0]}
    assert admitted[2][1] == [] and elo["main-1"] == elo["main-3"] > elo["main-2"]


def test_opponents_follow_the_mix():
    league, _ = league_of(["random"] * 2)
    rng = np.random.default_rng(0)
    matchmaker = league.matchmaker("main", Mix(self=5, past=2, baselines=3), "uniform", rng)
    drawn = Counter(matchmaker.draw(rng) for _ in range(5000))
    assert drawn.pop(None) / 5000 == pytest.approx(0.5, abs=0.03)
    assert np.array(list(drawn.values())) / 5000 == pytest.approx([0.1] * 5, abs=0.02)


def test_thinning_keeps_the_latest_every_nth_and_the_champion():
    league, _ = league_of(["minimax"] + ["random"] * 10, thinning={"latest": 2, "every": 4})
    assert list(league.standings.active) == ["main-1", "main-4", "main-8", "main-10", "main-11"]
