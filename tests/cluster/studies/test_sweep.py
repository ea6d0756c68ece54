"""`selfplay sweep`."""

import json
import os
import signal
from contextlib import closing, suppress

import psutil
import pytest

from cluster.studies.configurations import parse_seeds, read_configurations
from games.errors import UserError
from league.storage.run import Run
from tests.support import commands, processes
from tests.support.mlflow_server import complete, tracked
from tests.support.small_runs import quick, train
from tests.support.trials import SETTINGS, Trial
from tests.support.waiting import until

KUHN = ("game=kuhn_poker", "learner=fsp")
UNLUCKY = """
from learners.catalogue import find_learner

class Unlucky(find_learner("q_learning", None)):
    def __init__(self, game, settings, rng):
        import pathlib
        if rng.bit_generator.seed_seq.entropy[0] == 1 and pathlib.Path(CURSE).exists():
            raise ZeroDivisionError("an unlucky seed")
        super().__init__(game, settings, rng)
"""


def hashes(run):
    return [member.hash for record in run.generations() for member in record.members]


def states(cli, folder):
    [comparison] = cli("compare", folder, "--json").json["comparisons"]
    return [run["state"] for group in comparison["groups"] for run in group["runs"]]


@pytest.mark.parametrize(
    ("text", "seeds"),
    [
        ("3", [3]),
        ("0-4", [0, 1, 2, 3, 4]),
        ("0,2,5", [0, 2, 5]),
        (" 7, 1 - 2,2,", [1, 2, 7]),
        ("1..2 9", [1, 2, 9]),
    ],
)
def test_seeds_as_people_type_them(text, seeds):
    assert parse_seeds(text) == seeds


@pytest.mark.parametrize("text", ["", "4-0", "-1", "1.5", "a", "1-2-3", "4294967296", "0-4000000000"])
def test_seeds_that_make_no_sense(text):
    with pytest.raises(UserError, match="--seeds"):
        parse_seeds(text)


def test_varied_settings_make_a_grid_and_values_may_hold_commas():
    varied = ["game=kuhn_poker,mnk:rows=2,columns=2,k=2", "league.baselines=[random, minimax],random"]
    plans = read_configurations(quick(), varied, 1)
    assert [(plan.game.name[:3], len(plan.baselines)) for plan in plans.values()] == [
        *(("kuh", 2), ("kuh", 1), ("mnk", 2), ("mnk", 1))
    ]
    assert not set("".join(plans)) & set("/:@ [")


def test_files_with_one_name_are_two_configurations(tmp_path):
    for rounds in (1, 2):
        (tmp_path / str(rounds)).mkdir()
        (tmp_path / f"{rounds}/mine.yaml").write_text(f"game: kuhn_poker\nrounds: {rounds}")
    plans = read_configurations([f"{tmp_path}/1/mine.yaml", f"{tmp_path}/2/mine.yaml"], [], 1)
    assert [plan.config.rounds for plan in plans.values()] == [1, 2]


def test_every_mistake_is_told_before_anything_starts(cli, tmp_path):
    def refusal(*arguments):
        return cli("sweep", *arguments, "--out", tmp_path / "out").error

    both = refusal("leduc-fsp", "leduc-fps", "leduc-xfp", "learner.anticipation=4")
    assert "unknown preset 'leduc-fps'" in both and "leduc-xfp: unknown key" in both
    assert "--seeds" in refusal("leduc-fsp", "seed=1")
    assert "--at" in refusal("leduc-fsp", "--vary", "generations=1,2")
    assert "KEY=A,B" in refusal("leduc-fsp", "--vary", "rounds")
    assert "1,000 runs" in refusal("leduc-fsp", "--vary", "rounds=1,2", "--seeds", "0-600")
    assert "too many" in refusal("leduc-fsp", "--vary", "actors=0,4000")
    assert not (tmp_path / "out").exists()


def test_members_are_those_of_train_and_a_second_sweep_does_only_what_is_left(cli, tmp_path):
    def sweep(seeds, *settings):
        arguments = (*quick(*KUHN, *settings), "--vary", "learner.anticipation=2,4")
        return cli("sweep", *arguments, "--seeds", seeds, "--out", tmp_path / "out")

    first = sweep("0-1")
    assert first.status == 0 and "learner.anticipation=4  2 of 2" in first.out
    for value, seed in [(2, 0), (4, 1)]:
        alone = train(tmp_path / f"alone{seed}", *KUHN, f"learner.anticipation={value}", f"seed={seed}")
        swept = Run(tmp_path / f"out/tic-tac-toe-learner.anticipation={value}-seed{seed}")
        assert hashes(swept) == hashes(alone)
    written = {file: file.stat().st_mtime_ns for file in tmp_path.glob("out/*/**/*.json")}
    assert "0 of 4 runs to train" in sweep("0-1").err
    assert "2 of 4 runs to train" in sweep("1,2").err
    assert {file: file.stat().st_mtime_ns for file in written} == written
    assert states(cli, tmp_path / "out") == ["finished"] * 6

    assert "rounds: was 2, now 3" in sweep("7", "rounds=3").error
    assert len(states(cli, tmp_path / "out")) == 6
    assert sweep("1", "generations=4").status == 0 and swept.count() == 4
    assert "is a run" in cli("sweep", *quick(*KUHN), "--out", alone.location).error


