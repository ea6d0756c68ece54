import math

import numpy as np
import pytest

from games import CHANCE, TERMINAL, load_game
from games.exact.equilibrium import perfect_play
from games.exact.outcomes import losing_line, payoff_distribution
from games.exact.response import best_response, exploitability
from tests.support import random_games as plain


def uniform(game):
    return game.tree.legal / game.tree.legal.sum(axis=1, keepdims=True)


def seated(game, first, second):
    return np.where(game.turn(game.tree.node)[:, None] == 0, first, second)


def likelihood(game, table, moves):
    shares = []
    for played, move in enumerate(moves):
        state = game.replay(moves[:played])
        if game.turn(state)[0] == CHANCE:
            _, outcomes, chances = game.chance_outcomes(state)
            shares.append(chances[outcomes == move][0])
        else:
            shares.append(table[game.tree.info[state[0]], move])
    return math.prod(shares)


def test_random_tic_tac_toe_has_the_known_answers():
    game = load_game("tic_tac_toe")
    assert len(game.tree.turn) == 5478
    results = payoff_distribution(game, uniform(game), uniform(game))
    assert results == pytest.approx([121 / 420, 8 / 63, 737 / 1260], abs=1e-14)
    every_move = game.tree.legal.astype(float)  # each line then weighs 1
    assert payoff_distribution(game, every_move, every_move).sum() == 255_168


@pytest.mark.parametrize("kind", ["Open", "Hidden"])
@pytest.mark.parametrize("seed", range(6))
def test_distributions_equal_plain_enumeration(kind, seed):
    game, rng = plain.random_game(kind, seed=seed), np.random.default_rng(seed)
    first, second = plain.random_table(game, rng, "sparse"), plain.random_table(game, rng)
    truth = plain.endings(game.source.rules, plain.by_name(game, seated(game, first, second)))
    expected = [truth.get(payoff, 0) for payoff in game.payoffs]
    assert payoff_distribution(game, first, second) == pytest.approx(expected, abs=1e-14)


def test_going_round_cycles_loses_no_probability():
    game = load_game("soccer")
    table = plain.random_table(game, np.random.default_rng(0))
    response = best_response(game, table)
    results = payoff_distribution(game, response.table(game.actions), table)
    assert (results.sum(), results @ game.payoffs) == pytest.approx((1, response.payoffs[0]), abs=1e-12)


@pytest.mark.parametrize("loser", [0, 1])
@pytest.mark.parametrize("name", ["tic_tac_toe", "leduc_poker", "soccer", "oshi_zumo:coins=6,size=2"])
def test_a_losing_line_replays_to_a_loss(name, loser):
    game, rng = load_game(name), np.random.default_rng(0)
    tables = [plain.random_table(game, rng, "sparse")] * 2
    tables[1 - loser] = best_response(game, tables[loser]).table(game.actions)
    moves = losing_line(game, *tables, loser)
    end = game.source.replay(moves)
    assert game.source.turn(end)[0] == TERMINAL and game.source.payoff(end)[0] * (1 - 2 * loser) < 0
    assert likelihood(game, seated(game, *tables), moves) > 0


def test_the_losing_line_is_the_likeliest():
    game = load_game("kuhn_poker")
    table = plain.random_table(game, np.random.default_rng(0))
    deals = [(first, second) for first in range(3) for second in range(3) if first != second]
    lines = [[*deal, *bets] for deal in deals for bets in ([0, 0], [1, 0], [1, 1], [0, 1, 0], [0, 1, 1])]
    lost = [line for line in lines if game.payoff(game.replay(line))[0] < 0]
    assert losing_line(game, table, table, 0) == max(lost, key=lambda line: likelihood(game, table, line))


def test_perfect_play_has_no_losing_line():
    game = load_game("tic_tac_toe")
    perfect = perfect_play(game, game.tree.node)
    assert losing_line(game, perfect, uniform(game), 0) is None
    assert losing_line(game, uniform(game), perfect, 1) is None


def test_knowing_only_its_own_lines_draws_with_itself_and_is_badly_exploitable():
    game = load_game("tic_tac_toe")
    narrow, state = uniform(game), game.start(1)
    while game.turn(state)[0] != TERMINAL:
        move = perfect_play(game, state).argmax(axis=1)
        narrow[game.tree.info[state]] = np.eye(9)[move]
        state = game.step(state, move)
    assert payoff_distribution(game, narrow, narrow).tolist() == [0, 1, 0]
    assert exploitability(game, narrow) > 0.9
    assert losing_line(game, narrow, best_response(game, narrow).table(9), 0) is not None
