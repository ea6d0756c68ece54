"""Data-parallel passes through a network. Importing this imports torch.

A batch is cut into a fixed number of shards, and their gradients are added up over a fixed tree. So the bits
depend on the number of shards, but not on how many processes they are spread over.

The process of rank 0 holds the learner, and works out the loss from the outputs of all the shards. The others
`serve`: they are sent weights and rows, and keep nothing from one step to the next.
"""

import threading
import weakref
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from actors.networks.architecture import Architecture
from games.errors import UserError
from learners.common.process_group import ProcessGroup

_ALONE = ProcessGroup()
_declared: weakref.WeakValueDictionary[Architecture, nn.Module] = weakref.WeakValueDictionary()
_group = _ALONE
_shared: dict[Architecture, nn.Module] = {}  # the networks that all the group's processes have, in one order
_lock = threading.Lock()  # a learner may train two networks in a thread each
_slots: list[weakref.ref["_Pass"]] = []


class _Order(NamedTuple):
    """What rank 0 tells the others to do."""

    backward: bool
    network: int  # its place in `_shared`
    slot: int  # where they keep the graph between the two passes
    rows: int
    shards: int
    bfloat16: bool
    training: bool


def declare(architecture: Architecture, module: nn.Module) -> None:
    """A network that may be spread over a group which this process joins later."""
    _declared.setdefault(architecture, module)


def join(group: ProcessGroup) -> None:
    """Each process must first have made the same learner, so that they all have its networks."""
    global _group, _shared
    _group, _shared = group, dict(_declared)


def forward(module: nn.Module, observations: Tensor, bfloat16: bool) -> Tensor:
    with torch.autocast(observations.device.type, torch.bfloat16) if bfloat16 else nullcontext():
        outputs: Tensor = module(observations)
    return outputs.float()


def sharded_forward(
    architecture: Architecture, module: nn.Module, observations: Tensor, bfloat16: bool, shards: int
) -> Tensor:
    """As `forward`. The outputs can be differentiated once, with respect to the weights."""
    group, network = (_group, list(_shared).index(architecture)) if architecture in _shared else (_ALONE, 0)
    rows, training = len(observations), torch.is_grad_enabled()
    if training and observations.requires_grad:
        raise UserError("with shards, no gradient flows back into a network's input; make one module of both")
    with _exclusive(group):
        slot = next((index for index, held in enumerate(_slots) if not held()), len(_slots))
        order = _Order(False, network, slot, rows, min(shards, rows), bfloat16, training)
        _announce(group, order)
        own = _Pass(group, order, architecture, module)
        _slots[slot : slot + 1] = [weakref.ref(own)]
        outputs = own.forward(observations)
    return _Summed.apply(outputs, own, *own.parameters) if training else outputs  # type: ignore[no-untyped-call]


def serve() -> None:
    """In a process other than rank 0: do its part of every pass, for as long as the group lasts."""
    networks, message = list(_shared.items()), torch.zeros(len(_Order._fields), dtype=torch.int64)
    replicas: dict[int, dict[int, nn.Module]] = defaultdict(dict)  # by network, then slot
    passes: dict[int, _Pass] = {}
    while True:
        order = _Order(*_group.receive(message, 0)().tolist())
        if order.backward:
            passes.pop(order.slot).backward(None)
            continue
        (architecture, module), copies = networks[order.network], replicas[order.network]
        if order.slot not in copies:
            copies[order.slot] = deepcopy(module)
        passes[order.slot] = _Pass(_group, order, architecture, copies[order.slot])
        with torch.set_grad_enabled(bool(order.training)):
            passes[order.slot].forward(None)


@contextmanager
def _exclusive(group: ProcessGroup) -> Iterator[None]:
    """An error leaves the others in the middle of a pass, so a later one would wait for ever."""
    with _lock:
        if group.failure:
            raise group.failure
        try:
            yield
        except BaseException as error:
            group.failure = error if group.size > 1 else None
            raise


def _announce(group: ProcessGroup, order: _Order) -> None:
    for rank in range(1, group.size):
        group.send(torch.tensor(order), rank)


