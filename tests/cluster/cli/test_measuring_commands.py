"""`evaluate`, `arena`, `solve`, `analyze` and `play`."""

from pathlib import Path

import numpy as np
import pytest

from actors.opponents.minimax import action_values
from actors.search import cost
from games import load_game
from tests.support import table_games
from tests.support.commands import document
from tests.support.small_runs import train

POSITIONS = Path(__file__).parents[2] / "data" / "connect_four_positions.csv"
TIC_TAC_TOE = ("--game", "tic_tac_toe")
CONNECT_FOUR = ("--game", "connect_four", "--actors", 0)


def test_evaluate_reports_both_seats_and_a_line_that_beats_the_player(cli):
    result = cli("evaluate", "random", *TIC_TAC_TOE, "--json").json
    [minimax] = result["opponents"]
    assert result["exact"] and result["exploitability"] == pytest.approx(0.9598296957671957)
    assert (minimax["name"], minimax["win"]) == ("minimax", 0)
    assert minimax["draw"] == pytest.approx(0.127352476) == np.mean([s["draw"] for s in minimax["seats"]])
    line, game = result["losing_line"], load_game("tic_tac_toe")
    assert game.payoff(game.replay(line["moves"]))[0] == 2 * line["seat"] - 1
    assert ",".join(map(str, line["moves"])) in cli("evaluate", "random", *TIC_TAC_TOE).out


@pytest.mark.parametrize("game", ["tic_tac_toe", "leduc_poker", "soccer"])
def test_no_line_beats_perfect_play(cli, game):
    result = cli("evaluate", "minimax", "--game", game, "--json").json
    assert result["losing_line"] is None and result["exploitability"] < 1e-9
    assert result["score"] == pytest.approx(0.5)


def test_sampled_evaluation_grades_moves_and_lists_lost_games(cli):
    arguments = "evaluate", "random", *TIC_TAC_TOE, "--games", 200, "--actors", 0, "--json"
    result = cli(*arguments).json
    [minimax], game = result["opponents"], load_game("tic_tac_toe")
    assert not result["exact"] and minimax["score_low"] < minimax["score"] < minimax["score_high"]
    assert minimax["games"] == 200 >= minimax["distinct_games"] > 150
    assert minimax["threw_win"] > 0 < minimax["threw_draw"]
    for lost in minimax["lost_games"]:
        assert game.payoff(game.replay(lost["moves"]))[0] == 2 * lost["seat"] - 1
    assert result == cli(*arguments).json != cli(*arguments, "--seed", 1).json


def test_against_perfect_play_from_the_start_each_loss_is_one_thrown_draw(cli):
    arguments = "evaluate", "random", *TIC_TAC_TOE, "--opening-moves", 0, "--actors", 0, "--json"
    [minimax] = cli(*arguments).json["opponents"]
    assert minimax["threw_win"] == 0
    assert minimax["threw_draw"] * minimax["moves"] == pytest.approx(minimax["loss"] * 400)


def test_perfect_connect_four_throws_nothing_away(cli):
    result = cli("evaluate", "minimax", "--against", "minimax:depth=2", *CONNECT_FOUR, "--games", 6, "--json")
    [opponent] = result.json["opponents"]
    assert opponent["moves"] > 20 and opponent["threw_win"] == opponent["threw_draw"] == 0


def test_actors_do_not_change_an_evaluation(cli):
    arguments = "evaluate", "mcts:simulations=20", "--against", "minimax:depth=2", "--game", "connect_four"
    arguments += "--games", 80, "--no-grade"
    assert document(*arguments, "--actors", 2) == cli(*arguments, "--actors", 0, "--json").json


def test_a_substitute_for_perfect_play_is_named_and_perfect_play_refused(cli):
    board = "--game", "mnk:rows=7,columns=7,k=4"
    result = cli("evaluate", "random", *board, "--games", 2, "--actors", 0, "--json")
    assert "out of reach" in result.err and result.json["opponents"][0]["name"].startswith("minimax:depth=")
    assert result.json["exploitability"] is None
    assert "use minimax:depth=" in cli("evaluate", "random", "--against", "minimax", *board).error
    assert "minimax:depth=" in cli("solve", *board).error


