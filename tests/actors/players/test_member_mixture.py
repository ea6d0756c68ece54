"""Each form of a mixture of members against its definition: enumerate the draws, and play each out."""

from collections import Counter

import numpy as np
import pytest

from actors.players.history import HistoryPlayer
from actors.players.member_mixture import BySeat, Drawn, MemberMixture, mixture_player
from actors.players.player import Noisy, Uniform
from actors.players.table import Table
from actors.players.transcripts import act_after
from actors.rollouts.jobs import Job, LocalPool
from actors.rollouts.recorders import RecordResults
from games import CHANCE, TERMINAL, load_game
from games.exact.outcomes import payoff_distribution
from league.evaluation.matches import Sampling, exact_match, play_matches
from tests.support import random_games as plain

WEIGHTS = np.array([[0.5, 0.3, 0.2, 0], [0, 0.25, 0.75, 0]])
GAMES = [(kind, seed) for kind in ("Open", "Hidden") for seed in range(3)]


def some_members(game, seed=0, kinds=("pure", "sparse", "pure", "dense")):
    rng = np.random.default_rng(seed)
    return tuple(Table(game.tree.keys, plain.random_table(game, rng, kind)) for kind in kinds)


def payoff(game, first, second):
    return payoff_distribution(game, first, second) @ game.payoffs


def whole_lines(game, probabilities, line=(), chance=1.0):
    """The chance of each whole game, where `probabilities(line, state)` gives the mover's."""
    state = game.replay(line)
    if (turn := game.turn(state)[0]) == TERMINAL:
        return Counter({line: chance})
    _, moves, probs = game.moves(state)
    probs = probs if turn == CHANCE else probabilities(line, state)[moves]
    played = (
        whole_lines(game, probabilities, (*line, m), chance * p)
        for m, p in zip(moves.tolist(), probs, strict=True)
        if p
    )
    return sum(played, Counter())


def lines_by_definition(game, members):
    found = Counter()
    for draws in np.ndindex(len(members), len(members)):

        def probabilities(_, state, draws=draws):
            return members[draws[game.turn(state)[0]]].probabilities(game, state)[0]

        found += whole_lines(game, probabilities, chance=WEIGHTS[0, draws[0]] * WEIGHTS[1, draws[1]])
    return found


@pytest.mark.parametrize(("kind", "seed"), GAMES)
@pytest.mark.parametrize("noise", [0, 0.3])
def test_exact_results_are_the_mean_over_pairs_of_members(kind, seed, noise):
    game = plain.random_game(kind, seed=seed)
    members = some_members(game, seed)
    stored = MemberMixture(tuple(member.freeze() for member in members), WEIGHTS).freeze().to_player()
    player = stored.with_options(game, noise=noise)
    tables = [Noisy(member, noise).probabilities(game, game.tree.node) for member in members]
    payoffs = np.array([[payoff(game, first, second) for second in tables] for first in tables])
    expected = WEIGHTS[0] @ payoffs @ WEIGHTS[1]
    assert exact_match(game, player, player).seats[0].payoff == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(("kind", "seed"), GAMES)
def test_asked_line_by_line_it_makes_each_game_as_likely_as_one_draw_does(kind, seed):
    game = plain.random_game(kind, seed=seed, depth=4)
    members = some_members(game, seed)
    player = Drawn(members, WEIGHTS)
    found = whole_lines(game, lambda line, _: player.probabilities_after(game, [line])[0])
    assert dict(found) == pytest.approx(dict(lines_by_definition(game, members)), abs=1e-12)


@pytest.mark.parametrize("name", ["kuhn_poker", "oshi_zumo:coins=3,size=1"])
def test_in_a_batch_whole_games_are_as_frequent_as_one_draw_makes_them(name):
    game, games = load_game(name), 20_000
    members = some_members(game, 1)
    player, expected = Drawn(members, WEIGHTS), lines_by_definition(game, members)
    results = Job(player, player, games, RecordResults(), (0,), (0,)).run(game).record
    found = Counter(tuple(moves.tolist()) for moves in np.split(results.moves, results.first[1:-1]))
    assert found.keys() <= expected.keys()
    for line, chance in expected.items():
        assert abs(found[line] - games * chance) < 4 * np.sqrt(games * chance) + 1, line


