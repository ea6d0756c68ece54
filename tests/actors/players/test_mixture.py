"""A mixture against its definition: draw one component for each seat, and play it to the end."""

import itertools
from collections import defaultdict

import numpy as np
import pytest

from actors.players.history import HistoryPlayer
from actors.players.mixture import Mixture, pure_strategies
from actors.players.player import Choice, Player, Uniform
from actors.players.table import Table
from actors.rollouts.jobs import Job, LocalPool
from actors.rollouts.recorders import RecordCounts, RecordTrajectories
from games import CHANCE, SIMULTANEOUS, TERMINAL, UserError, load_game
from games.compilation.unmerged import with_recall
from games.exact.outcomes import payoff_distribution
from games.exact.response import exploitability
from league.evaluation.matches import Sampling, exact_match, play_matches, table_of
from tests.support import random_games as plain

GAMES = [(kind, seed) for kind in ("Open", "Hidden") for seed in range(5)]


def drawn(game, seed, count=4):
    """Pure tables of `game`, shares [seats, tables] with one left out, and the player that draws by them."""
    rng, history_game = np.random.default_rng(seed), with_recall(game)
    tables = [plain.random_table(game, rng, "pure") for _ in range(count)]
    shares = np.column_stack([rng.dirichlet(np.ones(count - 1), 2), np.zeros(2)])
    infos = game.tree.info[history_game.nodes[history_game.tree.node]] if game.markov else slice(None)
    first, second = zip(
        *(pure_strategies(history_game, t.argmax(axis=1)[infos]) for t in tables), strict=True
    )
    mixture = Mixture.of(history_game, first + second, shares.ravel())
    return tables, shares, (HistoryPlayer(mixture) if game.markov else mixture).freeze().to_player()


def best_payoff(rules, state, seat, believed):
    """By the rules alone: a responder who sees every move, and so learns which policies it may be facing."""
    turn = rules.turn(state)
    if turn == TERMINAL:
        return rules.payoffs(state)[seat] * sum(share for share, _ in believed)
    if turn == CHANCE:
        return sum(
            p * best_payoff(rules, rules.play(state, o), seat, believed)
            for o, p in rules.chance_outcomes(state)
        )
    replies = defaultdict(list)
    for share, policy in believed:
        replies[None if turn == seat else int(policy[plain.name(rules, state, 1 - seat)].argmax())].append(
            (share, policy)
        )

    def after(own, other):
        if turn == SIMULTANEOUS:
            return rules.play(state, (other, own) if seat else (own, other))
        return rules.play(state, own if turn == seat else other)

    return max(
        sum(best_payoff(rules, after(own, other), seat, left) for other, left in replies.items())
        for own in (rules.legal(state, seat) if turn != 1 - seat else [None])
    )


@pytest.mark.parametrize(("kind", "seed"), GAMES)
def test_exact_results_are_the_mean_over_the_draws(kind, seed):
    game = plain.random_game(kind, seed=seed)
    tables, shares, player = drawn(game, seed)
    other = plain.random_table(game, np.random.default_rng(0))

    def payoff(first, second):
        return payoff_distribution(game, first, second) @ game.payoffs

    first, second = exact_match(game, player, Table(game.tree.keys, other)).seats
    assert first.payoff == pytest.approx(shares[0] @ [payoff(t, other) for t in tables], abs=1e-12)
    assert second.payoff == pytest.approx(shares[1] @ [-payoff(other, t) for t in tables], abs=1e-12)
    meta = np.array([[payoff(row, column) for column in tables] for row in tables])
    assert exact_match(game, player, player).seats[0].payoff == pytest.approx(shares[0] @ meta @ shares[1])


@pytest.mark.parametrize("seed", range(8))
def test_exploitability_in_a_merged_game_counts_what_the_history_gives_away(seed):
    game = plain.random_game("Open", seed=seed, depth=6)
    tables, shares, player = drawn(game, seed)
    rules, policies = game.source.rules, [plain.by_name(game, table) for table in tables]
    won = [
        best_payoff(rules, rules.start(), s, list(zip(shares[1 - s], policies, strict=True))) for s in (0, 1)
    ]
    assert exploitability(*table_of(game, player)) == pytest.approx(sum(won) / 2, abs=1e-12)


