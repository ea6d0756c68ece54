"""Training two networks at once, on a core each."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def side_by_side(first: Callable[[T], R], second: Callable[[T], R], items: Sequence[T]) -> list[tuple[R, R]]:
    """`[(first(item), second(item)) for item in items]`, for functions that change nothing that both use.

    Each gets the items in order and has one thread, so its arithmetic is the same on any number of cores.
    """
    import torch

    thread = ThreadPoolExecutor(1, initializer=torch.set_num_threads, initargs=(1,))
    try:
        seconds = thread.map(second, items)
        return list(zip([first(item) for item in items], seconds, strict=True))
    finally:
        thread.shutdown(cancel_futures=True)
