"""What a player does in single positions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from actors.players.player import EXPECTED_PAYOFF, Player, Policy, sample
from actors.players.transcripts import Line, StatefulPlayer, TranscriptPolicy, act_after, resignations
from games.compilation.unmerged import Unmerged
from games.errors import UserError, format_moves
from games.game import Array, Game, States
from games.plugins.user_code import UserCode
from games.rules import CHANCE

_AT_ONCE = 256


class Decision(NamedTuple):
    action: int
    probabilities: Array | None  # [actions]; None if the player cannot say
    value: float | None  # the final payoff that it expects, in the game's own payoffs
    resigned: bool = False


def position_of(game: Game, position: Any) -> States:
    """[1]: from the game's text form or, for a user's rules, from one of their own states."""
    if game.forward_only:
        raise UserError(f"{game.name} can only be played from its start; give the moves, and no position")
    own = UserCode.is_reference(game.name)
    if isinstance(position, str) and (game.spec.from_text or not own):
        return game.from_text(position)
    if not own:
        raise UserError(f"a position of {game.name} is text, not {position!r}")
    return game.state_from(position)


def require_no_history(name: str, game: Game, player: Player) -> None:
    """`game` and `player` may be as `unmerge_for` gives them."""
    if isinstance(player, StatefulPlayer) or isinstance(game, Unmerged):
        raise UserError(f"{name} needs the moves from the start of the game, and cannot play from a position")


def decision(game: Game, moves: Sequence[int], start: States | None = None) -> States:
    """[1]: the state after these moves, where a player must be to move."""
    state = game.replay(moves, start)
    if (turn := game.turn(state)[0]) < 0:
        names = game.legal_names(state).values()
        why = (
            f"chance moves next; add one of its outcomes: {format_moves(names)}"
            if turn == CHANCE
            else "the game is over"
        )
        if turn == CHANCE and game.forward_only:
            why = f"chance's first moves make a game's seed; add one from {min(names)} to {max(names)}"
        first = "at the start" if start is None else "in this position"
        raise UserError(
            f"nobody is to move {f'after {game.format_line(moves, start)}' if moves else first}: {why}"
        )
    return state


def decide(game: Game, player: Player, state: States, line: Line, rng: np.random.Generator) -> Decision:
    """In one state [1]. Only a `StatefulPlayer` reads the `line` that leads there from the start."""
    if isinstance(player, Policy):
        probabilities, values = player.probabilities_and_values(game, state)
        choice = sample(probabilities, rng)
    elif isinstance(player, TranscriptPolicy):
        probabilities, values = player.probabilities_after(game, [line]), None
        choice = sample(probabilities, rng)
    else:
        choice = act_after(game, player, state, [line], rng)
        probabilities, values = None, choice.notes.get(EXPECTED_PAYOFF)
    return Decision(
        int(choice.actions[0]),
        None if probabilities is None else probabilities[0],
        own_value(game, values, 0),
        bool(resignations(choice)[0]),
    )


def own_value(game: Game, values: Array | None, row: int) -> float | None:
    """One of a player's values in the game's own payoffs, if it has one there."""
    return None if values is None or np.isnan(values[row]) else float(values[row]) + game.payoff_sum / 2


def has_probabilities(player: Player) -> bool:
    """Whether `choices` gives them, when it is told the lines."""
    return isinstance(player, Policy | TranscriptPolicy)


def choices(
    game: Game, player: Player, states: States, seed: int, lines: Sequence[Line] | None = None
) -> Array:
    """[batch, actions]: the player's probabilities or, where it has none, one seeded choice.

    `lines` lead to the states. A player that resigns has a row of zeros.
    """
    return choices_and_values(game, player, states, seed, lines)[0]


def choices_and_values(
    game: Game, player: Player, states: States, seed: int, lines: Sequence[Line] | None = None
) -> tuple[Array, Array | None]:
    """Also the final payoff [batch] that each mover expects, if the player has an estimate."""
    parts = [slice(first, first + _AT_ONCE) for first in range(0, len(states), _AT_ONCE)]
    if isinstance(player, Policy):
        rows, values = zip(
            *(player.probabilities_and_values(game, states[part]) for part in parts), strict=True
        )
        return np.concatenate(rows), None if values[0] is None else np.concatenate(values)
    if lines and isinstance(player, TranscriptPolicy):
        return np.concatenate([player.probabilities_after(game, lines[part]) for part in parts]), None
    choice = act_after(game, player, states, lines, np.random.default_rng(seed))
    played = (choice.actions[:, None] == np.arange(game.actions)) & ~resignations(choice)[:, None]
    return played.astype(np.float64), choice.notes.get(EXPECTED_PAYOFF)
