"""A game told move by move, with its boards and the judgement of each move."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from actors.players.history import unmerge_for
from actors.players.player import Player, Policy
from games.board import Board, board_of, write_stones
from games.game import Game, States
from games.rules import CHANCE, TERMINAL
from league.evaluation.review import Judgement, review, states_along
from league.reporting.formatting import figure, percent

_STEPS_SHOWN = 300  # the last of a longer game


@dataclass(frozen=True)
class Step:
    """The position after a move."""

    caption: str
    picture: str  # as text
    own: bool  # the move was made in the seat from which the game is told
    stones: str | None = None  # x, o or . for each cell, if there is a board
    last: int | None = None  # the move's cell
    better: int | None = None  # that of a better move
    value: float | None = None  # for that seat
    note: str = ""  # on a move that could be bettered
    blunder: bool = False


@dataclass(frozen=True)
class Replay:
    title: str
    description: str
    steps: list[Step]
    board: dict[str, Any] | None = None  # its layout
    method: str = ""  # how the moves were judged


@dataclass(frozen=True)
class Telling:
    """A game to tell, from one seat."""

    moves: Sequence[int]
    names: Sequence[str]  # by seat
    seat: int
    opening: int = 0  # how many of the moves were random
    player: Player | None = None  # in that seat and its partners', if its probabilities should be told


def annotate(game: Game, telling: Telling, judge: Player | None, title: str, description: str) -> Replay:
    """It shows all, hidden parts too. `judge` is as for `review`."""
    moves = list(telling.moves)
    first, states = max(0, len(moves) - _STEPS_SHOWN), states_along(game, moves)
    board = None if game.hidden else board_of(game)
    judged, method = review(game, moves, judge, first)
    if game.scalar and game.payoff_sum:
        method += f" Payoffs count from half of the {game.payoff_sum:g}."
    values = _values(game, states, judged, telling.seat) if judged else {}
    shares, steps = _probabilities(game, telling), []
    for ply in range(first, len(moves) + 1):
        state, before = states[ply : ply + 1], states[ply - 1 : ply]
        step = Step(f"After {first:,} moves" if first else "The start", game.render(state)[0], False)
        if ply > first:
            step = _with_caption(step, game, telling, before, ply - 1, shares.get(ply - 1))
            step = _with_marks(step, game, board, before, moves[ply - 1], judged.get(ply - 1))
        stones = write_stones(board.stones(state)[0]) if board else None
        steps.append(replace(step, value=values.get(ply), stones=stones))
    if game.turn(states[-1:])[0] == TERMINAL:
        ending = _ending(game, states[-1:], telling)
        steps.append(replace(steps[-1], caption=ending, own=True, better=None, note="", blunder=False))
    return Replay(title, description, steps, board.layout() if board else None, method)


def _values(game: Game, states: States, judged: dict[int, Judgement], seat: int) -> dict[int, float]:
    """For one seat of a scalar game, by the number of moves made."""
    movers = 1 - 2 * game.turn(states).astype(int)
    before_chance = {ply + 1: each.value - int(movers[ply]) * each.loss for ply, each in judged.items()}
    values = before_chance | {ply: each.value for ply, each in judged.items()}
    if game.turn(states[-1:])[0] == TERMINAL:
        values[len(states) - 1] = float(game.payoff(states[-1:])[0])
    return {ply: (1 - 2 * seat) * value + 0.0 for ply, value in values.items()}


def _with_caption(
    step: Step, game: Game, telling: Telling, before: States, ply: int, share: float | None
) -> Step:
    turn, [called] = int(game.turn(before)[0]), game.move_names(before, np.array([telling.moves[ply]]))
    if turn == CHANCE:
        return replace(step, caption=f"Chance draws {called}")
    if ply < telling.opening:
        return replace(step, caption=f"The random opening plays {called}")
    habit = "" if share is None else f", as it does here {percent(share)} of the time"
    return replace(step, caption=f"{telling.names[turn]} plays {called}{habit}", own=turn == telling.seat)


def _with_marks(
    step: Step, game: Game, board: Board | None, before: States, move: int, judged: Judgement | None
) -> Step:
    better = judged and judged.better
    if board and game.turn(before)[0] >= 0:
        [stones] = board.stones(before)
        cells = [None if each is None else board.cell(stones, each) for each in (move, better)]
        step = replace(step, last=cells[0], better=cells[1])
    if judged is None or better is None:
        return step
    [name] = game.move_names(before, np.array([better]))
    best = judged.value * (1 - 2 * int(game.turn(before)[0])) + 0.0
    exactly = f"{name} was worth exactly {figure(best)}, and this is worth {figure(best - judged.loss)}"
    roughly = f"the search finds {name} better by about {judged.loss:.2g}"
    note = f"{'A blunder' if judged.blunder else 'Inaccurate'}: {exactly if judged.exact else roughly}."
    return replace(step, note=note, blunder=judged.blunder)


def _probabilities(game: Game, telling: Telling) -> dict[int, float]:
    """Of each of the player's own moves, by its place in the game."""
    if telling.player is None:
        return {}
    game, [player] = unmerge_for(game, telling.player)
    states = states_along(game, telling.moves)[:-1]
    team = game.teams[game.side_of(telling.seat)]
    plies = np.flatnonzero(np.isin(game.turn(states), team))[-_STEPS_SHOWN:]
    if not (isinstance(player, Policy) and len(plies)):
        return {}
    shares = player.probabilities(game, states[plies])[np.arange(len(plies)), np.take(telling.moves, plies)]
    return dict(zip(plies.tolist(), shares.tolist(), strict=True))


def _ending(game: Game, final: States, telling: Telling) -> str:
    payoff, name = float(game.payoff_of(final, telling.seat)[0]), telling.names[telling.seat]
    limit = " at the move limit" * bool(game.capped(final)[0])
    if game.side_count == 1:
        return f"{name if game.players == 1 else 'The team'} scores {figure(payoff)}{limit}"
    if not game.scalar:
        paid = zip(telling.names, game.returns(final)[0].tolist(), strict=True)
        return f"The game ends{limit}. " + "; ".join(f"{name} gets {figure(own + 0.0)}" for name, own in paid)
    stake = f" {figure(abs(payoff))}" * game.graded
    return f"{name} {'wins' if payoff > 0 else 'loses'}{stake}{limit}" if payoff else f"A draw{limit}"
