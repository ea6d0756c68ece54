"""Whole runs of games with three or more seats, teams, or no perfect recall."""

import pytest

import cluster
from games import UserError
from league import load_player, read_standings
from league.rating.standings import Standings
from tests.support import table_games
from tests.support.small_runs import history, train

FILE, KUHN = table_games.__file__, "game=kuhn_poker:players=3"
LEAGUE = "league.mix={self: 1, past: 2, baselines: 1}", "jobs=6", "agents.rival.role=main_exploiter"


def last(run):
    return run.generations()[-1].members[0]


def test_the_league_fills_each_other_seat_and_logs_nash_conv(tmp_path):
    run = train(tmp_path / "run", KUHN, *LEAGUE)
    record, member = run.generations()[-1], last(run)
    assert sum(record.met["main"].values()) == 2 * (2 * 6 * 100)
    assert {"main", "random"} < record.met["main"].keys() and record.met["rival"].keys() == {"main"}
    assert member.nash_conv == pytest.approx(3 * member.exploitability) and member.exploitability > 0
    measured = cluster.evaluate(f"{run.location}@latest", "random")
    against = next(p for p in record.pairings if (p.player, p.opponent) == (member.hash, "random"))
    assert (measured.nash_conv, measured.score) == pytest.approx((member.nash_conv, against.score))
    assert record.mixture is None and run.manifest().teams == [[0], [1], [2]]
    with pytest.raises(UserError, match="needs a two-player zero-sum game"):
        load_player(f"{run.location}@nash")


@pytest.mark.parametrize("budget", [0, 1000])
def test_a_run_resumes_to_the_same_records(tmp_path, budget):
    settings = KUHN, *LEAGUE, f"node_budget={budget}", "league.rating_games=30", "games_per_job=20"
    train(tmp_path / "parts", *settings, "generations=2")
    assert history(train(tmp_path / "parts", *settings)) == history(train(tmp_path / "whole", *settings))


@pytest.mark.slow
def test_actors_play_tables_as_the_driver_does(tmp_path):
    settings = KUHN, *LEAGUE, "node_budget=0", "league.rating_games=30", "games_per_job=20", "generations=4"
    assert history(train(tmp_path / "ray", *settings, "actors=2")) == history(
        train(tmp_path / "alone", *settings)
    )


@pytest.mark.parametrize(
    "game", [KUHN, f"game={FILE}:Dilemma", f"game={FILE}:Nim"], ids=["kuhn", "dilemma", "nim"]
)
def test_the_lower_bound_is_just_under_the_exact_figure(tmp_path, game):
    bound = "lower_bound={always: true, every: 1, games: 200000, scoring_games: 60000}"
    untrained = "generations=1", "rounds=1", "games_per_job=3", "jobs=2", "learner=mccfr"
    member = last(train(tmp_path / "run", game, bound, *untrained))
    assert 0.85 * member.exploitability <= member.lower_bound.value <= member.exploitability


def test_a_cooperative_run_goes_by_its_score(tmp_path):
    run = train(tmp_path / "run", f"game={FILE}:Cooperation", "games_per_job=2000", "generations=5")
    assert last(run).elo is None and last(run).nash_conv is not None
    best = max(member.score for record in run.generations() for member in record.members)
    assert cluster.evaluate(run.location).score == best > 3


def test_a_run_of_teams_goes_by_its_ratings(tmp_path):
    """Random play is an equilibrium here, so NashConv would choose the member that has learned least."""
    run = train(tmp_path / "run", f"game={FILE}:Signals", "learner=mccfr", "generations=4")
    rows = read_standings(run.location)
    [champion] = (row for row in rows if row.champion)
    assert champion.nash_conv is not None and champion.elo == max(row.elo for row in rows)
    assert not Standings(run.generations()).exact()


def test_a_game_without_perfect_recall_trains_and_withholds_exact_figures(tmp_path):
    run = train(tmp_path / "run", f"game={FILE}:Forgetful")
    assert last(run).exploitability is None and "perfect recall" in run.manifest().inexact
    with pytest.raises(UserError, match=r"withheld .* because it lacks perfect recall"):
        cluster.exploitability(run.location)
