"""The players that search, and the requests that they refuse."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from actors.players.player import Policy, normalise
from actors.search import cost
from actors.search.alpha_beta import MAX_DEPTH, search
from actors.search.evaluation import WIN, AfterstateEvaluator, Evaluator, win_draw_loss
from actors.search.uct import NODES_AT_ONCE, UCT
from actors.values.ntuples import NTuples
from games.capabilities import FusedSearch, TupleWeights
from games.compilation.compiled import Compiled, source_of
from games.game import Array, Game, States

_BOARDS_AT_ONCE = 1 << 10


@dataclass(frozen=True, eq=False)
class DepthLimited(Policy):
    """Uniformly random among the moves that look best `depth` moves ahead; with `first`, see `first_best`."""

    depth: int
    first: bool = False
    evaluator: Evaluator | None = None

    @property
    def costly(self) -> bool:
        return True

    def probabilities(self, game: Game, states: States) -> Array:
        values = deduplicated(game, states, self._values)
        top = values.max(axis=1, keepdims=True)
        sizes = np.abs(values).max(axis=1, keepdims=True, where=np.isfinite(values), initial=0)
        best = values >= top - (
            0 if win_draw_loss(game) else 1e-11 * sizes
        )  # sums that differ only by rounding
        return first_best(best, np.isfinite(values), lost=top <= -WIN) if self.first else normalise(best)

    def _values(self, game: Game, states: States) -> Array:
        source, tuples = source_of(game), _tuples(self.evaluator)
        if not isinstance(source, FusedSearch) or (self.evaluator is not None and tuples is None):
            return search(game, states, self.depth, self.evaluator)
        boards = game.origins(states) if isinstance(game, Compiled) else states
        parts = np.array_split(boards, len(boards) // _BOARDS_AT_ONCE + 1)
        return np.concatenate([source.search(part, self.depth, tuples) for part in parts])


def _tuples(evaluator: Evaluator | None) -> TupleWeights | None:
    function = evaluator.function if isinstance(evaluator, AfterstateEvaluator) else None
    return function.arrays if isinstance(function, NTuples) and not function.cell_kinds else None


def depth_limited(game: Game, depth: int, first: bool, evaluator: Evaluator | None) -> DepthLimited:
    require_open(game)
    if not 1 <= depth <= MAX_DEPTH:
        raise ValueError(f"depth must be from 1 to {MAX_DEPTH}, not {depth}; leave it out for perfect play")
    reach = cost.deepest(game, cost.LONGEST_GAME, trained=evaluator is not None)
    if depth > reach:
        instead = f"depth={reach} or less" if reach else "mcts with few simulations, or random"
        perfect = ", or no depth for perfect play" if isinstance(game, Compiled) else ""
        raise ValueError(f"depth={depth} would run for hours in {game.name}; use {instead}{perfect}")
    return DepthLimited(depth, first, evaluator)


def mcts(game: Game, simulations: int = 1000) -> UCT:
    require_open(game)
    if simulations < 1:
        raise ValueError(f"simulations must be at least 1, not {simulations}")
    if simulations >= NODES_AT_ONCE or cost.mcts_seconds(game, simulations) > cost.LONGEST_GAME:
        most = cost.most_simulations(game, cost.LONGEST_GAME)
        instead = f"simulations={most} or fewer" if most else "random"
        raise ValueError(f"simulations={simulations} would run for hours in {game.name}; use {instead}")
    return UCT(simulations)


def imperfect_information(game: Game) -> str | None:
    """What a player of this game cannot see, if anything."""
    return "hidden information" if game.hidden else "simultaneous moves" if game.simultaneous else None


def require_open(game: Game) -> None:
    if secret := imperfect_information(game):
        instead = "minimax without depth, an equilibrium" if isinstance(game, Compiled) else "random"
        raise ValueError(f"search would reveal the {secret} of {game.name}; use {instead}")


def first_best(best: Array, legal: Array, lost: Array) -> Array:
    """[batch, actions]: the lowest-numbered of the best moves, but any legal one where `lost` [batch, 1]."""
    return normalise(np.where(lost, legal, best & (best.cumsum(axis=1) == 1)))


def deduplicated(game: Game, states: States, compute: Callable[[Game, States], Array]) -> Array:
    """`compute(game, states)`, with equal states worked out once: games in step often share an opening."""
    _, firsts, copies = np.unique(game.state_hashes(states), return_index=True, return_inverse=True)
    return compute(game, states[firsts])[copies]