def test_fail_below(cli):
    assert cli("evaluate", "minimax", *TIC_TAC_TOE, "--fail-below", 0.5).status == 0
    assert cli("evaluate", "minimax:noise=0.01", *TIC_TAC_TOE, "--fail-below", 0.5).status == 1
    assert "from 0 to 1" in cli("evaluate", "minimax", *TIC_TAC_TOE, "--fail-below", 50).error


def test_a_members_values_can_judge_the_leaves(cli, tmp_path):
    run = train(tmp_path / "run", "games_per_job=5000").location
    plain, informed = (
        cli("evaluate", player, *TIC_TAC_TOE, "--json").json["score"]
        for player in ("minimax:depth=1", f"minimax:depth=1,value={run}")
    )
    assert informed > 0.45 and informed > plain


def test_positions_are_scored_against_the_files_values(cli):
    result = cli("evaluate", "random", *CONNECT_FOUR, "--positions", POSITIONS, "--json").json
    values = np.genfromtxt(POSITIONS, delimiter=",", skip_header=1)[:, 2:]
    wrong = (values < np.nanmax(values, axis=1, keepdims=True)).sum(axis=1) / np.isfinite(values).sum(axis=1)
    assert (result["positions"], result["wrong_moves"]) == (600, pytest.approx(wrong.mean()))
    assert sum(stage["positions"] for stage in result["stages"]) == 600


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace(",", "\t").encode("utf-16"),
        lambda text: (
            "My positions\n\n" + text.replace("column_", "Column ").replace(",", ", ") + ",,,\n"
        ).encode(),
        lambda text: text.replace(",-1", ",−1.0").encode(),
        lambda text: f"```csv\n{text}```\n".encode(),
    ],
)
def test_a_positions_file_reads_the_same_however_it_was_saved(cli, tmp_path, save):
    text = "".join(POSITIONS.read_text().splitlines(True)[:20])
    results = []
    for data in (text.encode(), save(text)):
        (tmp_path / "p.csv").write_bytes(data)
        results.append(
            cli("evaluate", "spoiler", *CONNECT_FOUR, "--positions", tmp_path / "p.csv", "--json").json
        )
    assert results[0] == results[1]


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        (
            "0000000,1,1,1,1,1,1,1",
            "move c1 is illegal after c1,c1,c1,c1,c1,c1; legal moves: c2,c3,c4,c5,c6,c7",
        ),
        ("000000,1,1,1,1,1,1,1", "it has values for 0,1,2,3,4,5,6, but the legal moves are 1,2,3,4,5,6"),
        ("2.54424E+11,1,1,1,1,1,1,1", "the moves '2.54424E+11' were saved as a number"),
        ("3,3,1,1,1,1,1,1,1", "it has more cells than the header"),
        ("3,1,win,1,1,1,1,1", "'win' is not a number"),
    ],
)
def test_a_bad_position_is_named_by_its_line(cli, tmp_path, row, complaint):
    (tmp_path / "p.csv").write_text(f"moves,{','.join(f'column_{n}' for n in range(7))}\n{row}\n")
    assert (
        f"line 2: {complaint}"
        in cli("evaluate", "random", *CONNECT_FOUR, "--positions", tmp_path / "p.csv").error
    )


def test_arena_gives_the_reference_results_and_rates_from_random(cli):
    result = cli("arena", "opportunist", "spoiler", "minimax", *TIC_TAC_TOE, "--json").json
    first, *others = result["pairs"]
    assert result["exact"] and len(others) == 2
    assert (first["player"], first["opponent"]) == ("opportunist", "spoiler")
    assert [first[key] for key in ("win", "draw", "loss")] == pytest.approx(
        [0.139814815, 0.287654321, 0.572530864]
    )
    assert [row["name"] for row in result["ratings"]] == ["minimax", "spoiler", "opportunist"]
    assert result["ratings"][-1]["elo"] > 0
    [mirror] = cli("arena", "random", "random", *TIC_TAC_TOE, "--json").json["pairs"]
    assert mirror["draw"] == pytest.approx(8 / 63)
    assert "±" in cli("arena", "spoiler", "random", *CONNECT_FOUR, "--games", 20).out


