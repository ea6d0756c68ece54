"""OpenSpiel's games that are read from a file. Every value here can be worked out by eye."""

import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from games import UserError, load_game
from games.check import check_game
from games.exact.equilibrium import equilibrium
from games.loading import restore_game
from tests.support.commands import document, selfplay
from tests.support.small_runs import quick

HEAD = 'EFG 2 R "" { "A" "B" } ""\n'
DOORS = HEAD + 'p "" 1 1 "" { "" "" "#2" } 0\nt "" 1 "" { -1 1 }\nt "" 2 "" { 5 -5 }\nt "" 3 "" { 2 -2 }\n'
LOTTERY = (
    HEAD
    + 'c "" 1 "" { "" 1/4 "" 3/4 } 0\n'
    + 'p "" 1 1 "" { "go" } 0\nt "" 1 "" { 8 -8 }\nt "" 2 "" { 4 -4 }\n'
)
GUESS = f"""{HEAD}c "" 1 "" {{ "h" 0.5 "t" 0.5 }} 0
p "" 1 1 "" {{ "h" "t" }} 0\nt "" 1 "" {{ 3 -3 }}\nt "" 2 "" {{ -1 1 }}
p "" 1 1 "" {{ "h" "t" }} 0\nt "" 3 "" {{ -1 1 }}\nt "" 4 "" {{ 1 -1 }}
"""
# Of a pot of 10, the first player gets [[9, 2], [4, 7]], whose value is (63 - 8) / (16 - 6).
POT = f"""{HEAD}p "" 1 1 "" {{ "l" "r" }} 0
p "" 2 1 "" {{ "x" "y" }} 0\nt "" 1 "" {{ 9 1 }}\nt "" 2 "" {{ 2 8 }}
p "" 2 1 "" {{ "x" "y" }} 0\nt "" 3 "" {{ 4 6 }}\nt "" 4 "" {{ 7 3 }}
"""
POT_NFG = 'NFG 1 R "" { "A" "B" } { 2 2 }\n9 1 4 6 2 8 7 3\n'
FORGETS = f"""{HEAD}p "" 1 1 "" {{ "l" "r" }} 0
p "" 1 2 "" {{ "l" "r" }} 0\nt "" 1 "" {{ 1 -1 }}\nt "" 2 "" {{ 0 0 }}
p "" 1 2 "" {{ "l" "r" }} 0\nt "" 3 "" {{ 0 0 }}\nt "" 4 "" {{ 1 -1 }}
"""
STORED = Path(__file__).parent.parent.parent / "data" / "openspiel-0.1.0"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("games.check._SAMPLED_MOVES", 100)
    monkeypatch.setattr("games.check._TIMING", 0.02)


def written(text, form="{}", path="dark_hex (1).txt"):
    Path(path).write_text(text)
    return "openspiel:" + form.format(f"{text[:3].lower()}_game(filename={path})")


@pytest.mark.parametrize(
    ("text", "form", "value"),
    [
        (DOORS, "{}", 5),
        (LOTTERY, "{}", 5),
        (GUESS, "{}", 1),
        (GUESS, "misere(game={})", 0),
        (POT, "{}", 5.5),
        (POT_NFG, "{}", 5.5),
    ],
    ids=["unnamed-actions", "unnamed-outcomes", "chance-first", "nested", "constant-sum", "nfg"],
)
def test_the_value_is_in_the_games_own_payoffs(text, form, value):
    report = check_game(written(text, form))
    assert (report.problems, report.perfect_payoff) == ([], pytest.approx(value))


def test_every_command_says_how_a_constant_sum_is_counted(cli):
    name = written(POT)
    assert "gets 5.5 of the 10 in perfect play" in cli("check", name).out
    assert cli("solve", "--game", name, "--json").json["value"] == pytest.approx(5.5)
    assert (
        "first player: 9 of the 10"
        in cli("solve", "--game", written(POT_NFG, path="b"), "--moves", "0,0").out
    )
    result = cli("evaluate", "random", "--game", name, "--against", "random", "--json")
    assert "sum to 10, so a win is more than 5" in result.err
    # Best responses to uniform play get 5.5 in each seat, where the two values sum to 10.
    assert (result.json["exploitability"], result.json["payoff_sum"]) == (pytest.approx(0.5), 10)
    first = result.json["opponents"][0]["seats"][0]
    assert (first["win"], first["payoff"]) == pytest.approx((0.5, 0.5))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GUESS.replace('p "" 1 1', 'p "" 3 1', 1), "line 3: players are numbered from 1 to 2, not 3"),
        (GUESS.replace('"t" } 0\nt "" 3', '"t" } 1\nt "" 3'), "line 6: OpenSpiel ignores an outcome"),
        (GUESS[:-12], "efg_game"),
        (HEAD + 'p "" 1 1 "" { "a" } 0\n' * 10_002, "more than 10,000 moves deep"),
        (POT_NFG.replace("7 3", "7,0 3,0"), "'7,0' is not a number"),
    ],
    ids=["third-player", "early-outcome", "cut-short", "deep", "comma"],
)
def test_a_file_that_would_be_misread_is_refused(text, message, capfd):
    with pytest.raises(UserError, match=message):
        load_game(written(text))
    assert capfd.readouterr() == ("", "")


def test_a_file_may_lack_perfect_recall_or_a_constant_sum():
    assert "perfect recall" in load_game(written(FORGETS)).inexact
    general = load_game(written(POT.replace("{ 7 3 }", "{ 7 4 }")))
    assert not general.scalar and [7, 4] in general.tree.returns.tolist()


def test_the_game_outlives_its_file():
    game = load_game(written(GUESS, "misere(game={})", "game.efg"), 0)
    Path("game.efg").write_text(DOORS)
    assert equilibrium(restore_game(game.identity)).value == pytest.approx(0)
    assert load_game(game.name, 0).actions == 3
    Path("game.efg").unlink()
    copy, end = pickle.loads(pickle.dumps((game.rules, game.replay([0, 0])[0].state)))
    assert copy.payoffs(end) == [-3, 3]
    with pytest.raises(UserError, match=r"cannot read game\.efg"):
        restore_game(replace(game.identity, source=None))


@pytest.mark.parametrize("run", ["doors", "pennies"])
def test_runs_that_stored_no_file_still_open_and_resume_beside_it(cli, run):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    resumed = cli("train", run, "generations=2")
    assert resumed.status == 0, resumed.err
    assert cli("evaluate", f"{run}@latest", "--json").json["exact"]


@pytest.mark.slow
def test_a_run_goes_on_with_actors_from_another_folder_without_the_file(tmp_path):
    game = f"game={written(GUESS, 'misere(game={})', 'game.efg')}"
    for out, generations in (("whole", 3), ("cut", 1)):
        settings = quick(game, "node_budget=0", "learner=ppo", f"generations={generations}")
        assert selfplay("train", *settings, "--out", out).returncode == 0
    Path("game.efg").unlink()
    (other := tmp_path / "other").mkdir()
    resumed = selfplay("train", "../cut", "generations=3", "actors=1", cwd=other)
    assert resumed.returncode == 0, resumed.stderr
    whole, cut = (document("status", run)["generations"][-1]["hash"] for run in ("whole", "cut"))
    assert whole == cut
    assert document("evaluate", "../cut", "--node-budget", 100, cwd=other)["exact"]
