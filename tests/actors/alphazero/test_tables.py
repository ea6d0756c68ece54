"""AlphaZero's search and targets in games where each seat has a payoff of its own."""

import numpy as np
import pytest

from actors.alphazero.gumbel import SearchConfig, search
from actors.alphazero.players import PolicyValue
from actors.alphazero.self_play import OpeningBook, RecordSearches, SelfPlayPlayer
from actors.networks.architecture import Architecture
from actors.networks.layers import build_module
from actors.networks.weights import read_weights
from actors.players.player import EXPECTED_PAYOFF, Uniform
from actors.rollouts.episodes import play
from games import load_game
from games.compilation.compiled import source_of
from games.exact.response import exploitability
from league.evaluation.matches import table_of
from tests.support.open_tables import best_moves, decisions, max_n

MAZE, UNIT = "tests/support/open_tables.py:Maze", 2000
GAMES = [
    "prizes=2",  # only wins and losses, with many ties
    "players=2",
    "players=8,luck=true,paying=true",
    "players=5,sides=3,luck=true",
    "sides=1,paying=true",
]


def head(rules, state, values):
    """Each seat's `values` as a network gives them: the mover's side last, and the next side before it."""
    by_side, own = dict(zip(rules.side, values, strict=True)), rules.side[rules.turn(state)]
    return [by_side[(own + later) % rules.sides] for later in reversed(range(rules.sides))]


def untrained(game):
    architecture = Architecture(game.observation_size, game.actions + game.side_count, (16,))
    return PolicyValue(architecture, read_weights(build_module(architecture)), unit=UNIT)


@pytest.mark.parametrize("options", GAMES)
def test_enough_simulations_find_max_ns_values_and_moves(options):
    game = load_game(f"{MAZE}:{options}")
    rules, states = source_of(game).rules, decisions(game)
    found = untrained(game).search(game, states, 400)
    for row, state in enumerate(game.map_states(tuple, states)):
        best, values = best_moves(rules, state), max_n(rules, state)
        assert found.actions[row] in best and np.flatnonzero(found.policies[row]).tolist() == list(best)
        np.testing.assert_allclose(found.vectors[row] * UNIT, values, rtol=1e-5)
        assert found.values[row] * UNIT == pytest.approx(values[rules.turn(state)], rel=1e-5)


@pytest.mark.parametrize("options", ["players=4,paying=true", "players=5,sides=3"])
def test_a_true_guide_is_read_from_the_movers_side_on(options):
    game = load_game(f"{MAZE}:{options}")
    rules, states = source_of(game).rules, decisions(game, 20)
    states = states[game.legal(states).all(axis=1)]

    def oracle(leaves):
        outputs = np.zeros((len(leaves), game.actions + game.side_count), np.float32)
        for row, state in enumerate(game.map_states(tuple, leaves)):
            to_win = max_n(rules, state) - game.returns(leaves)[row]
            outputs[row, game.actions :] = head(rules, state, to_win / UNIT)
        return outputs

    found = search(game, states, oracle, SearchConfig(3, 1e3, UNIT))  # one visit a move
    for row, state in enumerate(game.map_states(tuple, states)):
        assert found.actions[row] in best_moves(rules, state)
        np.testing.assert_allclose(found.vectors[row] * UNIT, max_n(rules, state), rtol=1e-5)


def test_a_search_that_sees_the_end_plays_an_equilibrium_despite_ties():
    game = load_game("tests/support/table_games.py:Nim:stones=8")
    searching = untrained(game).with_options(game, simulations=400)
    assert exploitability(*table_of(game, searching)) == pytest.approx(0, abs=1e-12)


def test_an_unfinished_search_gives_the_mover_the_same_value_in_its_vector():
    game = load_game(f"{MAZE}:players=4,luck=true,paying=true")
    states = decisions(game, 20)
    found = untrained(game).search(game, states, 14)
    np.testing.assert_allclose(
        found.vectors[np.arange(len(states)), game.turn(states)], found.values, atol=1e-5
    )


def test_targets_are_each_sides_lambda_return_less_what_it_has_won():
    game, rng = load_game(f"{MAZE}:players=5,sides=3,luck=true,paying=true"), np.random.default_rng(0)
    player = SelfPlayPlayer(untrained(game), 4, 0.3, OpeningBook(4, 0, 0), False)
    episodes = play(game, player, player, game.start(8), np.zeros(8, np.int8), rng)
    rules, expected = source_of(game).rules, {}
    for index, later in enumerate(game.returns(episodes.finals)):
        for step in reversed(range(*episodes.first[index : index + 2])):
            if episodes.turns[step] >= 0:
                [state] = game.map_states(tuple, episodes.states[step : step + 1])
                later = 0.75 * later + 0.25 * episodes.notes["value"][step]
                expected[step] = head(rules, state, later - rules.payoffs(state))
    found = RecordSearches(0.75).record(game, episodes, np.ones((8, 5), bool))
    np.testing.assert_allclose(found.values, [expected[step] for step in sorted(expected)], atol=1e-3)
    unsearched = play(game, Uniform(), Uniform(), game.start(8), np.zeros(8, np.int8), rng)
    assert RecordSearches(0.75).record(game, unsearched, np.ones((8, 5), bool)).values.shape == (0, 3)


def test_a_member_expects_the_movers_final_payoff_with_any_options():
    game = load_game(f"{MAZE}:paying=true,length=3")
    rules, states, member = source_of(game).rules, decisions(game), untrained(game)
    named = game.map_states(tuple, states)
    member.weights["2.weight"][:], member.weights["2.bias"][:] = 0, np.arctanh([0, 0, 0, 0.3, 0.2, 0.1])
    so_far = np.array([rules.payoffs(state)[rules.turn(state)] for state in named])
    np.testing.assert_allclose(
        member.probabilities_and_values(game, states)[1], so_far + 0.1 * UNIT, rtol=1e-6
    )
    exact = [max_n(rules, state)[rules.turn(state)] for state in named]
    searching = member.with_options(game, simulations=50, temperature=1)
    np.testing.assert_allclose(searching.probabilities_and_values(game, states)[1], exact, rtol=1e-5)
    timed = member.with_options(game, seconds=600).act(game, states, np.random.default_rng(0))
    np.testing.assert_allclose(timed.notes[EXPECTED_PAYOFF], exact, rtol=1e-5)
