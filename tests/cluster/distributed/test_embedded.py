"""Training on the embedded Ray: the same members, in private, leaving nothing behind."""

import contextlib
import ipaddress
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from tests.support import processes
from tests.support.mlflow_server import complete, tracked
from tests.support.trials import GENERATIONS, Trial, hook, undisturbed
from tests.support.waiting import until

# Notes every address that Python code names, and refuses all but loopback before a packet is sent.
WIRETAP = """
import os, sys

def tap(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto"):
        host = arguments[1][0] if isinstance(arguments[1], tuple) else None
    else:
        host = arguments[0] if event in ("socket.getaddrinfo", "socket.gethostbyname") else None
    if host is not None:
        with open(os.environ["WIRETAP"], "a") as file:
            print(host or "0.0.0.0", file=file)
        if host not in ("127.0.0.1", "::1", "localhost"):
            raise OSError("not loopback")

sys.addaudithook(tap)
"""
# Whatever would keep the run private in the product's stead.
SHIELDS = ("RAY_", "MLFLOW_", "DO_NOT_TRACK", "PYTEST_", "CI", "GITHUB_ACTIONS")


def is_loopback(host):
    address = ipaddress.ip_address(host)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """One whole run with two actors and MLflow, among a user's modules that are named like ours."""
    trial = Trial(tmp_path_factory.mktemp("watched"))
    for module in ("games.py", "actors.py", "cluster.py", "configs/__init__.py"):
        (trial.folder / module).parent.mkdir(exist_ok=True)
        (trial.folder / module).write_text("raise SystemExit('shadowed')")
    env = {**hook(trial.folder, WIRETAP), "WIRETAP": str(trial.folder / "hosts"), "HOME": str(trial.folder)}
    seen = SimpleNamespace(trial=trial, env=env, commands=set(), hosts=set(), listeners=set(), modes=set())

    def look():
        for process in trial.family():
            with contextlib.suppress(psutil.Error):
                seen.commands.add(" ".join(process.cmdline()))
                if process.name() == "gcs_server" and (environment := process.environ()):
                    seen.modes.add(environment.get("RAY_AUTH_MODE"))
                for connection in process.net_connections():
                    seen.hosts |= {end.ip for end in (connection.laddr, connection.raddr) if end}
                    if connection.status == psutil.CONN_LISTEN:
                        seen.listeners.add(process.name())

    with contextlib.closing(trial), pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(SHIELDS)]:
            patch.delenv(name)
        trial.order("hold")
        trial.start("actors=2", "mlflow.enabled=true", "--json", env=env)
        patch.undo()
        until(lambda: look() or len(trial.obeying()) == 2 or trial.process.poll() is not None, 400, 0.3)
        look()
        trial.release().finish()
        yield seen


@pytest.mark.oldest_ray
def test_two_actors_give_the_members_of_none_and_a_users_modules_shadow_nothing(watched):
    assert watched.trial.hashes() == undisturbed()
    assert {record.actors for record in watched.trial.run.generations()} == {2}
    assert tracked(watched.trial.run) == complete(watched.trial.run)


def test_status_and_mlflow_show_how_busy_the_run_was_and_name_its_bottleneck(watched, cli):
    from mlflow import MlflowClient

    run = watched.trial.run
    last, note = run.generations()[-1], run.note("mlflow")
    data = MlflowClient(note["uri"]).get_run(note["run_id"]).data
    assert data.tags["selfplay.bottleneck"] == last.bottleneck
    assert {part: data.metrics[f"busy/{part}"] for part in ("actors", "learners")} == last.busy
    shown = cli("status", run.location).out
    assert f"actors {last.busy['actors']:.0%}, learners" in shown and f"{last.bottleneck}: " in shown


@pytest.mark.oldest_ray
def test_every_process_keeps_to_loopback(watched):
    assert {"gcs_server", "raylet"} <= watched.listeners
    assert any("Agent" in name for name in watched.listeners)
    assert all(map(is_loopback, watched.hosts)), watched.hosts
    named = set((watched.trial.folder / "hosts").read_text().split())
    assert "127.0.0.1" in named
    assert watched.modes == {"token"}  # other users of the machine can reach loopback too
    assert named <= {"127.0.0.1", "::1", "localhost"}
    # It is the dashboard that probes cloud metadata and reports usage.
    assert not [command for command in watched.commands if "dashboard/dashboard.py" in command]


def test_the_wiretap_would_notice_another_host(watched, tmp_path):
    pretend = "import sys; sys.audit('socket.getaddrinfo', 'elsewhere.invalid', 80)"  # opens no socket
    env = {**watched.env, "WIRETAP": str(tmp_path / "hosts")}
    assert subprocess.run([sys.executable, "-c", pretend], env=env, capture_output=True).returncode
    assert (tmp_path / "hosts").read_text() == "elsewhere.invalid\n"


@pytest.mark.oldest_ray
def test_the_terminal_shows_our_lines_alone(watched):
    assert json.loads(watched.trial.stdout)["state"] == "finished"
    ours = re.compile(r"nim\.py:Nim: |main: |compiling |starting |expect |training: |generation \d")
    assert [line for line in watched.trial.stderr.splitlines() if not ours.match(line)] == []


@pytest.mark.oldest_ray
def test_a_finished_run_leaves_no_process_and_no_ray_folder(watched):
    until(lambda: not watched.trial.family(), 60)
    (session,) = set(re.findall(r"--session-dir=(\S+)", " ".join(watched.commands)))
    assert not Path(session).exists()


def test_kill_9_leaves_no_process_and_the_same_command_resumes(trial):
    command = "actors=1", "mlflow.enabled=true"
    trial.hold(*command).until(lambda: trial.status()["mlflow_backlog"] == 0)
    family = trial.family()
    trial.process.kill()
    until(lambda: not any(map(processes.alive, family)) and not trial.family(), 60)
    assert trial.status()["state"] == "killed"
    trial.release().train(*command)
    assert "after generation 2" in trial.stderr
    assert trial.hashes() == undisturbed()
    assert tracked(trial.run) == ("FINISHED", list(range(1, GENERATIONS + 1)))


@pytest.mark.parametrize(
    ("started", "number"),
    [
        ("gcs_server", signal.SIGINT),
        ("raylet", signal.SIGINT),
        pytest.param("gcs_server", signal.SIGTERM, marks=pytest.mark.slow),
    ],
)
def test_a_signal_while_ray_starts_leaves_no_process(trial, started, number):
    def starting():
        with contextlib.suppress(psutil.Error):
            return any(process.name() == started for process in trial.family())

    trial.start("actors=1").until(starting)
    os.killpg(trial.process.pid, number)  # a terminal signals the whole group
    trial.finish(128 + number)
    until(lambda: not trial.family(), 60)
    assert trial.status()["state"] == "stopped"
    assert "Traceback" not in trial.stderr
