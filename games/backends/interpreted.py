"""Plain Python rules behind the batched interface, stepped as they are."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain
from numbers import Real
from typing import Any, TypeVar

import numpy as np

from games.backends.describe import describe
from games.common.hashing import hash_text
from games.errors import RepeatedAction, RulesError, StateError, UserError, format_moves
from games.game import Array, Game, Moves, States
from games.plugins.guard import explain
from games.plugins.watchdog import QUICK, timed
from games.rules import CHANCE, MAX_ACTIONS, MAX_MOVES, SIMULTANEOUS, TERMINAL, chance_method
from games.spec import spec_of

T = TypeVar("T")

_REQUIRED = ("actions", "start", "turn", "legal", "play", "payoffs")

log = logging.getLogger("selfplay")


@dataclass(slots=True)
class Position:
    state: Any
    turn: int  # as the rules say, so it may be SIMULTANEOUS
    moves: tuple[int, ...]
    pending: int | None = None  # the first seat's half of a simultaneous move
    capped: bool = False  # the move limit made it TERMINAL, which the rules do not know
    origin: str = ""  # describes the state that `moves` lead from, unless that is the start

    @property
    def mover(self) -> int:
        return self.turn if self.turn != SIMULTANEOUS else int(self.pending is not None)

    def action(self, move: int) -> int | tuple[int, int]:
        """What the rules' `play` is given for this move."""
        return move if self.pending is None else (self.pending, move)


