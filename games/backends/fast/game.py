"""Fast rules behind the batched interface."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NoReturn, TypeVar

import numba
import numpy as np

from games.backends.fast import loops
from games.backends.fast.compiling import CompiledMethods
from games.backends.fast.declarations import pays_each_seat, validate
from games.backends.fast.diagnosis import explain_failure
from games.backends.fast.loops import CAPPED, HISTORY, JOINT, MOVE, STATUS, Loops
from games.backends.fast.seats import check_constant_sum, check_partners, first_seats_lead
from games.backends.fast.uncompiled import Uncompiled, narrow_into, widened
from games.backends.native import Native, hash_rows
from games.errors import StateError, UserError
from games.game import Array, Moves, States
from games.plugins.guard import explain, guard
from games.plugins.watchdog import as_users
from games.rules import TERMINAL, FastRules
from games.spec import is_scalar, spec_of

T = TypeVar("T")

_LOOPS = {  # the type of each one's last argument; None for the rules' own
    "step": numba.int64[::1],
    "legal": numba.boolean[:, ::1],
    "payoff": numba.float64[::1],
    "payoffs": numba.float64[:, ::1],
    "play_out": numba.int64[::1],
    "chance_outcomes": numba.float64[:, ::1],
    "information": None,
    "observe": numba.float32[:, ::1],
    "evaluate": numba.float64[::1],
    "evaluate_seats": numba.float64[:, ::1],
}


class Fast(Native):
    """States are rows of words, as `loops` describes. Unless `compiled`, Python runs the rules."""

    def __init__(self, rules: FastRules, compiled: bool = True) -> None:
        validate(rules)
        self.rules, self.spec, self._dtype = rules, spec_of(rules), np.dtype(rules.dtype)
        self.actions, self.players, self.observation_size = (
            rules.actions,
            rules.players,
            rules.observation_size,
        )
        self.hidden = hasattr(rules, "information")
        self.markov, self.stochastic = not self.hidden, rules.outcomes > 0
        self.has_evaluation = hasattr(rules, "evaluate")
        self.scalar, self.pays_each_seat = is_scalar(rules), pays_each_seat(rules)
        if self.scalar and self.pays_each_seat and self.players == 2:
            self.payoff_sum = float(rules.payoff_sum or 0)
        self._compiled = compiled and not numba.config.DISABLE_JIT
        self._words = -(-rules.state_size * self._dtype.itemsize // 8)  # of the rules' array
        self._has_joint = hasattr(rules, "play_simultaneous")
        self._width = self._words + self.players * self._has_joint + 2
        settings = self.spec, self.scores_capped, self._width
        self._python = Loops(Uncompiled(rules), *settings)
        with guard(f"{type(rules).__name__} could not be prepared for numba"):
            self._methods = CompiledMethods(Loops(rules, *settings), _LOOPS, [rules])
        self.version = self._methods.digest

    def compile(self) -> None:
        """Each of the rules' methods now, and not when it is first needed."""
        payoff, evaluate = ("payoffs", "evaluate_seats") if self.pays_each_seat else ("payoff", "evaluate")
        optional = [
            loop for loop in ("chance_outcomes", "information", "observe") if hasattr(self.rules, loop)
        ]
        for loop in ("step", "legal", payoff, *optional, *[evaluate] * self.has_evaluation):
            self._kernel(loop)

    def arrays(self, states: States) -> Array:
        """[batch, state_size]: a view of the rules' own arrays."""
        return np.asarray(states.view(self._dtype)[:, : self.rules.state_size])

    def start(self, count: int) -> States:
        return self._first.repeat(count, axis=0)

    def turn(self, states: States) -> Array:
        return np.asarray(states[:, STATUS].astype(np.int8) + np.int8(TERMINAL))

    def joint(self, states: States) -> Array:
        return np.asarray(states[:, STATUS] % MOVE == JOINT - TERMINAL)

    def capped(self, states: States) -> Array:
        return np.asarray(states[:, STATUS] & CAPPED > 0)

    def legal(self, states: States) -> Array:
        return self._fill("legal", states, self.actions, bool)

    def step(self, states: States, moves: Array) -> States:
        return self._advance("step", states, np.require(moves, np.int64, ["C", "W"]))

    def chance_outcomes(self, states: States) -> Moves:
        probs = self._fill("chance_outcomes", states, self.rules.outcomes, np.float64)
        rows, outcomes = np.nonzero(probs)
        return Moves(rows, outcomes, probs[rows, outcomes] / probs.sum(axis=1)[rows])

    def payoff(self, states: States) -> Array:
        if not self.pays_each_seat:
            return self._fill("payoff", states, None, np.float64) + 0.0
        self.require_scalar()
        payoffs = self._fill("payoffs", states, self.players, np.float64)
        if self.players == 2:
            # Rewards along the way may reach their sum only at the natural end.
            whole = (self.scores_capped and not self.spec.intermediate_rewards) | ~self.capped(states)
            over = whole & (self.turn(states) == TERMINAL)
            check_constant_sum(payoffs[over], self.payoff_sum, self.arrays(states[over]))
        return first_seats_lead(payoffs)

    def returns(self, states: States) -> Array:
        if self.scalar:
            return super().returns(states)
        payoffs = self._fill("payoffs", states, self.players, np.float64) + 0.0
        if self.spec.teams:
            check_partners(payoffs, self.teams, self.arrays(np.ascontiguousarray(states)))
        return payoffs

    def evaluation(self, states: States) -> Array:
        if not (self.has_evaluation and self.scalar):
            return self.payoff(states)
        if self.pays_each_seat:
            return first_seats_lead(self._fill("evaluate_seats", states, self.players, np.float64))
        return self._fill("evaluate", states, None, np.float64)

    def evaluations(self, states: States) -> Array:
        if self.scalar or not self.has_evaluation:
            return super().evaluations(states)
        return self._fill("evaluate_seats", states, self.players, np.float64)

    def play_out(self, states: States, rng: np.random.Generator) -> States:
        return self._advance("play_out", states, rng.integers(2**63, size=len(states)))

    def observe(self, states: States) -> Array:
        return self._fill("observe", states, self.observation_size, np.float32)

    def state_hashes(self, states: States) -> Array:
        if not self.spec.max_moves:  # without a limit, the number of moves so far does not matter
            states = states.copy()
            states[:, STATUS] %= MOVE
        return hash_rows(np.ascontiguousarray(states).view(np.uint64))

    def keys(self, states: States) -> Array:
        if self.markov:
            return self.state_hashes(self.without_pending(states))
        views = self._views(states)
        views[:, STATUS] = self.turn(states)
        return hash_rows(views.view(np.uint64))

    def information_state_strings(self, states: States) -> list[str]:
        if self.hidden:
            return _numbers(self.arrays(self._views(states)))
        texts = self.to_text(states) if self.spec.to_text else _numbers(self.arrays(states))
        played = (self.without_pending(states)[:, STATUS] // MOVE).tolist()
        return [f"{t} ({n})" for t, n in zip(texts, played, strict=True)] if self.spec.max_moves else texts

    def render(self, states: States) -> list[str]:
        render = getattr(self.rules, "render", self.spec.to_text)
        return list(map(str, self.map_states(render, states))) if render else _numbers(self.arrays(states))

    def map_states(self, function: Callable[[Any], T], states: States) -> list[T]:
        with guard("the rules raised"):
            return [function(widened(array)) for array in self.arrays(states.copy())]

    def state_from(self, value: Any) -> States:
        if np.shape(value) != (self.rules.state_size,):
            raise UserError(f"a state must be {self.rules.state_size} whole numbers, not {value!r}")
        states = np.zeros((1, self._width), np.int64)
        with guard("the rules raised"):
            narrow_into(self.arrays(states)[0], np.asarray(value), "the text")
        self._run_uncompiled("begin", states)
        states[:, HISTORY] = 0 if self.markov else hash_rows(states.view(np.uint64)).view(np.int64)
        return states

    @cached_property
    def _first(self) -> States:
        array = np.zeros(self.rules.state_size, self._dtype)
        with guard("start() raised"):
            self._python.rules.start(array)
        return self.state_from(array)

    def without_pending(self, states: States) -> States:
        """Rows with no trace of the earlier seats' parts of a simultaneous move, nor words for them."""
        if not self._has_joint:
            return states
        rows = np.hstack([states[:, : self._words], states[:, HISTORY:]])
        waiting = rows[:, STATUS] & JOINT > 0
        rows[waiting, STATUS] -= JOINT + MOVE * self.turn(rows[waiting]).astype(np.int64)
        return rows

    def _views(self, states: States) -> States:
        """What the mover knows, in rows like those of `without_pending`."""
        cells = 8 * (self._words + 2) // self._dtype.itemsize
        return self._fill("information", states, cells, self._dtype).view(np.int64)

    def _fill(self, loop: str, states: States, columns: int | None, dtype: Any) -> Array:
        filled = np.zeros(len(states) if columns is None else (len(states), columns), dtype)
        if filled.size and not self._succeeds(loop, np.require(states, None, ["C", "W"]), filled):
            self._blame(loop, states, np.zeros_like(filled))
        return filled

    def _advance(self, loop: str, states: States, column: Array) -> States:
        advanced = states.copy()
        if not self._succeeds(loop, advanced, column):
            self._blame(loop, states, column)
        return advanced

    def _succeeds(self, loop: str, states: States, column: Array) -> bool:
        if not self._compiled:
            self._run_uncompiled(loop, states, column)
            return True
        kernel = self._kernel(loop)
        try:
            as_users(kernel, states, states.view(self._dtype), column)
        except Exception as error:
            self._failure = error
            return False
        return True

    def _kernel(self, loop: str) -> Any:
        kernel = self._methods.kernels[loop]
        if self._compiled and not kernel.overloads:
            cells = numba.from_dtype(self._dtype)[:, ::1]
            try:
                kernel.compile((numba.int64[:, ::1], cells, cells if _LOOPS[loop] is None else _LOOPS[loop]))
            except Exception as error:  # numba's have no one class
                raise UserError(explain_failure(error, self._methods.files - {loops.__file__})) from None
        return kernel

    def _blame(self, loop: str, states: States, column: Array) -> NoReturn:
        """Compiled code knows no line numbers, so Python runs the first state that fails again."""
        rows = (slice(i, i + 1) for i in range(len(states)))
        culprit = next(
            (r for r in rows if not self._succeeds(loop, states[r].copy(), column[r].copy())), None
        )
        if culprit:
            self._run_uncompiled(loop, states[culprit].copy(), column[culprit].copy())
        problem = f"the rules raised {self._failure!r} when compiled, but not when Python ran them"
        raise StateError(problem, self.arrays(states[culprit or slice(1)])[0].tolist())

    def _run_uncompiled(self, loop: str, states: States, *columns: Array) -> None:
        for i in range(len(states)):
            one, before = states[i : i + 1], self.arrays(states)[i].tolist()
            try:
                with np.errstate(over="ignore"):
                    getattr(self._python, loop)(one, one.view(self._dtype), *(c[i : i + 1] for c in columns))
            except BaseException as error:
                # Our own checks have no line of the user's to show, and say the problem themselves.
                found, ours = explain(error), f"ValueError: {error}"
                problem = str(error) if found == ours else f"the rules raised:\n{found}"
                raise StateError(
                    problem, before if loop != "play_out" else self.arrays(one)[0].tolist()
                ) from None


def _numbers(arrays: Array) -> list[str]:
    return [" ".join(map(str, array)) for array in arrays.tolist()]
