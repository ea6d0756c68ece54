"""Loops that apply fast rules to a batch of states. Python runs them as they are, and numba compiles them.

A row of int64 words holds the rules' array, then a hash of the moves so far, then a status. Each loop gets
the rows twice: as `words`, and as `cells` of the rules' own type.

If the rules have simultaneous moves, a word for each seat comes before the hash. These hold the pending
actions, out of the rules' sight until the last seat has chosen, and are 0 at all other times.
"""

from typing import Any

import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numba.np.arrayobj import populate_array

from games.game import Array
from games.rules import CHANCE, MAX_MOVES, SIMULTANEOUS, TERMINAL
from games.spec import GameSpec

HISTORY, STATUS = -2, -1
# A status is the mover less TERMINAL, plus these for the cap, during a simultaneous move, and for each move.
CAPPED, JOINT, MOVE = 1 << 8, 1 << 9, 1 << 16


class Loops:
    """What the rules return is checked here, so that no bug of theirs can spoil memory or go unseen."""

    def __init__(self, rules: Any, spec: GameSpec, scores_capped: bool, width: int) -> None:
        self.rules, self.size, self.players = rules, rules.state_size, rules.players
        self.actions, self.outcomes, self.observation_size = (
            rules.actions,
            rules.outcomes,
            rules.observation_size,
        )
        self.fill_probs = getattr(rules, "chance_outcomes", _no_chance)
        self.play_one = getattr(rules, "play", _no_play)
        self.play_all = getattr(rules, "play_simultaneous", _no_play)
        self.keeps_history, self.has_joint = (
            hasattr(rules, "information"),
            hasattr(rules, "play_simultaneous"),
        )
        self.max_moves, self.caps = spec.max_moves or MAX_MOVES, bool(spec.max_moves)
        self.scores_capped, self.always_paid = scores_capped, bool(spec.intermediate_rewards)
        self.pending_end = width + HISTORY

    def begin(self, words: Array, cells: Array) -> None:
        for i in range(len(words)):
            words[i, STATUS] = self._status(row(cells, i, self.size))

    def step(self, words: Array, cells: Array, moves: Array) -> None:
        for i in range(len(words)):
            self._play(words, cells, i, moves[i])

    def legal(self, words: Array, cells: Array, masks: Array) -> None:
        for i in range(len(words)):
            mask = row(masks, i, self.actions)
            self.rules.legal(row(cells, i, self.size), turn_of(words, i), mask)
            _count_legal(mask)

    def chance_outcomes(self, words: Array, cells: Array, probs: Array) -> None:
        for i in range(len(words)):
            self._weigh(row(cells, i, self.size), row(probs, i, self.outcomes))

    def payoff(self, words: Array, cells: Array, payoffs: Array) -> None:
        for i in range(len(words)):
            if self._is_paid(words[i, STATUS]):
                payoffs[i] = _finite(self.rules.payoff(row(cells, i, self.size)))

    def payoffs(self, words: Array, cells: Array, payoffs: Array) -> None:
        for i in range(len(words)):
            if self._is_paid(words[i, STATUS]):
                self.rules.payoffs(row(cells, i, self.size), row(payoffs, i, self.players))
                for seat in range(self.players):
                    _finite(payoffs[i, seat])

    def evaluate(self, words: Array, cells: Array, values: Array) -> None:
        for i in range(len(words)):
            values[i] = _finite(self.rules.evaluate(row(cells, i, self.size)))

    def evaluate_seats(self, words: Array, cells: Array, values: Array) -> None:
        for i in range(len(words)):
            self.rules.evaluate(row(cells, i, self.size), row(values, i, self.players))
            for seat in range(self.players):
                _finite(values[i, seat])

    def observe(self, words: Array, cells: Array, observations: Array) -> None:
        for i in range(len(words)):
            observation, finite = row(observations, i, self.observation_size), True
            player = max(turn_of(words, i), 0)  # an afterstate is the only player's
            self.rules.observe(row(cells, i, self.size), player, observation)
            for j in range(len(observation)):
                finite &= abs(observation[j]) < np.inf
            if not finite:
                raise ValueError("observe() gave a number that is not finite")

    def information(self, words: Array, cells: Array, views: Array) -> None:
        for i in range(len(words)):
            self.rules.information(row(cells, i, self.size), turn_of(words, i), row(views, i, self.size))

    def play_out(self, words: Array, cells: Array, seeds: Array) -> None:
        """Each game draws from its own seed, so one that fails can be played again alone."""
        masks, probs = np.empty((1, self.actions), np.bool_), np.empty((1, max(self.outcomes, 1)))
        for i in range(len(words)):
            seed = seeds[i]
            while turn_of(words, i) != TERMINAL:
                seed = _mix(seed, 1)
                draw, state = (seed & 0xFFFFFFFFFFFFF) / 2**52, row(cells, i, self.size)
                if turn_of(words, i) == CHANCE:
                    move = self._roll(state, row(probs, 0, self.outcomes), draw)
                else:
                    move = self._choose(state, turn_of(words, i), row(masks, 0, self.actions), draw)
                self._play(words, cells, i, move)

    def _is_paid(self, status: int) -> bool:
        ending = status & (MOVE - 1)  # which is 0 at the rules' own end
        return self.always_paid or ending == 0 or (self.scores_capped and ending == CAPPED)

    def _choose(self, state: Array, player: int, mask: Array, draw: float) -> int:
        mask[:] = False
        self.rules.legal(state, player, mask)
        pick, seen, action = int(draw * _count_legal(mask)), 0, 0
        for j in range(len(mask)):  # without a branch, which could not be predicted
            seen += int(mask[j])
            action += int(seen <= pick)
        return action

    def _roll(self, state: Array, probs: Array, draw: float) -> int:
        probs[:] = 0
        self._weigh(state, probs)
        outcome = 0
        for j in range(len(probs)):
            if probs[j] > 0 and draw >= 0:
                outcome, draw = j, draw - probs[j]
        return outcome

    def _weigh(self, state: Array, probs: Array) -> None:
        self.fill_probs(state, probs)
        total = 0.0
        for j in range(len(probs)):
            total += probs[j] if probs[j] >= 0 else np.nan
        if not abs(total - 1) < 1e-9:
            raise ValueError("chances must be 0 or more and sum to 1")

    def _play(self, words: Array, cells: Array, i: int, move: int) -> None:
        before = turn_of(words, i)
        if before == TERMINAL or not 0 <= move < (self.outcomes if before == CHANCE else self.actions):
            raise ValueError("illegal move")
        if self.keeps_history:
            words[i, HISTORY] = _mix(words[i, HISTORY], move + 1)
        state, played = row(cells, i, self.size), words[i, STATUS] // MOVE + 1
        if self.has_joint and words[i, STATUS] & JOINT:
            pending = row(words, i, self.pending_end)[-self.players :]
            pending[before] = move
            if before + 1 < self.players:
                words[i, STATUS] += MOVE + 1  # the next seat's part, which no limit cuts off
                return
            self.play_all(state, pending)
            pending[:] = 0
        else:
            self.play_one(state, move)
        status = self._status(state)
        if status and played >= self.max_moves:
            if not self.caps:
                raise ValueError("endless play: a game did not end. Give its spec a `max_moves`")
            status = CAPPED
        words[i, STATUS] = played * MOVE + status

    def _status(self, state: Array) -> int:
        turn = np.int64(self.rules.turn(state))
        if turn == SIMULTANEOUS and self.players > 1:
            if not self.has_joint:
                raise ValueError(
                    "turn() gave SIMULTANEOUS, but there is no play_simultaneous(state, actions)"
                )
            return JOINT - TERMINAL
        if turn == CHANCE and not self.outcomes:
            raise ValueError("turn() gave CHANCE, but the rules have no `outcomes`")
        if not (turn == TERMINAL or CHANCE <= turn < self.players):
            raise ValueError(
                "turn() gave neither a player, CHANCE nor TERMINAL; seats are 0 to `players` - 1"
            )
        return int(turn) - TERMINAL


