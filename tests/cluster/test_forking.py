import shutil

import numpy as np
import pytest

from cluster.driver import drive
from cluster.forking import fork
from games.errors import UserError
from league.rating.standings import Standings
from league.reporting.comparison.groups import group
from league.reporting.comparison.trials import Trial
from league.storage.run import Run
from learners.catalogue import LEARNERS
from learners.values.q_learning import QLearning
from tests.support.small_runs import history, train

KUHN = "game=kuhn_poker"
NETWORK = ("learner.network.hidden=[8]",)
SETTINGS = {
    "alphazero": (*NETWORK, "learner.simulations=2", "games_per_job=10", "learner.window=50"),
    "dqn": (KUHN, *NETWORK, "learner.replay=300"),
    "minimax_q": ("game=oshi_zumo:coins=4,size=1",),
    "td": (),
    "bootstrap": ("games_per_job=10",),
}
LEAGUE = (
    *(KUHN, "league.matchmaking=prioritised", "league.thinning={latest: 1, every: 9}"),
    "agents.hunter={role: main_exploiter, threshold: 1, timeout: 800}",
    "agents.scout={role: nash_exploiter, reset: false}",
)


def forked(source, out, *overrides):
    drive(fork(str(source), overrides, Run(out)), Run(out))
    return Run(out)


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_fork_that_changes_nothing_trains_as_its_parent_did(tmp_path, learner):
    parent = train(tmp_path / "a", f"learner={learner}", *SETTINGS.get(learner, (KUHN,)))
    child = forked(f"{parent.location}@2", tmp_path / "b")
    assert history(child) == history(parent)
    np.testing.assert_equal(child.states(3), parent.states(3))


@pytest.mark.parametrize("more", [(), ("lag=2", "league.rating_lag=1")])
def test_so_does_a_fork_of_a_fork_of_a_league(tmp_path, more):
    train(tmp_path / "a", *LEAGUE, *more)
    forked(tmp_path / "a", tmp_path / "b", "generations=5")
    last = forked(tmp_path / "b", tmp_path / "c", "generations=7")
    assert history(last) == history(train(tmp_path / "straight", *LEAGUE, *more, "generations=7"))
    assert [each.generation for each in last.manifest().forks] == [3, 5]
    with pytest.raises(UserError, match="fork that run, or choose a generation from 5 on"):
        forked(f"{last.location}@4", tmp_path / "d")


def test_schedules_and_the_game_count_go_on_when_the_sizes_change(tmp_path, monkeypatch):
    parent, rounds, requests = train(tmp_path / "a", KUHN), [], QLearning.requests
    monkeypatch.setattr(QLearning, "requests", lambda self, r: rounds.append(r) or requests(self, r))
    forked(parent.location, tmp_path / "b", "rounds=3", "jobs=1", "generations=4")
    child = forked(parent.location, tmp_path / "b", "rounds=3", "jobs=1", "generations=5")
    assert [(r.index, r.played) for r in rounds] == [(6 + n, 1200 + 100 * n) for n in range(6)]
    assert [record.games for record in child.generations()] == [400, 800, 1200, 1500, 1800]
    assert child.manifest().forks[0].changes == {"rounds": (2, 3), "jobs": (2, 1)}


def test_the_command_trains_as_long_again_with_the_change_and_leaves_the_parent_alone(tmp_path, cli):
    parent = train(tmp_path / "a", KUHN, "learner=ppo", *NETWORK)
    before = {path: path.read_bytes() for path in (tmp_path / "a").rglob("*.*")}
    refused = cli("train", parent.location, "learner.learning_rate=0")
    assert refused.status and f"selfplay fork {parent.location} KEY=VALUE" in refused.err
    said = cli("fork", parent.location, "learner.learning_rate=0", "--out", tmp_path / "b")
    assert said.status == 0 and "main keeps its whole learner" in said.err
    hashes = [record.members[0].hash for record in Run(tmp_path / "b").generations()]
    assert len(hashes) == 6 and len(set(hashes[2:])) == 1 and len(set(hashes)) == 3
    assert before == {path: path.read_bytes() for path in (tmp_path / "a").rglob("*.*")}


@pytest.mark.parametrize(
    ("learner", "change", "said", "same"),
    [
        (
            "ppo",
            "@1",
            "keeps its policy, but no optimiser, buffers or the like: its learner's state at",
            True,
        ),
        ("ppo", "learner.network.hidden=[9]", "starts afresh: its learner's state does not fit", False),
        ("ppo", "learner=q_learning", "starts afresh", False),
        ("fsp", "@1", "starts afresh: its learner's state at that generation is no longer stored", False),
    ],
)
def test_it_says_what_it_could_not_keep(tmp_path, caplog, learner, change, said, same):
    parent = train(tmp_path / "a", KUHN, f"learner={learner}", *NETWORK * (learner == "ppo"))
    source, changes = (
        (parent.location + change, ["learner.learning_rate=0"] * same)
        if "@" in change
        else (parent.location, [change])
    )
    child = forked(source, tmp_path / "b", *changes, "generations=4")
    shared, records = child.manifest().forks[0].generation, child.generations()
    assert said in caplog.text and len(records) == 4
    assert (records[-1].members[0].hash == records[shared - 1].members[0].hash) == same