def test_exploitability_with_hidden_information_is_that_of_the_best_pure_reply():
    for game in plain.small_games("Hidden", 3, 64, depth=4):
        tables, shares, player = drawn(game, 0)
        won = []
        for seat in (0, 1):
            replies = itertools.product(plain.pure_strategies(game, seat), tables)
            payoffs = [plain.expected(game.source.rules, plain.by_name(game, t) | own) for own, t in replies]
            won.append(((1 - 2 * seat) * np.reshape(payoffs, (-1, len(tables))) @ shares[1 - seat]).max())
        assert exploitability(*table_of(game, player)) == pytest.approx(sum(won) / 2, abs=1e-12)


class Opaque(Player):
    """Random play that gives no probabilities, so that games are stepped and not walked by tables."""

    def act(self, game, states, rng):
        return Choice(game.random_moves(states, rng), np.full(len(states), np.nan))


@pytest.mark.parametrize("opponent", [Uniform(), Opaque()])
@pytest.mark.parametrize("name", ["kuhn_poker", "oshi_zumo:coins=6,size=2"])
def test_sampled_games_agree_with_the_exact_result_from_either_side(name, opponent):
    game = load_game(name)
    player, sampling = drawn(game, 1)[2], Sampling(20_000, games_per_job=10_000, always=True)
    exact = exact_match(game, player, Uniform()).tally.payoff
    own, theirs = play_matches(game, [(player, opponent), (opponent, player)], LocalPool(game), sampling)
    assert own.tally.payoff == pytest.approx(exact, abs=0.035)
    assert -theirs.tally.payoff == pytest.approx(exact, abs=0.035)


def test_every_game_keeps_to_one_component():
    game = load_game("tic_tac_toe")
    tables, _, player = drawn(game, 2)
    job = Job(Uniform(), player, 400, Everything(), (0, 1), (0,))
    episodes, followed = job.run(game).record, set()
    for seat, start, end in zip(episodes.seats, episodes.first, episodes.first[1:], strict=False):
        steps = start + np.flatnonzero(episodes.turns[start:end] != seat)
        infos, moves = game.tree.info[episodes.states[steps]], episodes.moves[steps]
        fitting = {index for index, table in enumerate(tables[:3]) if table[infos, moves].all()}
        assert fitting
        followed |= fitting
    assert followed == {0, 1, 2}


class Everything:
    def record(self, game, episodes, recorded):
        return episodes


def test_an_opponent_that_goes_by_history_leaves_the_records_in_the_merged_game():
    game = load_game("oshi_zumo:coins=6,size=2")
    job = Job(Uniform(), drawn(game, 0)[2], 500, RecordTrajectories(), (0, 1), (0,))
    assert np.isin(job.run(game).record.keys, game.tree.keys).all()
    own = Job(HistoryPlayer(Uniform()), Uniform(), 500, RecordCounts(), (0, 1), (0,)).run(game).record
    assert len(set(own.infos)) > len(game.tree.keys)


def test_components_without_a_share_are_left_out():
    assert len(drawn(load_game("leduc_poker"), 0)[2].shares) == 6


def test_positions_alone_are_refused_to_a_player_that_goes_by_history():
    game = load_game("oshi_zumo:coins=6,size=2")
    with pytest.raises(UserError, match="depend on the moves so far"):
        drawn(game, 0)[2].act(game, game.start(1), np.random.default_rng(0))


def test_random_openings_are_part_of_the_history():
    game = plain.random_game("Open", seed=3, together=False)
    player, sampling = drawn(game, 0)[2], Sampling(200, opening_moves=2, always=True)
    [match] = play_matches(game, [(player, Opaque())], LocalPool(game), sampling)
    sample = match.sample
    ends = np.concatenate([game.replay(line) for line in sample.lines])
    assert (game.turn(ends) == TERMINAL).all() and min(sample.openings) >= 2
    np.testing.assert_array_equal(game.payoff(ends) * (1 - 2 * sample.seats), sample.payoffs)
