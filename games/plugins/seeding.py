"""Makes a user's code repeat even if it draws from the global generators of Python, numpy or torch."""

import random
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b
from typing import Any

import numpy as np

_lock = threading.RLock()  # threads share the generators


@contextmanager
def seeded(*sources: np.random.Generator | np.ndarray | str) -> Iterator[None]:
    """The global generators depend on `sources` alone, and are put back afterwards.

    A generator is only read, so that what it gives next is unchanged.
    """
    hashed = blake2b(digest_size=4 * 3)
    for source in sources:
        if isinstance(source, np.ndarray):
            hashed.update(source.tobytes())
        else:
            hashed.update((source if isinstance(source, str) else str(source.bit_generator.state)).encode())
    # All three are Mersenne twisters, so each gets a seed of its own.
    seeds = np.frombuffer(hashed.digest(), "<u4").tolist()
    torch = getattr(sys.modules.get("torch"), "default_generator", None)
    with _lock:
        python_state, numpy_state = random.getstate(), _numpy_state()
        torch_state = torch.get_state() if torch else None
        try:
            random.seed(seeds[0])
            np.random.seed(seeds[1])  # noqa: NPY002
            if torch:
                torch.manual_seed(seeds[2])
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002
            if torch:
                torch.set_state(torch_state)


def _numpy_state() -> Any:
    state: Any = np.random.get_state(legacy=False)  # noqa: NPY002
    if state["bit_generator"] == "MT19937":  # numpy restores a list four times as fast as its own array
        state["state"]["key"] = state["state"]["key"].tolist()
    return state
