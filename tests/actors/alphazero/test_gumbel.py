import pickle
from dataclasses import replace

import numpy as np
import pytest

from actors.alphazero import gumbel
from actors.alphazero.gumbel import SearchConfig, search
from actors.alphazero.players import PolicyValue
from actors.alphazero.self_play import OpeningBook, RecordSearches, SelfPlayPlayer
from actors.networks.architecture import Architecture
from actors.networks.layers import build_module
from actors.networks.weights import read_weights
from actors.players.player import Uniform
from actors.rollouts.episodes import Episodes
from actors.rollouts.jobs import Job
from actors.search.alpha_beta import search as alpha_beta
from actors.search.evaluation import Evaluator
from games import load_game
from games.errors import UserError
from games.rules import CHANCE, TERMINAL

DOTS = "examples/dots_and_boxes.py:DotsAndBoxes:rows=2,columns=2"
TANGLE = "tests/support/search_games.py:Tangle"


def blank(game):
    return lambda states: np.zeros((len(states), game.actions + 1), np.float32)


def untrained(game, **options):
    architecture = Architecture(game.observation_size, game.actions + 1, (16,))
    return PolicyValue(architecture, read_weights(build_module(architecture)), **options)


def after_random_moves(game, moves, count=24):
    rng, states = np.random.default_rng(0), game.start(count)
    for _ in range(moves):
        states = game.step(states, game.random_moves(states, rng))
        states = states[game.turn(states) != TERMINAL]
    return states


def solved(game, states):
    """[batch]: the first seat's payoff under perfect play, by plain recursion over whole levels."""
    turns, values = game.turn(states), game.payoff(states).astype(float)
    if (turns != TERMINAL).any():
        rows, moves, probs = game.moves(states)
        signs, best = 1.0 - 2 * turns, np.full(len(states), -np.inf)
        below = solved(game, game.step(states[rows], moves))
        np.maximum.at(best, rows, signs[rows] * below)
        values[turns >= 0] = (signs * best)[turns >= 0]
        values[turns == CHANCE] = np.bincount(rows, probs * below, len(states))[turns == CHANCE]
    return values


@pytest.mark.parametrize(
    ("name", "budget", "moves", "unit"),
    [
        (DOTS, None, 7, 1),
        (DOTS, 0, 7, 1),
        (TANGLE, None, 5, 1),
        (f"{TANGLE}:graded=true", None, 5, 20),
        (f"{TANGLE}:luck=true", None, 5, 1),
        (f"{TANGLE}:luck=true,graded=true", 0, 5, 20),
        (f"{TANGLE}:luck=true,graded=true,players=1", None, 5, 20),
        ("mnk", 0, 4, 1),
    ],
)
def test_enough_simulations_find_the_exact_value_and_a_best_move(name, budget, moves, unit):
    game = load_game(name, budget)
    states = after_random_moves(game, moves)
    states = states[game.turn(states) >= 0]
    found = search(game, states, blank(game), SearchConfig(400, 0.3, unit))
    expected = solved(game, states)
    assert len(set(expected)) > 1
    np.testing.assert_allclose(found.values * unit * (1 - 2 * game.turn(states)), expected, atol=1e-5)
    np.testing.assert_allclose(solved(game, game.step(states, found.actions)), expected, atol=1e-5)


@pytest.mark.parametrize("chance", [0.05, 0.3])
def test_one_simulation_draws_an_outcome_by_its_probability(chance):
    game, count = load_game(f"tests/support/search_games.py:Gamble:chance={chance}"), 4000
    noise = np.random.default_rng(0).gumbel(size=(count, 2)) + np.array([0, 100])
    found = search(game, game.start(count), blank(game), SearchConfig(1, 100, 10), noise)
    assert (found.actions == 1).all()
    assert (found.values > 0.1).mean() == pytest.approx(chance, abs=0.02)


def test_dice_in_a_row_are_drawn_independently():
    game, count, reached = load_game("tests/support/search_games.py:TwoDice", 0), 7200, []

    def guide(states):
        reached.extend(game.map_states(tuple, states))
        return blank(game)(states)

    search(
        game, game.start(count), guide, SearchConfig(1, 0.3), np.random.default_rng(0).gumbel(size=(count, 1))
    )
    pairs = np.bincount([6 * state[1] + state[2] for state in reached if state], minlength=36)
    assert pairs.sum() == count and ((pairs - 200) ** 2 / 200).sum() < 67  # χ² at 0.001


