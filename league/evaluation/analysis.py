"""The exact values of single positions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from actors.opponents.minimax import action_values, can_solve, substitute
from actors.players.plans import PlanPolicy
from games.compilation.compiled import Compiled, source_of
from games.compilation.subgame import affordable_nodes, compile_subgame
from games.errors import UserError
from games.exact.equilibrium import equilibrium, perfect_play
from games.exact.factored_equilibrium import factored_equilibrium
from games.factorisation.form import factorable_rules, factorisation_of, overall_size
from games.game import Array, Game, States
from games.loading import default_budget
from games.rules import TERMINAL

_BEYOND_COMPILING = 10**7  # information states, each of which has many nodes


def solve(
    game: Game, moves: Sequence[int], position: str | None = None, budget: int | None = None
) -> dict[str, Any]:
    """`value` and `action_values` are the game's own payoffs for `seat`: the mover, or else the first.

    The moves follow `position`, a text form, or else the start. In a game that is too large to compile,
    what is left from there may have `budget` nodes.
    """
    if game.inexact:
        raise UserError(f"{game.name} cannot be solved, because {game.inexact}")
    game.require_scalar("solving")
    game = game if position is None else source_of(game)
    start, whole = None if position is None else game.from_text(position), not moves and position is None
    state = game.replay(moves, start)
    turn, names = int(game.turn(state)[0]), game.legal_names(state)
    if turn != TERMINAL and not whole:
        _require_a_value(game, moves, start)
        if not (isinstance(game, Compiled) or can_solve(game)):
            game = _subgame(game, state, budget)
            state = game.start(1)
    seat, gap = max(turn, 0), 0.0
    strategy, values = None, action_values(game, state) if turn >= 0 else None
    if values is not None:
        value = float(values.max())
    elif turn == TERMINAL:
        value = float(game.payoff(state)[0])
    elif isinstance(game, Compiled):
        solved = equilibrium(game)
        value, gap = (solved.value if whole else float(solved.values[state[0]])) * (1 - 2 * seat), solved.gap
        if turn >= 0:
            strategy = perfect_play(game, state)
            values = None if game.hidden else _against_equilibrium(game, state)
    elif factorisation_of(game):
        value, gap, plans = factored_equilibrium(game)
        strategy = PlanPolicy(plans).probabilities(game, state) if turn >= 0 else None
    else:
        later = "" if game.hidden else "--moves can give a position near its end, and "
        raise UserError(f"{game.name} is too large to solve{overall_size(game)}; {later}{_instead(game)}")

    def by_action(row: Array | None) -> dict[str, float] | None:
        return None if row is None else {str(action): float(row[0, action]) for action in names}

    return {
        "game": game.name,
        "position": position,
        "moves": list(moves),
        "seat": seat,
        "value": value + game.payoff_sum / 2,
        "payoff_sum": game.payoff_sum,
        "gap": gap,
        "action_values": None if values is None else by_action(values + game.payoff_sum / 2),
        "strategy": by_action(strategy),
        "action_names": {str(action): name for action, name in names.items() if turn >= 0},
    }


def _require_a_value(game: Game, moves: Sequence[int], start: States | None) -> None:
    if game.hidden:
        raise UserError(
            f"in {game.name} a position has no value of its own, since what is hidden matters; leave out "
            "--moves and --position, or see an equilibrium's play with `selfplay analyze minimax`"
        )
    if moves and game.joint(game.replay(moves[:-1], start))[0]:
        raise UserError("the last move is half of a simultaneous one; give the second player's too")


def _subgame(game: Game, state: States, budget: int | None) -> Compiled:
    budget = min(default_budget(game), affordable_nodes(game)) if budget is None else budget
    if (subgame := compile_subgame(game, state, budget)) is None:
        raise UserError(
            f"this position of {game.name} is too large to solve, with over {budget:,} nodes to come; "
            f"{_instead(game)}"
        )
    return subgame


def _instead(game: Game) -> str:
    if (rules := factorable_rules(game)) and rules.count_information_states() > _BEYOND_COMPILING:
        return "training still gives a lower bound on each member's exploitability"
    if (search := substitute(game)) == "random":
        return "a larger --node-budget may compile it"
    return f"`selfplay analyze {search}` gives a search's choice"


def _against_equilibrium(game: Compiled, state: States) -> Array:
    """[1, actions]: the mover's value of each action, in a game with simultaneous moves."""
    solved, legal = equilibrium(game).values, game.moves(state).moves
    children, values = game.step(np.repeat(state, len(legal)), legal), np.zeros((1, game.actions))
    if game.joint(state)[0]:
        rows, replies, _ = game.moves(children)
        probs = perfect_play(game, children)[rows, replies]
        values[0, legal] = np.bincount(rows, probs * solved[game.step(children[rows], replies)])
    else:
        values[0, legal] = solved[children] * (1 - 2 * int(game.turn(state)[0]))
    return values
