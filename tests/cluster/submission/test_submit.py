"""`submit`, `logs` and `stop`, on a real head with token authentication."""

import shutil
import signal
import urllib.request
import zlib
from contextlib import ExitStack
from pathlib import Path

import pytest
from safetensors.numpy import load_file

from league.storage.run import Run
from tests.support import processes
from tests.support.commands import document, hashes, selfplay, start
from tests.support.ray_cluster import RayCluster
from tests.support.s3_server import SECRET, s3_server
from tests.support.small_runs import train
from tests.support.waiting import until

EXAMPLES = Path(__file__).parents[3] / "examples"
SMALL = ["game=kuhn_poker", "rounds=20", "jobs=2", "games_per_job=50", "mlflow.enabled=false"]
ENDLESS = [*SMALL, "actors=1", "generations=100000"]
PASSWORD = "the-heads-mlflow-password"


@pytest.fixture(scope="module")
def s3():
    with s3_server() as served:
        yield served


@pytest.fixture(scope="module")
def cluster(s3):
    environment = {**s3[0], "MLFLOW_TRACKING_PASSWORD": PASSWORD}
    with RayCluster(cpus=1, dashboard=True, node_env=environment) as started:
        yield started


@pytest.fixture
def laptop(cluster, tmp_path):
    """Options for a command in a folder of the user's, whose `games.py` must never be imported."""
    folder = tmp_path / "laptop"
    folder.mkdir()
    (folder / "games.py").write_text("raise SystemExit('shadowed')")
    return {"cwd": folder, "env": cluster.env}


def dashboard(cluster):
    headers = {"Authorization": f"Bearer {cluster.token}"}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(urllib.request.Request(f"{cluster.url}/api/jobs/", headers=headers)) as reply:
        return reply.read().decode()


def job_processes(cluster, module):
    found = []
    for process in cluster.head.processes():
        try:
            found += [process] * (process.cmdline()[-1:] == [module])
        except processes.psutil.Error:
            continue
    return found


@pytest.mark.oldest_ray
def test_a_job_trains_on_the_users_files_and_shows_no_secret(cluster, laptop, tmp_path):
    shutil.copy(EXAMPLES / "biased_rock_paper_scissors.csv", laptop["cwd"] / "payoffs.csv")
    careless = "import os\nprint('careless', os.environ.get('MLFLOW_TRACKING_PASSWORD'))\n"
    (laptop["cwd"] / "bot.py").write_text((EXAMPLES / "my_bot.py").read_text() + careless)
    settings = [
        "game=matrix:file=payoffs.csv",
        "league.baselines=[random, bot.py:Central]",
        *SMALL[1:],
        "generations=2",
    ]
    run = tmp_path / "run"
    # The token as a variable, and an address in the environment that --address must overrule.
    laptop["env"] = {
        **cluster.env,
        "RAY_AUTH_TOKEN": cluster.token,
        "RAY_ADDRESS": f"{cluster.url}/elsewhere",
    }
    job = selfplay("submit", *settings, "actors=1:4", "--address", cluster.url, "--out", run, **laptop)
    assert job.returncode == 0, job.stderr
    assert job.stderr.count("generation 2/2") == 1 and "careless ***" in job.stderr
    local = selfplay("train", *settings, "actors=0", "--out", tmp_path / "local", **laptop)
    assert local.returncode == 0, local.stderr
    assert hashes(run) == hashes(tmp_path / "local")
    shown = job.stdout + job.stderr + dashboard(cluster) + (run / "run.json").read_text()
    assert not [secret for secret in (cluster.token, PASSWORD, SECRET) if secret in shown]


@pytest.mark.slow
def test_a_job_outlives_ctrl_c_and_a_crash_and_then_stops_and_resumes(cluster, laptop, tmp_path):
    run = Run(tmp_path / "run")
    command = ["submit", *ENDLESS, "--address", cluster.url, "--out", run.location]
    with start(*command, **laptop) as following:
        assert any("generation " in line for line in following.stderr)
        following.send_signal(signal.SIGINT)
        assert "runs on" in following.communicate()[1] and following.returncode == 130
    again = selfplay(*command, **laptop)
    assert again.returncode == 2 and "still training" in again.stderr

    [driver] = job_processes(cluster, "cluster.cli.job_driver")
    driver.send_signal(signal.SIGSEGV)
    until(lambda: not processes.alive(driver))
    crashed_at = run.count()
    until(lambda: run.count() > crashed_at)

    with start("logs", f"{run.location}/", **laptop) as following:  # the address is remembered
        assert any("restart 1 of 5" in line for line in following.stdout)
        stopped = selfplay("stop", run.location, **laptop)
        assert stopped.returncode == 0, stopped.stderr
        # The driver's last line, so it was not killed.
        assert "the same command carries on" in following.stdout.read() and following.wait() == 143
    assert document("status", run.location)["state"] == "stopped"
    assert not job_processes(cluster, "cluster.cli.job_driver") + job_processes(
        cluster, "cluster.submission.supervisor"
    )
    assert "already ended" in selfplay("stop", run.location, **laptop).stdout

    length = f"generations={run.count() + 1}"
    resumed = selfplay("submit", *SMALL, "actors=1", length, "--out", run.location, **laptop)
    assert resumed.returncode == 0 and "resuming" in resumed.stderr
    selfplay("train", *SMALL, "actors=0", length, "--out", tmp_path / "local")
    assert hashes(run.location) == hashes(tmp_path / "local")