@pytest.mark.parametrize("capacity", [100, 5000])
def test_a_buffer_of_another_size_keeps_what_fits(tmp_path, caplog, capacity):
    parent = train(tmp_path / "a", "learner=dqn", *SETTINGS["dqn"])
    child = forked(parent.location, tmp_path / "b", f"learner.replay={capacity}", "generations=4")
    np.testing.assert_equal(child.states(3), parent.states(3))
    assert "keeps its policy" not in caplog.text and len(child.states(4)["main"]["replay.bits"]) != 300


def test_agents_and_baselines_can_come_and_go(tmp_path, cli):
    parent = train(tmp_path / "a", *LEAGUE)
    changes = "agents.hunter=null", "agents.rival.role=main", "league.baselines=minimax:noise=0.5"
    child = forked(
        parent.location,
        tmp_path / "b",
        *changes,
        "agents.late={role: league_exploiter, threshold: 1, timeout: 800}",
    )
    assert [[m.agent for m in r.members if m.agent != "scout"] for r in child.generations(4, 5)] == [
        ["main", "rival"],
        ["main", "rival", "late"],
    ]
    assert cli("standings", child.location).status == 0


def test_members_that_were_thinned_since_are_left_out(tmp_path, caplog):
    settings = "league.thinning={latest: 3, every: 4}", "league.mix={past: 1, nash: 1}", "generations=12"
    parent = train(tmp_path / "a", *settings)
    child = forked(f"{parent.location}@4", tmp_path / "b", "generations=6")
    assert "are left out" in caplog.text
    assert all(child.member(member) for member in Standings(child.generations()).active.values())
    gone = next(n for n in range(1, 9) if not (tmp_path / f"a/members/main-{n}.safetensors").exists())
    with pytest.raises(UserError, match=f"main-{gone} has been thinned out"):
        forked(f"{parent.location}@{gone}", tmp_path / "c")
    assert not (tmp_path / "c").exists()


def test_a_copy_that_was_cut_short_is_not_trained_and_is_finished_by_the_same_command(tmp_path, cli):
    parent = train(tmp_path / "a", KUHN)
    fork(parent.location, [], Run(tmp_path / "b"))
    shutil.rmtree(tmp_path / "b/generations")
    assert "only partly copied" in cli("train", tmp_path / "b").err
    assert history(forked(parent.location, tmp_path / "b"))[:3] == history(parent)


@pytest.mark.parametrize(
    ("at", "changes", "out", "message"),
    [
        ("@9", [], "b", "choose one from 1 to 3"),
        ("@0", [], "b", "choose one from 1 to 3"),
        ("", ["game=leduc_poker"], "b", "a fork cannot change game"),
        ("", ["learner.nonsense=1"], "b", "nonsense"),
        ("", ["generations=2"], "b", "less than the 3 that it forks"),
        ("", [], "a", "is another run"),
    ],
)
def test_mistakes_are_named_and_write_nothing(tmp_path, at, changes, out, message):
    parent = train(tmp_path / "a", KUHN)
    with pytest.raises(UserError, match=message):
        forked(parent.location + at, tmp_path / out, *changes)
    assert not (tmp_path / "b").exists() and not parent.manifest().forks


def test_a_fork_goes_on_past_a_target_that_its_parent_met(tmp_path):
    assert train(tmp_path / "a", KUHN, "until=exploitability:9").count() == 1
    assert forked(tmp_path / "a", tmp_path / "b").count() == 3


def test_forks_are_compared_by_their_whole_history_and_those_of_one_parent_count_once(tmp_path):
    train(tmp_path / "a", KUHN)
    runs = [
        forked(
            f"{tmp_path}/a@{at}",
            tmp_path / f"{at}-{seed}",
            "learner.step_size=0.5",
            f"seed={seed}",
            "generations=4",
        )
        for at, seed in [(2, 0), (3, 1), (3, 2)]
    ]
    runs.append(train(tmp_path / "straight", KUHN, "learner.step_size=0.5", "generations=4"))
    groups = group(
        [Trial(r.location, r.manifest(), "finished", None, r.generations()) for r in runs], timed=False
    )
    assert [(len(each.trials), len(each.repeats)) for each in groups] == [(1, 0), (1, 1), (1, 0)]
    assert len({each.label for each in groups}) == 3
