import io
import os
import signal
import subprocess
import sys
import zipfile
from importlib.metadata import version

import pytest

from cluster.submission.supervisor import check_installation
from cluster.submission.upload import uploads
from configs.plan import read_plan
from tests.support.mlflow_server import tracked
from tests.support.trials import SETTINGS, hook
from tests.support.waiting import until

LOCAL_DRIVER = """
import sys
if "faulthandler" in sys._xoptions:
    from cluster.cli.handlers import job, training
    job.run_plan = lambda plan, out, address: training.run_plan(plan, out, None)
"""
SUPERVISE = (
    "import sys; from cluster.submission.supervisor import supervise; "
    "sys.exit(supervise(['sh', '-c', sys.argv[1]], restarts=2, pause=float(sys.argv[2])))"
)


def supervised(script, folder, pause=0):
    command = [sys.executable, "-c", SUPERVISE, script, str(pause)]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize(
    ("ending", "status", "attempts"),
    [
        ("exit 0", 0, 1),
        ("exit 2", 2, 1),
        ("exit 143", 143, 1),
        ("kill -TERM $$", 143, 1),
        ("exit 1", 1, 3),
        ("kill -KILL $$", 1, 3),
        ("test -e crashed && exit 0; touch crashed; kill -KILL $$", 0, 2),
    ],
)
def test_only_a_crash_is_restarted_and_only_so_often(ending, status, attempts, tmp_path):
    with supervised(f"echo attempt; {ending}", tmp_path) as supervisor:
        assert supervisor.stdout.read().count("attempt\n") == attempts
    assert supervisor.returncode == status


def test_a_stop_reaches_the_driver_and_is_final_however_it_exits(tmp_path):
    with supervised(
        "trap 'echo heard; exit 1' TERM; echo up; while :; do sleep 0.05; done", tmp_path
    ) as supervisor:
        assert supervisor.stdout.readline() == "up\n"
        supervisor.send_signal(signal.SIGTERM)
        assert supervisor.stdout.read() == "heard\n"


def test_a_stop_between_attempts_is_final(tmp_path):
    with supervised("exit 1", tmp_path, pause=60) as supervisor:
        assert "restart 1 of 2" in supervisor.stdout.readline()
        supervisor.send_signal(signal.SIGTERM)
        assert supervisor.stdout.read() == ""
    assert supervisor.returncode == 143


def test_versions_outside_the_range_are_refused_and_numerical_differences_noted(capsys):
    assert check_installation({"numpy": (">=2", version("numpy"))}) == []
    assert check_installation({"ray": ("<2", "1.0")}) == [f"ray<2; it has {version('ray')}"]
    assert capsys.readouterr().out == ""
    assert check_installation({"numpy": (">=2", "2.0.0")}) == []
    assert "members may differ" in capsys.readouterr().out


def test_a_bare_python_is_told_everything_that_it_lacks(tmp_path):
    for archive in uploads(read_plan(None, ["game=kuhn_poker"]), "s3://bucket/run", restarts=1):
        zipfile.ZipFile(io.BytesIO(archive)).extractall(tmp_path)
    result = subprocess.run(
        [sys.executable, "-S", "-m", "cluster.submission.supervisor"],  # without site-packages
        cwd=tmp_path,
        env={},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (2, "")
    assert all(f"\n  {name}" in result.stdout for name in ("numpy", "ray", "torch", "boto3"))
    assert "open-spiel" not in result.stdout and "pytest" not in result.stdout


@pytest.mark.slow
def test_a_job_that_gives_up_on_its_driver_ends_its_mlflow_run(trial, monkeypatch):
    monkeypatch.chdir(trial.folder)
    trial.order("hold")
    plan = read_plan(None, [*SETTINGS[:-2], "actors=0"])
    for archive in uploads(plan, trial.run.location, restarts=0):
        zipfile.ZipFile(io.BytesIO(archive)).extractall(trial.folder / "sent")
    # The driver trains without Ray, which plays no part in this.
    path = os.pathsep.join([hook(trial.folder, LOCAL_DRIVER)["PYTHONPATH"], str(trial.folder / "sent")])
    command = [sys.executable, "-m", "cluster.submission.supervisor"]
    with subprocess.Popen(command, env={**os.environ, "PYTHONPATH": path}) as supervisor:
        [driver] = until(lambda: trial.obeying() or supervisor.poll())
        try:
            until(lambda: trial.status()["mlflow_backlog"] == 0)
        finally:
            os.kill(driver, signal.SIGKILL)
    assert supervisor.returncode == 1 and tracked(trial.run) == ("KILLED", [1, 2])
