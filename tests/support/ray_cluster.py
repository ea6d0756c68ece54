"""A real Ray cluster from `ray start`, with token authentication, that keeps to loopback.

with RayCluster(cpus=1, dashboard=True) as cluster:
    node = cluster.add_node(cpus=1)
    selfplay("train", "--address", cluster.address, env=cluster.env)
    node.kill()
"""

import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import urllib.request
from os import environ
from pathlib import Path

from tests.support import processes
from tests.support.waiting import until

# Ray refuses to join a node whose address is 127.0.0.1, and otherwise finds its address by a route
# look-up. The thread ends the node if the test is killed, since that closes standard input.
_RAY = """
import os, signal, threading
from ray._private import node, ray_constants, services
from ray.scripts.scripts import main

threading.Thread(target=lambda: (os.read(0, 1), os.killpg(0, signal.SIGKILL)), daemon=True).start()
ray_constants.ENABLE_RAY_CLUSTER = True
services.node_ip_address_from_perspective = lambda address=None: "127.0.0.1"
node.Node.start_ray_client_server = lambda self: None  # it ends a head whose dashboard takes 30 s to start
main()
"""
SPOT_LABEL = {"ray.io/market-type": "spot"}
_HEALTH_CHECKS = {  # a silent node is dead after about 15 s, not 60; any less and a busy one is too
    "RAY_health_check_initial_delay_ms": "1000",
    "RAY_health_check_period_ms": "1000",
    "RAY_health_check_timeout_ms": "4000",
    "RAY_health_check_failure_threshold": "3",
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Node:
    """One `ray start`, with all that it starts. Its output is in `log`."""

    def __init__(self, options, cpus, env, log):
        self.log = log
        options = [
            "--num-gpus=0",
            *options,
            f"--num-cpus={cpus}",
            f"--object-store-memory={200 << 20}",
            "--min-worker-port=0",
            "--max-worker-port=0",
            f"--dashboard-agent-listen-port={free_port()}",
            "--disable-usage-stats",
            "--block",
        ]
        with log.open("w") as output:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _RAY, "start", *options],
                cwd=log.parent,
                env={**environ, **env, "PYTHONUNBUFFERED": "1"},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def started(self):
        assert self._process.poll() is None, self.log.read_text()
        return "Ray runtime started" in self.log.read_text()

    def processes(self):
        return processes.family(self._process.pid)

    def actors(self, kind="Worker"):
        return processes.actors(self._process.pid, kind)

    def freeze(self):
        """As when a machine drops off the network: its connections stay open, and silent."""
        processes.send(self.processes(), signal.SIGSTOP)

    def kill(self):
        if self._process.returncode is None:  # once it is reaped, its id may be another's
            processes.kill_family(self._process.pid)
            self._process.communicate()


class RayCluster:
    """Commands reach it with `env`, at `address` or, with a dashboard, at the job server `url`.

    `node_env` adds to the environment of the nodes alone.
    """

    def __init__(self, cpus=1, dashboard=False, node_env=None):
        self._cpus, self._dashboard, self._node_env = cpus, dashboard, node_env or {}
        self.token = secrets.token_hex(32)
        self.nodes = []

    def __enter__(self):
        self.home = Path(tempfile.mkdtemp(prefix="ray", dir="/tmp"))  # socket paths must be short
        # An earlier test's embedded Ray leaves its token here, which would come before this cluster's.
        self._hidden = {name: environ.pop(name) for name in ["RAY_AUTH_TOKEN"] if name in environ}
        # A head posts one usage report even when told not to. This port refuses it.
        self._nowhere = socket.socket()
        try:
            self._nowhere.bind(("127.0.0.1", 0))
            self._start_head()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        for node in reversed(self.nodes):
            node.kill()
        self._nowhere.close()
        environ.update(self._hidden)
        shutil.rmtree(self.home, ignore_errors=True)

    @property
    def head(self):
        return self.nodes[0]

    def add_node(self, cpus=1, env=None, gpus=0, labels=None):
        """Its `gpus` are only a number that Ray schedules by."""
        options = [f"--address={self.address}", f"--num-gpus={gpus}"]
        if labels:
            options.append("--labels=" + ",".join(f"{key}={value}" for key, value in labels.items()))
        return self._start(options, cpus, env or {})

    def _start_head(self):
        # Without this file the head asks cloud metadata addresses where it is.
        (self.home / "ray_bootstrap_config.yaml").write_text("{}")
        (self.home / ".ray").mkdir()
        (self.home / ".ray/auth_token").write_text(self.token)
        self.env = {
            "HOME": str(self.home),
            "RAY_TMPDIR": str(self.home),
            "RAY_AUTH_MODE": "token",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": f"http://127.0.0.1:{self._nowhere.getsockname()[1]}/",
            "RAY_DASHBOARD_STARTUP_TIMEOUT_S": "180",  # a busy machine overruns Ray's 60 and 30
            "RAY_DASHBOARD_SUBPROCESS_MODULE_WAIT_READY_TIMEOUT": "180",
            "RAY_worker_niceness": "0",
            "no_proxy": "127.0.0.1,localhost",
        }
        port, dashboard_port = free_port(), free_port()
        self.address, self.url = f"127.0.0.1:{port}", f"http://127.0.0.1:{dashboard_port}"
        options = [
            "--head",
            f"--port={port}",
            f"--include-dashboard={self._dashboard}",
            "--dashboard-host=127.0.0.1",
            f"--dashboard-port={dashboard_port}",
            f"--ray-client-server-port={free_port()}",
        ]
        self._start(options, self._cpus, _HEALTH_CHECKS)
        if self._dashboard:
            until(self._serves_jobs, pause=0.3)

    def _start(self, options, cpus, env):
        log = self.home / f"node-{len(self.nodes)}.log"
        self.nodes.append(node := Node(options, cpus, {**self.env, **env, **self._node_env}, log))
        until(node.started)
        return node

    def _serves_jobs(self):
        request = urllib.request.Request(
            f"{self.url}/api/jobs/", headers={"Authorization": f"Bearer {self.token}"}
        )
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=10):
                return True
        except OSError:
            return False