class Column(Uniform):
    """Plays one column while it can."""

    def __init__(self, column):
        self.column = column

    def probabilities(self, game, states):
        legal = game.legal(states)
        own = np.eye(game.actions)[self.column]
        return np.where(legal[:, [self.column]], own, super().probabilities(game, states))


def test_it_keeps_to_a_plan_that_mixing_at_each_move_would_lose():
    """The first seat fills its column first, but only if it never changes column."""
    game = load_game("connect_four", 0)
    player = mixture_player(game, [Column(0), Column(2)], np.array([[0.5, 0.5], [0.5, 0.5]]))
    [match] = play_matches(game, [(player, Column(6))], LocalPool(game), Sampling(200, opening_moves=0))
    assert match.seats[0].win == 1 and {line[0] for line in match.sample.lines[::2]} == {0, 2}

    lines = [(), (2, 6), (0, 6, 0, 6), (4, 6), (4, 6, 2, 6), (0, 6, 2, 6)]
    chances = player.probabilities_after(game, lines)[:, [0, 2]]
    assert chances.tolist() == [[0.5, 0.5], [0, 1], [1, 0], [0.5, 0.5], [0, 1], [0.5, 0.5]]
    states = np.repeat(game.replay((2, 6)), 50, axis=0)
    assert set(act_after(game, player, states, [(2, 6)] * 50, np.random.default_rng(0)).actions) == {2}


def test_a_forced_opening_leaves_the_draw_to_the_weights():
    game, games = load_game("connect_four", 0), 2000
    player = mixture_player(game, [Column(0), Column(2)], np.array([[0.8, 0.2], [0.5, 0.5]]))
    starts, openings = np.repeat(game.replay((2, 6)), games, axis=0), [(2, 6)] * games
    results = Job(player, Column(6), games, RecordResults(), (0,), (0,), starts, openings).run(game).record
    assert (results.moves[results.first[:-1]] == 0).mean() == pytest.approx(0.8, abs=0.04)
    assert (results.moves[results.first[:-1]] == results.moves[results.first[:-1] + 2]).all()


def test_each_game_gets_the_form_that_suits_it():
    def form(name, weights, budget=None):
        return type(mixture_player(load_game(name, budget), [Uniform()] * 4, np.array(weights)))

    assert form("kuhn_poker", WEIGHTS) is form("rock_paper_scissors", WEIGHTS) is Table
    assert form("oshi_zumo:coins=6,size=2", WEIGHTS) is HistoryPlayer
    assert form("kuhn_poker", WEIGHTS, 0) is form("soccer", WEIGHTS) is Drawn
    assert form("soccer", np.eye(4)[[1, 3]]) is BySeat and form("soccer", np.eye(4)[[1, 1]]) is Uniform


def test_with_one_member_in_each_seat_it_is_exact_even_where_positions_repeat():
    game = load_game("soccer")
    members = some_members(game, kinds=("dense", "dense"))
    match = exact_match(game, mixture_player(game, members, np.array([[0.0, 1], [1, 0]])), Uniform())
    assert match.seats == [exact_match(game, members[1 - seat], Uniform()).seats[seat] for seat in (0, 1)]


def test_members_and_opponents_may_go_by_history_themselves():
    game = load_game("oshi_zumo:coins=6,size=2")
    members, halves = some_members(game), np.full((2, 2), 0.5)
    inner = mixture_player(game, members, WEIGHTS)
    nested = mixture_player(game, [inner, members[3]], halves)
    flat = mixture_player(game, members, (WEIGHTS + np.eye(4)[3]) / 2)
    expected = exact_match(game, flat, inner).seats
    np.testing.assert_allclose(exact_match(game, nested, inner).seats, expected, atol=1e-12)

    drawn, sampling = Drawn(members, (WEIGHTS + np.eye(4)[3]) / 2), Sampling(20_000, games_per_job=20_000)
    [match] = play_matches(game, [(drawn, inner)], LocalPool(game), sampling)
    np.testing.assert_allclose(match.seats, expected, atol=0.035)
