"""`lag` and `league.rating_lag`, in one process."""

import gc
import json
import time
import weakref
from pathlib import Path

import pytest
import yaml

from actors.rollouts.jobs import LocalPool
from cluster.training.host import LocalHost
from configs.plan import read_plan
from games.errors import UserError
from league.league import League
from learners.catalogue import find_learner
from tests.support.commands import selfplay
from tests.support.small_runs import history, quick, train

# Its state is the number of updates so far, which the recorder carries to the actor and back.
COUNTER = """
import dataclasses, numpy as np
from actors import Request, Table, Uniform
from learners import Learner, Settings

@dataclasses.dataclass
class Stamp:
    updates: int
    def record(self, game, episodes, recorded):
        return self.updates

class CounterSettings(Settings):
    fails_at: int = -1

class Counter(Learner):
    Settings = CounterSettings
    updates = 0
    def requests(self, round):
        return [Request(Uniform(), None, round.games, Stamp(self.updates))]
    def update(self, batches, round):
        assert round.index == self.updates != self.settings.fails_at
        self.updates += 1
        return {f"round_{round.index}": batches[0][0].record}
    def policy(self):
        return Table(np.zeros(0, np.uint64), np.zeros((0, self.game.actions)))
    def state(self):
        return {"updates": np.array([self.updates])}
    def restore(self, state):
        self.updates = state["updates"].item()

class Strict(Counter):
    lag = 0
"""
BLOCKING_BOT = """
import threading, time

class Bot:
    def act(self, view, rng):
        time.sleep(0 if threading.current_thread() is threading.main_thread() else 3600)
        return view.legal[0]
"""
CASES = [
    pytest.param(file.stem, case["game"], case.get("settings", {}), id=f"{file.stem}-{case['game']}")
    for file in sorted((Path(__file__).parents[2] / "learners/cases").glob("*.yaml"))
    for case in yaml.safe_load(file.read_text())
    if find_learner(file.stem).lag and case.get("settings", {}).get("lag", 1)
]


@pytest.fixture
def counter(tmp_path):
    (tmp_path / "counter.py").write_text(COUNTER)
    return f"learner={tmp_path / 'counter.py'}:Counter"


@pytest.mark.parametrize("lag", [0, 1, 2, 3])
def test_round_r_plays_the_weights_of_round_r_less_the_lag_across_generations_and_resumes(
    counter, tmp_path, lag
):
    for last in (1, 3):
        run = train(tmp_path / "run", counter, "rounds=3", f"lag={lag}", f"generations={last}")
    stamps = [[v for k, v in r.members[0].metrics.items() if k != "return"] for r in run.generations()]
    assert stamps == [[max(index - lag, 0) for index in range(first, first + 3)] for first in (0, 3, 6)]
    assert [record.games for record in run.generations()] == [600, 1200, 1800]


@pytest.mark.parametrize(("learner", "game", "settings"), CASES)
def test_every_learner_that_takes_a_lag_resumes_exactly_with_rounds_in_flight(
    tmp_path, learner, game, settings
):
    own = [
        f"game={game}",
        f"learner={learner}",
        *(f"learner.{k}={json.dumps(v)}" for k, v in settings.items()),
    ]
    own += "lag=2", "games_per_job=16", "league.baselines=random", "league.rating_members=0"
    whole = train(tmp_path / "whole", *own)
    for last in (1, 2, 3):
        run = train(tmp_path / "run", *own, f"generations={last}")
    assert history(run) == history(whole)
    assert len({record.members[0].hash for record in run.generations()}) == 3


@pytest.mark.parametrize(("lag", "rating_lag"), [(1, 0), (2, 1), ("null", 1)])
def test_a_thinned_league_with_exploiters_repeats_when_every_generation_is_resumed_or_replayed(
    tmp_path, lag, rating_lag
):
    settings = (
        *("game=kuhn_poker", "games_per_job=6", f"lag={lag}", f"league.rating_lag={rating_lag}"),
        *("league.mix={past: 3, self: 1}", "league.matchmaking=prioritised", "league.rating_members=3"),
        *("league.thinning={latest: 1, every: 5}", "lower_bound={always: true, every: 4, games: 200}"),
        "agents.scout={role: league_exploiter, timeout: 48}",
        "agents.hunter={role: main_exploiter, timeout: 72, threshold: 1, start: main}",
    )
    whole = train(tmp_path / "whole", *settings, "generations=12")
    for last in range(1, 13):
        run = train(tmp_path / "run", *settings, f"generations={last}")
        if last % 3:
            (tmp_path / f"run/states/{last:06}.safetensors").write_bytes(b"")
    assert history(run) == history(whole)
    assert not (tmp_path / "run/members/main-2.safetensors").exists()
    assert whole.generations()[3].members[0].lower_bound


@pytest.mark.parametrize("rating_lag", [0, 1])
def test_a_member_is_met_once_it_is_rated_and_the_last_is_rated_too(tmp_path, rating_lag):
    settings = "league.mix={past: 1}", "league.matchmaking=latest", f"league.rating_lag={rating_lag}"
    records = train(tmp_path / "run", *settings, "generations=5").generations()
    met = [list(record.met["main"]) for record in records]
    assert met == [["main"]] * (1 + rating_lag) + [[f"main-{n}"] for n in range(1, 5 - rating_lag)]
    assert all(record.members[0].exploitability is not None for record in records)


