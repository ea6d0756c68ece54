"""`selfplay standings RUN --levels N`."""

import shlex
from itertools import pairwise
from pathlib import Path

import pytest

from actors.alphazero.players import PolicyValue
from actors.networks.architecture import Board
from games.loading import load_game
from league.evaluation import level_costs, levels
from league.evaluation.level_costs import default_simulations
from league.evaluation.levels import RANDOM, Level, build_ladder
from league.rating.standings import Standings
from tests.league.export.test_export import manual, network
from tests.support import table_games
from tests.support.small_runs import train

DOTS = Path(__file__).parents[3] / "examples/dots_and_boxes.py:DotsAndBoxes"


@pytest.fixture(scope="module")
def sampled(tmp_path_factory):
    settings = "node_budget=0", "game=mnk", "games_per_job=2000", "league.baselines=[random]"
    return train(tmp_path_factory.mktemp("runs") / "sampled", *settings)


def test_a_developers_own_game_gets_five_even_levels_that_other_commands_accept(cli, tmp_path):
    run = train(tmp_path / "my run", f"game={DOTS}", "games_per_job=3000", "generations=2").location
    document = cli("standings", run, "--levels", 5, "--json").json
    players = [level["player"] for level in document["levels"]]
    assert document["exact"] and len(players) == 5
    assert players[-1] == cli("evaluate", run, "--json").json["player"]
    scores = [
        cli("evaluate", b, "--against", a, "--json").json["score"] for a, b in pairwise(["random", *players])
    ]
    assert scores == pytest.approx([level["score"] for level in document["levels"]], abs=1e-12)
    assert min(scores) >= 0.55 and max(scores) - min(scores) < 0.06
    assert cli("export", players[0]).json["player"] == players[0]
    assert cli("play", players[0], input="q\n").status == 0
    printed = cli("standings", run, "--levels", 5).out
    assert [shlex.split(line)[1] for line in printed.splitlines()[1:6]] == players[::-1]
    assert "told apart" not in printed


def test_earlier_members_take_the_places_that_they_fit(tmp_path):
    run = train(tmp_path / "run", "generations=30", "rounds=1", "games_per_job=300")
    ladder = build_ladder(run, 4)
    assert len(ladder.levels) == 4 and any(not level.noise for level in ladder.levels[:-1])
    assert min(match.score for match in ladder.matches) >= 0.55


def test_a_champion_that_is_a_level_weaker_than_the_best_rated_does_not_top_it(cli, tmp_path, monkeypatch):
    """Where a best response beats all members almost always, the least exploitable may be the first."""
    run = train(tmp_path / "run", "games_per_job=500").location
    monkeypatch.setattr(Standings, "champion", lambda self, elo=None: self.members["main-1"])
    assert cli("evaluate", f"{run}@3", "--against", f"{run}@1", "--json").json["score"] > 0.55
    document = cli("standings", run, "--levels", 3, "--json").json
    assert (document["champion"], document["levels"][-1]["player"]) == ("main-1", f"{run}@main-3")
    assert "main-3 is at the top" in cli("standings", run, "--levels", 3).out
    monkeypatch.setattr(levels, "LEAST_SCORE", 0.99)
    assert cli("standings", run, "--levels", 3, "--json").json["levels"][-1]["member"] == "main-1"


def test_sampled_gaps_are_real(cli, sampled):
    document = cli("standings", sampled.location, "--levels", 3, "--json").json
    assert not document["exact"] and len(document["levels"]) == 3
    for below, level in pairwise(document["levels"]):
        assert level["score_low"] > 0.5 and level["games"] == 2000
        arguments = level["player"], "--against", below["player"], "--node-budget", 10**5, "--json"
        exact = cli("evaluate", *arguments).json
        assert exact["exact"] and exact["score"] > 0.5


def test_the_games_that_confirm_are_not_those_that_chose(sampled, monkeypatch):
    seeds, play = [], levels.play_contests
    monkeypatch.setattr(levels, "play_contests", lambda *given: seeds.append(given[3]) or play(*given))
    ladder = build_ladder(sampled, 2)
    assert len({sampling.seed for sampling in seeds}) == len(seeds)
    assert [sampling.games for sampling in seeds[-3:]] == [800, 2000, 2000]
    assert [len(match.sample.lines) for match in ladder.matches] == [2000, 2000]


def test_gaps_that_only_the_choosing_saw_are_not_confirmed(sampled, monkeypatch):
    """Here every confirming game is between equals, with samples so small that luck alone gives 55%."""
    measure = levels._GapEstimator._match

    def equals(estimator, player, opponent, confirming):
        if confirming:
            player, opponent = (
                Level(estimator.top.member, 1 - level.noise / 1e6) for level in (player, opponent)
            )
        return measure(estimator, player, opponent, confirming)

    monkeypatch.setattr(levels._GapEstimator, "_match", equals)
    monkeypatch.setattr(levels, "_CONFIRMING", 30)
    ladder = build_ladder(sampled, 4)
    assert len(ladder.levels) == 1 and ladder.levels != [RANDOM]


def test_it_says_so_when_fewer_can_be_told_apart(cli, tmp_path):
    run = train(tmp_path / "run", "game=rock_paper_scissors").location
    assert "Only 1 of the 5 levels" in cli("standings", run, "--levels", 5).out
    assert "from 2 to 12" in cli("standings", run, "--levels", 500).error


