"""The check that stands between a policy's table and any number measured from it."""

from games.common.jit import kernel
from games.compilation.tree import Tree
from games.game import Array


def check_table(tree: Tree, table: Array) -> None:
    """Refuse what is not a policy. The NaN of a diverged network would otherwise never be exploited."""
    if table.shape != tree.legal.shape:
        raise ValueError(f"a table for this game has the shape {tree.legal.shape}, not {table.shape}")
    if (info := _first_fault(tree.legal, table)) >= 0:
        raise ValueError(
            f"a policy gives {table[info].tolist()} in information state {info}, "
            f"which is no distribution over the legal actions {tree.legal[info].nonzero()[0].tolist()}"
        )


@kernel
def _first_fault(legal: Array, table: Array) -> int:
    for info in range(len(table)):
        inside = everywhere = 0.0
        for action in range(table.shape[1]):
            inside += table[info, action] * legal[info, action]
            everywhere += abs(table[info, action])
        if not (abs(inside - 1) < 1e-5 and everywhere - inside < 1e-9):
            return info
    return -1
