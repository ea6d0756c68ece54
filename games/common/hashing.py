"""Hashes that are stored, and so are the same in every process and release."""

import hashlib
from collections.abc import Mapping

import numpy as np

from games.game import Array


def digest(arrays: Mapping[str, Array], text: str = "") -> str:
    """SHA-256 over `text` and the arrays' names, types, shapes and contents."""
    hashed = hashlib.sha256(text.encode())
    for name, array in sorted(arrays.items()):
        hashed.update(f"|{name}|{array.dtype.str}|{array.shape}|".encode())
        hashed.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return hashed.hexdigest()


def hash_text(text: str) -> int:
    """64 bits, by which a table knows an information state."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little")
