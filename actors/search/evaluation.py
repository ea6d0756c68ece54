"""What a position is worth where a search stops."""

from abc import ABC, abstractmethod
from typing import Protocol, runtime_checkable

import numpy as np

from actors.values.functions import ValueFunction
from games.capabilities import WIN as WIN
from games.game import Array, Game, States
from games.rules import CHANCE, TERMINAL


@runtime_checkable
class Evaluator(Protocol):
    def values(self, game: Game, states: States) -> Array:
        """float [batch]: the first seat's expected final payoff, in states where a player is to move."""


class AfterstateEvaluator(ABC):
    """An evaluator that also knows states where chance is to move, so a search need not average there."""

    function: ValueFunction

    @abstractmethod
    def values(self, game: Game, states: States) -> Array: ...


def win_draw_loss(game: Game) -> bool:
    """Games are only won, drawn or lost, and nothing is averaged: so a win can outrank any evaluation."""
    return game.scalar and not (game.stochastic or game.graded)


def final_values(game: Game, states: States, depths: Array) -> Array:
    """[batch] of finished games, reached with `depths` moves to spare: a sooner win is worth more."""
    payoffs = game.payoff(states)
    return np.sign(payoffs) * (WIN + depths) if win_draw_loss(game) else payoffs


def leaf_values(game: Game, states: States, evaluator: Evaluator | None) -> Array:
    """[batch] of unfinished games, by the evaluator or else by the game's own evaluation."""
    values = game.evaluation(states) if evaluator is None else _expected(game, states, evaluator)
    return np.clip(values, -WIN / 2, WIN / 2)


def _expected(game: Game, states: States, evaluator: Evaluator) -> Array:
    """Most evaluators know only states where a player is to move, so chance is averaged over first."""
    if isinstance(evaluator, AfterstateEvaluator):
        return evaluator.values(game, states)
    turn, values = game.turn(states), np.empty(len(states))
    values[turn == TERMINAL] = game.payoff(states[turn == TERMINAL])
    if (turn >= 0).any():
        values[turn >= 0] = evaluator.values(game, states[turn >= 0])
    if len(rolling := states[turn == CHANCE]):
        rows, outcomes, probs = game.chance_outcomes(rolling)
        after = _expected(game, game.step(rolling[rows], outcomes), evaluator)
        values[turn == CHANCE] = np.bincount(rows, probs * after)
    return values
