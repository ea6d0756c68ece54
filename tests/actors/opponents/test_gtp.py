"""Outside engines play the games that we think they play, and their faults are never results."""

import re
import shlex
from dataclasses import replace

import numpy as np
import psutil
import pytest

from actors.gymnasium_env import GameEnv
from actors.opponents.baselines import load_baseline
from actors.opponents.gtp.protocol import connect
from actors.players.history import HistoryPlayer
from actors.players.player import Choice, Player, Uniform
from actors.rollouts.jobs import Job, LocalPool
from actors.rollouts.recorders import RecordFinals, RecordResults
from games.errors import UserError
from games.loading import load_game
from games.plugins.watchdog import VARIABLE
from games.rules import TERMINAL
from league.evaluation.matches import Sampling, play_matches
from tests.support.engines import fake, installed, survivors
from tests.support.waiting import until

FAIR_GO = (
    "--mode gtp --level 0 --chinese-rules --capture-all-dead --positional-superko --never-resign --seed 1"
)


class FirstLegal(Player):
    """What the fake engine does."""

    def __init__(self):
        self.batches = []

    def act(self, game, states, rng):
        self.batches.append(len(states))
        return Choice(game.legal(states).argmax(axis=1), np.ones(len(states)))


@pytest.fixture(scope="module")
def game():
    return load_game("othello:size=4")


def sample(game, player, opponent, games=40, opening=3, **options):
    pair = tuple(
        load_baseline(each, game)[0] if isinstance(each, str) else each for each in (player, opponent)
    )
    sampling = Sampling(games, opening, games_per_job=20, always=True, **options)
    return play_matches(game, [pair], LocalPool(game), sampling)[0].sample


@pytest.mark.parametrize("behaviour", ["sound", "untidy"])
def test_an_engine_plays_as_the_same_strategy_does_in_process(game, behaviour):
    ours, games = FirstLegal(), 40 if behaviour == "sound" else 2
    played, expected = (
        sample(game, ours, fake(behaviour), games),
        sample(game, FirstLegal(), FirstLegal(), games),
    )
    assert played.lines == expected.lines and (played.payoffs == expected.payoffs).all()
    assert not played.resigned
    if behaviour == "sound":
        assert max(ours.batches) >= 10  # our side is still asked about many games at once
        assert {line.index(16) % 2 for line in played.lines if 16 in line} == {0, 1}  # both seats passed


def test_engines_play_each_other_and_themselves(game):
    engine, expected = load_baseline(fake(), game)[0], sample(game, FirstLegal(), FirstLegal(), 8).lines
    assert sample(game, engine, fake(), 8).lines == sample(game, engine, engine, 8).lines == expected


@pytest.mark.slow
def test_an_engine_meets_a_player_of_the_unmerged_game(game):
    played = sample(game, HistoryPlayer(Uniform()), fake(), 4)
    assert all(game.turn(game.replay(line)) == TERMINAL for line in played.lines)


@pytest.mark.parametrize("engine_first", [False, True])
def test_a_resignation_is_a_loss_whatever_the_position_was_worth(game, engine_first):
    pair = (FirstLegal(), fake("resign", 15))[:: -1 if engine_first else 1]
    played, whole = sample(game, *pair), sample(game, FirstLegal(), FirstLegal())
    engine_seats, sign = (played.seats, -1) if engine_first else (1 - played.seats, 1)
    resigned = []
    for number, line in enumerate(whole.lines):
        asked = [n for n in range(engine_seats[number], len(line), 2) if line[n] != 16]
        late = [n for n in asked if 4 + sum(move != 16 for move in line[:n]) >= 15]
        assert played.lines[number] == line[: min(late, default=None)]
        assert played.payoffs[number] == (sign if late else whole.payoffs[number])
        resigned += [number] * bool(late)
    assert played.resigned == tuple(resigned) and 0 < len(resigned) < 40
    assert (whole.payoffs[resigned] != sign).any()
    assert played.resignations() == (0, len(resigned))[::sign]


def test_moves_after_a_resignation_are_not_graded(game):
    played = sample(game, FirstLegal(), fake("resign"), 10, 0, grade=True)
    assert played.grades[0] == 5 and (played.payoffs == 1).all()


def test_learners_are_given_finished_games_even_after_a_resignation(game):
    job = Job(Uniform(), load_baseline(fake("resign"), game)[0], 6, RecordFinals(), (0, 1), (0,))
    assert (game.turn(job.run(game).record) == TERMINAL).all()


def test_a_resignation_has_no_payoff_where_losses_differ_in_size(game, monkeypatch):
    monkeypatch.setattr(game, "graded", True)
    with pytest.raises(UserError, match=r"resigned, and in .* a loss has no one payoff"):
        sample(game, "random", fake("resign"))