class Interpreted(Game):
    """States are object arrays of `Position`. What the rules return is checked before it is used."""

    def __init__(self, rules: Any) -> None:
        if missing := [name for name in _REQUIRED if not hasattr(rules, name)]:
            raise UserError(f"{type(rules).__name__} is not a game: it lacks {', '.join(missing)}")
        self.rules = rules
        self.actions = rules.actions
        self.players = getattr(rules, "players", 2)
        if not isinstance(self.actions, int | np.integer) or self.actions < 1 or self.players not in (1, 2):
            raise UserError(f"{type(rules).__name__}: `actions` must be a count, and `players` 1 or 2")
        if self.actions > MAX_ACTIONS:
            raise UserError(
                f"the game has {self.actions:,} actions, and the limit is {MAX_ACTIONS:,}; make it smaller, "
                "or split each move into several"
            )
        self.spec = spec_of(rules)
        total = getattr(rules, "payoff_sum", 0) if self.players == 2 else 0
        if not (isinstance(total, Real) and math.isfinite(total)):
            raise UserError(f"{type(rules).__name__}: `payoff_sum` must be a number, not {total!r}")
        self.payoff_sum, self._warned = float(total), False
        self.markov = not hasattr(rules, "information")
        # Rules may name information states by history and still hide nothing, as OpenSpiel's do.
        self.hidden = getattr(rules, "hidden", not self.markov)
        self.describe: Callable[[Any], str] = getattr(rules, "describe", describe)
        self.has_evaluation = hasattr(rules, "evaluate")
        self._chance_method = chance_method(rules)
        self._turns = (0, CHANCE, TERMINAL, 1, SIMULTANEOUS) if self.players == 2 else (0, CHANCE, TERMINAL)

    @timed(QUICK)
    def each(self, states: States, function: Callable[..., T], *columns: Any) -> list[T]:
        """Map over positions; an error in the rules comes back with its traceback and the moves."""
        results: list[T] = []
        try:
            results.extend(map(function, states.tolist(), *columns))
        except BaseException as error:
            if _is_complete(error):
                raise
            raise raised(error, states[min(len(results), len(states) - 1)].moves) from None
        return results

    def start(self, count: int) -> States:
        [first] = self.each(_objects([Position(None, 0, ())]), lambda _: self._at(self.rules.start(), ()))
        return _objects([first] * count)

    def turn(self, states: States) -> Array:
        return np.array([position.mover for position in states.tolist()], np.int8)

    def joint(self, states: States) -> Array:
        return np.array([p.turn == SIMULTANEOUS and p.pending is None for p in states.tolist()], bool)

    def capped(self, states: States) -> Array:
        return np.array([position.capped for position in states.tolist()], bool)

    def legal(self, states: States) -> Array:
        rows = self.each(states, lambda p: list(self.rules.legal(p.state, p.mover)))
        actions = list(chain.from_iterable(rows))
        plain = all(rows) and set(map(type, actions)) == {int}
        if not (plain and min(actions) >= 0 and max(actions) < self.actions):
            self.each(states, self._check_actions, rows)
        mask = np.zeros((len(states), self.actions), bool)
        counts = np.fromiter(map(len, rows), np.int64, len(rows))
        mask[np.repeat(np.arange(len(rows)), counts), np.array(actions, np.int64)] = True
        if not self._warned and np.count_nonzero(mask) < len(actions):
            row, self._warned = int((mask.sum(axis=1) < counts).argmax()), True
            log.warning("%s", RepeatedAction.among(rows[row], states[row].moves))
        return mask

    def step(self, states: States, moves: Array) -> States:
        return _objects(self.each(states, self.after, moves.tolist()))

    def chance_outcomes(self, states: States) -> Moves:
        found = [
            (row, *pair)
            for row, pairs in enumerate(self.each(states, self.chance_outcomes_at))
            for pair in pairs
        ]
        rows, outcomes, probs = np.array(found, np.float64).reshape(-1, 3).T
        return Moves(rows.astype(np.int64), outcomes.astype(np.int64), probs)

    def payoff(self, states: States) -> Array:
        return np.array(self.each(states, self.payoff_at), np.float64)

    def evaluation(self, states: States) -> Array:
        if not self.has_evaluation:
            return self.payoff(states)
        return np.array(self.each(states, self.evaluation_at), np.float64)

    def information_state_strings(self, states: States) -> list[str]:
        if self.markov:
            return self.each(states, self._description)
        return self.each(states, lambda p: describe(self.rules.information(p.state, p.mover)))

    def keys(self, states: States) -> Array:
        named = zip(states, self.information_state_strings(states), strict=True)
        return np.array([hash_text(f"{position.mover}|{name}") for position, name in named], np.uint64)

    def observe(self, states: States) -> Array:
        rows = self.each(states, self._observation)
        if set(map(len, rows)) != {self.observation_size}:
            self.each(states, self._check_observation, rows)
        batch = np.array(rows, np.float32).reshape(len(states), self.observation_size)
        if not np.isfinite(batch).all():
            self.each(states, self._check_observation, rows)
        return batch

    def state_hashes(self, states: States) -> Array:
        def text(position: Position) -> str:
            if self.markov:
                return f"{position.pending}|{self._description(position)}"
            return f"{position.origin}{position.moves}"

        return np.array([hash_text(name) for name in self.each(states, text)], np.uint64)

    def render(self, states: States) -> list[str]:
        render = getattr(self.rules, "render", self.spec.to_text or self.describe)
        return self.each(states, lambda p: str(render(p.state)))

    def map_states(self, function: Callable[[Any], T], states: States) -> list[T]:
        return self.each(states, lambda p: function(p.state))

    def state_from(self, value: Any) -> States:
        given = _objects([Position(value, 0, ())])
        return _objects(self.each(given, lambda _: self._at(value, (), f"{self.describe(value)}|")))

    def clock(self, position: Position) -> int | None:
        """The moves so far, under a limit. Equal states are then one node only if these are equal too."""
        return len(position.moves) - (position.pending is not None) if self.spec.max_moves else None

    def after(self, position: Position, move: int) -> Position:
        moves = position.moves + (move,)  # noqa: RUF005 (one copy, not two)
        if len(moves) > MAX_MOVES and not self.spec.max_moves:
            raise RulesError(
                f"endless play: a game passed {MAX_MOVES:,} moves; its first follow", moves[:100]
            )
        if position.turn == SIMULTANEOUS and position.pending is None:
            return Position(position.state, SIMULTANEOUS, moves, move, origin=position.origin)
        try:
            return self._at(self.rules.play(position.state, position.action(move)), moves, position.origin)
        except BaseException as error:
            if _is_complete(error):
                raise
            raise raised(error, moves, " on the last move") from None

    def actions_at(self, position: Position) -> list[int]:
        actions = self._check_actions(position, list(self.rules.legal(position.state, position.mover)))
        if len(set(actions)) < len(actions) == self.actions and max(actions) <= 1:
            raise RulesError(
                f"legal() gave {list(map(int, actions))}, which looks like a mask; give the number of each "
                "legal action, once",
                position.moves,
            )
        return actions

    def chance_outcomes_at(self, position: Position) -> list[tuple[int, float]]:
        given = getattr(self.rules, self._chance_method)(position.state)
        pairs = sorted((o, float(p)) for o, p in (given.items() if isinstance(given, dict) else given))
        total = math.fsum(chance for _, chance in pairs)
        if not abs(total - 1) < 1e-9 or any(chance < 0 for _, chance in pairs):
            raise RulesError(
                f"chances must be 0 or more and sum to 1; these sum to {total:.10g}", position.moves
            )
        outcomes = {o for o, _ in pairs if isinstance(o, int | np.integer) and 0 <= o < 2**31}
        if len(outcomes) < len(pairs):
            raise RulesError("chance outcomes must be distinct whole numbers from 0", position.moves)
        return [(outcome, chance / total) for outcome, chance in pairs if chance > 0]

    def payoff_at(self, position: Position) -> float:
        if position.turn != TERMINAL or (
            position.capped and self.players == 2 and not self.spec.score_capped
        ):
            return 0.0
        given = self.rules.payoffs(position.state)
        payoffs = [float(payoff) for payoff in (given if np.iterable(given) else [given])]
        if len(payoffs) != self.players or not all(map(math.isfinite, payoffs)):
            raise RulesError(f"payoffs() gave {given!r}, not one finite number per player", position.moves)
        if self.players == 2 and abs(sum(payoffs) - self.payoff_sum) > 1e-9 * max(1.0, abs(payoffs[0])):
            found = f"the payoffs are {payoffs[0]:.10g} and {payoffs[1]:.10g}"
            raise RulesError(
                f"not constant-sum: {found}, but should sum to {self.payoff_sum:.10g}"
                if self.payoff_sum
                else f"not zero-sum: {found}. If they always have one sum, give the rules that `payoff_sum`",
                position.moves,
            )
        return self._from_even_split(payoffs[0])

    def evaluation_at(self, position: Position) -> float:
        value = self.rules.evaluate(position.state)
        if not (hasattr(value, "__float__") and math.isfinite(value)):
            raise RulesError(f"evaluate() gave {value!r}, not a finite number", position.moves)
        return float(value) - self.payoff_sum / 2

    def observation_at(self, position: Position) -> Array:
        return self._check_observation(position, self._observation(position))

    def _description(self, position: Position) -> str:
        text = self.describe(position.state)
        return f"{text} ({self.clock(position)})" if self.spec.max_moves else text

    def _from_even_split(self, payoff: float) -> float:
        """A draw must come to exactly 0, though 0.15 is not half of 0.1 + 0.2, and never to -0."""
        half = self.payoff_sum / 2
        return 0.0 if math.isclose(payoff, half, rel_tol=1e-12) else payoff - half

    def _check_actions(self, position: Position, actions: list[int]) -> list[int]:
        if not actions:
            raise RulesError(
                f"no legal move for player {position.mover}, but the game is not over", position.moves
            )
        for action in actions:
            if (
                not (type(action) is int or isinstance(action, np.integer | IntEnum))
                or not 0 <= action < self.actions
            ):
                raise RulesError(
                    f"legal() gave {action!r}; actions are 0 to {self.actions - 1}", position.moves
                )
        return actions

    def _observation(self, position: Position) -> Array:
        player = max(position.mover, 0)  # an afterstate is the only player's
        return np.array(self.rules.observe(position.state, player), np.float32).ravel()

    def _check_observation(self, position: Position, row: Array) -> Array:
        self.observation_size = self.observation_size or len(row)
        if len(row) != self.observation_size or not np.isfinite(row).all():
            raise RulesError(
                f"observe() must always give {self.observation_size} finite numbers", position.moves
            )
        return row

    def _at(self, state: Any, moves: tuple[int, ...], origin: str = "") -> Position:
        turn = self.rules.turn(state)
        if turn not in self._turns:
            raise RulesError(f"turn() gave {turn!r}, not a player, CHANCE, SIMULTANEOUS or TERMINAL", moves)
        if turn == CHANCE and not hasattr(self.rules, self._chance_method):
            problem = f"turn() gave {CHANCE}, which is CHANCE, but there is no chance_outcomes()"
            raise RulesError(f"{problem}; players are 0 and 1", moves)
        capped = turn != TERMINAL and len(moves) >= (self.spec.max_moves or math.inf)
        return Position(state, TERMINAL if capped else int(turn), moves, None, bool(capped), origin)


def raised(error: BaseException, moves: tuple[int, ...], when: str = "") -> RulesError:
    """The bug behind an error that was caught around the rules. As in `explain`, a stop is raised again."""
    if isinstance(error, RulesError):
        return error
    if isinstance(error, StateError):
        return RulesError(error.problem, moves)
    return RulesError(f"the rules raised{when}:\n{explain(error, f'Moves: {format_moves(moves)}')}", moves)


def _is_complete(error: BaseException) -> bool:
    """Whether it is a message that needs no moves added."""
    return isinstance(error, UserError) and not isinstance(error, StateError)


def _objects(positions: list[Position]) -> States:
    return np.fromiter(positions, object, len(positions))
