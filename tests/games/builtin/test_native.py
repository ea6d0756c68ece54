"""The games with numba rules, against OpenSpiel's and against what symmetry demands."""

import numpy as np
import pytest

from games import CHANCE, TERMINAL, UserError, load_game
from games.compilation.compiled import Compiled
from games.compilation.compiler import _surely_exceeds
from games.exact.equilibrium import equilibrium
from games.exact.outcomes import payoff_distribution
from games.exact.response import exploitability
from games.loading import NATIVE_BUDGET, load_rules


def uniform(game):
    return game.tree.legal / game.tree.legal.sum(axis=1, keepdims=True)


def random_play(game, count, seed=0):
    """Each ply's unfinished states, with the moves made in them."""
    rng, states = np.random.default_rng(seed), game.start(count)
    while len(states := states[game.turn(states) != TERMINAL]):
        moves = game.random_moves(states, rng)
        yield states, moves
        states = game.step(states, moves)


def allowed(twin):
    """OpenSpiel's 2048 plays, but does not list, a slide whose only merge is into a newly merged tile."""
    listed = twin.legal_actions()
    if twin.num_players() == 2 or twin.is_chance_node():
        return listed
    return [slide for slide in range(4) if slide in listed or str(twin.child(slide)) != str(twin)]


@pytest.mark.parametrize(
    ("ours", "theirs", "count"),
    [
        ("mnk", "mnk(m=3,n=3,k=3)", 1000),
        ("mnk:rows=4,columns=5,k=4", "mnk(m=5,n=4,k=4)", 1000),
        ("mnk:rows=9,columns=8,k=5", "mnk(m=8,n=9,k=5)", 200),
        ("mnk:rows=15,columns=15,k=5", "mnk(m=15,n=15,k=5)", 40),
        ("connect_four", "connect_four", 2000),
        ("connect_four:rows=4,columns=5", "connect_four(rows=4,columns=5)", 1000),
        ("connect_four:rows=9,columns=10,k=5", "connect_four(rows=9,columns=10,x_in_row=5)", 200),
        ("2048", "2048", 200),
        pytest.param("2048", "2048", 3000, marks=pytest.mark.slow),
    ],
)
def test_rules_agree_with_openspiel(ours, theirs, count):
    reference = pytest.importorskip("pyspiel").load_game(theirs)
    game, twins = load_rules(ours), [reference.new_initial_state() for _ in range(count)]
    for states, played in random_play(game, count):
        rows, moves, chances = game.moves(states)
        assert game.turn(states).tolist() == [twin.current_player() for twin in twins]
        assert list(zip(rows, moves, strict=True)) == [
            (row, move) for row, twin in enumerate(twins) for move in allowed(twin)
        ]
        expected = [dict(twin.chance_outcomes()) for twin in twins if twin.is_chance_node()]
        np.testing.assert_allclose(chances[chances > 0], [p[o] for p in expected for o in sorted(p)])
        for twin, move in zip(twins, played, strict=True):
            twin.apply_action(move)
        after = game.step(states, played)
        assert game.payoff(after).tolist() == [twin.returns()[0] for twin in twins]
        assert (game.turn(after) == TERMINAL).tolist() == [twin.is_terminal() for twin in twins]
        twins = [twin for twin in twins if not twin.is_terminal()]


