"""Files of recorded games, and the decisions that are taken from them."""

import numpy as np
import pytest

from games import UserError, load_game
from games.parsing import recorded_games
from games.parsing.recorded_games import RecordedGame, format_games, read_games
from learners.imitation.records import read_demonstrations

HEADER = "first,second,opening_moves,payoff,moves\n"
CLEAN = HEADER + 'ann,bob,2,1,"3,3,4,4,5,5,6"\nbob,ann,0,-1,"0,1"\nann,cy,0,,"2,6,2"\n'


@pytest.fixture
def read(tmp_path):
    def run(text, game="connect_four", players=()):
        (path := tmp_path / "games.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        shown = read_demonstrations(path, load_game(game), players)
        order = np.argsort(shown.games, kind="stable")
        returns = [None if np.isnan(each) else each for each in shown.returns[order].tolist()]
        return list(
            zip(shown.games[order].tolist(), shown.policies[order].argmax(1).tolist(), returns, strict=True)
        )

    return run


def test_openings_are_left_out_and_returns_are_the_movers(read):
    won = [(0, 4, 1), (0, 4, -1), (0, 5, 1), (0, 5, -1), (0, 6, 1)]
    assert read(CLEAN) == [*won, (1, 0, -1), (1, 1, 1), (2, 2, None), (2, 6, None), (2, 2, None)]


def test_only_the_named_players_are_imitated(read):
    assert read(CLEAN, players=["bob", "cy"]) == [(0, 4, -1), (0, 5, -1), (1, 0, -1), (2, 6, None)]
    with pytest.raises(UserError, match="unknown player 'an'; did you mean 'ann'"):
        read(CLEAN, players=["an"])


def test_chance_is_not_imitated_and_is_no_part_of_the_opening(read):
    """The king bets and the jack calls."""
    assert read(HEADER + ',,1,2,"2,0,1,1"', "kuhn_poker") == [(0, 1, -2)]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.encode("utf-8-sig").replace(b"\n", b"\r\n"),
        CLEAN.encode("utf-16"),
        CLEAN.replace('"', ""),
        CLEAN.replace('"', "").replace(",", ";"),
        "My games\n\n" + CLEAN.replace("\n", "\n\n") + "# the end\n" + HEADER,
        "Moves\tPayoff\tOpening moves\tDate\n3344556\t+1\t2\tMay\n0 1\t−1,0\t\t\n[2, 6, 2]\n",
    ],
)
def test_a_file_as_people_save_it(read, text):
    assert read(text) == read(CLEAN)


def test_named_moves_may_be_run_together(read):
    assert (
        read("moves\nF5 d6 c3\n", "othello")
        == read("moves\nf5d6c3", "othello")
        == read("moves\n37,43,18", "othello")
    )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (
            "a,b,0,,0 0 0 0 0 0 0 1",
            "move c1 is illegal after c1,c1,c1,c1,c1,c1; legal moves: c2,c3,c4,c5,c6,c7",
        ),
        ("a,b,0,,3 7", "move 7 is illegal after c4; legal moves: c1,c2,c3,c4,c5,c6,c7; as numbers,"),
        ("a,b,0,,3 99999999999999999999999", "move 99999999999999999999999 is illegal"),
        ("a,b,9,,33445566", "move 6 is illegal after c4,c4,c5,c5,c6,c6,c7; the game is over"),
        ("a,b,0,-1,3344556", "its payoff is -1, but its moves end with 1"),
        ("a,b,0,0.5,33", "its payoff is 0.5; write 1 if"),
        ("a,b,0,1-0,33", "its payoff, '1-0', is not a number"),
        ("a,b,-1,,33", "opening_moves is a count"),
        ("a,b,0,1,", "it has no moves"),
        ("a,b,0,,3.34E+21", "the moves '3.34E+21' were saved as a number"),
        ('a,b,0,,"3,3",1', "it has more cells than the header"),
    ],
)
def test_a_bad_record_is_named_by_its_line(read, row, message):
    with pytest.raises(UserError) as raised:
        read(HEADER + "a,b,0,,3\n" * 1500 + f"\n{row}\na,b,0,,3\n")
    assert f"games.csv, line 1503: {message}" in str(raised.value)


def test_an_illegal_move_is_given_by_name(read):
    with pytest.raises(UserError, match="line 2: move a1 is illegal after f5,d6; legal moves: "):
        read("moves\nf5,d6,a1", "othello")


def test_files_without_games_or_too_large_are_refused(read, monkeypatch):
    for text, message in (
        ("", "header"),
        ("3,3,4", "no header"),
        (HEADER, "no games"),
        ("moves,moves\n3,3", "twice"),
    ):
        with pytest.raises(UserError, match=message):
            read(text)
    monkeypatch.setattr(recorded_games, "MAX_BYTES", 1 << 20)
    with pytest.raises(UserError, match="limit of 1 MB"):
        read("moves\n" + "3\n" * (1 << 19))


@pytest.mark.parametrize(("name", "moves"), [("othello", (37, 43)), ("2048", (11,)), ("connect_four", ())])
def test_what_is_written_is_read_back_and_is_no_formula(tmp_path, name, moves):
    game, names = load_game(name), ["=1+1", "'=x", 'gtp:a "b,c"; d', "@é", "#1", "# 1", "//a", "moves"]
    games = [RecordedGame((each, "-"), 3, 1.125, moves) for each in names]
    (path := tmp_path / "games.csv").write_bytes(format_games(game, games))
    assert list(read_games(path, game).values()) == games
    assert not any(line.lstrip('"').startswith(("=", "@")) for line in path.read_text().splitlines())
