"""The players that search, and the requests that they refuse."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from actors.players.player import Policy, normalise
from actors.search import cost, max_n
from actors.search.alpha_beta import MAX_DEPTH, search
from actors.search.evaluation import WIN, AfterstateEvaluator, Evaluator, win_draw_loss
from actors.search.uct import NODES_AT_ONCE, UCT
from actors.values.ntuples import NTuples
from games.capabilities import FusedSearch, TupleWeights
from games.compilation.compiled import Compiled, source_of
from games.game import Array, Game, States, two_player_zero_sum

_BOARDS_AT_ONCE = 1 << 10


@dataclass(frozen=True, eq=False)
class DepthLimited(Policy):
    """Uniformly random among the moves that look best `depth` moves ahead; with `first`, see `first_best`.

    It searches by max-n, which in a scalar game is minimax, and can be pruned.
    """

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
        best = values >= top - (0 if win_draw_loss(game) else max_n.ROUNDING * sizes)
        return first_best(best, np.isfinite(values), lost=top <= -WIN) if self.first else normalise(best)

    def _values(self, game: Game, states: States) -> Array:
        if not game.scalar:
            return max_n.search(game, states, self.depth)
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
        perfect = "; minimax without it plays perfectly" * game.scalar
        raise ValueError(f"depth must be from 1 to {MAX_DEPTH}, not {depth}{perfect}")
    reach = cost.deepest(game, cost.LONGEST_GAME, trained=evaluator is not None)
    if depth > reach:
        instead = f"depth={reach} or less" if reach else "mcts with few simulations, or random"
        perfect = ", or minimax with no depth for perfect play" * (isinstance(game, Compiled) and game.scalar)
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


def cannot_copy(game: Game) -> str | None:
    """Why nothing may look ahead in a simulator. It counts as hidden too, so ask this first."""
    if not game.forward_only:
        return None
    return f"looking ahead needs a copy of the state, and {game.name} cannot copy a state"


def needs_scalar(game: Game) -> str | None:
    """Why a player that takes another's gain for its own loss cannot play this game, and what can."""
    if game.scalar:
        return None
    instead = "random" if imperfect_information(game) else "maxn:depth=N or mcts"
    return f"it needs {two_player_zero_sum(game)}; use {instead}"


def require_minimax(game: Game) -> None:
    """For a player that looks ahead on one payoff."""
    _require_copies(game)
    if reason := needs_scalar(game):
        raise ValueError(reason)


def require_open(game: Game) -> None:
    _require_copies(game)
    if secret := imperfect_information(game):
        solvable = isinstance(game, Compiled) and game.scalar
        instead = "minimax without depth, an equilibrium" if solvable else "random"
        raise ValueError(f"search would reveal the {secret} of {game.name}; use {instead}")


def _require_copies(game: Game) -> None:
    if reason := cannot_copy(game):
        raise ValueError(f"{reason}; use random")


def first_best(best: Array, legal: Array, lost: Array) -> Array:
    """[batch, actions]: the lowest-numbered of the best moves, but any legal one where `lost` [batch, 1]."""
    return normalise(np.where(lost, legal, best & (best.cumsum(axis=1) == 1)))


def deduplicated(game: Game, states: States, compute: Callable[[Game, States], Array]) -> Array:
    """`compute(game, states)`, with equal states worked out once: games in step often share an opening."""
    _, firsts, copies = np.unique(game.state_hashes(states), return_index=True, return_inverse=True)
    return compute(game, states[firsts])[copies]
