"""`cluster.evaluate`, `arena` and `exploitability`, against published values and against the commands."""

import csv
import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest

from cluster import arena, evaluate, exploitability
from games import UserError
from league import load_player, read_standings
from tests.support import small_runs

DATA = Path(__file__).parents[2] / "data"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return Path(small_runs.train(tmp_path_factory.mktemp("runs") / "run").location)


def test_random_play_at_tic_tac_toe_has_its_published_results():
    [match] = evaluate("random", "random", game="tic_tac_toe").matches
    first, second = match.seats
    assert (first.win, first.draw, first.loss) == pytest.approx((737 / 1260, 8 / 63, 121 / 420))
    assert (second.win, second.payoff) == pytest.approx((first.loss, -first.payoff))
    assert match.exact and (match.games, match.score_low, match.score) == (None, None, pytest.approx(0.5))


def test_exploitability_says_what_each_seat_loses():
    found = exploitability("random", game="kuhn_poker")
    # OpenSpiel: against uniform play, a best response wins 1/2 as the first player and 5/12 as the second.
    assert found.best_response_payoffs == pytest.approx((5 / 12, 1 / 2))
    assert found.value == pytest.approx(11 / 24)
    assert exploitability("minimax", game="kuhn_poker").value < 1e-9


def test_a_run_may_be_a_path_a_name_or_a_loaded_player(run):
    champion = next(row for row in read_standings(run) if row.champion)
    results = [evaluate(each) for each in (run, str(run), champion.player, load_player(run))]
    assert len(set(results)) == 1 and results[0].matches[0].opponent == "minimax"
    assert results[0].exploitability == exploitability(run).value == champion.exploitability
    assert evaluate(load_player("random", game="kuhn_poker")).game == "kuhn_poker"


def test_a_sample_has_the_commands_figures_with_any_number_of_actors(cli):
    options = {"game": "connect_four", "games": np.int64(40), "opening_moves": 4, "seed": 3}
    found = evaluate("minimax:depth=1", ["random", "minimax:depth=2"], **options)
    command = "minimax:depth=1 --against random --against minimax:depth=2 --game connect_four --games 40"
    document = cli(
        "evaluate", *command.split(), "--opening-moves", 4, "--seed", 3, "--actors", 0, "--json"
    ).json
    for match, expected in zip(found.matches, document["opponents"], strict=True):
        shared = vars(match).keys() & expected.keys() - {"seats"}
        assert len(shared) == 14 and all(getattr(match, name) == expected[name] for name in shared)
    assert not found.exact and found.exploitability is None and found.matches[0].score > 0.8
    assert evaluate("minimax:depth=1", ["random", "minimax:depth=2"], **options, actors=1) == found


def test_in_a_single_player_game_each_plays_alone():
    found = evaluate("minimax:depth=1", game="2048", games=20)
    own, random = found.matches
    assert [(each.player, each.opponent, each.win, each.seats) for each in found.matches] == [
        ("minimax:depth=1", None, None, ()),
        ("random", None, None, ()),
    ]
    assert found.score == own.score > random.score_high


def test_an_arena_agrees_with_a_separate_enumeration():
    found = arena(["random", "opportunist", "spoiler", "minimax"], game="tic_tac_toe")
    wins = {(each.player, each.opponent): each.win for each in found.matches}
    wins |= {(each.opponent, each.player): each.loss for each in found.matches}
    with (DATA / "tic_tac_toe_arena.csv").open() as file:
        known = [row for row in csv.DictReader(file) if (row["player"], row["opponent"]) in wins]
    assert len(known) >= 3
    for row in known:
        assert wins[row["player"], row["opponent"]] == pytest.approx(float(row["win"]), abs=1e-6)
    assert (found.ratings[0].name, found.ratings[0].nash_weight, found.cycles) == ("minimax", 1, ())


def test_results_are_frozen_and_plain():
    pair = ["random", "minimax"]
    for found in (
        evaluate(*pair, game="kuhn_poker"),
        arena(pair, game="kuhn_poker", games=10),
        exploitability("random", game="kuhn_poker"),
    ):
        assert json.loads(json.dumps(dataclasses.asdict(found)))["game"] == "kuhn_poker"
        assert found in {found}
        with pytest.raises(dataclasses.FrozenInstanceError):
            found.game = "chess"


@pytest.mark.parametrize(
    ("function", "arguments", "options", "complaint"),
    [
        (evaluate, ["random"], {}, "game='tic_tac_toe'"),
        (evaluate, [7], {"game": "kuhn_poker"}, "a player is a name"),
        (evaluate, ["random"], {"game": "kuhn_poker", "games": 1}, "games is a whole number from 2"),
        (evaluate, ["random"], {"game": "kuhn_poker", "games": 1e3}, "games is a whole number from 2"),
        (evaluate, ["random"], {"game": "kuhn_poker", "seed": -1}, "seed is a whole number"),
        (arena, [[]], {"game": "kuhn_poker"}, "at least one player"),
        (arena, [["random"]], {"game": "2048"}, "one player"),
        (exploitability, ["random"], {"game": "2048"}, "one player"),
        (exploitability, ["random"], {"game": "connect_four"}, "out of reach"),
        (exploitability, ["mcts"], {"game": "tic_tac_toe"}, "list its probabilities"),
    ],
)
def test_a_mistake_is_named(function, arguments, options, complaint):
    with pytest.raises(UserError, match=complaint):
        function(*arguments, **options)
