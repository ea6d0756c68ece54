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
from games.payoffs import unequal_partners, wrong_sum
from games.plugins.guard import explain
from games.plugins.watchdog import QUICK, timed
from games.rules import CHANCE, MAX_ACTIONS, MAX_MOVES, MAX_PLAYERS, SIMULTANEOUS, TERMINAL, chance_method
from games.spec import is_scalar, spec_of

T = TypeVar("T")

_REQUIRED = ("actions", "start", "turn", "legal", "play", "payoffs")

log = logging.getLogger("selfplay")


@dataclass(slots=True)
class Position:
    state: Any
    turn: int  # as the rules say, so it may be SIMULTANEOUS
    moves: tuple[int, ...]
    pending: tuple[int, ...] = ()  # the earlier seats' parts of a simultaneous move
    capped: bool = False  # the move limit made it TERMINAL, which the rules do not know
    origin: str = ""  # describes the state that `moves` lead from, unless that is the start

    @property
    def mover(self) -> int:
        return self.turn if self.turn != SIMULTANEOUS else len(self.pending)

    def action(self, move: int) -> int | tuple[int, ...]:
        """What the rules' `play` is given for this move, if it is no early part of a simultaneous one."""
        return (*self.pending, move) if self.pending else move


class Interpreted(Game):
    """States are object arrays of `Position`. What the rules return is checked before it is used."""

    def __init__(self, rules: Any) -> None:
        if missing := [name for name in _REQUIRED if not hasattr(rules, name)]:
            raise UserError(f"{type(rules).__name__} is not a game: it lacks {', '.join(missing)}")
        self.rules = rules
        self.actions = rules.actions
        self.players = getattr(rules, "players", 2)
        counts = all(isinstance(n, int | np.integer) and n > 0 for n in (self.actions, self.players))
        if not counts or self.players > MAX_PLAYERS:
            raise UserError(
                f"{type(rules).__name__}: `actions` must be a count, and `players` from 1 to {MAX_PLAYERS}"
            )
        if self.actions > MAX_ACTIONS:
            raise UserError(
                f"the game has {self.actions:,} actions, and the limit is {MAX_ACTIONS:,}; make it smaller, "
                "or split each move into several"
            )
        self.spec, self.scalar = spec_of(rules), is_scalar(rules)
        total = getattr(rules, "payoff_sum", 0) if self.scalar and self.players == 2 else 0
        if not (isinstance(total, Real) and math.isfinite(total)):
            raise UserError(f"{type(rules).__name__}: `payoff_sum` must be a number or None, not {total!r}")
        self.payoff_sum, self._warned = float(total), False
        self.markov = not hasattr(rules, "information")
        # Rules may name information states by history and still hide nothing, as OpenSpiel's do.
        self.hidden = getattr(rules, "hidden", not self.markov)
        self.describe: Callable[[Any], str] = getattr(rules, "describe", describe)
        self.has_evaluation = hasattr(rules, "evaluate")
        self._chance_method = chance_method(rules)
        self._turns = (0, CHANCE, TERMINAL, *range(1, self.players), *[SIMULTANEOUS] * (self.players > 1))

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
        return np.array([p.turn == SIMULTANEOUS and not p.pending for p in states.tolist()], bool)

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
        self.require_scalar()
        return np.array(self.each(states, self.payoff_at), np.float64)

    def returns(self, states: States) -> Array:
        if self.scalar:
            return super().returns(states)
        return np.array(self.each(states, self.payoff_at), np.float64).reshape(-1, self.players) + 0.0

    def evaluation(self, states: States) -> Array:
        if not (self.has_evaluation and self.scalar):
            return self.payoff(states)
        return np.array(self.each(states, self.evaluation_at), np.float64)

    def evaluations(self, states: States) -> Array:
        if self.scalar or not self.has_evaluation:
            return super().evaluations(states)
        return np.array(self.each(states, self.evaluation_at), np.float64).reshape(-1, self.players)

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
                return f"{','.join(map(str, position.pending)) or None}|{self._description(position)}"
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
        return len(position.moves) - len(position.pending) if self.spec.max_moves else None

    def after(self, position: Position, move: int) -> Position:
        moves = position.moves + (move,)  # noqa: RUF005 (one copy, not two)
        if len(moves) > MAX_MOVES and not self.spec.max_moves:
            raise RulesError(
                f"endless play: a game passed {MAX_MOVES:,} moves; its first follow", moves[:100]
            )
        if position.turn == SIMULTANEOUS and len(pending := (*position.pending, move)) < self.players:
            return Position(position.state, SIMULTANEOUS, moves, pending, origin=position.origin)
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

    def payoff_at(self, position: Position) -> float | list[float]:
        """The first seat's in a scalar game, and otherwise each seat's."""
        over = position.turn == TERMINAL
        if not (self.spec.intermediate_rewards or (over and (not position.capped or self.scores_capped))):
            return 0.0 if self.scalar else [0.0] * self.players
        payoffs = self._per_player("payoffs", self.rules.payoffs(position.state), position)
        if not self.scalar:
            return self._check_teams(payoffs, position)
        if self.players == 2 and self.spec.intermediate_rewards and (position.capped or not over):
            return (payoffs[0] - payoffs[1]) / 2  # their sum may be reached only at the end
        if self.players == 2 and abs(sum(payoffs) - self.payoff_sum) > 1e-9 * max(1.0, abs(payoffs[0])):
            raise RulesError(wrong_sum(payoffs, self.payoff_sum), position.moves)
        return self._from_even_split(payoffs[0])

    def evaluation_at(self, position: Position) -> float | list[float]:
        """As for `payoff_at`."""
        value = self.rules.evaluate(position.state)
        if not self.scalar:
            return self._per_player("evaluate", value, position)
        if isinstance(value, list | tuple):  # as rules with an option for the players would give it
            values = self._per_player("evaluate", value, position)
            return values[0] if self.players == 1 else (values[0] - values[1]) / 2
        if not (hasattr(value, "__float__") and math.isfinite(value)):
            raise RulesError(f"evaluate() gave {value!r}, not a finite number", position.moves)
        return float(value) - self.payoff_sum / 2

    def observation_at(self, position: Position) -> Array:
        return self._check_observation(position, self._observation(position))

    def _description(self, position: Position) -> str:
        text = self.describe(position.state)
        return f"{text} ({self.clock(position)})" if self.spec.max_moves else text

    def _per_player(self, method: str, given: Any, position: Position) -> list[float]:
        numbers = [float(number) for number in (given if np.iterable(given) else [given])]
        if len(numbers) != self.players or not all(map(math.isfinite, numbers)):
            raise RulesError(f"{method}() gave {given!r}, not one finite number per player", position.moves)
        return numbers

    def _check_teams(self, payoffs: list[float], position: Position) -> list[float]:
        for first, *partners in self.teams if self.spec.teams else ():
            for seat in partners:
                if not math.isclose(payoffs[seat], payoffs[first], abs_tol=1e-12):
                    raise RulesError(unequal_partners(payoffs, first, seat), position.moves)
        return payoffs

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
            problem = f"turn() gave {turn!r}, not a player, CHANCE, SIMULTANEOUS or TERMINAL"
            raise RulesError(f"{problem}; the rules' `players` is {self.players}", moves)
        if turn == CHANCE and not hasattr(self.rules, self._chance_method):
            problem = f"turn() gave {CHANCE}, which is CHANCE, but there is no chance_outcomes()"
            raise RulesError(f"{problem}; players are counted from 0", moves)
        capped = turn != TERMINAL and len(moves) >= (self.spec.max_moves or math.inf)
        return Position(state, TERMINAL if capped else int(turn), moves, (), bool(capped), origin)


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
