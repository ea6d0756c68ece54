import numpy as np
import pytest
import torch

from actors.networks.policy import NetworkPolicy
from actors.networks.weights import read_weights
from games import load_game
from games.errors import UserError
from learners.gradients.ppo import Ppo
from learners.values.dqn import Dqn, TransitionBatch, huber, squared_weights, targets
from tests.support.sparring import Sparring, build


@pytest.mark.parametrize("garbage", [0, 1e30, np.inf, -np.inf, np.nan])
def test_targets_match_those_worked_by_hand_whatever_is_masked(garbage):
    ahead = np.array([[2, garbage, 4], [-6, -2, garbage], [garbage] * 3, [garbage] * 3])
    legal = np.array([[1, 0, 1], [1, 1, 0], [1, 1, 1], [0, 0, 0]], bool)
    last = np.array([False, False, True, True])
    found = targets(np.array([1.0, 0, -1, 3]), last, ahead, legal, discount=0.5)
    assert found.tolist() == [1 + 0.5 * 4, 0.5 * -2, -1, 3]


def test_the_loss_is_square_then_linear_and_reaches_only_the_actions_taken():
    values = torch.tensor([[0.5, np.nan], [np.inf, -3.0]], requires_grad=True)
    loss = huber(values, torch.tensor([0, 1]), torch.zeros(2))
    assert loss.item() == (0.5**2 / 2 + (3 - 0.5)) / 2
    assert torch.autograd.grad(loss, values)[0].tolist() == [[0.25, 0], [0, -0.5]]


def test_l2_counts_weights_and_not_biases():
    assert squared_weights([torch.tensor([[1.0, -2.0]]), torch.tensor([5.0]), torch.tensor([[3.0]])]) == 14


def test_l2_shrinks_the_weights():
    game, sizes = load_game("kuhn_poker"), []
    for l2 in (0, 0.1):
        learner = build(Dqn, game, l2=l2, learning_rate=0.01, batch_size=16)
        Sparring(game, 64).train(learner, 2)
        sizes.append(squared_weights(learner.network.module.parameters()))
    assert sizes[1] < sizes[0] / 4


def test_targets_come_from_the_target_network_and_the_same_seats_next_decision():
    """The target network is made to value each action at its number, and is never refreshed."""
    game = load_game("tic_tac_toe")
    settings = {"network": {"hidden": []}, "rewards": {"step": -1}, "unit": 2, "discount": 0.5}
    learner = build(Dqn, game, target_steps=10**6, batch_size=1 << 14, **settings)
    learner.steps = 1
    weights, biases = learner.target.module.parameters()
    weights.detach().zero_(), biases.detach().copy_(torch.arange(9))
    sparring = Sparring(game, 1)
    [[batch]] = sparring.play(learner.requests(sparring.round(0)), 0)
    moves, expected = [], []
    for turn in range(len(batch.record.actions)):
        moves.append(batch.record.actions[batch.record.seats == turn % 2][turn // 2])
    for turn in range(len(moves)):
        if turn + 2 < len(moves):
            expected.append(-1 + 0.5 * 2 * max(set(range(9)) - set(moves[: turn + 2])))
        else:
            expected.append(-1 + game.payoff(game.replay(moves))[0] * (-1) ** turn)
    assert learner.update([[batch]], sparring.round(0))["target"] == pytest.approx(np.mean(expected), abs=0.1)


def test_the_target_network_is_a_copy_from_every_so_many_steps():
    game = load_game("kuhn_poker")
    learner, before = build(Dqn, game, target_steps=3), []
    for step in range(7):
        before.append(learner.policy().weights)
        Sparring(game, 4).train(learner, 1, start=step)  # too few decisions for a second step
        np.testing.assert_equal(read_weights(learner.target.module), before[step // 3 * 3])
    assert learner.steps == 7


def test_it_remembers_shaped_single_player_games_and_freezes_a_greedy_network():
    game = load_game("2048", 0)
    learner, sparring = build(Dqn, game, rewards={"log2": True}, reuse=0.01), Sparring(game, 1)
    [[batch]] = sparring.play(learner.requests(sparring.round(0)), 0)
    learner.update([[batch]], sparring.round(0))
    kept = TransitionBatch.from_rows(
        learner.replay.read(np.arange(len(learner.replay))), game.observation_size
    )
    seen = batch.record
    np.testing.assert_equal(kept[:3], (seen.observations, seen.legal, seen.actions))
    np.testing.assert_allclose(2**kept.rewards, np.maximum(seen.rewards, 1), rtol=1e-5)
    assert np.flatnonzero(kept.last).tolist() == [len(seen.last) - 1]
    assert type(learner.policy()) is NetworkPolicy and learner.policy().greedy


def test_a_member_that_does_not_fit_is_named():
    game = load_game("kuhn_poker")
    with pytest.raises(UserError, match=r"hidden \[8\], not \[64, 64\]"):
        build(Dqn, game).start_from(build(Dqn, game, network={"hidden": 8}).policy())
    with pytest.raises(UserError, match="action values, and that member is a policy network"):
        build(Dqn, game).start_from(build(Ppo, game).policy())
