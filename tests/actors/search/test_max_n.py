"""The baselines of games in which each seat has a payoff of its own."""

import copy

import numpy as np
import pytest

from actors.opponents.baselines import default_baselines, load_baseline, seconds_a_game, strongest_baseline
from actors.players.player import EXPECTED_PAYOFF, Uniform
from actors.rollouts.episodes import play
from actors.search import alpha_beta, max_n
from games import load_game
from games.compilation.compiled import source_of
from games.errors import UserError
from learners.catalogue import find_learner, refusal_of
from tests.support.open_tables import best_moves, decisions

TABLES, MAZE = "tests/support/table_games.py", "tests/support/open_tables.py:Maze"
JUDGED, NIM = "tests/support/open_tables.py:JudgedMaze", f"{TABLES}:Nim"


def player(text, game):
    return load_baseline(text, game)[0]


@pytest.mark.parametrize("budget", [0, None])
@pytest.mark.parametrize(
    ("name", "depth"),
    [
        (f"{JUDGED}:prizes=3", 3),  # with many ties
        (f"{JUDGED}:players=4,sides=2,luck=true", 2),
        (f"{MAZE}:players=8,luck=true,paying=true", 3),
        (f"{MAZE}:players=2,prizes=2", 5),
    ],
)
def test_maxn_plays_as_plain_recursion_does(name, depth, budget):
    game = load_game(name, budget)
    rules, states = source_of(game).rules, decisions(game)
    leaf, expected = getattr(rules, "evaluate", rules.payoffs), np.zeros((len(states), game.actions))
    for row, state in enumerate(game.map_states(tuple, states)):
        best = list(best_moves(rules, state, depth, leaf))
        expected[row, best] = 1 / len(best)
    np.testing.assert_allclose(player(f"maxn:depth={depth}", game).probabilities(game, states), expected)
    legal = game.legal(states)
    noisy = player(f"maxn:depth={depth},noise=0.5", game).probabilities(game, states)
    np.testing.assert_allclose(noisy, (expected + legal / legal.sum(axis=1, keepdims=True)) / 2)


def test_between_two_with_a_constant_sum_it_is_minimax():
    game = load_game("tests/support/search_games.py:Tangle:luck=true,graded=true", 0)
    states = decisions(game)
    np.testing.assert_allclose(max_n.search(game, states, 3), alpha_beta.search(game, states, 3), atol=1e-12)
    maxn, minimax = (player(f"{name}:depth=3", game) for name in ("maxn", "minimax"))
    np.testing.assert_array_equal(maxn.probabilities(game, states), minimax.probabilities(game, states))


def test_an_open_game_is_better_than_a_loss_that_pays_nothing():
    game = load_game(f"{NIM}:stones=5")
    assert player("maxn:depth=2", game).probabilities(game, game.start(1)).tolist() == [[1, 0, 0]]


@pytest.mark.parametrize("name", [f"{MAZE}:length=3", f"{MAZE}:players=4,sides=2,luck=true,length=3"])
def test_uct_maximises_the_movers_own_payoff(name):
    game = load_game(name)
    rules, states = source_of(game).rules, decisions(game, 20)
    choice = player("mcts:simulations=1500", game).act(game, states, np.random.default_rng(0))
    assert len(set(game.turn(states))) > 2
    for row, state in enumerate(game.map_states(tuple, states)):
        best = best_moves(rules, state)
        assert choice.actions[row] in best
        if len(state) == 2:  # the last move, whose mean no exploration lowers
            assert choice.notes[EXPECTED_PAYOFF][row] == best[choice.actions[row]][rules.turn(state)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (NIM, "minimax", "two players, and .* has 3; use maxn:depth=N or mcts"),
        (NIM, "minimax:depth=2", "has 3; use maxn"),
        (NIM, "opportunist", "has 3; use maxn"),
        (NIM, "corners", "has 3; use maxn"),
        (NIM, "gtp:engine", "has 3; use maxn"),
        (NIM, "maxn", "needs the option depth"),
        (NIM, "maxn:depth=0", "from 1 to 100, not 0$"),
        (NIM, "maxn:depth=1,noise=2", "probability"),
        (f"{NIM}:stones=60", "maxn:depth=30", r"hours.*use depth=\d+ or less$"),
        (f"{MAZE}:players=2", "spoiler", "constant sum.*use maxn"),
        (f"{TABLES}:Dilemma", "minimax", "constant sum.*use random"),
        (f"{TABLES}:Signals", "maxn:depth=1", "hidden information.*use random"),
        (f"{TABLES}:Forgetful", "minimax", "because it .*recall"),
    ],
)
def test_refusals(name, text, message):
    game = load_game(name, 0 if "hours" in message else None)
    with pytest.raises(UserError, match=message):
        load_baseline(text, game)


@pytest.mark.parametrize("name", ["kuhn_poker", f"{TABLES}:Signals"])
def test_nothing_searches_a_game_that_cannot_copy_a_state(name):
    game = copy.copy(load_game(name, 0))
    game.forward_only = True
    for text in ("mcts", "maxn:depth=1", "minimax", "minimax:depth=1", "spoiler", "corners"):
        with pytest.raises(UserError, match="cannot copy a state; use random"):
            load_baseline(text, game)
    for learner in map(find_learner, ("alphazero", "td", "bootstrap") if game.scalar else ()):
        assert "cannot copy a state" in refusal_of(learner, game, learner.Settings())


@pytest.mark.parametrize(
    ("name", "budget", "league", "strongest"),
    [
        (NIM, None, ["maxn:depth=3", "maxn:depth=6"], "maxn:depth=100"),
        (f"{NIM}:stones=30", 0, ["maxn:depth=3"], "mcts:simulations=50"),
        (f"{MAZE}:sides=1", None, [], "maxn:depth=100"),
        (f"{TABLES}:Unique", None, [], "random"),
        (f"{TABLES}:Signals", None, [], "random"),
    ],
)
def test_defaults_suit_the_game(name, budget, league, strongest):
    game = load_game(name, budget)
    assert (default_baselines(game), strongest_baseline(game)) == (["random", *league], strongest)
    assert all(seconds_a_game(game, player(text, game)) <= 0.15 for text in [*league, strongest])


@pytest.mark.parametrize("budget", [0, None])
@pytest.mark.parametrize(
    "method", ["act(self, view, rng): return {}", "probabilities(self, view): return {{{}: 1}}"]
)
def test_a_users_bot_plays_in_any_seat(method, budget, tmp_path):
    (tmp_path / "bot.py").write_text(
        f"class Bot:\n    def {method.format('view.legal[view.seat % len(view.legal)]')}\n"
    )
    game, seats = load_game(f"{NIM}:stones=20", budget), np.arange(3)
    bot = player(f"{tmp_path}/bot.py:Bot", game)
    episodes = play(game, bot, Uniform(), game.start(3), seats, np.random.default_rng(0))
    assert episodes.moves[episodes.first[:-1] + seats].tolist() == [0, 1, 2]