def turn_of(words: Array, i: int) -> int:
    return int(words[i, STATUS] & (CAPPED - 1)) + TERMINAL


def _no_chance(state: Array, probs: Array) -> None:
    """numba compiles a branch even if it is never taken."""


def _no_play(state: Array, move: Any) -> None:
    raise ValueError("turn() gave a player or CHANCE, but there is no play(state, move)")


def _count_legal(mask: Array) -> int:
    count = 0
    for j in range(len(mask)):
        count += int(mask[j])
    if not count:
        raise ValueError("no legal move, but the game is not over")
    return count


def _finite(value: float) -> float:
    if not abs(float(value)) < np.inf:
        raise ValueError("a payoff or an evaluation is not finite")
    return float(value)


def _mix(seed: Any, step: int) -> Any:
    """SplitMix64's mixer, on int64."""
    mixed = np.uint64(seed) + np.uint64(step) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(mixed ^ (mixed >> np.uint64(31)))


def row(rows: Array, i: int, length: int) -> Array:
    """Compiled, this view has no reference count to keep, and a length that the compiler knows."""
    return rows[i, :length]


row.has_overload = True  # type: ignore[attr-defined]


@overload(row, jit_options={"forceinline": True})
def _compiled_row(rows, i, length):  # type: ignore[no-untyped-def]
    return lambda rows, i, length: _borrow(rows, i, length)


@intrinsic  # type: ignore[untyped-decorator]
def _borrow(typing: Any, rows: Any, i: Any, length: Any) -> Any:
    kind = rows.copy(ndim=1)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = context.make_array(rows)(context, builder, arguments[0])
        view, width = context.make_array(kind)(context, builder), builder.extract_value(whole.shape, 1)
        size = cgutils.intp_t(context.get_abi_sizeof(context.get_data_type(rows.dtype)))
        start = builder.gep(whole.data, [builder.mul(arguments[1], width)])
        populate_array(view, data=start, shape=[arguments[2]], strides=[size], itemsize=size, meminfo=None)
        return view._getvalue()

    return kind(rows, i, length), generate