def test_a_single_players_value_counts_the_score_so_far():
    game = load_game("2048")
    states = after_random_moves(game, 40)
    assert game.payoff(states).min() > 0
    member = untrained(game, unit=1e3)
    member.weights["2.weight"][:] = member.weights["2.bias"][:] = 0
    np.testing.assert_allclose(member.values(game, states), game.payoff(states))
    assert (member.search(game, states, 8).values * 1e3 >= game.payoff(states) - 1e-3).all()


def test_the_guides_values_keep_their_sign_over_an_extra_turn():
    game = load_game(DOTS)
    states = after_random_moves(game, 6, count=60)

    def oracle(leaves):
        outputs = blank(game)(leaves)
        outputs[:, -1] = solved(game, leaves) * (1 - 2 * game.turn(leaves))
        return outputs

    after = game.step(states, search(game, states, oracle, SearchConfig(6, 0.3)).actions)  # one visit a move
    assert len(set(game.turn(after) == game.turn(states))) == 2
    np.testing.assert_array_equal(solved(game, after), solved(game, states))


def test_the_improved_policy_is_the_papers():
    game, logits = load_game("connect_four"), np.linspace(1, -1, 7)

    def guide(states):
        """The first seat is 0.1 better off for each column that its stone is to the right."""
        columns = game.stones(states)[:, 0].argmax(axis=1) % 7
        return np.column_stack([np.tile(logits, (len(states), 1)), -0.1 * columns]).astype(np.float32)

    found = search(game, game.start(1), guide, SearchConfig(2, 0.1))
    prior = np.exp(logits) / np.exp(logits).sum()
    mixed = (0 + 2 * (prior[1] * 0.1) / prior[:2].sum()) / 3
    improved = np.exp(logits + (50 + 1) * 0.1 * np.array([0, 0.1, *[mixed] * 5]))
    np.testing.assert_allclose(found.policies[0], improved / improved.sum(), rtol=1e-5)
    assert (found.actions[0], found.evaluated[0]) == (1, 3)


def test_where_values_are_level_gumbel_noise_samples_the_prior():
    game, prior = load_game("connect_four"), np.array([0.4, 0.3, 0.1, 0.1, 0.05, 0.03, 0.02])
    outputs = np.append(np.log(prior), 0).astype(np.float32)
    noise = np.random.default_rng(0).gumbel(size=(4000, 7))
    found = search(
        game, game.start(4000), lambda s: np.tile(outputs, (len(s), 1)), SearchConfig(4, 0.3), noise
    )
    np.testing.assert_allclose(np.bincount(found.actions) / 4000, prior, atol=0.025)


@pytest.mark.parametrize("simulations", [1, 2, 9, 50])
def test_moves_are_legal_and_trees_do_not_affect_each_other(simulations, monkeypatch):
    game = load_game("connect_four:rows=4,columns=5", 0)
    states, mixer = after_random_moves(game, 11, 60), np.random.default_rng(0).integers(-9, 9, (40, 6))

    def guide(leaves):
        outputs = np.sin(game.observe(leaves) @ mixer).astype(np.float32)
        outputs[:, :-1][~game.legal(leaves)] = 1e9
        return outputs

    found, legal = search(game, states, guide, SearchConfig(simulations, 0.3)), game.legal(states)
    assert not legal.all() and legal[np.arange(len(states)), found.actions].all()
    assert not found.policies[~legal].any() and (found.evaluated <= simulations + 1).all()
    np.testing.assert_allclose(found.policies.sum(axis=1), 1, atol=1e-6)
    monkeypatch.setattr(gumbel, "EDGES_AT_ONCE", 1)
    np.testing.assert_equal(tuple(search(game, states, guide, SearchConfig(simulations, 0.3))), tuple(found))


@pytest.mark.parametrize("players", [1, 2])
def test_it_finds_chance_and_prizes_that_the_games_probe_missed(players):
    game = load_game(f"tests/support/search_games.py:RarePrize:players={players}", 0)
    assert not game.stochastic
    found = search(game, game.start(1), blank(game), SearchConfig(200, 0.3))
    assert found.actions.tolist() == [3] and found.values == pytest.approx([150])


def test_a_member_blocks_a_line_only_with_search():
    game = load_game("connect_four")
    member = untrained(game).freeze().to_player()
    threats = np.concatenate([game.replay([column, 6, column, 6, column]) for column in range(6)])
    assert member.with_options(game) is member
    assert member.probabilities(game, threats).argmax(axis=1).tolist() != list(range(6))
    searching = pickle.loads(pickle.dumps(member.with_options(game, simulations=16)))
    np.testing.assert_array_equal(searching.probabilities(game, threats), np.eye(7)[:6])


