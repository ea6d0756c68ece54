"""Runs and commands on a factored game. With a budget of one node, a small game is factored too."""

import numpy as np
import pytest

import cluster
from league.rating.standings import Standings
from league.reporting.replays import replays
from league.reporting.verdict import verdict
from league.storage.run import Run
from tests.support.commands import selfplay
from tests.support.small_runs import history, quick, train

GAME = "dark_hex:rows=3,columns=2"
LEAGUE = f"game={GAME}", "league.baselines=[random]", "agents.hunter={role: nash_exploiter, timeout: 1}"


def remeasured(run, name, cli):
    return cli("evaluate", f"{run}@{name}", "--against", "random", "--node-budget", "1000000", "--json").json


def test_every_figure_of_a_run_is_that_of_the_compiled_game(tmp_path, cli):
    run = train(tmp_path / "run", *LEAGUE, "node_budget=1", "game=liars_dice:sides=3")
    records = run.generations()
    assert all(not pairing.games for record in records for pairing in record.pairings)
    assert len(records[-1].mixture.members) > 1
    for member in records[-1].members:
        found = remeasured(tmp_path / "run", member.name, cli)
        assert member.exploitability == pytest.approx(found["exploitability"], abs=1e-9)
        assert Standings(records).against[member.hash]["random"].score == pytest.approx(
            found["score"], abs=1e-9
        )
        assert member.lower_bound is None
    nash = remeasured(tmp_path / "run", "nash", cli)["exploitability"]
    assert records[-1].mixture.exploitability == pytest.approx(nash, abs=1e-9)
    assert cluster.exploitability(f"{tmp_path}/run@nash").value == pytest.approx(nash, abs=1e-9)


@pytest.mark.parametrize("budget", ["1", "null"])
def test_only_every_other_generation_is_measured_and_those_decide(tmp_path, budget):
    settings = *LEAGUE, f"node_budget={budget}", "league.measure_every=2", "league.matchmaking=prioritised"
    whole = train(tmp_path / "whole", *settings, "generations=5")
    for generations in (2, 3, 5):
        resumed = train(tmp_path / "resumed", *settings, f"generations={generations}")
    assert history(resumed) == history(whole)
    standings, measured = Standings(whole.generations()), {}
    for record in whole.generations():
        due = record.generation % 2 == 0
        assert (record.mixture.exploitability is not None) == due
        assert all((m.exploitability is not None) == due != m.skipped for m in record.members)
        measured |= {member.hash: member.exploitability for member in record.members if due}
        for pairing in record.pairings if budget == "1" else ():
            assert (not pairing.games) == (due and pairing.opponent in {"random", *measured})
    assert standings.champion().exploitability == min(measured.values())
    assert "the least exploitable of the 4 that were measured" in verdict(standings, "whole").sentences[0]


def test_before_the_first_measurement_ratings_decide(tmp_path):
    standings = Standings(
        train(tmp_path / "run", *LEAGUE, "node_budget=1", "league.measure_every=9").generations()
    )
    assert not standings.exact() and standings.playoff and standings.champion().exploitability is None


def test_evaluate_and_the_report_show_a_line_that_beats_it(tmp_path, cli):
    run = train(tmp_path / "run", f"game={GAME}", "node_budget=1", "learner=mccfr")
    found, standings = cli("evaluate", str(tmp_path / "run"), "--json").json, Standings(run.generations())
    assert found["exact"] and [each["name"] for each in found["opponents"]] == ["minimax"]
    assert found["exploitability"] == standings.champion().exploitability
    line = found["losing_line"]
    assert line["payoff"] == -1 and standings.champion().exploits[line["seat"]].line == line["moves"]
    told = replays(run, standings, standings.champion())[0]
    assert len(told.steps) == len(line["moves"]) + 2 and "exact best response" in told.description
    first, second = cluster.exploitability(str(tmp_path / "run")).best_response_payoffs
    assert [first, second] == [exploit.payoff for exploit in standings.champion().exploits]


def test_an_arena_is_exact_unless_games_are_asked_for(cli):
    arena = "arena", "random", "minimax", "minimax:noise=0.5", "--game", GAME, "--node-budget", "1", "--json"
    exact, sampled = cli(*arena).json, cli(*arena, "--games", "4000", "--actors", "0").json
    assert exact["exact"] and not sampled["exact"]
    np.testing.assert_allclose(
        *([pair["score"] for pair in each["pairs"]] for each in (exact, sampled)), atol=0.03
    )


def test_a_run_can_stop_at_a_target(tmp_path):
    run = train(
        tmp_path / "run",
        f"game={GAME}",
        "node_budget=1",
        "learner=mccfr",
        "generations=30",
        "until=exploitability:0.3",
        "league.rating_members=0",
    )
    *earlier, last = (record.members[0].exploitability for record in run.generations())
    assert last <= 0.3 < min(earlier)


def test_solve_refuses_a_board_beyond_reach_with_its_size(cli):
    assert (
        "too large to solve (up to 5.7e+16 information states)"
        in cli("solve", "--game", "dark_hex:size=4").error
    )


def test_actors_measure_beside_training_and_give_the_same_records(tmp_path):
    settings = quick(*LEAGUE, "node_budget=1", "league.rating_lag=1", "actors=2", "generations=4")
    assert selfplay("train", *settings, "--out", tmp_path / "actors").returncode == 0
    assert Run(tmp_path / "actors").generations()[-1].actors == 2
    assert history(Run(tmp_path / "actors")) == history(train(tmp_path / "local", *settings, "actors=0"))
