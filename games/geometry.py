"""Lines and blocks of cells on a rectangular board. Cells are numbered row by row from the top left."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

_LONGEST_LINE = 6  # that one tuple reads
_MOST_PATTERNS = 1 << 16  # that a block's cells may show


def lines(rows: int, columns: int, k: int) -> NDArray[Any]:
    """[lines, k]: every k cells in a row, a column or a diagonal."""
    found = {
        tuple((row + i * down) * columns + column + i * across for i in range(k))
        for down, across in ((0, 1), (1, 0), (1, 1), (1, -1))
        for row in range(rows - (k - 1) * down)
        for column in range(columns)
        if 0 <= column + (k - 1) * across < columns
    }
    return np.array(sorted(found))


def slots(rows: int, columns: int, gravity: bool) -> NDArray[Any]:
    """[actions, height]: the cells that an action fills, in order. Under gravity an action is a column."""
    cells = np.arange(rows * columns)
    return (cells.reshape(rows, columns)[::-1].T if gravity else cells[:, None]).copy()


def covering_tuples(
    rows: int, columns: int, k: int, cell_kinds: int, images: NDArray[Any]
) -> list[tuple[int, ...]]:
    """The lines of k and the blocks of 2×3 and 2×4 cells, less each other's `images` [symmetries, cells]."""
    grid, length = np.arange(rows * columns).reshape(rows, columns), min(k, _LONGEST_LINE)
    groups = [sliding_window_view(lines(rows, columns, k), length, axis=1).reshape(-1, length)]
    for height, width in ((2, 3), (3, 2), (2, 4), (4, 2)):
        if height <= rows and width <= columns and cell_kinds ** (height * width) <= _MOST_PATTERNS:
            groups.append(sliding_window_view(grid, (height, width)).reshape(-1, height * width))
    turned = (np.sort(images[:, group]).swapaxes(0, 1).tolist() for group in groups)
    return sorted({tuple(min(shapes)) for group in turned for shapes in group})
