import re

import numpy as np
import pytest

from games import UserError, load_game
from games.builtin.matrix import read_matrix
from games.exact.equilibrium import equilibrium, perfect_play
from games.loading import load_rules, restore_game
from games.parsing.numerals import readings
from games.parsing.spreadsheet import MAX_SIDE, parse_payoffs
from games.parsing.text_files import MAX_BYTES, decode

ENTRIES = [[0, -1.5, 2000], [0.25, 3, -4]]
CLEAN = ",a,b,c\nup,0,-1.5,2000\ndown,0.25,3,-4\n"
BARE = "0,-1.5,2000\n0.25,3,-4\n"
VARIANTS = {
    "labels": CLEAN,
    "no labels": BARE,
    "column labels only": "a,b,c\n" + BARE,
    "row labels only": "up,0,-1.5,2000\ndown,0.25,3,-4",
    "named corner": "me/you" + CLEAN,
    "no corner": CLEAN[1:],
    "numeric labels": ",0,1,2\n0,0,-1.5,2000\n1,0.25,3,-4\n",
    "numeric labels, named corner": "A\\B,10,20,30\n1,0,-1.5,2000\n2,0.25,3,-4\n",
    "numeric column labels": ",1,2,all-in\nup,0,-1.5,2000\ndown,0.25,3,-4\n",
    "numeric row labels": ",a,b,c\n1,0,-1.5,2000\n2,0.25,3,-4\n",
    "allocations as labels": ',"(2,0)","(1,1)","(0,2)"\n1-0,0,-1.5,2000\n0-1,0.25,3,-4\n',
    "empty labels": "move,a,b,c\n,0,-1.5,2000\n,0.25,3,-4\n",
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas, no labels": BARE.replace(",", ";").replace(".", ","),
    "quoted decimal commas": '0,"-1,5",2000\n"0,25",3,-4\n',
    "thousands": '0,-1.5,"2,000"\n0.25,3,-4\n',
    "thousands with points": "0;-1,5;2.000\n0,25;3;-4\n",
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": "  0   -1.5  2000\n0.25     3    -4\n",
    "spaces and decimal commas": "0 -1,5 2000\n0,25 3 -4\n",
    "padding": CLEAN.replace(",", " ,\t"),
    "markdown": "| | a | b | c |\n|---|---|---|---|\n| up | 0 | -1.5 | 2000 |\n| down | 0.25 | 3 | -4 |\n",
    "lists": "[[0, -1.5, 2000], [0.25, 3, -4]]",
    "lists, a line each": "[\n  [0,-1.5,2000],\n  [0.25,3,-4],\n]\n",
    "printed by numpy, wrapped": "[[ 0.0e+00 -1.5e+00\n   2.0e+03]\n [ 2.5e-01  3.      -4.     ]]\n",
    "numpy's repr": "array([[ 0.  , -1.5 ,  2000.],\n       [ 0.25,  3.  , -4.  ]], dtype=float32)\n",
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Payoffs; 2024 edition,,,\n\n" + CLEAN,
    "title, no labels": "Payoffs\n" + BARE,
    "title with a comma": "Payoffs, in euros\n" + BARE,
    "title with a number": "Season,2024\n" + CLEAN,
    "numbered title, spaces": "Table 1: payoffs\n" + BARE.replace(",", " "),
    "comments": "# rows 2, 3\n" + BARE + "# end\n",
    "footnote": CLEAN + "Source: a textbook\n",
    "notes": ",a,b,c,Notes\nup,0,-1.5,2000,ok\ndown,0.25,3,-4,\n",
    "blank rows and columns": ",,,,,\n,,a,,b,c,\n,up,0,,-1.5,2000,\n\n,down,0.25,,3,-4,\n,,,\n",
    "spelling": "+0,−3/2,2e3\n1/4,$3.00,(4)\n",
}


