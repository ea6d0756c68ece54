from collections import Counter

import numpy as np
import pytest

from actors.opponents.baselines import default_baselines, load_baseline
from actors.players.table import Table
from actors.rollouts.jobs import LocalPool
from games import load_game
from league.league import League, NewMember
from league.rating.elo import Ratings
from league.settings import LeagueSettings, Mix
from league.storage.records import Member, Pairing


def league_of(players, name="tic_tac_toe", hashes=None, **settings):
    """A league that has admitted these baselines as members, and what each admission gave."""
    game = load_game(name)
    baselines = {name: load_baseline(name, game)[0] for name in default_baselines(game)}
    frozen = {f"main-{n}": load_baseline(player, game)[0] for n, player in enumerate(players, 1)}
    league = League(game, LeagueSettings(**settings), baselines, lambda member: frozen[member.name])
    admitted = []
    for n, (member, player) in enumerate(frozen.items(), 1):
        newcomer = NewMember(
            Member(member, "main", hashes[n - 1] if hashes else f"hash{n}", None, None, None), player
        )
        admitted.append(league.rate(n, [newcomer], LocalPool(game), (0, n)))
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


@pytest.mark.parametrize("unmeasured", ["mcts:simulations=2", "mcts:simulations=300"])
def test_where_some_members_have_no_exploitability_the_best_rated_is_champion(unmeasured):
    standings = league_of(["minimax:noise=0.4", unmeasured], rating_games=40)[0].standings
    table, search = standings.members.values()
    assert table.exploitability > 0 and search.exploitability is None
    assert standings.champion() is (search if unmeasured.endswith("300") else table)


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


def test_thinning_keeps_the_best_rated_of_those_that_are_equally_exploitable():
    league, _ = league_of([], thinning={"latest": 1, "every": 100})
    for n, score in enumerate([0.6, 0.9, 0.7, 0.5], 1):
        league.standings.add_members(n, [Member(f"main-{n}", "main", f"hash{n}", None, 0.25, None)])
        league.standings.add_pairings([Pairing(f"hash{n}", "random", score, 400, 0, 0, 0, 0, 0)])
    assert league.thin(4) == ["main-1", "main-3"]


def test_a_generation_fits_no_more_than_the_panel_unless_the_champion_depends_on_it(monkeypatch):
    sizes, fit = [], Ratings.fit
    monkeypatch.setattr(Ratings, "fit", lambda ratings: sizes.append(len(elo := fit(ratings))) or elo)
    league_of(["minimax"] + ["random"] * 12, rating_members=2, thinning={"latest": 2, "every": 4})
    assert max(sizes) == 6  # the new member, the panel and three baselines


@pytest.mark.parametrize("thinning", [None, {"latest": 3, "every": 5}])
def test_all_pairs_of_the_panel_have_played_and_its_best_member_stays(thinning):
    players = ["minimax:noise=0.9"] * 3 + ["minimax"] + ["minimax:noise=0.5"] * 30
    standings = league_of(players, rating_members=6, thinning=thinning)[0].standings
    assert len(standings.nash) <= 7
    assert all(standings.between(a, b) is not None for a in standings.nash for b in standings.nash)
    rows = {row.name: row for row in standings.table()[0]}
    assert (rows["main-4"].nash_weight, rows["main-4"].nash_average) == (1, 0)
    assert rows["main-34"].nash_weight == 0 and rows["main-34"].nash_average < -0.1


def test_a_2048_member_has_its_tile_rates_beside_random_play():
    _, [([member], _)] = league_of(["random"], "2048", rating_games=2000)
    # Published for random play: a mean near 1,090, with the 128 tile in 55% of games and 256 in 8%.
    for suffix in ("", "_random"):
        rates = [member.measures[f"tile_{tile}{suffix}"] for tile in (128, 256, 2048)]
        assert rates == pytest.approx([0.55, 0.08, 0], abs=0.03)
    assert [member.score, member.measures["score_random"]] == pytest.approx([1090, 1090], rel=0.04)


def test_the_mixture_loses_no_member_that_it_needs_to_the_panel_or_to_thinning():
    game = load_game("rock_paper_scissors")
    settings = LeagueSettings(rating_members=2, thinning={"latest": 2, "every": 100})
    # Paper and scissors come once each, and ever after rock, with a little more paper each time.
    rows = [[0, 1, 0], [0, 0, 1], *([1, n / 100, 0] for n in range(12))]
    players = {
        f"main-{n}": Table(game.tree.keys, np.array([row] * 2, float)) for n, row in enumerate(rows, 1)
    }
    league = League(game, settings, {}, lambda member: players[member.name])
    for n, (name, player) in enumerate(players.items(), 1):
        league.rate(
            n, [NewMember(Member(name, "main", name, None, None, None), player)], LocalPool(game), (n,)
        )
        league.thin(n)
    mixture, standings = league.standings.mixture, league.standings
    assert mixture.exploitability == pytest.approx(0, abs=1e-3)
    assert [seat["main-2"] for seat in mixture.weights] == pytest.approx([1 / 3] * 2, abs=1e-3)
    assert {"main-1", "main-2"} - standings.nash.keys() and {"main-1", "main-2"} <= standings.active.keys()
    assert len(standings.active) <= 6
