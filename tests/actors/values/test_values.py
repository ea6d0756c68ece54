import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from actors.networks.architecture import Architecture
from actors.networks.layers import build_module
from actors.networks.policy import NetworkPolicy
from actors.networks.weights import read_weights
from actors.opponents.baselines import load_baseline
from actors.players.player import Noisy, Uniform
from actors.rollouts.episodes import play
from actors.rollouts.jobs import Job
from actors.search.afterstate_players import AfterstatePlayer, ValuePlayer
from actors.search.alpha_beta import search
from actors.search.evaluation import WIN, Evaluator
from actors.values import ntuples
from actors.values.afterstates import RecordAfterstates
from actors.values.functions import NetworkValues, TableValues
from actors.values.ntuples import NTuples
from actors.values.rewards import Rewards
from games import CHANCE, TERMINAL, UserError, load_game
from games.builtin.mnk_search import UNIT

GAMES = Path(__file__).parents[2] / "support/search_games.py"
BLANK = TableValues(np.zeros(0, np.uint64), np.zeros(0, np.float32))


def random_tuples(game, scale=0.05, tuples=None, cell_kinds=None):
    blank = NTuples.blank(game, tuples, squash=game.players == 2, cell_kinds=cell_kinds)
    weights = np.random.default_rng(0).normal(0, scale, len(blank.weights))
    return replace(blank, weights=weights.astype(np.float32))


def decisions(game, count):
    rng = np.random.default_rng(0)
    played = play(game, Uniform(), Uniform(), game.start(count), np.zeros(count, np.int8), rng)
    return rng.permutation(played.states[played.turns >= 0])[:count]


@pytest.mark.parametrize("cell_kinds", [None, 4])
def test_a_tuple_is_read_in_all_eight_symmetries_of_2048(cell_kinds):
    game, kinds = load_game("2048"), cell_kinds or 16
    player = ValuePlayer(random_tuples(game, tuples=[(0, 1, 5)], cell_kinds=cell_kinds))
    function, states = pickle.loads(pickle.dumps(player.freeze().to_player())).function, decisions(game, 20)
    for tiles, value in zip(game.tiles(states), function(function.features(game, states)), strict=True):
        board = np.minimum(tiles.reshape(4, 4).astype(int), kinds - 1)
        images = [np.rot90(side, turns) for side in (board, board.T) for turns in range(4)]
        picked = [image[0, 0] + kinds * image[0, 1] + kinds**2 * image[1, 1] for image in images]
        assert value == pytest.approx(function.weights[picked].sum(dtype=float))


def test_connect_four_is_read_with_its_playable_cells_and_its_mover():
    game = load_game("connect_four:rows=3,columns=3,k=3", 0)
    assert NTuples.features(game, game.replay([0, 0, 2])).tolist() == [[3, 0, 0, 2, 0, 3, 1, 3, 1, 1]]


@pytest.mark.parametrize("depth", [1, 4])
def test_mirror_images_tie_exactly(depth):
    game = load_game("connect_four")
    player = ValuePlayer(random_tuples(game), depth=depth)
    for moves in np.random.default_rng(0).integers(7, size=(10, 5)):
        both = np.concatenate([game.replay(moves), game.replay(6 - moves), game.start(1)])
        one, mirrored, start = player.probabilities(game, both)
        assert one.tolist() == mirrored[::-1].tolist() and start.tolist() == start[::-1].tolist()


@pytest.mark.parametrize("depth", [1, 2, 3])
@pytest.mark.parametrize(
    "name", ["connect_four", "connect_four:rows=3,columns=4,k=3", "mnk:rows=4,columns=5,k=4"]
)
def test_the_incremental_search_of_tuples_equals_the_general_one(name, depth):
    game = load_game(name, 0)
    function, states = random_tuples(game), decisions(game, 40)
    general, quick = (
        search(game, states, depth, ValuePlayer(function)),
        game.search(states, depth, function.arrays),
    )
    quick = np.where(np.abs(quick) < WIN, np.tanh(quick / UNIT), quick)
    np.testing.assert_allclose(quick.max(axis=1), general.max(axis=1), rtol=0, atol=1e-5)
    chosen = quick == quick.max(axis=1, keepdims=True)
    np.testing.assert_allclose(general[chosen], quick[chosen], rtol=0, atol=1e-5)


