"""Sends large weights as their difference from some that were sent before, where few of them have changed."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from games.game import Array

_WORD = np.dtype(np.uint32)
_BASES = 2  # sizes of player for which one is kept
_SAMPLED = 1021  # every so many words, to pass quickly over weights that have all changed


@dataclass
class _Base:
    words: Array
    stored: Any
    sent: int  # bytes, with those of its patches
    uses: int = 1


class Patcher:
    """Each patch is against a whole base, so an actor needs no patch but the latest.

    They grow as the weights drift, so a new base is sent once one would cost more than the mean so far.
    """

    def __init__(self, store: Callable[[Array], Any]) -> None:
        self._store = store
        self._bases: OrderedDict[int, _Base] = OrderedDict()  # by size

    def pack(self, data: Array) -> tuple[Any, Any]:
        """The stored arguments of `patched`, for these bytes."""
        words, tail = data[: len(data) // 4 * 4].view(_WORD), data[len(data) // 4 * 4 :]
        base = self._bases.get(len(data))
        if base and (words[::_SAMPLED] != base.words[::_SAMPLED]).mean() < 0.5:
            changed = words != base.words
            patch = np.concatenate([words[changed].view(np.uint8), tail, np.packbits(changed)])
            if len(patch) < base.sent / base.uses:
                base.sent, base.uses = base.sent + len(patch), base.uses + 1
                return base.stored, self._store(patch)
        self._bases.pop(len(data), None)
        self._bases[len(data)] = base = _Base(words, self._store(data), len(data))
        if len(self._bases) > _BASES:
            self._bases.popitem(last=False)
        return base.stored, None


def patched(base: Array, patch: Array | None) -> Array:
    if patch is None:
        return base
    data, (count, odd) = base.copy(), divmod(len(base), 4)
    mask = len(patch) - -(-count // 8)
    changed = np.unpackbits(patch[mask:], count=count).view(bool)
    data[: 4 * count].view(_WORD)[changed] = patch[: mask - odd].view(_WORD)
    data[4 * count :] = patch[mask - odd : mask]
    return data