def test_a_late_rating_gives_the_same_exact_figures(tmp_path):
    now, late = (
        train(tmp_path / str(lag), "league.mix={self: 1}", f"league.rating_lag={lag}") for lag in (0, 1)
    )
    assert history(now) == history(late)


def test_a_generation_is_committed_even_if_the_next_fails_while_it_is_being_rated(counter, tmp_path):
    with pytest.raises(UserError, match="AssertionError"):
        train(tmp_path / "run", counter, "league.rating_lag=1", "learner.fails_at=2")
    assert [file.name for file in (tmp_path / "run/generations").iterdir()] == ["000001.json"]


def test_an_exploiter_meets_the_same_main_agents_however_late_their_updates_run(tmp_path, monkeypatch):
    settings = "game=kuhn_poker", "lag=1", "agents.hunter.role=main_exploiter", "agents.rival.role=main"
    prompt, update = train(tmp_path / "prompt", *settings), LocalHost.update
    # As when a remote learner's games were lost, and it learns from them only once its metrics are asked for.
    monkeypatch.setattr(LocalHost, "update", lambda host, played: lambda: update(host, played)())
    assert history(train(tmp_path / "late", *settings)) == history(prompt)


def test_rating_is_left_out_of_the_cpu_time_of_training(tmp_path, monkeypatch):
    rate = League.rate

    def costly(*arguments):
        began = time.thread_time()
        while time.thread_time() < began + 0.5:
            pass
        return rate(*arguments)

    monkeypatch.setattr(League, "rate", costly)
    *_, before, last = train(tmp_path / "run", "game=kuhn_poker", "league.rating_lag=1").generations()
    assert last.cpu_seconds - before.cpu_seconds < 0.4


def test_a_bot_that_blocks_in_a_late_rating_ends_the_command(tmp_path):
    (tmp_path / "bot.py").write_text(BLOCKING_BOT)
    settings = "game=connect_four", "node_budget=0", "league.baselines=bot.py:Bot", "league.mix={self: 1}"
    options = {"cwd": tmp_path, "env": {"SELFPLAY_CALL_TIMEOUT": "1"}, "timeout": 120}
    ended = selfplay("train", *quick(*settings, "league.rating_lag=1"), **options)
    assert ended.returncode == 2 and "did not return in 1 s" in ended.stderr


def test_a_time_limit_ends_a_run_with_a_late_rating(tmp_path):
    run = train(tmp_path / "run", "generations=null", "time=1e-6", "lag=2", "league.rating_lag=1")
    assert (run.count(), run.state()) == (1, "finished")


def test_only_the_rounds_in_flight_are_held_and_none_is_played_past_the_end(tmp_path, monkeypatch):
    alive, held, submit = weakref.WeakValueDictionary(), [], LocalPool.submit

    def counting(pool, jobs):
        pending = alive[len(held)] = submit(pool, jobs)
        held.append(len(alive))
        return pending

    monkeypatch.setattr(LocalPool, "submit", counting)
    gc.disable()  # large batches must not wait for it
    try:
        train(tmp_path / "run", "lag=2", "rounds=4", "generations=5", "league.rating_members=0")
    finally:
        gc.enable()
    rounds = [count for count in held if count > 1]
    assert max(held) == 3 and len(rounds) >= 19


def test_a_checkpoint_holds_the_replay_buffer_once(tmp_path):
    states = train(tmp_path / "run", "learner=dqn", "lag=2", "generations=1").newest_states(2)[1]
    assert {name: "replay.bits" in state for name, state in states.items()} == {
        "main": True,
        "main@2": False,
        "main@3": False,
    }


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["lag=3"], "lag: is 3, and cannot exceed the 2 rounds"),
        (["lag=1", "learner=reinforce"], "main, reinforce, has a lag of 0"),
        (["lag=1", "agents.b={role: main, learner: xfp}"], "b, xfp, has a lag of 0"),
        (["league.rating_lag=2"], "league.rating_lag"),
        (["learner.shards=2"], "learner.shards"),
        (["learner=td", "learner.shards=2"], "shards are for function=network"),
        (["learner=reinforce", "learner.shards=2"], "shards are for a network"),
        (["cluster.actor_gpus=0.5"], "cluster.actor_gpus: needs Ray"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(UserError) as raised:
        read_plan(None, quick(*settings))
    assert message in str(raised.value)


def test_a_learner_that_sets_its_own_lag_to_0_is_refused_before_any_work(counter, tmp_path):
    for learner in ([counter.replace(":Counter", ":Strict")], ["learner=ppo", "learner.lag=0"]):
        with pytest.raises(UserError, match="cannot take lag=2"):
            train(tmp_path / "run", *learner, "lag=2")
    assert not (tmp_path / "run").exists()


def test_the_lags_cannot_change_on_a_resume(tmp_path):
    train(tmp_path / "run", "generations=1")
    with pytest.raises(UserError, match=r"(?s)(?=.*lag: was unset, now 1)(?=.*rating_lag: was unset)"):
        train(tmp_path / "run", "lag=1", "league.rating_lag=1")
