import shlex
import time

import pytest

from cluster.cli.options import split_arguments
from cluster.planning import measurement, recommendation
from cluster.planning.costs import AgentCosts, Costs, Linear, Rating
from cluster.planning.projection import Layout
from cluster.training.population import Population
from configs.documents import presets
from configs.plan import read_plan
from configs.sizing import plan_run
from league.storage.run import Run


@pytest.fixture
def costly(monkeypatch):
    """The learners say what they can take, and the seconds are made up."""

    def measure(plan):
        agents = {}
        for agent in Population(plan).agents:
            learner, settings = agent.host.learner, agent.plan.settings
            network = hasattr(settings, "shards") and learner.move_cost(plan.game, settings).multiplications
            agents[agent.name] = AgentCosts(
                Linear(0.1, 1) if learner.footprint(plan.game, settings).plays else None,
                Linear(0.01, 0.001),
                Linear(0, 0.5 * bool(network)),
                most_shards=64 if network else 1,
                lag=learner.lag,
            )
        return Costs(agents, (Rating(5000, 4), Rating(5000, 16)))

    monkeypatch.setattr(recommendation, "measure", measure)


def planned(cli, *arguments, cpus=48):
    """The document, and the plan that its command gives."""
    document = cli("plan", *arguments, "--cpus", cpus, "--json").json
    program, command, *words = shlex.split(document["command"])
    assert (program, command) == ("selfplay", "train")
    return document, plan_run(*split_arguments(words))[0]


def games(plan):
    return [plan.config.rounds * agent.jobs * agent.games_per_job for agent in plan.agents]


@pytest.mark.parametrize("preset", presets())
def test_every_presets_command_gives_the_settings_that_were_projected(cli, costly, preset):
    if "phantom" in preset:
        pytest.importorskip("pyspiel")
    document, plan = planned(cli, preset)
    layout, before = Layout.of(plan), read_plan(preset)
    assert Layout.of(read_plan(*split_arguments(document["arguments"]))) == layout
    agents = {name: agent._asdict() for name, agent in layout.agents.items()}
    assert document["settings"] == vars(layout) | {"agents": agents}
    assert games(plan) == games(before) and plan.config.generations == before.config.generations
    assert layout.actors + layout.learner_cpus <= 48
    Population(plan)  # it refuses a lag that a learner cannot take


def test_what_the_user_gave_is_kept_and_quoted(cli, costly):
    given = "lag=null", "league={rating_lag: 0}", "learner.shards=2", "actors=4:64", "jobs=8"
    document, plan = planned(cli, "connect-four-league", *given)
    config = plan.config
    assert (config.lag, config.league.rating_lag, config.actors, config.jobs) == (None, 0, "4:64", 8)
    assert [agent.shards for agent in plan.agents] == [2, 2, 2] and document["settings"]["actors"] == 42


def test_sizes_that_train_would_choose_are_spelt_out(cli, costly):
    given = ["game=go:size=9", "learner=alphazero", "league.simulations=32"]
    before, (_, plan) = plan_run(None, given)[0], planned(cli, *given)
    assert before.config.league.rating_games < 400 and games(plan) == games(before)
    assert plan.config.league.rating_games == before.config.league.rating_games


def test_only_the_actors_of_a_run_are_planned(cli, costly, tmp_path):
    run = tmp_path / "a run"
    sizes = "generations=1", "rounds=2", "games_per_job=10", "actors=0", "mlflow.enabled=false"
    assert cli("train", "tic-tac-toe", *sizes, "--out", run).status == 0
    document, plan = planned(cli, run)
    assert document["arguments"] == [str(run), "actors=4"]  # nearly all the work is in four jobs of rating
    assert plan.manifest().fixed_settings() == Run(run).manifest().fixed_settings()
    text = cli("plan", run, "--cpus", 48).out
    assert "It is finished" in text and "can use only 5 of the 48 CPUs" in text
    assert "cannot be resumed with another lag" in cli("plan", run, "lag=1", "--cpus", 48).error


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "--cpus"),
        (["--cpus", 0], "--cpus"),
        (["--cpus", 5000], "--cpus"),
        (["actors=9", "--cpus", 8], "--cpus 8 is too few"),
        (["cluster.actor_gpus=1", "--cpus", 8], "only CPUs are timed"),
        (["leduc-xfp", "lag=1", "--cpus", 8], "cannot take lag=1"),
    ],
)
def test_mistakes_are_named(cli, costly, arguments, cause):
    assert cause in cli("plan", *arguments).error


def test_a_real_measurement_writes_nothing(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ended = cli("plan", "tic-tac-toe", "--cpus", 256)
    assert ended.status == 0 and "Projected" in ended.out and "can use only" in ended.out
    assert not list(tmp_path.iterdir())


NETWORK = """
import time
from torch import nn

class Slow(nn.Linear):
    def __init__(self, inputs, outputs):
        super().__init__(inputs, outputs)

    def forward(self, rows):
        import torch
        time.perf_counter.now += len(rows) * (0.09 if torch.is_grad_enabled() else 0.03)
        return super().forward(rows)
"""


class Clock:
    """Only the network moves it."""

    now = 0.0

    def __call__(self):
        return self.now


def test_a_slow_networks_costs_are_found_in_little_of_its_time(tmp_path, monkeypatch):
    (tmp_path / "slow.py").write_text(NETWORK)
    monkeypatch.setattr(time, "perf_counter", clock := Clock())
    learner = "learner=alphazero", f"learner.network.module={tmp_path}/slow.py:Slow", "learner.opening=0"
    sizes = "rounds=4", "jobs=2", "games_per_job=512", "learner.simulations=200", "league.mix={self: 1}"
    plan = read_plan(None, ["game=connect_four", *learner, *sizes, "learner.batch_size=1024"])
    clock.now = 0
    own = measurement.measure(plan).agents["main"]
    assert clock.now < 60  # a single game would take 100 s, and a step 92 s
    moves = own.passes.at(1024) / 4  # of a game, since each is drawn 4 times and a pass has 1,024
    assert 7 <= moves <= 42 and own.most_shards == 1024
    assert own.network.at(1024) == pytest.approx(own.passes.at(1024) * 1023 * 0.09)
    assert own.serial.at(1024) == pytest.approx(own.passes.at(1024) * 0.09)
    assert own.job.at(1) == pytest.approx(moves * 201 * 0.03, rel=0.15)
