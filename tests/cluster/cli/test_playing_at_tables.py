"""`play`, `analyze`, `imitate` and the commands that refuse, in games where each seat has its own payoff."""

import numpy as np
import pytest

from actors.players.player import Uniform
from actors.rollouts.jobs import Job
from games import load_game
from learners.imitation.demonstrations import RecordDemonstrations, demonstrating
from tests.support import table_games

TABLES = table_games.__file__
ONE_STONE = "class Bot:\n  def probabilities(self, view): return {0: 1}"


@pytest.fixture
def play(cli, tmp_path):
    """Against a bot that always plays action 0."""
    (tmp_path / "bot.py").write_text(ONE_STONE)

    def run(game, seat, typed):
        ended = cli(
            "play", f"{tmp_path}/bot.py:Bot", "--game", f"{TABLES}:{game}", "--seat", seat, input=typed
        )
        assert ended.status == 0, ended.err
        return ended.out

    return run


@pytest.mark.parametrize(
    ("game", "seat", "typed", "payoffs", "verdict"),
    [
        ("Nim:stones=5", "third", "2", "first 0, second 0, third (you) 1", "You win. Moves: 0,0,2"),
        ("Nim:stones=5", "third", "1", "first 1, second 0, third (you) 0", "You lose."),
        ("Nim:players=8,stones=8", "eighth", "0", "seventh 0, eighth (you) 1", "You win."),
        ("Nim:players=4,stones=3,teams=true", "first", "0", "third (partner) 1, fourth 0", "Your team wins."),
        ("Dilemma", "second", "0", "first 3, second (you) 3", "A draw"),
        ("Dilemma", "second", "1", "first 0, second (you) 5", "You win."),
        ("Unique:rounds=2", "first", "2\n1", "first (you) 5, second 0, third 0", "You win."),
        ("Cooperation", "fourth", "3", "third (partner) 2, fourth (you) 2", "Your team scores 2."),
    ],
)
def test_play_ends_with_every_payoff_and_the_result(play, game, seat, typed, payoffs, verdict):
    *_, told, result = play(game, seat, typed + "\n").splitlines()
    assert payoffs in told and result.startswith(verdict)


def test_play_names_the_seat_of_each_move_and_waits_for_all_parts_of_a_simultaneous_one(play):
    before, _, after = play("Unique:players=4,rounds=1", "third", "1\n").partition("Your move")
    assert "plays" not in before and after.count("plays 0") == 3
    assert after.index("first: ") < after.index("second: ") < after.index("fourth: ")


def test_play_keeps_folded_cards_secret_at_the_end(cli, tmp_path):
    (tmp_path / "bot.py").write_text(ONE_STONE)
    out = cli("play", f"{tmp_path}/bot.py:Bot", "--game", "kuhn_poker:players=3", input="bet\n").out
    assert out.count("card: ?") == 4 and out.endswith("first (you) 2, second -1, third -1.\nYou win.\n")


@pytest.mark.parametrize(
    ("command", "game", "reason"),
    [
        (("play", "random", "--seat", "fourth"), "Nim", "has 3 players, so there is no fourth seat"),
        (("solve",), "Nim", "solving needs two players"),
        (("solve",), "Dilemma", "solving needs payoffs with a constant sum"),
        (("solve",), "Forgetful", "perfect recall"),
    ],
)
def test_refusals_give_their_reason(cli, command, game, reason):
    assert reason in cli(*command, "--game", f"{TABLES}:{game}").error


def test_a_file_of_games_is_not_imitated(cli, tmp_path):
    (records := tmp_path / "games.csv").write_text("moves\n2 2 2 0\n")
    settings = f"game={TABLES}:Nim", "learner=ppo", "actors=0"
    ended = cli("imitate", *settings, "--records", records, "--out", tmp_path / "student.safetensors")
    assert "a file of games needs two players" in ended.error


def test_a_teachers_returns_are_what_each_mover_had_yet_to_win():
    game, teacher = load_game(f"{TABLES}:Unique", 0), demonstrating(Uniform())
    shown = Job(teacher, teacher, 20, RecordDemonstrations(), (0, 1), (0,)).run(game).record
    last = shown.states.reshape(20, 6)[:, 3]  # the second round's start holds the first one's payoffs
    first_round = np.array([position.state[1] for position in last])
    returns = shown.returns.reshape(20, 2, 3)
    assert first_round.any() and (returns[:, 0] - returns[:, 1] == first_round).all()