class _Pass:
    """One batch, forwards and backwards. All processes make the same calls, but only rank 0 has arguments."""

    def __init__(
        self, group: ProcessGroup, order: _Order, architecture: Architecture, module: nn.Module
    ) -> None:
        self.group, self.order, self._architecture, self._module = group, order, architecture, module
        self.parameters = [parameter for parameter in module.parameters() if parameter.requires_grad]
        ranks = min(group.size, order.shards)
        self._owners = [shard * ranks // order.shards for shard in range(order.shards)]
        edges = [shard * order.rows // order.shards for shard in range(order.shards + 1)]
        self._rows = [end - start for start, end in pairwise(edges)]
        self._outputs: dict[int, Tensor] = {}

    def forward(self, observations: Tensor | None) -> Tensor:
        own = self._scatter(observations, self._architecture.inputs)
        if self.group.size > 1:
            self.group.broadcast(list(self._module.state_dict().values()))
        for shard, rows in own.items():
            self._outputs[shard] = forward(self._module, rows, bool(self.order.bfloat16))
        outputs = self._gather({shard: outputs.detach() for shard, outputs in self._outputs.items()})
        self.group.flush()
        return outputs

    def backward(self, upstream: Tensor | None) -> Tensor | None:
        """From the gradient at the outputs to that of the weights, as one vector."""
        total = self._sum(self._scatter(upstream, self._architecture.outputs), 0, self.order.shards)
        self.group.flush()
        return total

    def _sum(self, upstream: dict[int, Tensor], first: int, end: int) -> Tensor | None:
        """The gradient of these shards, in the process that owns the first."""
        if not any(first <= shard < end for shard in upstream):
            return None
        if end - first == 1:
            gradients = torch.autograd.grad(
                self._outputs.pop(first), self.parameters, upstream[first], materialize_grads=True
            )
            return torch.cat([gradient.reshape(-1) for gradient in gradients])
        middle = (first + end) // 2
        left, right = self._sum(upstream, first, middle), self._sum(upstream, middle, end)
        if first not in upstream:
            if right is not None:
                self.group.send(right, self._owners[first])
            return None
        assert left is not None
        return left.add_(self.group.receive(left, self._owners[middle])() if right is None else right)

    def _scatter(self, whole: Tensor | None, width: int) -> dict[int, Tensor]:
        """This process's shards. Each is a copy, since a sum's rounding may depend on its rows' alignment."""
        if whole is None:
            own = [shard for shard, owner in enumerate(self._owners) if owner == self.group.rank]
            return {shard: self.group.receive(self._blank(shard, width), 0)() for shard in own}
        parts = dict(enumerate(torch.split(whole.float(), self._rows)))
        for shard, owner in enumerate(self._owners):
            if owner:
                self.group.send(parts.pop(shard), owner)
        return {shard: rows.clone(memory_format=torch.contiguous_format) for shard, rows in parts.items()}

    def _gather(self, own: dict[int, Tensor]) -> Tensor:
        if self.group.rank:
            for outputs in own.values():
                self.group.send(outputs, 0)
            return torch.empty(0)
        others = [
            self.group.receive(self._blank(shard, self._architecture.outputs), owner)
            for shard, owner in enumerate(self._owners)
            if owner
        ]
        return torch.cat([*own.values(), *(received() for received in others)])

    def _blank(self, shard: int, width: int) -> Tensor:
        return torch.empty(self._rows[shard], width, device=self.parameters[0].device)


class _Summed(torch.autograd.Function):
    """Gives a pass's outputs the gradient that its shards add up to."""

    @staticmethod
    def forward(context: Any, outputs: Tensor, own: _Pass, *parameters: Tensor) -> Tensor:
        context.own = own
        return outputs.clone()

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        own: _Pass = vars(context).pop("own")  # which frees its slot
        with _exclusive(own.group):
            _announce(own.group, own.order._replace(backward=True))
            total = own.backward(upstream)
        assert total is not None
        parts = torch.split(total, [parameter.numel() for parameter in own.parameters])
        return None, None, *(part.view_as(each) for part, each in zip(parts, own.parameters, strict=True))
