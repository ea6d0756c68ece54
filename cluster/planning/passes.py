"""Separates the part of an update that shards divide from the rest, without running it in full.

During the update each network sees only the first row of a batch, as if there were a shard for every row.
What the other rows would have cost is timed afterwards.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple
from unittest.mock import patch

from games.lazy import Deferred
from learners.common.network import Network

if TYPE_CHECKING:
    import torch
else:
    torch = Deferred("torch")

_ENOUGH = 0.1  # seconds of a pass, after which no larger one is timed


class Pass(NamedTuple):
    network: Network
    backward: bool
    rows: int
    threaded: bool  # whether it ran beside the learner's own thread


@contextmanager
def one_row_passes(samples: dict[Network, "torch.Tensor"]) -> Iterator[list[Pass]]:
    """Yields the passes that are made meanwhile, and keeps each network's largest batch in `samples`."""
    passes: list[Pass] = []
    whole, own = Network.__call__, threading.current_thread()

    def first_row(network: Network, observations: "torch.Tensor") -> "torch.Tensor":
        if not (rows := len(observations)):
            return whole(network, observations)
        passes.append(Pass(network, torch.is_grad_enabled(), rows, threading.current_thread() is not own))
        if rows > len(samples.get(network, ())):
            samples[network] = observations
        return whole(network, observations[:1]).expand(rows, -1).contiguous()

    with patch.object(Network, "__call__", first_row):
        yield passes


def row_seconds(network: Network, backward: bool, sample: "torch.Tensor") -> float:
    """What each row after the first adds to a pass."""

    def seconds(rows: int) -> float:
        observations, began = sample[:rows].detach().clone(), time.perf_counter()
        with torch.set_grad_enabled(backward):
            outputs = network(observations)
        if outputs.requires_grad:
            trained = [each for each in network.module.parameters() if each.requires_grad]
            torch.autograd.grad(outputs.sum(), trained, allow_unused=True)
        return time.perf_counter() - began

    rows, first = 1, min(seconds(1) for _ in range(3))
    last = first
    while rows < len(sample) and last < first + _ENOUGH:
        rows = min(4 * rows, len(sample))
        last = min(seconds(rows) for _ in range(2))  # a new shape may compile a kernel
    return max(last - first, 0) / max(rows - 1, 1)
