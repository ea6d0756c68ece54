"""`selfplay gtp` follows the protocol, plays as its player does, and keeps in step with real engines."""

import csv
import shlex
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import cluster
from actors.opponents.gtp.command import parse_command
from actors.opponents.gtp.protocol import CommandRefused, connect
from actors.players.history import HistoryPlayer, unmerge_for
from actors.players.player import Uniform
from cluster.serving.gtp.engine import Engine
from cluster.serving.gtp.protocol import responses
from cluster.serving.gtp.seating import Seating
from games.errors import UserError
from tests.support.commands import SELFPLAY, start
from tests.support.engines import fake, installed
from tests.support.small_runs import train

GO, HEX, OTHELLO = "go:size=5", "hex:size=3", "othello:size=4"
REQUIRED = "protocol_version name version known_command list_commands quit boardsize clear_board komi play"

NOISY = """
import atexit, os
from games.spec import GameSpec
from games.builtin.tic_tac_toe import TicTacToe

print("imported")
atexit.register(print, "exiting")

class Noisy(TicTacToe):
    spec = GameSpec(board=(2, 3, 3), action_names=[c + r for r in "123" for c in "abc"])

    def render(self, state):
        os.write(1, b"drawing\\n")
        return "top\\n\\nbottom"
"""


def engine(game, player="random", budget=0, seed=0):
    return Engine(Seating.load(player, game, budget), seed)


def talk(engine, script):
    """The responses to commands parted by semicolons, without their framing unless they are failures."""
    found = responses(script.encode().split(b";"), engine.execute)
    return [response.removeprefix("= ").removesuffix("\n\n") for response in found]


def ask(engine, script):
    """The last response, where all before it must succeed."""
    *earlier, last = talk(engine, script)
    assert not any(response.startswith("?") for response in earlier), earlier
    return last


def stones(engine, mark):
    header, *rows = sorted(ask(engine, "showboard").strip("\n").splitlines(), key=lambda row: "a" not in row)
    cells = (row.split() for row in rows)
    return {c + n for n, *marks in cells for c, m in zip(header.split(), marks, strict=True) if m == mark}


def test_framing():
    lines = [
        b"# a comment\n",
        b" \t\r\n",
        b"7 proto\x00col_\x7fversion\r\n",
        b"\t08\tplay  BLACK\tB2 # \xff\xfe\n",
        b"9\n",
        b"10 pl\xffay\n",
        b"play w b2\n",
        b"quit now\n",
        b"11 quit\n",
        b"name\n",
    ]
    assert "".join(responses(lines, engine(HEX).execute)) == (
        "=7 2\n\n=08 \n\n?9 unknown command\n\n?10 unknown command\n\n? illegal move\n\n? syntax error\n\n"
        "=11 \n\n"
    )


def test_it_knows_the_commands_that_it_lists():
    ours = engine(OTHELLO)
    listed = ask(ours, "list_commands").split("\n")
    assert {*REQUIRED.split(), "genmove"} <= set(listed)
    assert {ask(ours, f"known_command {name}") for name in listed} == {"true"}
    assert talk(ours, "known_command time_left;name;list_games;set_game Othello;set_game Go") == (
        ["false", "selfplay random", "Othello\nReversi", "", "? unsupported game"]
    )


@pytest.mark.parametrize(
    ("error", "script"),
    [
        ("syntax error", "play;play b;play red a1;play b 11;play b a1 a2;genmove;genmove x;known_command"),
        ("syntax error", "boardsize;boardsize -3;boardsize ٣;boardsize 3 x;komi;komi x;komi nan;komi inf"),
        ("illegal move", "play b b2;play w b2;play w d1;play w pass;play w swap-pieces"),
        ("unacceptable size", "boardsize 0;boardsize 14;boardsize 3 4;boardsize 2147483647"),
        ("cannot score", "final_score"),
    ],
)
def test_a_failure_has_the_standard_text_and_changes_nothing(error, script):
    ours = engine(HEX)
    before = ask(ours, "play b b2;showboard")
    assert set(talk(ours, script)) == {f"? {error}"}
    assert talk(ours, "showboard;undo;undo") == [before, "", "? cannot undo"]