@pytest.mark.parametrize(
    ("behaviour", "message"),
    [
        ("exit", r"crashed: it exited with status 3 before answering `genmove white`\n.*\n  out of cheese"),
        ("die", "crashed: it was ended by signal 9"),
        ("stall", f"stalled: it did not answer `genmove white` within 2 s .{VARIABLE}"),
        ("flood", "wrote over a megabyte"),
        ("illegal", "played the illegal move 'B2'\nLegal moves: c1,a3"),
        ("pass", "played the illegal move 'pass'"),
        ("nonsense", "played the illegal move '42'"),
        ("refuse", "refused `genmove white`: 'no'"),
    ],
)
def test_a_fault_is_an_error_with_its_moves_and_leaves_no_process(
    game, tmp_path, monkeypatch, behaviour, message
):
    monkeypatch.setenv(VARIABLE, "2s" if behaviour == "stall" else "1m")
    name, before = fake(behaviour, 7, tmp_path), psutil.Process().children()
    with pytest.raises(UserError) as raised:
        Job(FirstLegal(), load_baseline(name, game)[0], 1, RecordResults(), (0,), (0,)).run(game)
    assert re.search(message, text := str(raised.value)), text
    assert text.startswith(name) and text.endswith("\nMoves: b1,a1,a2")
    assert len(list(tmp_path.iterdir())) == 2 and psutil.Process().children() == before
    until(lambda: not survivors(tmp_path), 30)


def test_a_finished_job_leaves_no_process_and_no_open_file(game, tmp_path):
    files = psutil.Process().num_fds()
    sample(game, "random", fake("sound", 0, tmp_path))
    assert len(list(tmp_path.iterdir())) == 4  # an engine and its child, for each of two jobs
    until(lambda: not survivors(tmp_path), 30)
    assert psutil.Process().num_fds() <= files


def test_an_engine_is_never_asked_about_a_position_without_its_moves(game):
    job = Job(Uniform(), load_baseline(fake(), game)[0], 1, RecordResults(), (0,), (0,), game.replay([1]))
    with pytest.raises(UserError, match="needs the moves so far"):
        job.run(game)


def test_an_environment_keeps_an_engine_for_one_episode(game, tmp_path):
    with GameEnv(game, fake("sound", 0, tmp_path), seat=1) as env:
        for _ in range(2):
            info, over = env.reset()[1], False
            while not over:
                _, reward, over, _, info = env.step(info["action_mask"].argmax())
    assert reward == sample(game, FirstLegal(), FirstLegal(), 2, 0).payoffs[1]
    until(lambda: not survivors(tmp_path), 30)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gtp:", "give the engine's command"),
        ("gtp:engine 'x", "no closing quotation"),
        ("gtp:engine \x1b[2J", "cannot be printed"),
        ("gtp:no-such-engine --fast", "could not be started: No such file"),
        ("gtp:/", "could not be started: Permission denied"),
        ("gtp:false", "exited with status 1 before answering `boardsize 4`"),
    ],
)
def test_a_bad_command_is_named(game, name, message):
    with pytest.raises(UserError, match=message):
        sample(game, "random", name)


def test_no_shell_reads_the_command(game, tmp_path):
    sample(
        game, "random", f"{fake('sound', 0, '')} ; touch {tmp_path}/a $(touch {tmp_path}/b) > {tmp_path}/c", 2
    )
    assert not list(tmp_path.iterdir())


def test_games_that_gtp_cannot_describe_are_refused(game, monkeypatch):
    with pytest.raises(UserError, match="two players who take turns"):
        load_baseline(fake(), load_game("kuhn_poker"))
    monkeypatch.setattr(game, "spec", replace(game.spec, action_names=None))
    with pytest.raises(UserError, match="its spec needs"):
        load_baseline(fake(), game)


def test_an_engine_must_accept_the_komi(game, monkeypatch):
    monkeypatch.setattr(game, "spec", replace(game.spec, komi=6.5))
    with pytest.raises(UserError, match=r"refused `komi 6\.5`"):
        sample(game, "random", fake())


def final_score(name, game, line):
    """The engine's own count of the first seat's lead."""
    with connect(shlex.split(name.removeprefix("gtp:")), 60) as engine:
        for command in f"boardsize {game.board_shape[1]}", f"komi {game.spec.komi or 0}", "clear_board":
            engine.ask(command)
        for number, move in enumerate(line):
            if (vertex := game.spec.action_names[move]) != "pass":
                engine.ask(f"play {'bw'[number % 2]} {vertex}")
        return float(engine.ask("final_score").replace("B+", "").replace("W+", "-"))


def test_grhino_repeats_itself_and_agrees_on_who_won():
    name, game = installed("gtp-rhino", "-l 1 -b 0"), load_game("othello", 0)
    played = sample(game, "random", name, 8, 4)
    assert played.lines == sample(game, "random", name, 8, 4).lines
    assert any(64 in line for line in played.lines) and played.payoffs.mean() < -0.5
    scores = [final_score(name, game, line) for line in played.lines]
    assert (np.sign(scores) == played.payoffs * (1 - 2 * played.seats)).all()


def test_grhino_names_a_board_that_it_cannot_play(game):
    with pytest.raises(UserError, match="refused `boardsize 4`: 'unacceptable size'"):
        sample(game, "random", installed("gtp-rhino", "-l 1 -b 0"))


@pytest.mark.slow
def test_gnu_go_agrees_on_the_score():
    name, game = installed("gnugo", FAIR_GO), load_game("go:size=9", 0)
    for opponent, games in (name, 6), ("random", 2):
        played = sample(game, opponent, name, games, 4)
        scores = [final_score(name, game, line) for line in played.lines]
        assert scores == [game.ownership(game.replay(line)).sum() - 7.5 for line in played.lines]
        assert (np.sign(scores) == played.payoffs * (1 - 2 * played.seats)).all()