@pytest.mark.parametrize(
    ("name", "count"), [("mnk", 8), ("mnk:rows=9,columns=8,k=4", 4), ("connect_four", 2), ("2048", 8)]
)
def test_a_game_played_in_the_mirror_stays_its_image(name, count):
    game = load_game(name, budget=10_000)
    symmetries = game.symmetries()
    assert len(np.unique(symmetries.observations, axis=0)) == count
    assert (symmetries.observations[0] == np.arange(game.observation_size)).all()
    for entries, actions in zip(*symmetries, strict=True):
        images = game.start(20)
        for states, moves in random_play(game, 20):
            deciding = game.turn(states) >= 0
            ours, theirs = states[deciding], images[deciding]
            assert np.array_equal(game.observe(ours)[:, entries], game.observe(theirs))
            assert np.array_equal(game.legal(ours)[:, actions], game.legal(theirs))
            mirrored = moves.copy()
            mirrored[deciding] = np.argsort(actions)[moves[deciding]]
            spawns = moves[~deciding]
            mirrored[~deciding] = 2 * np.argsort(entries[:16])[spawns // 2] + spawns % 2
            after, images = game.step(states, moves), game.step(images, mirrored)
            assert np.array_equal(game.payoff(after), game.payoff(images))
            assert np.array_equal(game.turn(after), game.turn(images))
            images = images[game.turn(images) != TERMINAL]


def test_other_games_have_only_the_identity():
    game = load_game("kuhn_poker")
    observations, actions = game.symmetries()
    assert observations.tolist() == [list(range(game.observation_size))]
    assert actions.tolist() == [list(range(game.actions))]


def test_the_smallest_mnk_is_tic_tac_toe():
    game, python = load_game("mnk"), load_game("tic_tac_toe")
    assert isinstance(game, Compiled)
    assert len(game.tree.turn) == 5478
    assert equilibrium(game).value == 0
    _, draws, wins = payoff_distribution(game, uniform(game), uniform(game))
    assert (wins, draws) == pytest.approx((737 / 1260, 8 / 63), abs=1e-12)
    assert exploitability(game, uniform(game)) == pytest.approx(exploitability(python, uniform(python)))
    deciding = np.flatnonzero(game.tree.turn >= 0)
    assert np.array_equal(game.observe(deciding), python.observe(deciding))


@pytest.mark.parametrize(
    ("name", "opening"),
    [("mnk", [4, 1]), ("connect_four", [3] * 6 + [2]), ("mnk:rows=9,columns=9,k=4", [70]), ("2048", [0])],
)
def test_playouts_score_as_stepping_does(name, opening):
    game, rng = load_rules(name), np.random.default_rng(0)
    states = game.replay(opening).repeat(3000, axis=0)
    before = states.copy()
    quick, stepped = game.playouts(states, rng), super(type(game), game).playouts(states, rng)
    assert abs(quick.mean() - stepped.mean()) < 4 * np.sqrt((quick.var() + stepped.var()) / len(states))
    assert np.array_equal(states, before)


def test_spawns_are_drawn_by_their_chances():
    game = load_rules("2048")
    state = game.replay([10])
    _, outcomes, chances = game.chance_outcomes(state)
    drawn = np.bincount(
        game.sample_outcomes(state.repeat(200_000, axis=0), np.random.default_rng(0)), minlength=32
    )
    assert drawn[10] == drawn[11] == 0
    assert (np.abs(drawn[outcomes] - 200_000 * chances) < 4.5 * np.sqrt(200_000 * chances)).all()


def test_play_goes_on_past_2048_to_the_largest_tiles():
    game = load_rules("2048")
    state = np.zeros((1, 4), np.uint64)
    state.view(np.uint8)[0, :8] = [11, 11, 11, 11, 0, 16, 0, 16]
    after = game.step(state, np.array([3]))
    assert game.information_state_strings(after) == ["4096 4096 . ./131072 . . ./. . . ./. . . ."]
    assert game.payoff(after) == [2 * 4096 + 131072]
    assert game.turn(after) == [CHANCE]
    assert game.observe(after).sum() == 16


def test_keys_tell_boards_apart_and_ignore_the_way_there():
    game = load_rules("mnk:rows=15,columns=15,k=5")
    states = np.concatenate([states for states, _ in random_play(game, 30)])
    assert len(set(game.keys(states))) == len(set(game.information_state_strings(states)))
    assert game.keys(game.replay([0, 100, 224])) == game.keys(game.replay([224, 100, 0]))


@pytest.mark.parametrize("name", ["connect_four", "2048", "mnk:rows=5,columns=5,k=4"])
def test_large_games_are_known_to_be_too_large_without_enumerating(name):
    game = load_rules(name)
    assert _surely_exceeds(game, game.start(1), NATIVE_BUDGET)


@pytest.mark.parametrize(("name", "move"), [("mnk", 0), ("mnk", 9), ("connect_four", -1), ("2048", 1)])
def test_an_illegal_step_is_an_error(name, move):
    game = load_rules(name)
    with pytest.raises(ValueError, match="illegal move"):
        game.step(game.replay([0]), np.array([move]))


@pytest.mark.parametrize("name", ["mnk:rows=16", "mnk:k=4", "connect_four:columns=0", "connect_four:k=0"])
def test_impossible_boards_are_refused(name):
    with pytest.raises(UserError, match="must be from 1 to"):
        load_game(name)


@pytest.mark.parametrize(
    "name", ["mnk:rows=1,columns=3", "connect_four:rows=8,columns=8", "mnk:rows=15,columns=15,k=5"]
)
def test_an_observation_is_the_movers_stones_and_then_the_opponents(name):
    game = load_rules(name)
    states = np.concatenate([states for states, _ in random_play(game, 5)])
    stones, second = game.stones(states), game.turn(states) == 1
    stones[second] = stones[second, ::-1]
    assert np.array_equal(game.observe(states), stones.reshape(len(states), -1))
    assert game.observe(states[:0]).shape == (0, game.observation_size)
