"""Single positions: their exact values, and what a player does in them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from actors.opponents.minimax import action_values, substitute
from actors.players.player import Player, Policy
from games.compilation.compiled import Compiled
from games.errors import UserError, format_moves
from games.exact.equilibrium import equilibrium, perfect_play
from games.game import Array, Game, States
from games.rules import CHANCE, TERMINAL

_AT_ONCE = 256


def solve(game: Game, moves: Sequence[int]) -> dict[str, Any]:
    """`value` and `action_values` are the game's own payoffs for `seat`: the mover, or else the first."""
    state = game.replay(moves)
    turn = int(game.turn(state)[0])
    seat, gap = max(turn, 0), 0.0
    strategy, values = None, action_values(game, state) if turn >= 0 else None
    if values is not None:
        value = float(values.max())
    elif turn == TERMINAL:
        value = float(game.payoff(state)[0])
    else:
        game = _solvable(game, moves)
        solved = equilibrium(game)
        value, gap = (float(solved.values[state[0]]) if moves else solved.value) * (1 - 2 * seat), solved.gap
        if turn >= 0:
            strategy = perfect_play(game, state)
            values = None if game.hidden else _against_equilibrium(game, state)

    def by_action(row: Array | None) -> dict[str, float] | None:
        return None if row is None else {str(a): float(row[0, a]) for a in game.moves(state).moves}

    return {
        "game": game.name,
        "moves": list(moves),
        "seat": seat,
        "value": value + game.payoff_sum / 2,
        "payoff_sum": game.payoff_sum,
        "gap": gap,
        "action_values": None if values is None else by_action(values + game.payoff_sum / 2),
        "strategy": by_action(strategy),
    }


def _solvable(game: Game, moves: Sequence[int]) -> Compiled:
    if not isinstance(game, Compiled):
        search = substitute(game)
        instead = f"`selfplay analyze {search}` gives a search's choice"
        if search == "random":
            instead = "a larger --node-budget may compile it"
        raise UserError(f"{game.name} is too large to solve; {instead}")
    if game.hidden and moves:
        raise UserError(
            f"in {game.name} a position has no value of its own, since what is hidden matters; leave out "
            "--moves, or see an equilibrium's play with `selfplay analyze minimax`"
        )
    if moves and game.joint(game.replay(moves[:-1]))[0]:
        raise UserError("the last move is half of a simultaneous one; give the second player's too")
    return game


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


def decision(game: Game, moves: Sequence[int]) -> States:
    """[1]: the state after these moves, where a player must be to move."""
    state = game.replay(moves)
    if (turn := game.turn(state)[0]) < 0:
        outcomes = format_moves(game.moves(state).moves.tolist())
        why = (
            f"chance moves next; add one of its outcomes: {outcomes}"
            if turn == CHANCE
            else "the game is over"
        )
        raise UserError(
            f"nobody is to move {f'after {format_moves(moves)}' if moves else 'at the start'}: {why}"
        )
    return state


def choices(game: Game, player: Player, states: States, seed: int) -> Array:
    """[batch, actions]: the player's probabilities or, where it has none, one seeded choice."""
    if isinstance(player, Policy):
        parts = [states[first : first + _AT_ONCE] for first in range(0, len(states), _AT_ONCE)]
        return np.concatenate([player.probabilities(game, part) for part in parts])
    return np.asarray(np.eye(game.actions)[player.act(game, states, np.random.default_rng(seed)).actions])
