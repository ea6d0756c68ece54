"""Runs and commands on a factored game. With a budget of one node, a small game is factored too."""

import re
from dataclasses import replace

import numpy as np
import pytest

import cluster
from games import load_game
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
    said = " ".join(verdict(standings, "whole").sentences)
    assert "the least exploitable measured member" in said and "It takes 5 measured generations" in said
    assert "main-5 is newer, and was not measured; `selfplay evaluate whole@main-5`" in said


def test_a_last_generation_that_will_not_be_measured_is_warned_of(tmp_path, caplog):
    train(tmp_path / "run", f"game={GAME}", "league.measure_every=2", "generations=3")
    assert "generation 3 will not be measured" in caplog.text


def test_sampled_ratings_estimate_the_exact_ones_whatever_the_opening(tmp_path, cli):
    settings = "node_budget=1", "learner=mccfr", "league.measure_every=9", "league.rating_games=20000"
    run = train(tmp_path / "run", f"game={GAME}", *settings, "league.opening_moves=3", "games_per_job=500")
    [member], standings = run.generations()[-1].members, Standings(run.generations())
    exact = remeasured(tmp_path / "run", member.name, cli)["score"]
    assert standings.against[member.hash]["random"].score == pytest.approx(exact, abs=0.012)


def test_members_from_before_the_game_was_factored_do_not_keep_exploitability_from_deciding(tmp_path):
    run = train(tmp_path / "run", f"game={GAME}", "node_budget=1", "learner=mccfr", "generations=3")
    first, *later = run.generations()
    old = replace(first, members=[replace(first.members[0], exploitability=None, exploits=[])])
    standings = Standings([old, *later])
    assert standings.exact()
    assert standings.champion().exploitability == min(each.members[0].exploitability for each in later)


def test_solve_prints_only_the_digits_that_its_gap_leaves(cli):
    printed = cli("solve", "--game", "liars_dice:sides=3", "--node-budget", "1").out
    assert re.search(r"first player: 0\.1{4,}\d?\n", printed)


def test_play_draws_only_the_stones_that_the_seat_knows_of():
    game = load_game("phantom_tic_tac_toe", 0)
    assert [game.view(game.replay(moves), 1).count("x") for moves in ([4], [4, 4])] == [0, 1]
    assert [game.view(game.replay(moves), 0).count("o") for moves in ([4, 0], [4, 0, 0])] == [0, 1]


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