def test_tuples_that_merge_kinds_of_cell_get_the_general_search():
    game = load_game("connect_four")
    player, states = ValuePlayer(random_tuples(game, cell_kinds=3), depth=2), decisions(game, 20)
    values = search(game, states, 2, player)
    np.testing.assert_array_equal(
        player.probabilities(game, states) > 0, values == values.max(1, keepdims=True)
    )


def test_tuples_play_a_compiled_board_as_they_play_a_native_one():
    native, compiled = load_game("mnk", 0), load_game("mnk")
    nodes = decisions(compiled, 50)
    for depth in (1, 2):
        player = ValuePlayer(random_tuples(native), depth=depth)
        expected = player.probabilities(native, compiled.origins(nodes))
        np.testing.assert_array_equal(player.probabilities(compiled, nodes), expected)


@pytest.mark.parametrize(
    ("scale", "kinds"), [(0, None), (3, None), (3, 5)], ids=["many ties", "few", "merged"]
)
def test_whole_games_of_2048_follow_the_rules_and_the_general_policy(scale, kinds):
    game = load_game("2048")
    player, starts = ValuePlayer(random_tuples(game, scale, cell_kinds=kinds)), game.start(60)
    starts[0] = game.replay([0, 2])
    starts[0, 0] |= np.uint64(16 << 32)  # a tile beyond those that tuples tell apart
    played = player.rollout(game, starts, np.random.default_rng(0))
    following = np.roll(played.states, -1, axis=0)
    following[played.first[1:] - 1] = played.finals
    np.testing.assert_array_equal(played.states[played.first[:-1]], starts)
    np.testing.assert_array_equal(game.step(played.states, played.moves), following)
    np.testing.assert_array_equal(game.turn(played.states), played.turns)
    assert (game.turn(played.finals) == TERMINAL).all()

    own = played.turns == 0
    expected = player.probabilities(game, played.states[own])
    np.testing.assert_allclose(played.behaviour_probs[own], expected[np.arange(own.sum()), played.moves[own]])
    assert (abs(np.bincount(played.moves[own]) - expected.sum(axis=0)) < 2 * own.sum() ** 0.5).all()
    assert (played.moves[~own] % 2).mean() == pytest.approx(0.1, abs=0.015)


def test_a_player_may_take_the_first_of_equal_moves():
    game = load_game("2048")
    uniform = ValuePlayer(random_tuples(game, 0))
    player = replace(uniform, first=True)
    played = player.rollout(game, game.start(5), np.random.default_rng(0))
    states, moves = played.states[played.turns == 0], played.moves[played.turns == 0]
    equal = uniform.probabilities(game, states) > 0
    assert (equal.sum(axis=1) > 1).any() and (played.behaviour_probs == 1).all()
    np.testing.assert_array_equal(moves, equal.argmax(axis=1))
    np.testing.assert_array_equal(player.probabilities(game, states), np.eye(4)[moves])


def test_the_rollout_takes_the_quick_way_only_for_greedy_play():
    game = load_game("2048")
    player, seats = ValuePlayer(random_tuples(game)), np.zeros(2, np.int8)
    quick = player.rollout(game, game.start(2), np.random.default_rng(0))
    assert play(game, player, player, game.start(2), seats, np.random.default_rng(0)).moves.tolist() == (
        quick.moves.tolist()
    )
    assert replace(player, depth=2).rollout(game, game.start(2), np.random.default_rng(0)) is None