@pytest.mark.parametrize("text", VARIANTS.values(), ids=VARIANTS)
def test_a_matrix_reads_the_same_however_it_is_written(text):
    assert parse_payoffs(text).entries == ENTRIES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(tmp_path, encoding, newline):
    (tmp_path / "m.csv").write_bytes(CLEAN.replace("up", "été").replace("\n", newline).encode(encoding))
    rules = load_rules(f"matrix:file={tmp_path}/m.csv").rules
    assert (rules.entries, rules.labels) == (ENTRIES, (["été", "down"], ["a", "b", "c"]))


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("7", [[7]]),
        ("1\n2", [[1], [2]]),
        ("1,2", [[1, 2]]),
        ("1,2 \n3,4 ", [[1, 2], [3, 4]]),
        ("Plan 1,2,3\nPlan 2,4,5", [[2, 3], [4, 5]]),
        ("4,0\t1,3\n0,4\t3,2", [[4, 1.3], [0.4, 3.2]]),
        ("a,1,2\nb,3,4", [[1, 2], [3, 4]]),
        ("0,1,2\n-1,0,1\n-2,-1,0", [[0, 1, 2], [-1, 0, 1], [-2, -1, 0]]),
        ("1.250,2\n3,4", [[1.25, 2], [3, 4]]),
        ("1,250;0,125\n3;4", [[1.25, 0.125], [3, 4]]),
    ],
)
def test_payoffs_are_not_mistaken_for_labels_or_thousands(text, entries):
    assert parse_payoffs(text).entries == entries


@pytest.mark.parametrize(
    ("text", "value"), [("-1/4", -0.25), ("50%", 0.5), ("1 234,5", 1234.5), ("4 €", 4), ("($4)", -4)]
)
def test_numerals(text, value):
    assert set(readings(text).values()) == {value}


@pytest.mark.parametrize("text", ["10²", "1/0", "1e999", "1/2/2024", "(1,2)", "1_000", "--1", "1.2.3", ""])
def test_what_is_no_number(text):
    assert not readings(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1;2\n3;1,250", r"line 2: '1,250' could be 1.2500 or 1250"),
        ("1;2.000\n3;4", r"line 1: '2.000' could be 2.0000 or 2000"),
        ("x,1\n2,3", r"line 1: 'x' is not a number"),
        ("1O,1,2\n3,4,5\n6,7,8", r"line 1: '1O' is not a number"),
        ("1,2\n3", r"line 2: payoff 2 of 2 is missing"),
        (",-1,1\n1,0,-1\n-1,1,0", r"line 1: payoff 1 of 3 is missing"),
        ("1,2\n\n3,x", r"line 3: 'x' is not a number"),
        ("1,2\nnan,4", r"line 2: 'nan' is not a number"),
        (CLEAN + "left\n", r"line 4: payoff 1 of 3 is missing"),
        (",a,b\nleft,,\nup,1,2\ndown,3,4", r"line 2: payoff 1 of 2 is missing"),
        (",a,b,c\nup,1,2,\ndown,3,4,", r"line 2: payoff 3 of 3 is missing"),
        (CLEAN + "\n" + CLEAN, r"line 5: 'a' is not a number"),
        (CLEAN + "Total,0.25,1.5,1996", r"line 4: 'Total' looks like a summary"),
        ("0,1,2\n5,6,7\n8,9,1\n2,3,4", r"line 1: '0' .* labels or payoffs"),
        ("n,a,b\n1,5,6\n2,7,8\n3,0,0", r"line 2: '1' .* labels or payoffs"),
        ('"1,-1","0,0"\n"0,0","-1,1"', r"line 1: '1,-1' is not a number; .* the row player's"),
        ("a,b,c,\n0,1,2,up\n3,4,5,down", r"line 2: 'up' is not a number; .* to the left"),
        (",,a,b\nRose,up,0,1\n,down,2,3", r"line 2: 'Rose' is not a number"),
        ("a 1 2\nb 3 1,234.5\nc 4 5", r"line 1: 'a 1 2' is not a number"),
        ("   a  b\n0  5  6\n1  7  8", r"line 2: '0' .* labels or payoffs"),
        ("[[1 2]\n [3 4]\n ...\n [5 6]]", r"line 1: '\[\[1' is not a number"),
        ("a,b\n", "found no numbers"),
        ("", "found no numbers"),
        ("1\n" * (MAX_SIDE + 1), "limit of 500"),
        ("1," * 10**6, "limit of 500"),
    ],
    ids=lambda value: value[:24],
)
def test_doubts_name_the_line_and_the_value(text, message):
    with pytest.raises(ValueError, match=message):
        parse_payoffs(text)


