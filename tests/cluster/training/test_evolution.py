import numpy as np
import pytest

from cluster.forking import fork
from cluster.training.evolution import evolved_values, select
from configs.evolution import EvolutionSettings, with_values
from configs.plan import read_plan
from games.errors import UserError
from league.storage.run import Run
from learners.gradients.ppo import PpoSettings
from tests.support.small_runs import history, quick, train

PBT = (
    *(
        "game=kuhn_poker",
        "generations=6",
        "learner=ppo",
        "learner.network.hidden=[8]",
        "league.mix={self: 1}",
    ),
    "learner.learning_rate=0.01",
    "agents.still={role: main, learner: {learning_rate: 1e-9}}",
    "agents.slow={role: main, learner: {learning_rate: 1e-8}}",
    "evolution.every=2",
)


@pytest.fixture(scope="module")
def evolved(tmp_path_factory):
    return train(tmp_path_factory.mktemp("pbt") / "run", *PBT)


def test_the_weakest_copies_the_strongest_at_set_generations_and_mutates(evolved):
    records = evolved.generations()
    assert [len(record.replacements) for record in records] == [0, 1] * 3
    [first] = records[1].replacements
    assert first.parent == "main" and first.fitness < first.parent_fitness
    assert first.settings["learning_rate"] in (0.005, 0.02)
    [last], states = records[-1].replacements, evolved.states(6)
    np.testing.assert_equal(states[last.agent], states[last.parent])
    assert any(key.startswith("actor.adam") and array.any() for key, array in states[last.agent].items())


def test_the_copy_learns_at_its_new_rate(evolved):
    copy, records = evolved.generations()[1].replacements[0].agent, evolved.generations(3, 4)
    before, after = (evolved.member(m).frozen.tensors for r in records for m in r.members if m.agent == copy)
    assert max(np.abs(after[key] - before[key]).max() for key in before) > 1e-3


@pytest.mark.parametrize("more", [(), ("lag=2", "league.rating_lag=1")])
def test_it_repeats_when_every_generation_is_resumed_or_replayed(tmp_path, more):
    straight = train(tmp_path / "straight", *PBT, *more)
    for number in range(1, 7):
        run = train(tmp_path / "run", *PBT, *more, f"generations={number}")
        if number in (2, 5):
            (tmp_path / f"run/states/{number:06}.safetensors").write_bytes(b"")
    assert history(run) == history(straight)


@pytest.mark.parametrize("rate", [0.5, 1e-9])  # the second is the one that it began with
def test_a_fork_keeps_evolved_settings_unless_it_changes_them(evolved, tmp_path, rate):
    fork(evolved.location, [f"agents.still.learner.learning_rate={rate}"], run := Run(tmp_path / "run"))
    values = evolved_values(evolved.generations(), [])
    assert values["still"] and evolved_values(run.generations(), run.manifest().forks) == values | {
        "still": {}
    }


def test_a_schedule_is_scaled_whole():
    settings = PpoSettings(learning_rate={"start": 4, "end": 1, "games": 10})
    assert [with_values(settings, {"learning_rate": 8}).learning_rate.at(games) for games in (0, 10)] == [
        8,
        2,
    ]


def test_a_value_stays_in_its_range_and_equals_replace_nobody():
    rule, settings = EvolutionSettings(mutate="gae_lambda"), dict.fromkeys("ab", PpoSettings(gae_lambda=0.8))
    found = [select(rule, {"a": 0.4, "b": 0.6}, settings, np.random.default_rng(n))[0] for n in range(20)]
    assert {each.settings["gae_lambda"] for each in found} == {0.4, 0.8}
    assert select(rule, {"a": 0.5, "b": 0.5}, settings, np.random.default_rng(0)) == []


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["agents.still=null", "agents.slow=null"], "two main agents"),
        (["agents.slow={role: main, learner: q_learning}"], "different learners"),
        (["agents.slow={role: main, learner: {epochs: 5}}"], "slow differs from main in epochs"),
        (["evolution.mutate=learning_rate,epochs"], "real-valued setting 'epochs'"),
        (["evolution.mutate=learning_rate,kl"], "kl of main is 0"),
    ],
)
def test_agents_that_cannot_evolve_are_refused(given, message):
    with pytest.raises(UserError, match=message):
        read_plan(None, quick(*PBT, *given))