def test_a_search_of_2048_starts_from_the_greedy_values():
    game = load_game("2048")
    player, states = ValuePlayer(random_tuples(game, 3)), decisions(game, 20)
    greedy = np.where(game.legal(states), player.action_values(game, states), -np.inf)
    np.testing.assert_allclose(search(game, states, 1, player), greedy + game.payoff(states)[:, None])
    np.testing.assert_allclose(player.values(game, states), greedy.max(axis=1) + game.payoff(states))


def test_with_nothing_learned_it_takes_a_win_and_is_otherwise_uniform():
    game = load_game("tic_tac_toe")
    states = np.concatenate([game.replay([4]), game.replay([0, 3, 1, 4, 8])])
    for player in (ValuePlayer(BLANK), AfterstatePlayer(BLANK, Rewards(win=1, draw=0.5, loss=0))):
        unseen, winning = player.probabilities(game, states)
        assert unseen.tolist() == [1 / 8] * 4 + [0] + [1 / 8] * 4 and winning[5] == 1
    assert set(player.action_values(game, states)[1, [2, 5, 6, 7]]) == {0.5, 1}


def test_a_table_keys_chance_alike_however_the_game_is_run():
    keys = []
    for budget in (0, 10_000):
        game = load_game(f"{GAMES}:Gamble", budget)
        states = np.concatenate([game.start(1), game.replay([1])])
        assert game.turn(states).tolist() == [0, CHANCE]
        keys.append(TableValues.features(game, states).tolist())
    assert keys[0] == keys[1]


def test_a_network_averages_over_chance_unless_it_is_endless():
    shape = Architecture(1, 1, ())
    player = ValuePlayer(NetworkValues(NetworkPolicy(shape, read_weights(build_module(shape)))))
    game = load_game(f"{GAMES}:Gamble")
    np.testing.assert_allclose(player.action_values(game, game.start(1)), [[1, 3]])
    with pytest.raises(UserError, match=r"endless runs of chance.*function=table"):
        player.action_values(game := load_game(f"{GAMES}:Gamble:again=true"), game.start(1))


def test_only_values_in_the_games_own_payoffs_can_be_searched():
    game = load_game("connect_four")
    player, states = ValuePlayer(random_tuples(game)), decisions(game, 30)
    named, _ = load_baseline("minimax:depth=3,value=RUN", game, values=lambda _: player)
    deeper = player.with_options(game, depth=3).probabilities(game, states)
    np.testing.assert_array_equal(deeper, named.probabilities(game, states))
    assert (deeper != player.probabilities(game, states)).any()
    for depth, message in ((0, "from 1 to"), (40, "hours")):
        with pytest.raises(ValueError, match=message):
            player.with_options(game, depth=depth)

    shaped = AfterstatePlayer(BLANK, Rewards(step=-1)).freeze().to_player()
    assert not isinstance(shaped, Evaluator)
    with pytest.raises(ValueError, match="shaped rewards"):
        shaped.with_options(game, depth=2)


def test_the_afterstates_of_2048_are_the_boards_before_each_new_tile():
    game = load_game("2048")
    player = Noisy(ValuePlayer(random_tuples(game)), 0.5)
    played = play(game, player, player, game.start(3), np.zeros(3, np.int8), np.random.default_rng((0,)))
    after = Job(player, player, 3, RecordAfterstates(NTuples), (0,), (0,)).run(game).record
    own = played.turns == 0
    np.testing.assert_array_equal(after.inputs, game.tiles(game.step(played.states[own], played.moves[own])))
    assert after.gained.sum() == game.payoff(played.finals).sum() and (after.signs == 1).all()


@pytest.mark.parametrize(
    "name", ["mnk:rows=1,columns=1,k=1", "mnk:rows=2,columns=9,k=8", "mnk:rows=15,columns=15,k=5"]
)
def test_the_usual_tuples_cover_any_board(name):
    game = load_game(name, 0)
    assert ntuples.refusal(game) is None and NTuples.blank(game, None, True).strides.any(axis=1).all()