@pytest.mark.parametrize("value", ["½", "1½", "1 1/2", "5-", "1,23,456", "'3", '="3"', "－１"])
@pytest.mark.parametrize("layout", ["{0};{0}\n1;2\n3;4", "{0};1;2\n{0};3;4", "1;2\n3;4\n\n{0};{0}"])
def test_other_notations_never_pass_for_labels_or_notes(layout, value):
    with pytest.raises(ValueError, match=rf"line \d: {re.escape(repr(value))} is not a number; write"):
        parse_payoffs(layout.format(value))


@pytest.mark.parametrize(
    "text",
    [
        "\tL\tR\nT\t4,0\t1,3\nB\t0,4\t3,1\n",
        "60,40;30,70\n50,50;100,0",
        '"-1,1","0,0"\n"0,0","-2,2"',
        "−1,1 0\n0 −2,2",
        "(0,300);(100,200)\n(200,100);(150,150)",
    ],
)
def test_decimal_commas_that_could_be_constant_sum_pairs_are_refused(text):
    with pytest.raises(ValueError, match=r"line \d: '.*' could be a decimal or a pair of payoffs"):
        parse_payoffs(text)


def test_a_stored_matrix_keeps_its_decimal_commas():
    assert read_matrix("file=m.csv", "4,0;1,3\n0,4;3,1")[0].entries == [[4, 1.3], [0.4, 3.1]]


def test_a_numpy_array_has_its_value(tmp_path):
    (tmp_path / "m.txt").write_text(repr(np.array([[3, -2], [-1, 1]])))
    assert equilibrium(load_game(f"matrix:file={tmp_path}/m.txt")).value == pytest.approx(1 / 7)


@pytest.mark.parametrize("text", ["−1,1\n", "€,1\n", "é;é\n1,5;2\n", "Müller,1\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_short_files_are_decoded_exactly(text, encoding):
    data = text.encode(encoding, errors="ignore")
    assert decode(data, "m.csv", "CSV") == data.decode(encoding)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "cannot read"),
        (b"PK\x03\x04", "save it as CSV"),
        (b"1" * (MAX_BYTES + 1), "limit of 8 MB"),
    ],
    ids=["missing", "workbook", "large"],
)
def test_files_that_cannot_be_read(tmp_path, data, message):
    if data:
        (tmp_path / "m.csv").write_bytes(data)
    with pytest.raises(UserError, match=message):
        load_game(f"matrix:file={tmp_path}/m.csv")


def test_the_game_outlives_its_file_and_has_the_known_equilibrium(tmp_path):
    path = tmp_path / "my games, v=2" / "biased, final.csv"
    path.parent.mkdir()
    path.write_text("0,-25,50\n25,0,-5\n-50,5,0\n")
    identity = load_game(f"matrix:file={path}").identity
    assert identity.name == "matrix:file=biased, final.csv"
    path.write_text("0,-25,50\n25,0,-5\n-50,5,1\n")
    assert not load_game(f"matrix:file={path}").identity.same_rules(identity)
    path.unlink()
    game = restore_game(identity, budget=999)
    np.testing.assert_allclose(perfect_play(game, game.start(1))[0], [1 / 16, 10 / 16, 5 / 16])


def test_a_matrix_need_not_be_square(tmp_path):
    (tmp_path / "m.csv").write_text("3,-1,9\n-2,4,9\n")
    assert equilibrium(load_game(f"matrix:file={tmp_path}/m.csv")).value == pytest.approx(1)