def test_solve(cli):
    def solve(game, moves=""):
        return cli("solve", "--game", game, "--moves", moves, "--json").json

    assert solve("kuhn_poker")["value"] == pytest.approx(-1 / 18)
    assert solve("tic_tac_toe", "0") == solve("tic_tac_toe", " 0, ")
    assert solve("tic_tac_toe", "0")["action_values"] == {str(cell): -(cell != 4) for cell in range(1, 9)}
    assert [solve("tic_tac_toe", moves)["value"] for moves in ("01", "0,1,4")] == [1, -1]
    assert list(solve("connect_four")["action_values"].values()) == [-1, -1, 0, 1, 0, -1, -1]
    biased = solve(f"matrix:file={POSITIONS.parents[2] / 'examples' / 'biased_rock_paper_scissors.csv'}")
    assert list(biased["strategy"].values()) == pytest.approx([1 / 16, 10 / 16, 5 / 16])
    assert list(biased["action_values"].values()) == pytest.approx([0, 0, 0], abs=1e-9)
    assert "legal moves: 0,1,2,3,5,6,7,8" in cli("solve", *TIC_TAC_TOE, "--moves", "44").error
    assert "what is hidden matters" in cli("solve", "--game", "kuhn_poker", "--moves", "01").error
    assert "half of a simultaneous" in cli("solve", "--game", "rock_paper_scissors", "--moves", "1").error


def test_analyze(cli):
    result = cli("analyze", "minimax", *TIC_TAC_TOE, "--json", input="\ufeff-\r\n0\r\n0,1\r\n\r\n").json
    assert [position["moves"] for position in result["positions"]] == [[], [0], [0, 1]]
    game = load_game("tic_tac_toe")
    for position in result["positions"]:
        values = action_values(game, game.replay(position["moves"]))[0]
        best = np.flatnonzero(values == values.max())
        assert {int(a): p for a, p in position["policy"].items() if p} == dict.fromkeys(best, 1 / len(best))
    assert (
        "line 2: move 4 is illegal after 4" in cli("analyze", "random", *TIC_TAC_TOE, input="4\n44\n").error
    )
    assert "chance moves next" in cli("analyze", "random", "--game", "kuhn_poker", input="0").error


def test_play_names_illegal_moves_and_ends_with_the_result(cli):
    out = cli("play", "minimax:ties=first", *TIC_TAC_TOE, input="0\n4\nx\n1\n3\n").out
    assert "'4' is illegal here; legal moves: 1,2,3,5,6,7,8" in out and "'x' is illegal" in out
    assert out.endswith("You lose. Moves: 0,4,1,2,3,6\n")


def test_play_keeps_unseen_moves_and_cards_unseen(cli):
    assert "plays" not in cli("play", "random", "--game", "rock_paper_scissors", "--seat", "second").out
    out = cli("play", "random", "--game", "kuhn_poker", "--seed", 0, input="q\n").out
    assert sum(map(out.count, "JQK")) == 1