def test_a_champion_that_goes_by_the_moves_so_far_gets_a_full_ladder(tmp_path):
    settings = f"game={DOTS}:rows=1,columns=2", "learner=xfp", "rounds=1", "generations=8"
    ladder = build_ladder(train(tmp_path / "run", *settings), 3)
    assert len(ladder.levels) == 3 and min(match.score for match in ladder.matches[1:]) >= 0.55


def test_a_single_player_game_goes_by_score(cli, tmp_path):
    (tmp_path / "count.py").write_text(
        "from games import TERMINAL\n"
        "class Count:\n"
        "    actions, players = 2, 1\n"
        "    def start(self): return (0, 0)\n"
        "    def turn(self, state): return TERMINAL if state[0] == 4 else 0\n"
        "    def legal(self, state, player): return [0, 1]\n"
        "    def play(self, state, action): return (state[0] + 1, state[1] + action)\n"
        "    def payoffs(self, state): return [state[1]]\n"
    )
    for budget, error in ((1000, 0.01), (0, 0.2)):
        run = train(tmp_path / str(budget), f"game={tmp_path}/count.py:Count", f"node_budget={budget}")
        found = cli("standings", run.location, "--levels", 4, "--json").json["levels"]
        assert [level["score"] for level in found] == pytest.approx([2.5, 3, 3.5, 4], abs=2 * error)
        assert [level["score"] for level in found] == pytest.approx(
            [4 - 2 * x["noise"] for x in found], abs=error
        )
        assert "Mean score" in cli("standings", run.location, "--levels", 4).out


def searching_run(folder, *settings):
    small = "learner=alphazero", "learner.network.hidden=16", "learner.simulations=4", "generations=1"
    return train(folder / "run", *small, "league.baselines=[random]", "league.rating_games=20", *settings)


def test_a_member_that_can_search_tops_the_ladder_with_it_and_every_level_exports(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(levels, "_CHOOSING", 400)
    run = searching_run(tmp_path, "game=connect_four:rows=4,columns=5", "node_budget=0").location
    found = cli("standings", run, "--levels", 3, "--simulations", 30, "--json").json["levels"]
    assert len(found) == 3 and found[-1]["player"] == f"{run}@main-1:simulations=30"
    assert found[0]["simulations"] < found[1]["simulations"] < 30
    for level in found:
        assert level["seconds_per_move"] > 0 and (level["score_low"] > 0.5 or level is found[0])
        assert cli("export", level["player"], "--out", tmp_path / "x.onnx", "--value").status == 0
        search = manual(tmp_path / "x.onnx")["search"]
        assert (search["simulations"], search["temperature"], search["noise"]) == (
            level["simulations"],
            level["temperature"] or 0,
            level["noise"],
        )
    assert cli("evaluate", found[-1]["player"], "--against", run, "--json").json["score"] > 0.6
    printed = cli("standings", run, "--levels", 2, "--simulations", 0).out
    assert "Time per move" in printed and "simulations" not in printed and "temperature" not in printed


def test_in_a_compiled_game_the_default_search_tops_it_and_noise_makes_the_rest(tmp_path, monkeypatch):
    monkeypatch.setattr(level_costs, "_SIMULATIONS", (25,))
    ladder = build_ladder(searching_run(tmp_path, "game=connect_four:rows=3,columns=3,k=3"), 3)
    assert [level.simulations for level in ladder.levels] == [25] * 3
    assert ladder.levels[0].noise > ladder.levels[1].noise > ladder.levels[2].noise == 0


def test_a_handicap_shrinks_the_search_and_then_raises_the_temperature():
    game, top = load_game("connect_four", 0), Level("main-1", simulations=144)
    names = [levels._weakened(game, top, handicap).name for handicap in (0, 0.25, 0.5, 0.75)]
    assert names == ["main-1:simulations=144", "main-1:simulations=12", "main-1", "main-1:temperature=2"]


def test_the_default_search_is_smaller_where_it_costs_more_and_never_below_the_runs_own():
    game = load_game("connect_four", 0)
    small, large = network(game, PolicyValue), network(game, PolicyValue, board=Board(2, 6, 7, 64, 4))
    assert default_simulations(game, small, None) > default_simulations(game, large, None) > 0
    assert default_simulations(game, large, 800) == 800 and not default_simulations(game, network(game), None)


def test_a_search_is_refused_where_the_member_has_none(cli, sampled):
    assert "simulations" in cli("standings", sampled.location, "--levels", 2, "--simulations", 8).error
    assert "needs --levels" in cli("standings", sampled.location, "--simulations", 8).error


def test_at_a_table_a_levels_score_is_the_mean_of_both_ways_round(cli, tmp_path):
    game = f"game={table_games.__file__}:Nim:stones=7"
    run = train(tmp_path / "run", game, "league.baselines=[random]").location
    weakest = cli("standings", run, "--levels", 2, "--json").json["levels"][0]
    pair = weakest["player"], "random"
    there, back = (cli("evaluate", a, "--against", b, "--json").json["score"] for a, b in (pair, pair[::-1]))
    assert weakest["score"] == pytest.approx((there + 1 - back) / 2, abs=1e-12) != there
