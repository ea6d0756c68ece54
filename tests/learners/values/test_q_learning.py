import numpy as np
import pytest

from actors.players.table import Table
from actors.rollouts.jobs import Job
from games import load_game
from learners.values.q_learning import QLearning
from tests.support.small_runs import train
from tests.support.sparring import Sparring, build

TEXTBOOK = {"step_size": 0.1, "step_decay": 0, "discount": 0.9}


def replay(learner, moves, times):
    """Has it learn from one game of tic-tac-toe. Returns the value of each move."""
    game, sparring = learner.game, Sparring(learner.game, 1)
    states = np.concatenate([game.replay(moves[:n]) for n in range(len(moves))])
    order = np.argsort(game.keys(states))
    script = Table(game.keys(states)[order], np.eye(9)[moves][order])
    [request] = learner.requests(sparring.round(0))
    batch = Job(script, script, 1, request.recorder, request.seats, (0,)).run(game)
    for _ in range(times):
        learner.update([[batch]], sparring.round(0))
    return learner.policy().action_values(game, states)[np.arange(len(moves)), moves]


@pytest.mark.parametrize(
    ("seats", "expected"),
    [
        ("first", [-0.2, 0, -0.038, 0, 1.8]),
        ("second", [0, -0.2, 0, -0.2, 0]),
        ("both", [-0.2, -0.2, -0.038, -0.2, 1.8]),
    ],
)
def test_one_game_moves_the_values_as_worked_by_hand(seats, expected):
    """The win pays 20 - 2, the move before it -2 + 0.9 × 1.8, and before that an untried move looks best."""
    rewards = {"win": 20, "draw": 10, "loss": 0, "step": -2}
    learner = build(QLearning, load_game("tic_tac_toe"), seats=seats, rewards=rewards, **TEXTBOOK)
    assert replay(learner, [0, 3, 1, 4, 2], times=1) == pytest.approx(expected)


def test_a_constant_step_stays_constant():
    learner = build(QLearning, load_game("tic_tac_toe"), **TEXTBOOK)
    assert replay(learner, [0, 3, 1, 4, 2], times=5)[-1] == pytest.approx(1 - 0.9**5)


def test_inherited_values_are_refined_and_others_learned_at_once():
    game = load_game("tic_tac_toe")
    teacher, pupil = build(QLearning, game, seats="first"), build(QLearning, game, rewards={"win": 11})
    replay(teacher, [0, 3, 1, 4, 2], times=1)
    pupil.start_from(teacher.policy())
    assert replay(pupil, [0, 3, 1, 4, 2], times=1)[-2:] == pytest.approx([-1, 1 + 0.002 * 10])


def test_shaped_rewards_reach_no_measurement(tmp_path):
    """Doubled rewards teach the same policy, so all that is measured must be the same."""
    plain, doubled = (
        train(tmp_path / str(win), f"learner.rewards={{win: {win}, loss: {-win}}}")
        .generations()[-1]
        .members[0]
        for win in (1, 2)
    )
    assert doubled.metrics["td_loss"] == pytest.approx(4 * plain.metrics["td_loss"])
    assert doubled.metrics["return"] == plain.metrics["return"]
    assert (doubled.elo, doubled.exploitability) == pytest.approx((plain.elo, plain.exploitability))
