"""Users' code that exits, crashes or hangs, from the command line and from Python."""

import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import cluster
import league
from games import UserError, load_game
from games.plugins.watchdog import VARIABLE
from league.storage.run import Run
from tests.support.commands import selfplay, start

FILE = Path(__file__).parents[2] / "support/unruly.py"
NIM = Path(__file__).parents[2] / "compatibility/user_code/batched_nim.py"
TINY = ["generations=1", "rounds=1", "games_per_job=8", "league.rating_games=8", "mlflow.enabled=false"]
SLEEP = "in sleep\n    time.sleep(1e6)"


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setenv(VARIABLE, "0.5s")


@pytest.mark.parametrize(("how", "shown"), [("leave", "SystemExit: 0"), ("throw", "GeneratorExit")])
@pytest.mark.parametrize("command", ["check", "solve --game", "evaluate random --fail-below 0.9 --game"])
def test_rules_that_exit_are_a_bug_with_its_moves(cli, command, how, shown):
    result = cli(*command.split(), f"{FILE}:Digits:how={how}")
    said = result.out + result.error
    assert f"in {how}" in said and shown in said and "Moves: 3,3\n" in said


@pytest.mark.parametrize("name", ["ExitsInAProperty", "ExitsWhenMade"])
def test_an_exit_outside_the_rules_methods_is_an_error_too(cli, name):
    assert "sys.exit(0)" in cli("check", f"{FILE}:{name}").error
    with pytest.raises(UserError, match=r"sys\.exit\(0\)"):
        load_game(f"{FILE}:{name}")


def test_a_batched_game_cannot_exit_its_caller(tmp_path):
    text = NIM.read_text().replace(
        "def step(self, states, moves):", "def step(self, states, moves):\n        raise SystemExit"
    )
    (tmp_path / "nim.py").write_text(text)
    with pytest.raises(UserError, match=r"(?s)in step.*SystemExit"):
        league.load_player("random", game=f"{tmp_path}/nim.py:Nim")


@pytest.mark.parametrize("how", ["leave", "throw"])
def test_a_bot_cannot_exit_its_caller(how):
    with pytest.raises(UserError, match=rf"(?s)in {how}.*Moves: 4"):
        league.load_player(f"{FILE}:Bot:how={how}", game="tic_tac_toe").move([4])


def test_the_callers_own_signal_handler_may_exit_through_a_bot(tmp_path):
    (tmp_path / "bot.py").write_text(
        "from signal import *\nclass Bot:\n    def act(self, view, rng):\n        raise_signal(SIGUSR1)"
    )
    previous = signal.signal(signal.SIGUSR1, lambda *_: sys.exit(7))
    try:
        with pytest.raises(SystemExit, match="7"):
            league.load_player(f"{tmp_path}/bot.py:Bot", game="tic_tac_toe").move()
    finally:
        signal.signal(signal.SIGUSR1, previous)


@pytest.mark.parametrize(
    ("how", "status"), [("vanish", 2), pytest.param("crash", -signal.SIGABRT, marks=pytest.mark.slow)]
)
def test_a_process_that_ends_without_an_exception_names_the_line(how, status, tmp_path):
    result = selfplay("check", f"{FILE}:Digits:how={how}", cwd=tmp_path)
    assert result.returncode == status and f"in {how}" in result.stderr


def test_check_names_the_line_where_the_rules_hang(cli, impatient):
    error = cli("check", f"{FILE}:Digits:how=sleep").error
    assert SLEEP in error and "Moves: 3,3\n" in error and VARIABLE in error


@pytest.mark.parametrize(
    "command",
    ["evaluate {} --against random --actors 0", "arena {} random --actors 0", "play {} --seat second"],
)
def test_commands_name_the_line_where_a_bot_hangs(cli, impatient, command):
    name, _, *options = command.split()
    assert SLEEP in cli(name, f"{FILE}:Bot:how=sleep", *options, "--game", "tic_tac_toe").error


