"""Asking a player about a position, and not the moves that lead to it."""

import csv
from pathlib import Path

import numpy as np
import pytest

from games import UserError, load_game
from games.validation.random_games import random_games
from league import load_player
from tests.support.small_runs import train

EXAMPLES = Path(__file__).parents[2] / "examples"
EMPTY = "......./" * 4
ALPHAZERO = "learner=alphazero", "learner.network.hidden=[16]", "generations=1", "games_per_job=16"


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    settings = "game=connect_four", *ALPHAZERO, "league.baselines=[random]", "league.rating_games=2"
    return train(tmp_path_factory.mktemp("four") / "run", *settings).location


@pytest.mark.parametrize(
    "options", ["", ":simulations=20", ":temperature=2", ":simulations=9,temperature=3,noise=0.1"]
)
def test_a_position_gets_what_its_moves_do_by_number_or_by_name(four, options):
    player, game = load_player(four + options), load_game("connect_four", 0)
    for states, moves in random_games(game, 2):
        for ply in range(0, len(moves), 5):
            line, [text] = moves[:ply].tolist(), game.to_text(states[ply : ply + 1])
            asked = player.move(line), player.move([f"c{m + 1}" for m in line]), player.move(position=text)
            assert len({(each.probabilities, each.value) for each in asked}) == 1
            assert asked[0].name == f"c{asked[0].action + 1}" and -1 <= asked[0].value <= 1


@pytest.mark.parametrize("name", ["connect_four", "mnk:rows=9,columns=9,k=4", "tic_tac_toe"])
def test_a_text_reads_back_as_the_same_state_even_at_the_end(name):
    game = load_game(name, 0)
    for states, _ in random_games(game, 5):
        read = np.concatenate([game.from_text(text) for text in game.to_text(states)])
        assert game.state_hashes(read).tolist() == game.state_hashes(states).tolist()


@pytest.mark.parametrize(
    ("position", "cause"),
    [
        (EMPTY + "...x.../.......", "empty cell under it"),
        (EMPTY + "......./xx.....", "as many stones as o"),
        (EMPTY + "......./x...... x", "only o can follow"),
        (EMPTY + "oooo.../xxxx...", "gone on after x won"),
        (EMPTY + "ooo..../xxxx...", "in this position: the game is over"),
        ("xo", "write 6 rows of 7"),
        ([1, 2], "is text"),
    ],
)
def test_a_bad_position_is_refused_with_the_cause(position, cause):
    with pytest.raises(UserError, match=cause):
        load_player("random", game="connect_four").move(position=position)


@pytest.mark.parametrize("options", ["simulations=50", "seconds=0.05", "seconds=60,simulations=50"])
def test_a_search_finds_the_win_for_the_second_player_and_says_so(four, options):
    move = load_player(f"{four}:{options}").move(["c7"], position=EMPTY + "xx...../ooo...x")
    assert (move.name, move.value) == ("c4", 1) and (move.probabilities is None) == ("seconds" in options)


def test_a_temperature_is_that_of_a_softmax(four):
    cool, warm = (np.array(load_player(f"{four}:temperature={t}").move().probabilities) for t in (1, 2))
    np.testing.assert_allclose(cool, warm**2 / (warm**2).sum(), rtol=1e-5)
    assert load_player(four).move().action == cool.argmax()
    with pytest.raises(UserError, match="temperature is 0"):
        load_player(f"{four}:temperature=-1")


def test_values_are_the_movers_and_absent_where_a_player_has_none():
    perfect = load_player("minimax", game="tic_tac_toe")
    assert [perfect.move(position=text).value for text in ("xx./oo./...", "xo./x../...", "x../.../...")] == [
        1,
        -1,
        0,
    ]
    assert load_player("mcts", game="tic_tac_toe").move(position="xx./oo./x..").value == 1
    assert load_player("random", game="tic_tac_toe").move().value is None


def test_a_table_has_no_value_for_a_position_that_it_never_met(tmp_path):
    player = load_player(train(tmp_path / "run", "generations=1", "games_per_job=2").location)
    assert player.move().value is not None and player.move(position="xox/o.o/x.x").value is None


def test_a_users_own_state_is_a_position_even_with_hidden_parts(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    from dots_and_boxes import Board

    player = load_player("minimax", game=f"{EXAMPLES}/dots_and_boxes.py:DotsAndBoxes")
    assert player.move(position=Board(0b111, 1, 0)).probabilities == player.move([0, 1, 2]).probabilities
    with pytest.raises(UserError, match="reaches the position"):
        player.move(position=Board(0b111, 1, 3))
    player = load_player("minimax", game=(name := f"{EXAMPLES}/minefield.py:Minefield"))
    game = load_game(name)
    for states, moves in random_games(game, 3):
        ply = np.flatnonzero(game.turn(states) >= 0)[-1]
        [own] = game.map_states(lambda state: state, states[ply : ply + 1])
        assert player.move(position=own).probabilities == player.move(moves[:ply].tolist()).probabilities


def test_a_player_that_needs_the_history_says_so(tmp_path, cli):
    run = train(tmp_path / "run", "learner=xfp", "generations=1", "league.baselines=[random]").location
    with pytest.raises(UserError, match="needs the moves from the start"):
        load_player(run).move(position="x../.../...")
    assert "needs the moves from the start" in cli("analyze", run, "--position", "x../.../...").error


def test_commands_take_the_text_form(tmp_path, cli):
    found = cli("analyze", "minimax", "--game", "tic_tac_toe", "--position", "xx./.o./...", "--json").json
    [position] = found["positions"]
    assert (position["policy"]["2"], position["value"]) == (1, 0)
    assert cli("solve", "--game", "tic_tac_toe", "--position", "xo./x../...", "--json").json["value"] == -1
    with (tmp_path / "positions.csv").open("w") as file:
        header = ["Position", *(f"column_{n}" for n in range(9))]
        csv.writer(file).writerows([header, ["xx./.o./... o", "", "", 0, -1, "", -1, -1, -1, -1]])
    scored = cli("evaluate", "random", "--game", "tic_tac_toe", "--positions", file.name, "--json").json
    assert scored["wrong_moves"] == pytest.approx(5 / 6)