def test_a_rehearsal_goes_before_each_configuration_and_changes_no_member(cli, tmp_path, monkeypatch):
    seen, commit = [], Run.commit

    def noting(run, record, *rest):
        seen.append((run.location.startswith(str(tmp_path)), record.games))
        commit(run, record, *rest)

    monkeypatch.setattr(Run, "commit", noting)
    settings = ("game=kuhn_poker", "agents.rival.role=main_exploiter", "generations=1")
    last = cli("sweep", *quick(*settings), "--seeds", "0-1", "--out", tmp_path, "--json").json["runs"][-1]
    assert [kept for kept, _ in seen] == [False, True, True] and seen[0][1] < seen[1][1]
    assert hashes(Run(last["run"])) == hashes(train(tmp_path / "alone", *settings, "seed=1"))


def test_a_failing_seed_is_listed_and_stops_no_other(cli, tmp_path):
    (curse := tmp_path / "curse").touch()
    (tmp_path / "unlucky.py").write_text(UNLUCKY.replace("CURSE", repr(str(curse))))
    settings = quick("game=kuhn_poker", f"learner={tmp_path}/unlucky.py:Unlucky")
    command = ("sweep", *settings, "--out", tmp_path / "out", "--json")
    result = cli(*command)
    runs = json.loads(result.out)["runs"]
    assert result.status == 1 and [run["state"] for run in runs] == ["finished", "failed", "finished"]
    assert "an unlucky seed" in runs[1]["cause"] and "an unlucky seed" in cli("compare", tmp_path / "out").out
    curse.unlink()
    again = cli(*command)
    assert "1 of 3 runs to train" in again.err and {run["cause"] for run in again.json["runs"]} == {None}


def test_ctrl_c_stops_the_whole_sweep_and_the_same_command_carries_on(cli, tmp_path, monkeypatch):
    out, command = tmp_path / "out", ("sweep", *SETTINGS, "--seeds", "0-1", "--out", tmp_path / "out")
    with closing(Trial(tmp_path)) as trial:
        (tmp_path / "run").symlink_to(out / "tic-tac-toe-seed0")  # where the fragile game looks
        trial.order("hold")
        with commands.start(*command, cwd=tmp_path, start_new_session=True) as process:
            try:
                until(lambda: trial.obeying() or process.poll() is not None)
                os.killpg(process.pid, signal.SIGINT)
                _, stderr = process.communicate(timeout=60)
            finally:
                processes.kill_family(process.pid)
        assert process.returncode == 130 and "Traceback" not in stderr, stderr
        assert states(cli, out) == ["unfinished", "never started"]
        trial.release()
    monkeypatch.chdir(tmp_path)
    assert "after generation 2" in cli(*command).err
    assert states(cli, out) == ["finished", "finished"]


def test_runs_share_one_ray_and_nest_in_one_mlflow_store(tmp_path):
    from mlflow import MlflowClient

    out, heads = tmp_path / "paper", set()
    command = ("sweep", *quick(*KUHN, "actors=1", "mlflow.enabled=true"), "--seeds", "0-1", "--out", out)

    def ended():
        with suppress(psutil.Error):
            heads.update(each.pid for each in processes.family(process.pid) if each.name() == "gcs_server")
        return process.poll() is not None

    with (tmp_path / "log").open("w") as log:
        process = commands.start(*command, stdout=log, stderr=log, start_new_session=True)
    try:
        until(ended, 400, 0.5)
        assert process.returncode == 0, (tmp_path / "log").read_text()
        until(lambda: not processes.family(process.pid), 60)
    finally:
        processes.kill_family(process.pid)
    assert len(heads) == 1
    client, parents = MlflowClient(f"sqlite:///{out}/mlflow.db"), set()
    for seed in (0, 1):
        run = Run(out / f"tic-tac-toe-seed{seed}")
        assert hashes(run) == hashes(train(tmp_path / f"alone{seed}", *KUHN, f"seed={seed}"))
        assert {record.actors for record in run.generations()} == {1}
        assert tracked(run) == complete(run)
        parents.add(client.get_run(run.note("mlflow")["run_id"]).data.tags.get("mlflow.parentRunId"))
    [parent] = parents
    assert parent and client.get_run(parent).info.run_name == "paper"


@pytest.mark.slow
def test_a_sweep_joins_a_cluster_and_leaves_runs_without_actors_in_its_own_process(two_nodes, tmp_path):
    settings = [setting for setting in quick(*KUHN) if setting != "actors=0"]
    options = ("--vary", "actors=1,0", "--seeds", "3,4", "--address", two_nodes.address, "--out", tmp_path)
    found = commands.document("sweep", *settings, *options, env=two_nodes.env)["runs"]
    runs = [Run(run["run"]) for run in found]
    assert [run.generations()[-1].actors > 0 for run in runs[::2]] == [True, True]
    assert hashes(runs[0]) == hashes(runs[1]) != hashes(runs[2]) == hashes(runs[3])