@pytest.mark.slow
def test_a_league_with_a_guest_outlives_a_node_that_shares_the_heads_machine(cluster, laptop, tmp_path):
    run, guest = Run(tmp_path / "run"), train(tmp_path / "guest", "game=kuhn_poker")
    roles = "agents.hunter.role=main_exploiter", "agents.scout.role=league_exploiter"
    league = *SMALL[:-1], *roles, f"league.guests={guest.location}", "generations=8"
    where = "actors=1:2", "cluster.learner_actors=true", "--address", cluster.url, "--out", run.location
    (cluster.home / "cluster.py").write_text("raise SystemExit('shadowed')")  # where Ray was started
    with ExitStack() as stack:
        stack.callback((node := cluster.add_node()).kill)
        job = selfplay("submit", *league, *where, "--restarts=0", "--no-follow", **laptop)
        assert job.returncode == 0, job.stderr
        following = stack.enter_context(start("logs", run.location, **laptop))
        until(lambda: run.count() >= 2 or following.poll() is not None, 400)
        node.kill()
        log = following.communicate(timeout=400)[0]
    assert following.returncode == 0 and "was lost" in log and "MLflow at" not in log, log
    local = train(tmp_path / "local", *league)
    assert [r.members for r in run.generations()] == [r.members for r in local.generations()]
    note = run.note("mlflow")
    by_path, by_name = (
        selfplay("evaluate", champion, env={"MLFLOW_TRACKING_URI": note["uri"]}).stdout.splitlines()[1:]
        for champion in (run.location, note["model"])
    )
    assert by_path == by_name and any(line.startswith("minimax") for line in by_path)


@pytest.mark.slow
def test_a_guest_larger_than_the_job_server_takes_arrives_whole(cluster, laptop, tmp_path):
    wide = "learner=ppo", "learner.network.hidden=[5700,5700]", "learner.epochs=1"
    guest = train(tmp_path / "guest", "game=kuhn_poker", *wide, "generations=1", "rounds=1", "jobs=1")
    (member,) = (tmp_path / "guest/members").iterdir()
    assert len(zlib.compress(member.read_bytes(), 1)) > 100 << 20
    settings = *SMALL, f"league.guests={guest.location}", "generations=1", "actors=1"
    job = selfplay("submit", *settings, "--address", cluster.url, "--out", tmp_path / "run", **laptop)
    assert job.returncode == 0, job.stderr
    (copy,) = (tmp_path / "run/borrowed").iterdir()
    sent, arrived = load_file(member), load_file(copy)
    assert sent.keys() == arrived.keys() and all((sent[key] == arrived[key]).all() for key in sent)


@pytest.mark.slow
def test_a_job_on_s3_uses_the_heads_credentials_and_frees_its_lease_when_stopped(cluster, laptop, s3):
    environment, run = s3[0], f"{s3[1]}/submitted"
    job = selfplay("submit", *ENDLESS, "--address", cluster.url, "--out", run, "--no-follow", **laptop)
    assert job.returncode == 0, job.stderr
    until(lambda: "generation " in selfplay("logs", run, "--no-follow", **laptop).stdout, pause=2)
    assert selfplay("stop", run, **laptop).returncode == 0
    assert document("status", run, env=environment)["state"] == "stopped"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "folder", "message"),
    [
        (["actors=1"], "file/run", "cannot write"),
        (
            ["actors=9", "cluster.start_timeout=2"],
            "run",
            "actors=9 needs a CPU for each, and the cluster has 1",
        ),
    ],
)
def test_what_the_cluster_lacks_is_said_once_and_not_retried(
    cluster, laptop, tmp_path, settings, folder, message
):
    (tmp_path / "file").touch()
    job = selfplay(
        "submit", *SMALL, *settings, "--address", cluster.url, "--out", tmp_path / folder, **laptop
    )
    assert job.returncode == 2 and message in job.stderr.rpartition("error: ")[2], job.stderr
    assert "restart 1" not in job.stderr and "Traceback" not in job.stderr


@pytest.mark.slow
def test_a_missing_or_wrong_token_and_an_unknown_run_are_explained(cluster, tmp_path):
    command = ["logs", "/no/such/run", "--address", cluster.url]
    for change, message in [
        ({"HOME": str(tmp_path)}, "no Ray token"),
        ({"RAY_AUTH_TOKEN": "not-the-clusters"}, "refused this machine's Ray token"),
        ({"RAY_AUTH_MODE": "disabled"}, "no Ray token"),
        ({}, "has no job for /no/such/run"),
    ]:
        result = selfplay(*command, env={**cluster.env, **change})
        assert result.returncode == 2 and message in result.stderr, result.stderr
        assert "not-the-clusters" not in result.stderr and "Traceback" not in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "own",
    [
        ["learner=my_learner.py:RegretMatching"],
        ["learner=ppo", "learner.network.module=my_network.py:Residual"],
    ],
    ids=["learner", "network"],
)
def test_a_users_learner_and_network_are_shipped(cluster, laptop, tmp_path, own):
    for name in ("my_learner.py", "my_network.py"):
        shutil.copy(EXAMPLES / name, laptop["cwd"])
    settings = [*SMALL, *own, "generations=2"]
    job = selfplay(
        "submit", *settings, "actors=1", "--address", cluster.url, "--out", tmp_path / "run", **laptop
    )
    assert job.returncode == 0, job.stderr
    selfplay("train", *settings, "actors=0", "--out", tmp_path / "local", **laptop)
    assert hashes(tmp_path / "run") == hashes(tmp_path / "local")