def test_a_stored_member_searches_with_its_own_scale_of_values():
    game = load_game("connect_four")
    usual, states = untrained(game), game.replay([3, 3])
    own = replace(usual, value_scale=3.0).freeze().to_player()
    found = own.search(game, states, 16).policies
    np.testing.assert_array_equal(found, usual.search(game, states, 16, value_scale=3.0).policies)
    assert not np.allclose(found, usual.search(game, states, 16).policies)
    assert "value_scale" not in usual.freeze().settings


def test_a_members_values_are_the_first_seats_in_payoffs_and_serve_minimax():
    game = load_game("connect_four")
    member, states = untrained(game, unit=3.0).freeze().to_player(), game.replay([0, 1])
    states = np.concatenate([states, game.replay([0])])
    own = np.tanh(member.outputs(game.observe(states))[:, -1])
    assert isinstance(member, Evaluator)
    np.testing.assert_allclose(member.values(game, states), [3, -3] * own, rtol=1e-6)
    children = game.step(game.start(7), np.arange(7))
    np.testing.assert_allclose(alpha_beta(game, game.start(1), 1, member)[0], member.values(game, children))


@pytest.mark.parametrize(
    ("name", "simulations", "message"),
    [
        ("connect_four", 10**12, "would run for hours in connect_four; use simulations="),
        ("connect_four", -1, "0, for no search"),
        ("kuhn_poker", 8, "hidden information"),
    ],
)
def test_impossible_searches_are_refused(name, simulations, message):
    game = load_game(name)
    with pytest.raises(ValueError, match=message):
        untrained(game).with_options(game, simulations)


def test_a_broken_network_is_reported_and_not_searched():
    game = load_game("connect_four")
    member = untrained(game)
    member.weights["0.bias"][:] = np.inf
    with pytest.raises(UserError, match="not finite"):
        member.search(game, game.start(1), 4)


def test_quiet_openings_vary_in_length_and_leave_no_win_in_one():
    game, rng = load_game("connect_four"), np.random.default_rng(0)
    openings, states, lengths = OpeningBook(400, 12, seed=0, quiet=True), game.start(200), []
    for length in range(13):
        moves = openings.moves(game, states, rng)
        lengths += [length] * (moves < 0).sum()
        states = game.step(states[moves >= 0], moves[moves >= 0])
        rows, replies, _ = game.moves(states)
        assert not game.payoff(game.step(states[rows], replies)).any()
    assert len(lengths) == 200 and set(lengths) == set(range(13))


@pytest.mark.parametrize(
    ("seats", "expected"),
    [([True, True], [0.1, 0.075, 0.35, -0.3]), ([True, False], [0.1, 0.7])],
)
def test_value_targets_are_lambda_returns_cut_at_book_moves(seats, expected):
    """Seat 0 wins. Its second move is from the book, and so is seat 1's first; the values are the mover's."""
    game, moves = load_game("connect_four"), [0, 1, 0, 1, 0, 1, 0]
    states = np.concatenate([game.replay(moves[:n]) for n in range(8)])
    values = np.array([0.1, 0, 0, 0.5, 0.4, 0.4, 1])
    searched = values != 0
    notes = {"policy": np.eye(7)[moves] * searched[:, None], "value": values}
    turns = game.turn(states[:7])
    episodes = Episodes(np.zeros(1), states[7:], np.array([0, 7]), states[:7], turns, moves, values, notes)
    found = RecordSearches(0.5).record(game, episodes, np.array([seats]))
    np.testing.assert_allclose(found.values, [*expected, 1])


def test_against_another_player_only_its_own_searches_are_recorded():
    game = load_game("connect_four")
    player = SelfPlayPlayer(untrained(game), 4, 0.3, OpeningBook(8, 0, 0), bfloat16=False)
    for opponent in (Uniform(), pickle.loads(pickle.dumps(player))):
        batch = Job(player, opponent, 8, RecordSearches(1.0), (1,), (0,)).run(game)
        assert set(game.turn(batch.record.states)) == {1}
        firsts = game.stones(batch.record.states).sum(axis=(1, 2)) == 1
        assert firsts.sum() == 8 and batch.record.values[firsts].sum() == pytest.approx(batch.payoff)
