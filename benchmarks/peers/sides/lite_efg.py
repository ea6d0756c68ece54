"""LiteEFG, on OpenSpiel's games. What it calls exploitability is each seat's term of NashConv."""

import LiteEFG
import pyspiel
from LiteEFG.baselines import CFRplus

from benchmarks.peers.sides import fastest, timed


def exploitability(game: str, seconds: float) -> dict:
    """Of uniform play, which is where CFR+ starts."""
    set_up, (tree, solver) = timed(lambda: _load(game))
    taken, value = fastest(lambda: _measure(tree, solver, "default"), seconds)
    return {"seconds": taken, "set_up": set_up, "exploitability": value}


def cfr_plus(iterations: int, seconds: float) -> dict:
    tree, solver = _load("leduc_poker")
    for number in range(1, iterations + 1):
        solver.update_graph(tree)
        for _ in range(number**2):  # its plain average then weighs the iterates as ours does
            tree.update_strategy(solver.current_strategy())
    average, last = (_measure(tree, solver, which) for which in ("avg-iterate", "default"))

    def iterate() -> None:
        solver.update_graph(tree)
        tree.update_strategy(solver.current_strategy())

    return {"seconds": fastest(iterate, seconds)[0], "exploitability": average, "last_iterate": last}


def _load(game: str) -> tuple[LiteEFG.Environment, CFRplus.graph]:
    tree, solver = LiteEFG.OpenSpielEnv(pyspiel.load_game(game), regenerate=True), CFRplus.graph()
    tree.set_graph(solver)
    _measure(tree, solver, "default")  # the first call finishes the set-up
    return tree, solver


def _measure(tree: LiteEFG.Environment, solver: CFRplus.graph, which: str) -> float:
    return sum(tree.exploitability(solver.current_strategy(), which)) / 2
