"""`compare` charges a run for the training behind the member that it starts from."""

import shutil
from dataclasses import replace

import pytest

from tests.support.small_runs import train

KUHN = "game=kuhn_poker", "learner=q_learning"
GENERATION = 400  # games


@pytest.fixture
def runs(tmp_path):
    first = train(tmp_path / "first", *KUHN)
    second = train(tmp_path / "second", *KUHN, f"start={first.location}@2")
    return first, second, train(tmp_path / "third", *KUHN, f"start={second.location}@1")


def curve(cli, run):
    [game] = cli("compare", run.location, "--json").json["comparisons"]
    return [point["games"] // GENERATION for point in game["groups"][0]["runs"][0]["curve"]], game["notes"]


def test_games_are_counted_through_every_ancestor_even_once_they_are_deleted(cli, runs):
    first, second, third = runs
    shutil.rmtree(first.location)
    assert curve(cli, second)[0] == [3, 4, 5]
    shutil.rmtree(second.location)
    games, [note] = curve(cli, third)
    assert games == [4, 5, 6] and "1,200 that it inherited" in note


def test_the_common_budget_counts_them(cli, runs):
    [game] = cli("compare", runs[0].location, runs[1].location, "--json").json["comparisons"]
    assert game["budget"] == 3 * GENERATION
    assert [group["at_budget"]["generation"] for group in game["groups"]] == [3, 1]


def test_a_run_with_no_account_is_traced_or_else_flagged(cli, runs):
    first, second, _ = runs
    second.save_manifest(replace(second.manifest(), inherited=None))
    assert curve(cli, second)[0] == [3, 4, 5]
    shutil.rmtree(first.location)
    train(first.location, *KUHN, "seed=1", "games_per_job=50")  # another run in its place
    games, [note] = curve(cli, second)
    assert games == [1, 2, 3] and "leave out that member's training" in note


def test_an_ancestor_that_two_agents_share_counts_once(cli, runs, tmp_path):
    first, second, _ = runs
    rival = "agents.rival.role=main", f"agents.rival.start={first.location}@1"
    both = train(tmp_path / "both", *KUHN, f"start={second.location}@1", *rival)
    assert curve(cli, both)[0] == [3 + 2, 3 + 4, 3 + 6]


def test_there_is_no_common_budget_if_one_run_begins_after_the_other_ends(cli, runs):
    [game] = cli("compare", runs[0].location, runs[2].location, "--json").json["comparisons"]
    assert game["budget"] is None


def test_elo_from_different_openings_is_flagged(cli, runs):
    first, second, _ = runs
    command = "compare", first.location, second.location, "--metric", "elo"
    first.save_manifest(replace(first.manifest(), opening_moves=None))
    assert "openings" not in cli(*command).out
    second.save_manifest(replace(second.manifest(), opening_moves=6))
    assert "openings" in cli(*command).out
