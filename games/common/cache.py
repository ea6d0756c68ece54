"""Arrays that are slow to compute, kept on disk. Deleting the cache is always safe."""

import contextlib
import hashlib
import os
import uuid
from collections.abc import Callable
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from games.common.hashing import digest
from games.game import Array
from games.lazy import Deferred

platformdirs = Deferred("platformdirs")

FORMAT = 1


def cache_directory() -> Path:
    return Path(os.environ.get("SELFPLAY_CACHE") or platformdirs.user_cache_dir("selfplay-league"))


def cached(kind: str, key: str, compute: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """The stored arrays for this key, computed afresh if they are missing or damaged."""
    name = hashlib.sha256(f"{FORMAT}|{key}".encode()).hexdigest()[:32]
    path = cache_directory() / f"{kind}-{name}.safetensors"
    with contextlib.suppress(OSError, SafetensorError), safe_open(path, "numpy") as file:
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        if (file.metadata() or {}).get("digest") == digest(arrays):
            return arrays
    arrays = {name: np.asarray(array, order="C") for name, array in compute().items()}
    partial = path.with_suffix(f".{uuid.uuid4().hex}.partial")
    with contextlib.suppress(OSError, SafetensorError):  # a full or read-only disk only costs time
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            save_file(arrays, partial, {"digest": digest(arrays)})
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    return arrays
