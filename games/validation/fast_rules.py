"""What is checked of fast rules: all that is of plain ones, and that numba runs them as Python does."""

from collections.abc import Callable
from typing import Any

import numpy as np

from games.backends.fast.game import Fast
from games.backends.fast.loops import MOVE, STATUS
from games.errors import RulesError, StateError
from games.game import States
from games.rules import CHANCE, SIMULTANEOUS, TERMINAL, Rules
from games.spec import GameSpec

_AUTHORS_NAMES = {"keys": "information", "evaluations": "evaluate"}


class PlainView(Rules):
    """Fast rules, compiled, as plain ones for the audit. A state is a batch of one."""

    def __init__(self, game: Fast) -> None:
        game.compile()
        self._game, self.actions, self.players = game, game.actions, game.players
        self.payoff_sum = 0.0 if game.scalar else None
        self.spec = GameSpec(intermediate_rewards=game.spec.intermediate_rewards)
        if game.hidden:
            self.information = lambda state, player: self._ask(game.information_state_strings, state, player)
        if game.observation_size:
            self.observe = lambda state, player: self._ask(game.observe, state, player)
        if game.has_evaluation:
            self.evaluate = lambda state: (game.evaluation if game.scalar else game.evaluations)(state)[0]

    def start(self) -> States:
        return self._game.start(1)

    def turn(self, state: States) -> int:
        return SIMULTANEOUS if self._game.joint(state)[0] else int(self._game.turn(state)[0])

    def legal(self, state: States, player: int) -> Any:
        return self._ask(self._game.legal, state, player).nonzero()[0].tolist()

    def chance_outcomes(self, state: States) -> list[tuple[int, float]]:
        _, outcomes, probs = self._game.chance_outcomes(state)
        return list(zip(outcomes.tolist(), probs.tolist(), strict=True))

    def play(self, state: States, action: int | tuple[int, ...]) -> States:
        after = state
        for move in action if isinstance(action, tuple) else (action,):
            after = self._game.step(after, np.array([move]))
        if not self._game.spec.max_moves:  # or the audit would never see a position repeat
            after[:, STATUS] %= MOVE
        return after

    def payoffs(self, state: States) -> Any:
        return self._game.returns(state)[0].tolist()

    def _ask(self, question: Callable[[States], Any], state: States, player: int) -> Any:
        """In a simultaneous move, of the same row with that player as its mover, so that a mutation shows."""
        later = player if player and self._game.joint(state)[0] else 0
        state[0, STATUS] += later
        try:
            return question(state)[0]
        finally:
            state[0, STATUS] -= later


def compare_with_python(game: Fast, moves: int, stride: int = 1) -> RulesError | None:
    """Play so many random moves both ways. Only Python notices a number that overflows the state.

    The other methods are compared once in every `stride` moves.
    """
    python, rng = Fast(game.rules, compiled=False), np.random.default_rng(0)
    state, line = game.start(1), list[int]()
    try:
        for played in range(moves):
            if game.turn(state)[0] == TERMINAL:
                state, line = game.start(1), []
            for method in () if played % stride else _questions(game, state):
                ours, theirs = (np.ravel(getattr(each, method)(state)) for each in (game, python))
                if ours.shape != theirs.shape or not np.allclose(
                    ours, theirs, rtol=1e-5 * (method != "keys")
                ):
                    return _differs(_AUTHORS_NAMES.get(method, method), line)
            if game.turn(state)[0] == TERMINAL:
                break
            move = game.random_moves(state, rng)
            line.append(int(move[0]))
            state, expected = game.step(state, move), python.step(state, move)
            if (state != expected).any() or not _pay_alike(game, python, state):
                return _differs("play(), turn() or payoff", line)
    except StateError as error:
        return RulesError(error.problem, line)
    return None


def _pay_alike(game: Fast, python: Fast, state: States) -> bool:
    """numba and Python may round a share of a pot differently."""
    return bool(np.allclose(game.returns(state), python.returns(state), rtol=1e-12, atol=0))


def _questions(game: Fast, state: States) -> tuple[str, ...]:
    [turn] = game.turn(state)
    if turn >= 0:
        return "legal", "observe", "keys", "evaluations"
    return ("chance_outcomes",) if turn == CHANCE else ()


def _differs(method: str, moves: list[int]) -> RulesError:
    return RulesError(
        f"compiled rules differ: {method}() gives another answer when Python runs it. Look for a number past "
        "64 bits, uint64 mixed with signed integers, an array read before it is filled, or random numbers",
        moves,
    )
