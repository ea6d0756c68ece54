"""A Ray of one's own, which keeps to loopback and leaves nothing behind."""

import os
import secrets
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ray

from cluster.distributed.private_names import embedded_start
from games.errors import UserError

_OBJECT_STORE = 512 << 20  # bytes, taken only as they are used; Ray's default is 30% of the memory
_LONGEST_TEMP_DIR = 32  # Ray appends about 70 characters, and a socket's path has at most 103
_SETTINGS = {
    "RAY_worker_niceness": "0",
    "RAY_process_group_cleanup_enabled": "0",  # workers stay in our process group
    # Batches up to this size come back in the reply, which on one machine is quicker than the object store.
    "RAY_max_direct_call_object_size": str(4 << 20),
    # glibc would hand each such reply's memory back, and fault it in again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
    "RAY_ROTATION_MAX_BYTES": str(10 << 20),  # for each log; Ray's default allows 3 GB
    "RAY_ROTATION_BACKUP_COUNT": "1",
}


@contextmanager
def embedded_ray(cpus: int, options: dict[str, Any], gpus: bool = False) -> Iterator[None]:
    """`options` go to `ray.init`. The session's folder is removed, unless its logs may explain a crash."""
    os.environ.update(_SETTINGS)
    if "RAY_AUTH_TOKEN_PATH" not in os.environ and not Path("~/.ray/auth_token").expanduser().exists():
        # Ray would save one in the home folder, which may be read-only, and say so on the terminal.
        os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    if len(os.environ.get("RAY_TMPDIR") or os.environ.get("TMPDIR", "")) + len("/ray") > _LONGEST_TEMP_DIR:
        os.environ["RAY_TMPDIR"] = "/tmp"
    folder = None
    try:
        with _process_group() as group:
            try:
                folder = _start(cpus, gpus, group, options)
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


def _start(cpus: int, gpus: bool, group: int, options: dict[str, Any]) -> str:
    """Returns the session's folder, with its logs and spilt objects."""
    with embedded_start(group):
        try:
            context: Any = ray.init(
                "local",
                num_cpus=cpus,
                num_gpus=None if gpus else 0,  # Ray counts those that CUDA_VISIBLE_DEVICES allows
                resources={"TPU": 0},  # on finding one, Ray would ask a metadata address about it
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
