"""The Nash mixture during a run. How it plays is tested with the players."""

import json
from itertools import product

import numpy as np
import pytest

from actors.players.table import tabulate
from games.exact.outcomes import payoff_distribution
from league.players import load_players
from league.rating.standings import Standings
from tests.support.small_runs import history, train

PSRO = (
    "game=goofspiel:cards=4",
    "generations=14",
    "league.mix={self: 1}",
    "agents.hunter={role: nash_exploiter, games_per_job: 1000, timeout: 1}",
)
SAMPLED = (
    "game=kuhn_poker",
    "node_budget=0",
    "lower_bound.every=0",
    "league.rating_games=60",
    "generations=5",
)


@pytest.fixture(scope="module")
def psro(tmp_path_factory):
    return train(tmp_path_factory.mktemp("psro") / "run", *PSRO, "league.nash_candidates=64")


def payoffs_among(run, names):
    game, _, entrants = load_players([f"{run.location}@{name}" for name in names])
    tables = [tabulate(game, entrant.player) for entrant in entrants]
    payoffs = [payoff_distribution(game, *pair) @ game.payoffs for pair in product(tables, repeat=2)]
    return np.reshape(payoffs, (len(names), -1))


def test_no_member_beats_the_mixture_in_either_seat(psro):
    standings = Standings(psro.generations())
    names = list(standings.members)
    first, second = ([seat.get(name, 0) for name in names] for seat in standings.mixture.weights)
    payoffs = payoffs_among(psro, names)
    assert (payoffs @ second).max() - (first @ payoffs).min() < 1e-3


def test_an_exploiter_of_the_mixture_makes_it_far_less_exploitable_than_any_member(psro, cli):
    records = psro.generations()
    assert records[-1].mixture.exploitability < 0.15
    assert min(member.exploitability for record in records for member in record.members) > 0.3
    assert [list(record.met["hunter"]) for record in records[:3]] == [["main"], ["nash"], ["nash"]]
    assert list(records[-1].trials["hunter"]) == ["nash"]
    for number in 3, 14:
        evaluated = json.loads(cli("evaluate", f"{psro.location}@nash-{number}", "--json").out)
        assert evaluated["exploitability"] == pytest.approx(
            records[number - 1].mixture.exploitability, abs=1e-12
        )


def test_it_can_be_held_to_the_main_agents_members(tmp_path):
    run = train(tmp_path / "run", *PSRO, "generations=5", "league.nash_members=main")
    assert {name.partition("-")[0] for r in run.generations() for name in r.mixture.members} == {"main"}


def test_sampled_results_get_more_games_and_no_exploitability(tmp_path):
    run = train(tmp_path / "run", *SAMPLED)
    records = run.generations()
    assert all(record.mixture.exploitability is None for record in records)
    rematches = [result for r in records for result in r.mixture.results if result.first != result.second]
    assert rematches and {result.games for result in rematches} == {30}


@pytest.mark.parametrize("settings", [(*PSRO, "league.rating_members=2", "league.rating_lag=1"), SAMPLED])
def test_it_is_the_same_after_a_resume(tmp_path, settings):
    train(tmp_path / "a", *settings, "generations=3")
    resumed, straight = (train(tmp_path / name, *settings, "generations=5") for name in "ab")
    assert history(resumed) == history(straight)


def test_there_is_none_without_a_panel(tmp_path):
    assert train(tmp_path / "run", "league.rating_members=0").generations()[-1].mixture is None


def test_an_exploiter_that_is_not_reset_keeps_its_table_and_still_times_out(tmp_path):
    settings = (
        "generations=5",
        "agents.hunter={role: nash_exploiter, threshold: 1, timeout: 800, reset: false}",
    )
    train(tmp_path / "a", *settings, "generations=3")
    resumed, straight = (train(tmp_path / name, *settings) for name in "ab")
    assert history(resumed) == history(straight)
    assert [len(record.members) for record in straight.generations()] == [1, 2, 1, 2, 1]
    assert len(straight.states(4)["hunter"]["keys"])
