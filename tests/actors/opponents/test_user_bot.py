import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from actors.opponents.user_bot import load_bot
from actors.players.player import Policy, Uniform
from actors.players.table import tabulate
from actors.rollouts.jobs import Job
from actors.rollouts.recorders import RecordResults
from games import UserError, load_game
from games.exact.response import exploitability
from tests.support import fast_table_games

EXAMPLE = Path(__file__).parents[3] / "examples/my_bot.py"


def bot_of(game, body, method="act(self, view, rng)"):
    return load_bot("bot.py:Bot", game, f"class Bot:\n    def {method}:\n        {body}\n")[0]


def ask(bot, game, moves):
    return bot.act(game, game.replay(moves), np.random.default_rng(0)).actions[0]


def test_a_bot_with_probabilities_is_measured_exactly():
    game = load_game("kuhn_poker")
    bot, name = load_bot(f"{EXAMPLE}:Bluffer:bluff=0.25", game)
    assert isinstance(bot, Policy) and name == "my_bot.py:Bluffer:bluff=0.25"
    table = tabulate(game, bot)
    assert table[game.information_state_strings(game.tree.node).index("J p")] == pytest.approx([0.75, 0.25])
    uniform = bot_of(game, "return [0.5, 0.5]", "probabilities(self, view)")
    assert exploitability(game, tabulate(game, uniform)) == pytest.approx(11 / 24)


@pytest.mark.parametrize(("name", "budget"), [("leduc_poker", None), ("leduc_poker", 0), ("connect_four", 0)])
def test_games_repeat_with_the_seed(name, budget):
    game = load_game(name, budget)
    bot, _ = load_bot(f"{EXAMPLE}:Central:noise=0.5", game)
    assert not isinstance(bot, Policy)
    first, again = (Job(bot, Uniform(), 20, RecordResults(), (0, 1), (1,)).run(game) for _ in range(2))
    assert np.array_equal(first.record.moves, again.record.moves)


def test_a_bot_travels_to_a_process_that_lacks_its_file(tmp_path):
    path = tmp_path / "gone.py"
    path.write_text(EXAMPLE.read_text())
    sent = pickle.dumps(load_bot(f"{path}:Central:noise=0.75", load_game("kuhn_poker"))[0])
    path.unlink()
    receive = "import pickle, sys; print(pickle.load(sys.stdin.buffer).bot.noise)"
    done = subprocess.run([sys.executable, "-c", receive], input=sent, capture_output=True, check=True)
    assert done.stdout.strip() == b"0.75"


@pytest.mark.parametrize("budget", [0, None])
def test_the_view_shows_only_what_the_seat_may_see(budget):
    game = load_game("kuhn_poker", budget)
    bot = bot_of(game, "self.view = view; return 0")
    ask(bot, game, [2, 0, 1])
    view = bot.bot.view
    assert (view.seat, view.legal, view.information) == (1, [0, 1], "J b")
    assert view.observation.tolist() == [1, 0, 0, 0, 0, 1, 0]
    with pytest.raises(UserError, match="hides part of its state"):
        ask(bot_of(game, "return view.state"), game, [2, 0])


@pytest.mark.parametrize("budget", [0, None])
def test_open_games_show_their_state_and_rules(budget):
    game = load_game("tic_tac_toe", budget)
    winning = "return max(view.legal, key=lambda cell: view.rules.payoffs(view.rules.play(view.state, cell)))"
    assert ask(bot_of(game, winning), game, [3, 0, 4, 1]) == 5


@pytest.mark.parametrize("budget", [0, None])
def test_the_first_half_of_a_simultaneous_move_is_not_shown(budget):
    game = load_game("rock_paper_scissors", budget)
    bot, seen = bot_of(game, "self.seen = repr((view.information, view.state)); return 0"), set()
    for first in range(3):
        ask(bot, game, [first])
        seen.add(bot.bot.seen)
    assert len(seen) == 1


def test_a_bot_cannot_change_the_game():
    game = load_game("connect_four", budget=0)
    state = game.replay([3])
    bot_of(game, "view.state[:] = 0; return 0").act(game, state, np.random.default_rng(0))
    assert np.array_equal(state, game.replay([3]))


@pytest.mark.parametrize("budget", [0, None])
@pytest.mark.parametrize("move", ["4", "-1", "9", "None", "1.0", "True", "'1'", "[1]"])
def test_an_illegal_move_names_the_position(budget, move):
    game = load_game("tic_tac_toe", budget)
    with pytest.raises(UserError) as caught:
        ask(bot_of(game, f"return {move}"), game, [4, 0])
    for part in (f"illegal move {move}", "Legal moves: 1,2,3,5,6,7,8", "Moves: 4,0", "o . .\n. x .\n. . ."):
        assert part in str(caught.value)


def test_an_exception_comes_with_its_traceback_and_the_position():
    game = load_game("connect_four", budget=0)
    with pytest.raises(UserError) as caught:
        ask(bot_of(game, "return 1 // 0"), game, [3])
    for part in ('"bot.py", line 3', "ZeroDivisionError", ".  .  .  x  .  .  ."):
        assert part in str(caught.value)
    assert "user_bot.py" not in str(caught.value)


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ("{4: 1}", "illegal move 4"),
        ("{-1: 1}", "illegal move -1"),
        ("[1 / 9] * 9", "illegal move 4"),
        ("{0: 0.5}", "sum to 1"),
        ("{0: 2, 1: -1}", "0 or more"),
        ("{0: float('nan')}", "0 or more"),
        ("[1]", "9 numbers"),
        ("None", "9 numbers"),
    ],
)
def test_bad_probabilities_are_named(given, complaint):
    game = load_game("tic_tac_toe")
    with pytest.raises(UserError, match=complaint):
        ask(bot_of(game, f"return {given}", "probabilities(self, view)"), game, [4])


def test_a_class_that_is_no_bot_is_refused():
    with pytest.raises(UserError, match=r"not a bot.*act\(self, view, rng\)"):
        bot_of(load_game("kuhn_poker"), "return 0", "move(self, view)")


def test_a_bot_cannot_see_the_earlier_parts_of_a_simultaneous_move_in_fast_rules():
    game = load_game(f"{fast_table_games.__file__}:Unique", 0)
    bot = bot_of(game, "return {int(view.state.sum()) % 3: 1}", "probabilities(self, view)")
    states = np.concatenate([game.replay([first, 0]) for first in range(3)])
    assert len(np.unique(bot.probabilities(game, states), axis=0)) == 1
