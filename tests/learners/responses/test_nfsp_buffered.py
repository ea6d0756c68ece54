import numpy as np
import pytest
from safetensors.numpy import load, save

from actors.players.player import Uniform
from actors.players.table import tabulate
from actors.rollouts.jobs import Job
from actors.rollouts.recorders import RecordResults
from games import load_game
from games.exact.response import best_response, exploitability
from learners.responses.nfsp import NeuralFictitiousSelfPlay as Nfsp
from learners.responses.nfsp_buffered import BufferedNfsp
from tests.support.sparring import Sparring, build, read_only


def test_the_form_is_chosen_by_the_game_unless_the_buffers_are_forced():
    compiled, interpreted = load_game("kuhn_poker"), load_game("kuhn_poker", 0)
    learners = (
        build(Nfsp, compiled),
        build(Nfsp, interpreted),
        build(Nfsp, compiled, buffers={"always": True}),
    )
    assert [isinstance(learner.form, BufferedNfsp) for learner in learners] == [False, True, True]


def test_settings_of_the_other_form_are_pointed_out(caplog):
    build(Nfsp, load_game("kuhn_poker", 0), anticipation=3, buffers={"replay": 9})
    build(Nfsp, load_game("kuhn_poker"), anticipation=3, buffers={"replay": 9})
    named = [message.split()[0] for message in caplog.messages if "no effect" in message]
    assert named == ["learner.anticipation", "learner.buffers.replay"]


def test_games_that_it_cannot_learn_are_refused(monkeypatch):
    assert "needs two players" in Nfsp.refusal(load_game("2048"), Nfsp.Settings())
    game = load_game("kuhn_poker", 0)
    assert Nfsp.refusal(game, Nfsp.Settings()) is None
    monkeypatch.setattr(game, "observation_size", 0)
    assert "observe" in Nfsp.refusal(game, Nfsp.Settings())


def test_every_decision_is_replayed_and_only_the_responses_are_imitated():
    game = load_game("rock_paper_scissors")
    learner = build(
        Nfsp, game, buffers={"always": True, "anticipation": 0.3, "exploration": 0, "reuse": 0.01}
    )
    response = tabulate(game, learner.form.networks.response.policy(greedy=True))
    metrics = Sparring(game, 20_000).train(learner, 1)
    assert metrics["replay"] == 40_000
    assert metrics["reservoir"] == pytest.approx(0.3 * 40_000, rel=0.03)
    actions = learner.form.reservoir.read(np.arange(metrics["reservoir"]))[:, -1].astype(int)
    np.testing.assert_allclose(
        np.bincount(actions, minlength=3) / len(actions), response.mean(axis=0), atol=0.02
    )


def test_dqn_finds_a_best_response_to_an_average_that_stands_still():
    game = load_game("kuhn_poker")
    buffers = {"always": True, "anticipation": 1e-9, "response_rate": 3e-3, "target_steps": 20}
    learner = build(Nfsp, game, buffers=buffers)
    Sparring(game, 2048).train(learner, 20)
    networks, nodes = learner.form.networks, game.tree.node
    values = networks.unit * networks.response.policy().outputs(game.observe(nodes)).max(axis=1)
    openings = [" " not in name for name in game.information_state_strings(nodes)]
    exact = best_response(game, tabulate(game, learner.policy())).payoffs[0]
    assert values[openings].mean() == pytest.approx(exact, abs=0.1)


@pytest.mark.parametrize(("name", "budget"), [("connect_four", None), ("leduc_poker", 0)])
def test_it_resumes_exactly_with_memories_that_have_overflowed(name, budget):
    game = load_game(name, budget)
    buffers = {"replay": 100, "reservoir": 20, "anticipation": 0.5, "batch_size": 64, "target_steps": 7}
    learner, resumed = (build(Nfsp, game, seed, buffers=buffers) for seed in (0, 1))
    sparring = Sparring(game, 16)
    assert sparring.train(learner, 3)["reservoir"] == 20
    resumed.restore(read_only(load(save(learner.state()))))
    assert sparring.train(learner, 2, start=3) == sparring.train(resumed, 2, start=3)
    np.testing.assert_equal(learner.state(), resumed.state())


@pytest.mark.slow
def test_it_nears_the_equilibrium_of_kuhn_poker():
    game = load_game("kuhn_poker")
    learner = build(
        Nfsp, game, network={"hidden": 32}, buffers={"always": True, "replay": 20_000, "reuse": 1}
    )
    Sparring(game, 1024).train(learner, 1500)
    assert exploitability(game, tabulate(game, learner.policy())) < 0.04


@pytest.mark.slow
def test_it_beats_random_play_in_a_game_that_is_not_compiled():
    game = load_game("connect_four")
    learner = build(Nfsp, game)
    Sparring(game, 1000).train(learner, 60)
    assert Job(learner.policy(), Uniform(), 2000, RecordResults(), (0, 1), (0,)).run(game).payoff / 2000 > 0.4
