import numpy as np
import pytest
import torch

from actors.opponents.baselines import load_baseline
from actors.players.table import Table
from actors.search import max_n
from games import load_game
from games.errors import UserError
from games.exact.response import exploitability
from league.evaluation.matches import table_of
from learners.common.muon import orthogonalise
from learners.values.alphazero import AlphaZero
from tests.support.sparring import Sparring, build

SMALL = {"network": {"hidden": 16}, "simulations": 4, "window": 1000, "batch_size": 64}
QUICK = {"simulations": 16, "window": 1500, "batch_size": 128, "learning_rate": 0.01, "average_rate": 0.3}


@pytest.mark.parametrize(
    ("name", "settings", "reason"),
    [
        ("kuhn_poker", {}, "hidden information"),
        ("soccer", {}, "simultaneous moves"),
        ("connect_four", {"simulations": 10**9}, "for hours"),
        ("tests/support/table_games.py:Nim", {"quiet_opening": True}, "quiet_opening needs two players"),
    ],
)
def test_it_refuses_what_it_cannot_search(name, settings, reason):
    assert reason in AlphaZero.refusal(load_game(name), AlphaZero.Settings(**settings))


@pytest.mark.parametrize(
    "name", ["table_games.py:Nim:players=4,teams=true,stones=14", "open_tables.py:Maze:length=4"]
)
def test_it_learns_an_equilibrium_of_a_game_for_more_than_two(name):
    game = load_game(f"tests/support/{name}")
    learner = build(AlphaZero, game, network={"hidden": 64, "blocks": 1}, opening=3, **QUICK)
    before = exploitability(*table_of(game, learner.policy()))
    Sparring(game, 64).train(learner, 20)
    member, start = learner.policy(), game.start(1)
    assert exploitability(*table_of(game, member)) < before / 10
    maxn = max_n.search(game, start, 100).max()
    assert member.probabilities_and_values(game, start)[1] == pytest.approx(maxn, abs=0.15 * member.unit)


def test_it_learns_a_game_with_extra_turns():
    game = load_game("examples/dots_and_boxes.py:DotsAndBoxes:rows=1,columns=2")
    learner = build(AlphaZero, game, network={"hidden": 64, "blocks": 1}, opening=5, **QUICK)
    states = game.tree.node
    wrong = load_baseline("minimax", game)[0].probabilities(game, states) == 0
    before = (learner.policy().probabilities(game, states) * wrong).sum()
    Sparring(game, 64).train(learner, 18)
    assert (learner.policy().probabilities(game, states) * wrong).sum() < before / 4
    assert exploitability(*table_of(game, learner.policy().with_options(game, simulations=32))) == 0


def test_values_are_in_the_games_own_payoffs():
    game = load_game("tests/support/search_games.py:ThreeLevels")
    learner = build(AlphaZero, game, network={"hidden": 16}, opening=2, **QUICK | {"batch_size": 32})
    Sparring(game, 32).train(learner, 15)
    states = np.concatenate([game.replay(moves) for moves in ([], [0], [1], [0, 0])])
    np.testing.assert_allclose(learner.policy().values(game, states), [-2, -2, -4, 7], atol=0.5)


def test_rows_are_drawn_under_every_symmetry_with_their_moves_turned_alike():
    game = load_game("mnk")
    learner, state = build(AlphaZero, game, **SMALL), game.replay([0, 1])
    winning = np.eye(9)[[3]]
    learner.window.add(
        np.hstack([game.observe(state), game.legal(state), winning, [[0.5]]], dtype=np.float32)
    )
    rows = np.unique(learner._draw(np.random.default_rng(0)), axis=0)
    own, other, legal, policy = rows[:, :-1].reshape(-1, 4, 9).transpose(1, 0, 2)
    assert len(rows) == 8 and (rows[:, -1] == 0.5).all() and (own + other + legal == 1).all()
    corner, move = (np.array(np.divmod(plane.argmax(axis=1), 3)) for plane in (own, policy))
    assert (np.abs(corner - move).sum(axis=0) == 1).all() and (policy <= legal).all()


def test_it_takes_a_gamble_that_pays_and_declines_one_that_does_not():
    for chance, best in ((0.3, 1), (0.03, 0)):
        game = load_game(f"tests/support/search_games.py:Gamble:chance={chance}")
        learner = build(AlphaZero, game, network={"hidden": 8}, opening=0, **QUICK | {"batch_size": 32})
        Sparring(game, 64).train(learner, 8)
        member = learner.policy()
        assert member.probabilities(game, game.start(1))[0, best] == 1
        assert member.values(game, game.start(1))[0] == pytest.approx(max(1, 10 * chance), abs=0.5)


def test_owners_are_the_movers_and_turn_with_the_board():
    """In Hex a stone never moves, so each cell that is taken keeps its owner."""
    game = load_game("hex:size=3", 0)
    learner = build(AlphaZero, game, **SMALL)
    assert "ownership_loss" in Sparring(game, 16).train(learner, 1)
    rows = learner._draw(np.random.default_rng(0))
    stones, owned = rows[:, :18], rows[:, -18:]
    assert stones.any() and (owned >= stones).all() and (owned.sum(axis=1) > stones.sum(axis=1)).all()
    assert build(AlphaZero, game, ownership_weight=0).policy().architecture.outputs == 10


@pytest.mark.slow
def test_it_comes_near_the_equilibrium_of_a_dice_game(cli, tmp_path):
    """Always rolling is exploitable by 0.13, and holding at 25 by 0.05."""
    cli(
        "train", "examples/pig.yaml", "seed=11", "actors=0", "mlflow.enabled=false", "--out", tmp_path / "run"
    )
    assert cli("status", tmp_path / "run", "--json").json["generations"][-1]["exploitability"] < 0.02


def test_it_starts_from_a_member_with_the_same_network_only():
    game = load_game("mnk")
    teacher, pupil = build(AlphaZero, game, **SMALL), build(AlphaZero, game, seed=1, **SMALL)
    Sparring(game, 8).train(teacher, 1)
    member = teacher.policy().freeze().to_player()
    pupil.start_from(member)
    assert pupil.policy().freeze().hash() == member.freeze().hash()
    np.testing.assert_equal(pupil.network.policy().weights, member.weights)
    with pytest.raises(UserError, match=r"hidden \[16\], not \[8\]"):
        build(AlphaZero, game, network={"hidden": 8}).start_from(member)
    with pytest.raises(UserError, match="that member is a table"):
        pupil.start_from(Table(np.zeros(0, np.uint64), np.zeros((0, 9))))


@pytest.mark.parametrize("shape", [(8, 20), (20, 8)])
def test_muon_keeps_the_singular_vectors_and_levels_the_values(shape):
    matrix = np.random.default_rng(0).normal(size=shape)
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    found = left.T @ orthogonalise(torch.tensor(matrix)).numpy() @ right.T
    np.testing.assert_allclose(found, np.diag(found.diagonal()), atol=1e-9)
    np.testing.assert_allclose(found.diagonal(), 1, atol=0.35)


@pytest.mark.parametrize("value_lambda", [0.8, 1])
def test_it_warns_of_bootstrapping_where_chance_moves(value_lambda, caplog):
    build(AlphaZero, load_game("2048", 0), **SMALL, value_lambda=value_lambda)
    assert ("value_lambda=1" in caplog.text) == (value_lambda < 1)
