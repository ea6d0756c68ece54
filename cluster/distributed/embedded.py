"""A Ray of one's own, which keeps to loopback and leaves nothing behind. It leans on Ray's private names."""

import os
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import ray
from ray._private import node, ray_constants, services, utils
from ray._raylet import DASHBOARD_AGENT_LISTEN_PORT_NAME, persist_port  # type: ignore[attr-defined]

from games.errors import UserError

_OBJECT_STORE = 512 << 20  # bytes, taken only as they are used; Ray's default is 30% of the memory
_LONGEST_TEMP_DIR = 32  # Ray appends about 70 characters, and a socket's path has at most 103
_SETTINGS = {
    "RAY_worker_niceness": "0",
    "RAY_process_group_cleanup_enabled": "0",  # workers stay in our process group
    # Batches up to this size come back in the reply, which on one machine is quicker than the object store.
    "RAY_max_direct_call_object_size": str(4 << 20),
    "RAY_ROTATION_MAX_BYTES": str(10 << 20),  # for each log; Ray's default allows 3 GB
    "RAY_ROTATION_BACKUP_COUNT": "1",
}


@contextmanager
def embedded_ray(cpus: int, options: dict[str, Any]) -> Iterator[None]:
    """`options` go to `ray.init`. The session's folder is removed, unless its logs may explain a crash."""
    os.environ.update(_SETTINGS)
    if "RAY_AUTH_TOKEN_PATH" not in os.environ and not Path("~/.ray/auth_token").expanduser().exists():
        # Ray would save one in the home folder, which may be read-only, and say so on the terminal.
        os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    folder = None
    try:
        with _process_group() as group:
            try:
                folder = _start(cpus, group, options)
                yield
            finally:
                ray.shutdown()
    except Exception as error:
        if not isinstance(error, UserError):
            folder = None
        raise
    finally:
        if folder:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _process_group() -> Iterator[int]:
    """A new process group that is killed when the block ends or this process dies, however it dies.

    Left to themselves, Ray's agents outlive a killed driver by minutes.
    """
    command = ["/bin/sh", "-c", "read line; kill -s KILL 0"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0) as leader:
        yield leader.pid


def _start(cpus: int, group: int, options: dict[str, Any]) -> str:
    """Returns the session's folder, with its logs and spilt objects."""

    def start_raylet(self: Any, *arguments: Any, **keywords: Any) -> None:
        # The minimal agent serves no HTTP, but says so only after seconds of imports. The raylet waits for
        # that word, and dies if a busy machine delays it by 15 s.
        persist_port(self.get_session_dir_path(), self.node_id, DASHBOARD_AGENT_LISTEN_PORT_NAME, -1)
        rays_own(self, *arguments, **keywords)

    rays_own = node.Node.start_raylet
    if len(tempfile.gettempdir()) + len("/ray") > _LONGEST_TEMP_DIR:
        options = {**options, "_temp_dir": "/tmp/ray"}
    with (
        mock.patch.object(services, "ConsolePopen", partial(services.ConsolePopen, process_group=group)),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        # The dashboard's process asks cloud metadata addresses where it is, even when it is turned off.
        mock.patch.object(node.Node, "start_api_server"),
        # Nothing is autoscaled and no log is forwarded, and each of these is slow to start.
        mock.patch.object(node.Node, "start_monitor"),
        mock.patch.object(node.Node, "start_log_monitor"),
        # This makes the node's agent the minimal one, which serves no metrics and starts sooner.
        mock.patch.object(utils, "get_dashboard_dependency_error", ImportError),
        mock.patch.object(node.Node, "start_raylet", start_raylet),
    ):
        try:
            context: Any = ray.init(
                "local",
                num_cpus=cpus,
                num_gpus=0,
                include_dashboard=False,
                object_store_memory=_OBJECT_STORE,
                **options,
            )
        except Exception as error:
            if "timed out during startup" not in str(error):  # Ray raises a bare Exception
                raise
            raise UserError(
                "Ray did not start in time, as happens on an overloaded machine. The same command "
                "resumes the run, and actors=0 trains the same members without Ray"
            ) from None
    return str(context.address_info["session_dir"])