def test_bots_with_one_name_in_two_folders_are_two_players(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, action in (("rock", 0), ("paper", 1)):
        Path(folder).mkdir()
        Path(folder, "bot.py").write_text(f"class Bot:\n  def probabilities(s, view): return {{{action}: 1}}")
    bots = "./rock/bot.py:Bot", "paper/bot.py:Bot"
    result = cli("arena", *bots, "random", "--game", "rock_paper_scissors", "--json").json
    assert [pair["loss"] for pair in result["pairs"]] == pytest.approx([1, 1 / 3, 1 / 3])
    assert [row["name"] for row in result["ratings"]] == ["paper/bot.py:Bot", "random", "rock/bot.py:Bot"]


def test_what_a_bot_prints_stays_out_of_the_json(cli, tmp_path):
    (tmp_path / "bot.py").write_text("class Bot:\n  def probabilities(s, view): print('hm'); return {0: 1}")
    result = cli("evaluate", f"{tmp_path}/bot.py:Bot", "--game", "rock_paper_scissors", "--json")
    assert result.json["exploitability"] == 1 and "hm" in result.err


@pytest.mark.parametrize(
    "players",
    [
        ("evaluate", "random"),
        ("evaluate", "random", "--against", "random"),  # grading solves every position
        ("arena", "mcts:simulations=5000", "random"),
        ("arena", "minimax:depth=10,noise=0.1", "random"),
    ],
)
def test_a_sample_that_would_take_hours_is_refused(cli, players):
    assert "hours; use --games" in cli(*players, *CONNECT_FOUR, "--games", 1_000_000).error


def test_a_table_with_a_sampled_score_is_not_headed_exact(cli, tmp_path):
    (tmp_path / "pick.py").write_text(
        "from games import TERMINAL\n"
        "class Pick:\n"
        "  players, actions = 1, 2\n"
        "  def start(s): return -1\n"
        "  def turn(s, state): return 0 if state < 0 else TERMINAL\n"
        "  def legal(s, state, player): return [0, 1]\n"
        "  def play(s, state, action): return action\n"
        "  def payoffs(s, state): return state\n"
    )
    arguments = "evaluate", "random", "--game", f"{tmp_path}/pick.py:Pick", "--actors", 0, "--against"
    assert cli(*arguments, "minimax").out.startswith("pick.py:Pick, exact")
    assert cli(*arguments, "mcts:simulations=5").out.startswith("pick.py:Pick, sampled")


def test_openings_leave_the_players_something_to_play(cli):
    sampled = "evaluate", "minimax", "--against", "random", "--actors", 0, "--games", 20, "--json"
    assert "use fewer" in cli(*sampled, *TIC_TAC_TOE, "--opening-moves", 9).error
    assert cli(*sampled, *TIC_TAC_TOE).json["opening_moves"] == 2
    assert cli(*sampled, "--game", "mnk:rows=1,columns=2,k=1").json["opening_moves"] == 0


def test_a_stage_is_one_group_in_any_case_and_totals_are_no_position(cli, tmp_path):
    header = "stage,moves," + ",".join(f"column_{column}" for column in range(7))
    rows = [header, "Early,3,1,0,0,0,0,0,0", "EARLY,4,1,1,1,0,0,0,0"]
    arguments = "evaluate", "random", *CONNECT_FOUR, "--positions", tmp_path / "p.csv", "--json"
    (tmp_path / "p.csv").write_text("\n".join(rows))
    [stage] = cli(*arguments).json["stages"]
    assert stage == {"stage": "Early", "positions": 2, "wrong_moves": pytest.approx(5 / 7)}
    (tmp_path / "p.csv").write_text("\n".join([*rows, "Total,5,2,1,1,0,0,0,0"]))
    assert "line 4: 'Total' looks like a row of totals" in cli(*arguments).error


def test_an_arena_shows_nash_averages_and_names_a_cycle(cli, tmp_path):
    bots = []
    for move, name in enumerate(("Rock", "Paper", "Scissors", "Stone")):
        source = f"class {name}:\n    def act(self, view, rng):\n        return {move % 3}\n"
        (tmp_path / f"{name}.py").write_text(source)
        bots.append(f"{tmp_path}/{name}.py:{name}")
    command = "arena", *bots, "--game", "rock_paper_scissors", "--games", 20, "--actors", 0
    document = cli(*command, "--json").json
    rated = {row["name"].rpartition(":")[2]: row for row in document["ratings"]}
    weights = [rated[name]["nash_weight"] for name in ("Rock", "Paper", "Scissors", "Stone")]
    assert weights == pytest.approx([1 / 6, 1 / 3, 1 / 3, 1 / 6], abs=1e-4)
    assert {row["nash_average"] for row in rated.values()} == {0} and rated["Paper"]["elo"] > rated[
        "Scissors"
    ]["elo"]
    assert [len(cycle) for cycle in document["cycles"]] == [3] and " beats " in cli(*command).out


@pytest.mark.parametrize(
    "game", ["2048", "connect_four", "Nim:players=8,stones=40", "Nim:players=4,teams=true"]
)
def test_the_time_of_a_sample_counts_each_searched_move_once(cli, monkeypatch, game):
    """Every move is searched, of ten in a game, and a search is made to cost an hour."""
    name = f"{table_games.__file__}:{game}" if game.startswith("Nim") else game
    monkeypatch.setattr(cost, "mcts_seconds", lambda game, _: 3600 * cost._searches(game))
    monkeypatch.setattr(cost, "LONGEST_GAME", 1e9)
    monkeypatch.setattr(cost, "_decisions", lambda _: 10)
    against = ("--against", "mcts") * (game != "2048")
    error = cli(
        "evaluate", "mcts", *against, "--game", name, "--games", 24, "--actors", 0, "--no-grade"
    ).error
    assert "about 240 hours" in error
