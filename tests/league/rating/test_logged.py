"""The logged Elo must be comparable along a run."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import spearmanr

from league.rating.logged import logged_elo, with_comparable_elo
from league.rating.panel import Panel
from league.rating.standings import Standings
from league.storage.records import Member, Pairing
from tests.league.test_league import league_of
from tests.support.small_runs import train

LEARNING = [f"minimax:noise={noise}" for noise in (0.9, 0.7, 0.5, 0.3, 0.2, 0.1, 0.05)]


def logged_in_a_league_of(strengths, rng=None, panel=16):
    """Members whose true Elo is known. With `rng`, each result is a sample of 400 games."""
    standings, truth = Standings(), {"random": 0, "minimax": 600}
    for number, strength in enumerate(strengths, 1):
        member, serving = (
            Member(f"main-{number}", "main", f"#{number}", None, None, None),
            Panel(standings, panel),
        )
        serving.prune()
        truth[member.hash], pairings = strength, []
        for rival in ["random", "minimax", *(each.hash for each in serving.members)]:
            score = 1 / (1 + 10 ** ((truth[rival] - strength) / 400))
            score, contests = (rng.binomial(400, score) / 400, 400) if rng else (score, 1e9)
            pairings.append(Pairing(member.hash, rival, score, contests, 0, 0, 0, 0, 0))
        member = replace(member, elo=logged_elo(standings, member, pairings))
        standings.add_members(number, [member])
        standings.add_pairings(pairings)
        standings.nash = dict.fromkeys(
            [*(each.hash for each in serving.members), member.hash][: panel and None], 0
        )
    return np.array(list(standings.logged.values()))


@pytest.mark.parametrize("panel", [0, 4, 16])
def test_where_elo_describes_the_players_it_is_the_true_rating(panel):
    strengths = np.random.default_rng(0).normal(20, 60, 30).cumsum()
    assert logged_in_a_league_of(strengths, panel=panel) == pytest.approx(strengths, abs=0.01)


def test_fifty_clones_show_no_trend_when_results_are_sampled():
    strengths = [100, 300, 500, 700, *[800] * 50]
    runs = [logged_in_a_league_of(strengths, np.random.default_rng(seed))[4:] for seed in range(6)]
    drifts = [clones[-10:].mean() - clones[:10].mean() for clones in runs]
    assert abs(np.mean(drifts)) < 5 and np.abs(drifts).max() < 15


@pytest.mark.parametrize("name", ["tic_tac_toe", "leduc_poker"])
def test_equal_members_get_equal_values_however_the_league_changes_around_them(name):
    _, admitted = league_of([*LEARNING, *["minimax"] * 25, "random", *["minimax"] * 25], name)
    logged = [member.elo for [member], _ in admitted]
    assert logged[: len(LEARNING) + 1] == sorted(logged[: len(LEARNING) + 1])
    assert np.ptp(logged[len(LEARNING) :][:25] + logged[-25:]) < 0.01


def test_an_exploiter_of_about_its_strength_does_not_move_a_main_agent():
    standings = Standings()
    standings.add_members(1, [Member("main-1", "main", "m", 500, None, None)])
    standings.add_members(1, [Member("x-1", "x", "x", 900, None, None, role="main_exploiter")])
    results = [("m", "random", 0.5), ("x", "random", 0.75), ("x", "m", 0.75)]
    results += [("new", "random", 0.75), ("new", "m", 0.75), ("new", "x", 0.5)]
    pairings = [Pairing(*result, 1e9, 0, 0, 0, 0, 0) for result in results]
    standings.add_pairings(pairings[:3])
    new = Member("main-2", "main", "new", None, None, None)
    assert logged_elo(standings, new, pairings[3:]) == pytest.approx(500 + 400 * np.log10(3))


def test_a_member_that_comes_back_gets_its_value_back():
    _, admitted = league_of(["minimax", "random", "spoiler", "minimax"], hashes="abca")
    assert admitted[3][0][0].elo == admitted[0][0][0].elo


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    settings = "game=leduc_poker", "learner=fsp", "generations=25", "games_per_job=2000"
    return train(tmp_path_factory.mktemp("leduc") / "run", *settings)


def test_it_ranks_a_run_that_learns_as_the_final_standings_do(run):
    final = {row.name: row.elo for row in Standings(run.generations()).table()[0]}
    members = [record.members[0] for record in run.generations()]
    assert spearmanr([member.elo for member in members], [final[member.name] for member in members])[0] > 0.95


def test_records_of_the_first_release_are_rated_as_they_would_be_today(run):
    today = run.generations()
    old = [replace(r, members=[replace(r.members[0], elo=-1.0)], comparable_elo=False) for r in today[:20]]
    assert with_comparable_elo(old + today[20:]) == today