def test_handicap_stones_and_undo():
    ours = engine(GO)
    ask(ours, "play b b2;play b d4;play b b4")
    assert (stones(ours, "x"), stones(ours, "o")) == ({"b2", "d4", "b4"}, set())
    ask(ours, "undo;play w a1;play w pass;play w e5")  # a pass for black would end the game
    assert (stones(ours, "x"), stones(ours, "o")) == ({"b2", "d4"}, {"a1", "e5"})
    assert ask(ours, "undo;undo;undo;undo;undo;undo") == "? cannot undo"


def test_go_goes_on_if_the_controller_does():
    ours = engine(GO)
    assert talk(ours, "play b c3;play w pass;play b pass;genmove w;final_score")[3:] == ["pass", "B+17.5"]
    assert ask(ours, "play w a1;final_score") == "? cannot score"
    assert ask(ours, "play b pass;play w pass;final_score") == "W+7.5"
    # The rules' limit is 50 moves, and the passes left out count.
    filling = ";".join([f"play b {c}{r}" for c in "abcde" for r in "12345"][:-1])
    assert ask(ours, f"clear_board;{filling};play w e5;play w a1;final_score") == "W+32.5"
    assert ask(ours, "genmove b") in stones(ours, "x")
    assert stones(ours, "o") == {"e5", "a1"}


def test_hex_out_of_turn_and_after_the_end():
    ours = engine(HEX, "opportunist")
    assert ask(ours, "boardsize 3 3;play b a1;play b a2;genmove b") == "a3"
    assert talk(ours, "genmove w;final_score;play w c3") == ["resign", "B+", "? illegal move"]
    assert ask(ours, "undo;genmove w") != "resign"


def test_a_player_that_needs_the_history_refuses_what_a_pass_cannot_say():
    seating = Seating.load("random", HEX, None)
    game, [player] = unmerge_for(seating.game, HistoryPlayer(Uniform()))
    ours = Engine(replace(seating, game=game, player=player), 0)
    assert "needs the moves from the start" in ask(ours, "play b a1;play b a2")
    assert ask(ours, "genmove w") in stones(ours, "o")


def test_a_compiled_game_says_when_it_lacks_the_position():
    ours = engine(HEX, "minimax", None)
    assert "no game of hex:size=3 reaches" in ask(ours, "play b a1;play b a2;genmove w")
    assert ask(ours, "play w c3;play w c2;genmove b") == "a3"


def test_reg_genmove_foretells_genmove_and_a_seed_repeats():
    script = "reg_genmove b;reg_genmove b;genmove b;genmove w;genmove b;genmove w"
    found = talk(engine(GO), script)
    assert len(set(found[:3])) == 1
    assert found == talk(engine(GO), script) != talk(engine(GO, seed=1), script)


def test_a_baseline_changes_its_board_and_a_member_does_not(tmp_path):
    assert ask(engine(OTHELLO), "boardsize 8;clear_board;play b f5") == ""
    train(tmp_path, f"game={HEX}", "generations=1", "league.baselines=random")
    member = engine(None, str(tmp_path), None)
    assert talk(member, "boardsize 4;boardsize 3;komi 6.5") == ["? unacceptable size", "", ""]
    assert ask(member, "genmove b") in stones(member, "x")


@pytest.mark.parametrize("trained", [False, True])
def test_the_search_and_the_score_follow_the_komi(trained, caplog):
    seating = Seating.load("opportunist", GO, 0)
    ours = Engine(replace(seating, text="runs/mine") if trained else seating, 0)
    # Black has two points to White's one, so whether a pass wins depends on the komi.
    assert ask(ours, "play b a1;play w e5;play b b1;play w pass;komi -2;genmove b") == "pass"
    assert ask(ours, "final_score") == "B+3"
    assert ask(ours, "komi 7.5;final_score") == "W+6.5"
    assert ask(ours, "undo;genmove b") != "pass"
    assert ("trained on" in caplog.text) == trained


def test_openspiel_names_its_moves_differently():
    pytest.importorskip("pyspiel")
    ours = engine("openspiel:go(board_size=5)")
    assert ask(ours, "boardsize 5;play b c3;play b pass;final_score") == "B+"
    assert ask(ours, "genmove w") == "pass"