@pytest.mark.parametrize("actors", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_training_fails_on_a_bot_that_hangs_for_the_job_timeout(tmp_path, actors):
    settings = [f"league.baselines=['{FILE}:Bot:how=sleep']", f"cluster.job_timeout={1 + 9 * actors}s"]
    result = selfplay("train", *TINY, *settings, f"actors={actors}", "--out", tmp_path / "run")
    assert result.returncode == 2 and SLEEP in result.stderr, result.stderr
    assert Run(str(tmp_path / "run")).state() == "failed"


def test_python_callers_get_an_error_and_keep_their_signals(impatient):
    before = {number: signal.getsignal(number) for number in signal.valid_signals()}
    with pytest.raises(UserError, match="in sleep"):
        cluster.evaluate(f"{FILE}:Bot:how=sleep", "random", game="tic_tac_toe")
    assert before == {number: signal.getsignal(number) for number in signal.valid_signals()}


def test_a_loop_is_interrupted_in_any_thread(impatient):
    player = league.load_player(f"{FILE}:Bot:how=spin", game="tic_tac_toe")
    with ThreadPoolExecutor(1) as threads, pytest.raises(UserError, match="in spin"):
        threads.submit(player.move).result()


def test_many_short_calls_are_no_hang(monkeypatch):
    monkeypatch.setenv(VARIABLE, "1s")  # a batch of 12 first moves alone takes longer
    result = cluster.evaluate(f"{FILE}:Bot:how=dawdle", "random", game="rock_paper_scissors", games=24)
    assert result.matches[0].games == 24


@pytest.mark.slow
def test_a_learner_is_never_interrupted(cli, monkeypatch, tmp_path):
    monkeypatch.setenv(VARIABLE, "0.5s")
    example = (FILE.parents[2] / "examples/my_learner.py").read_text()
    (tmp_path / "slow.py").write_text(
        f"{example}\nimport time\nclass Slow(RegretMatching):\n    def update(self, batches, round):\n"
        "        time.sleep(8)\n        return super().update(batches, round)\n"
    )
    result = cli(
        "train",
        "game=kuhn_poker",
        f"learner={tmp_path}/slow.py:Slow",
        *TINY,
        "actors=0",
        "--out",
        tmp_path / "run",
    )
    assert result.status == 0 and "Slow.update is still running" in result.err


@pytest.mark.slow
def test_a_command_ends_even_if_the_code_swallows_the_interruption(impatient):
    result = selfplay("check", f"{FILE}:Digits:how=stubborn")
    assert result.returncode == 2 and "in stubborn\n    time.sleep(1e6)" in result.stderr


@pytest.mark.slow
def test_time_spent_suspended_does_not_count():
    bot = f"{FILE}:Bot:how=wait_for_input"
    options = {"env": {VARIABLE: "3s"}, "stdin": -1}
    with start("play", bot, "--game", "rock_paper_scissors", "--seat", "second", **options) as process:
        assert process.stdout.readline() == "waiting\n"
        time.sleep(0.6)
        process.send_signal(signal.SIGSTOP)
        time.sleep(5)
        process.send_signal(signal.SIGCONT)
        time.sleep(0.6)
        print(file=process.stdin, flush=True)
        time.sleep(5)  # and nor does the time that a person takes
        out, err = process.communicate("0\n")
    assert process.returncode == 0 and "A draw" in out, err


def test_a_timeout_that_is_no_time_is_refused(cli, monkeypatch):
    monkeypatch.setenv(VARIABLE, "soon")
    assert f"{VARIABLE} should be a time" in cli("check", f"{FILE}:Digits").error


def test_suffixes_may_be_in_capitals(cli, tmp_path):
    (tmp_path / "OWN.PY").write_text(FILE.read_text())
    (tmp_path / "RUN.YML").write_text("game: OWN.PY:Digits\nleague: {baselines: ['OWN.PY:Bot']}")
    assert cli("check", tmp_path / "RUN.YML", "--json").json["config"]["game"] == "OWN.PY:Digits"
    assert "digits" in cli("check", f"game={tmp_path}/OWN.PY:Digits", "seed=1", "--json").json["out"]
    assert league.load_player(f"{tmp_path}/OWN.PY:Bot", game="tic_tac_toe").move([0]).action == 1
