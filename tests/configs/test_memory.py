"""What cannot fit is refused before it is allocated, and the estimates never exceed what is really held."""

import dataclasses

import numpy as np
import pytest

from actors.rollouts.jobs import Job
from actors.search.cost import fewest_moves
from configs.plan import read_plan
from games import UserError
from learners.common.buffers import ReplayBuffer
from learners.learner import Round

WIDE = "learner.network.hidden=[100000,100000]"


@pytest.fixture(autouse=True)
def laptop(monkeypatch):
    monkeypatch.setattr("configs.memory.machine_memory", lambda: 16 * 10**9)


def plan(settings, here=True):
    return read_plan(None, settings.split(), here)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        # Two networks of 10^10 float32 weights, with Adam's two moments, and a copy to save.
        (f"game=kuhn_poker learner=nfsp {WIDE}", "at least 480.0 GB .* has 16.0 GB; lower network.hidden"),
        ("game=kuhn_poker learner=ppo learner.network.hidden=[1e15,1e15]", "1e31 bytes"),
        (
            "learner=dqn learner.network.hidden=[1e6] learner.batch_size=65536 learner.device=cpu",
            "batch_size",
        ),
        ("game=connect_four learner=alphazero learner.window=1e12 generations=1e6", "lower learner.window"),
        ("games_per_job=1e7 jobs=65536", "TB .* lower games_per_job or jobs"),
        ("games_per_job=1e6 jobs=10 rounds=64 lag=64", "lower games_per_job or jobs"),
        ("agents.b.role=main agents.b.jobs=65536 agents.b.games_per_job=1e6", "lower agents.b.games_per_job"),
        ("game=kuhn_poker learner=fsp rounds=20 games_per_job=1e7 jobs=65536", "13,107,200,000,000 games"),
    ],
)
def test_the_refusal_gives_the_estimate_and_the_setting(settings, message):
    with pytest.raises(UserError, match=message):
        plan(settings)


@pytest.mark.parametrize(
    "settings",
    [
        "games_per_job=1e6 jobs=10 rounds=64",
        "game=kuhn_poker learner=dqn learner.replay=1e9",  # never filled
        "game=kuhn_poker learner=fsp rounds=2 games_per_job=1e7 jobs=1000",  # counts take no room
        "game=kuhn_poker learner=xfp games_per_job=1e7 jobs=65536",  # it plays no games
        f"learner=td {WIDE}",  # a table
    ],
)
def test_large_numbers_that_take_no_memory_are_accepted(settings):
    assert plan(settings).agents


def test_a_laptop_may_submit_what_only_a_cluster_holds():
    assert plan(f"game=kuhn_poker learner=nfsp {WIDE}", here=False).agents
    with pytest.raises(UserError, match=r"48\.0 TB .* the limit is 4\.0 TB"):
        plan("game=kuhn_poker learner=nfsp learner.network.hidden=[1e6,1e6]", here=False)


def test_a_buffer_that_cannot_be_addressed_is_a_mistake():
    with pytest.raises(UserError, match="lower the learner's replay"):
        ReplayBuffer(10**30, 64)


def array_bytes(value):
    if dataclasses.is_dataclass(value):
        value = tuple(vars(value).values())
    return sum(map(array_bytes, value)) if isinstance(value, tuple) else getattr(value, "nbytes", 0)


@pytest.mark.parametrize(
    "learner",
    [
        "q_learning",
        "dqn learner.network.hidden=[300,300]",
        "ppo learner.network.hidden=[300,300]",
        "reinforce learner.network.hidden=[300,300]",
        "nfsp learner.network.hidden=[300,300]",
        "nfsp learner.network.hidden=[300,300] learner.buffers.always=true",
        "td learner.function=network learner.network.hidden=[300,300]",
    ],
)
def test_estimates_are_lower_bounds_and_close(learner):
    planned = plan(f"game={'tic_tac_toe' if learner.startswith('td') else 'kuhn_poker'} learner={learner}")
    game, [agent], rng = planned.game, planned.agents, np.random.default_rng(0)
    footprint, built = agent.workload(game).footprint, agent.learner(game, agent.settings, rng)
    if network := footprint.fixed.get("network.hidden"):
        assert network <= 2 * array_bytes(tuple(built.state().values())) < 2 * network
    request = built.requests(Round(0, 0, 100, rng))[0]
    record = Job(request.player, request.player, 100, request.recorder, (0, 1), (0,)).run(game).record
    assert 100 * fewest_moves(game) * footprint.per_decision <= array_bytes(record)