def test_another_engine_may_resign():
    assert talk(engine(OTHELLO, fake("resign")), "genmove b;undo") == ["resign", "? cannot undo"]


def test_a_card_game_is_refused():
    with pytest.raises(UserError, match="cannot be played over GTP"):
        engine("kuhn_poker")


def test_only_responses_reach_standard_output_and_at_once(tmp_path):
    (file := tmp_path / "noisy.py").write_text(NOISY)
    arguments = "gtp", "random", "--game", f"{file}:Noisy", "--node-budget", 0
    log = tmp_path / "log"  # a pipe would fill
    with log.open("w") as errors, start(*arguments, stdin=subprocess.PIPE, stderr=errors) as process:
        process.stdin.write("1 showboard\n")
        process.stdin.flush()
        assert [process.stdout.readline() for _ in range(4)] == ["=1 \n", "top\n", "bottom\n", "\n"]
        out, _ = process.communicate("play b a1\nplay b a2")  # the end of input is as good as `quit`
    assert (process.returncode, out) == (0, "= \n\n? black cannot move out of turn in noisy.py:Noisy\n\n")
    assert {"imported", "drawing", "exiting"} <= set(log.read_text().split())


def test_our_controller_gets_the_games_that_the_player_itself_plays(tmp_path):
    player, games = "minimax:depth=2,ties=first", []
    served = "gtp:" + shlex.join([SELFPLAY, "gtp", player, "--game", OTHELLO])
    for number, name in enumerate((player, served)):
        file = tmp_path / f"{number}.csv"
        cluster.evaluate(
            name, "minimax:depth=1,ties=first", game=OTHELLO, games=12, opening_moves=3, save_games=file
        )
        games.append([(row["payoff"], row["moves"]) for row in csv.DictReader(file.read_text().splitlines())])
    assert games[0] == games[1] and len(set(games[0])) > 6


def test_in_step_with_gnu_go():
    """Colours come in any order, with handicap stones first. Both must agree on what is legal."""
    flags = "--mode gtp --level 0 --chinese-rules --capture-all-dead --never-resign --seed 1"
    ours, rng = engine(GO), np.random.default_rng(0)
    with connect(parse_command(installed("gnugo", flags)), 60) as theirs:
        for command in "boardsize 5", "clear_board", "komi 7.5":
            assert ask(ours, command) == theirs.ask(command)
        refused = 0
        for colour in ["b", "b", *rng.choice(["b", "w"], 400)]:
            command = f"play {colour} {rng.choice(list('abcde'))}{rng.integers(1, 6)}"
            try:
                expected = theirs.ask(command)
            except CommandRefused:
                expected, refused = "? illegal move", refused + 1
            assert ask(ours, command) == expected
            for mark, name in ("x", "black"), ("o", "white"):
                assert stones(ours, mark) == set(theirs.ask(f"list_stones {name}").lower().split())
        assert 0 < refused < 340
        for each in theirs.ask, lambda command: ask(ours, command):
            each("clear_board")
        moves = []
        while moves[-2:] != ["pass", "pass"]:
            if len(moves) % 2:
                move = ask(ours, "genmove w")
                theirs.ask(f"play w {move}")
            else:
                move = theirs.ask("genmove b")
                assert ask(ours, f"play b {move}") == ""
            moves.append(move.lower())
        assert ask(ours, "final_score") == theirs.ask("final_score")


def test_in_step_with_grhino():
    """It passes by itself, and nobody tells us."""
    ours, left_out = engine("othello"), 0
    with connect(parse_command(installed("gtp-rhino", "-l 1 -b 0")), 60) as theirs:
        for _ in range(4):
            assert ask(ours, "clear_board") == theirs.ask("clear_board")
            last = None
            while ask(ours, "final_score") == "? cannot score":
                colour = theirs.ask("showboard").split()[2].lower()
                if colour == "black":
                    theirs.ask(f"play black {ask(ours, 'genmove black')}")
                else:
                    assert ask(ours, f"play white {theirs.ask('genmove white')}") == ""
                last, left_out = colour, left_out + (colour == last)
            assert ask(ours, "final_score") == theirs.ask("final_score")
            assert talk(ours, "genmove b;genmove w") == ["pass", "pass"]
    assert left_out
