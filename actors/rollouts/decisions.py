"""Trajectories for policy gradients, in which each distinct situation is observed, sent and stored once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from actors.rollouts.episodes import Episodes
from actors.rollouts.recorders import RecordTrajectories
from games.common.jit import kernel
from games.common.numbering import distinct
from games.game import Array, Game, States


@dataclass(frozen=True)
class Decisions:
    """One policy's decisions in order, one seat of one game after another.

    A situation is all that the policy can tell apart: for a table an information state, and for a
    network an observation with its legal actions.
    """

    keys: Array  # uint64 [situations]
    legal: Array  # bool [situations, actions]
    observations: Array  # float32 [situations, observation_size]; no columns for a table
    situations: Array  # [steps]
    actions: Array  # [steps]
    behaviour_probs: Array  # [steps] the action's probability when it was taken
    rewards: Array  # [steps] won by the seat between this decision and its next
    last: Array  # bool [steps] the seat's last decision; otherwise the next step is its next

    def by_situation(self, column: Array | None = None) -> Array:
        """[situations]: the sum of a column [steps], or the number of visits."""
        return np.bincount(self.situations, column, len(self.keys))

    def by_action(self, column: Array | None = None) -> Array:
        """[situations, actions]: the sum of a column [steps], or how often each action was taken."""
        cells = self.situations * np.int64(self.legal.shape[1]) + self.actions
        return np.bincount(cells, column, self.legal.size).reshape(self.legal.shape)


@dataclass(frozen=True)
class RecordDecisions:
    observations: bool

    def record(self, game: Game, episodes: Episodes, recorded: Array) -> Decisions:
        seen = RecordTrajectories(states=True).record(game, episodes, recorded)
        assert seen.states is not None
        steps = seen.actions, seen.behaviour_probs, seen.rewards, seen.last
        return self.at(game, seen.states, seen.keys, seen.legal, *steps)

    def at(self, game: Game, states: States, keys: Array, legal: Array, *steps: Array) -> Decisions:
        """The first three have a row for each step, and `steps` are the columns that follow `situations`."""
        rows, situations = distinct(keys)
        keys, legal = keys[rows], legal.take(rows, 0)
        observations = np.empty((len(rows), 0), np.float32)
        if self.observations:
            observations = np.require(game.observe(states.take(rows, 0)), np.float32, ["C", "W"])
            keys = _hash_rows(observations.view(np.uint32), legal)
        return _deduplicate(Decisions(keys, legal, observations, situations, *steps))


def merge(records: Sequence[Decisions]) -> Decisions:
    """Several jobs' decisions as one record, which is writable."""
    offsets = np.cumsum([0, *(len(record.keys) for record in records)])
    shifted = [replace(r, situations=r.situations + n) for r, n in zip(records, offsets, strict=False)]
    columns = zip(*(vars(record).values() for record in shifted), strict=True)
    return _deduplicate(Decisions(*map(np.concatenate, columns)))


def _deduplicate(seen: Decisions) -> Decisions:
    rows, numbers = distinct(seen.keys)
    if len(rows) == len(numbers):
        return seen
    return replace(
        seen,
        keys=seen.keys[rows],
        legal=seen.legal.take(rows, 0),
        observations=seen.observations.take(rows, 0),
        situations=numbers[seen.situations],
    )


@kernel
def _hash_rows(words: Array, legal: Array) -> Array:
    hashes = np.zeros(len(words), np.uint64)
    for row in range(len(words)):
        state = np.uint64(1)
        for word in words[row]:
            state = _mix(state + np.uint64(word))
        for allowed in legal[row]:
            state = _mix(state + np.uint64(allowed))
        hashes[row] = state
    return hashes


@kernel
def _mix(state: np.uint64) -> np.uint64:
    state *= np.uint64(0x9E3779B97F4A7C15)
    return state ^ (state >> np.uint64(32))
