"""One live environment of either API, played one decision at a time."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from numpy import ndarray
from pettingzoo.utils import wrappers

from games.backends.pettingzoo.seats import Breach, Seat
from games.rules import TERMINAL

# These only catch illegal actions and calls out of order, which we never make, and they can double the cost.
_GUARDS = wrappers.OrderEnforcingWrapper, wrappers.AssertOutOfBoundsWrapper, wrappers.TerminateIllegalWrapper


class _Seats(dict[Hashable, Seat]):
    def __missing__(self, agent: Hashable) -> Seat:
        raise Breach(f"the agent {agent!r} is not among `possible_agents`")


class Runner(ABC):
    """After `reset` and after each `step`, its attributes describe the position."""

    def __init__(self, env: Any, seats: Sequence[Seat]) -> None:
        while type(env) in _GUARDS:
            env = env.env
        self.env, self._seats = env, _Seats((seat.agent, seat) for seat in seats)
        self._mover = seats[0]
        self.turn, self.view = TERMINAL, b""
        self.returns = self._nothing = (0.0,) * len(seats)
        self.joint = False  # the first part of a move that all seats make at once
        self.choosing = False  # some of a parallel step's actions are chosen, and others not yet
        self.truncated = False  # of a finished game

    @abstractmethod
    def reset(self, seed: int) -> None: ...

    @abstractmethod
    def step(self, move: int) -> None: ...

    def _pay(self, rewards: Mapping[Hashable, Any]) -> None:
        returns = list(self.returns)
        for agent, reward in rewards.items():
            try:
                amount = float(reward.item() if type(reward) is ndarray else reward)
            except (TypeError, ValueError):
                amount = math.nan
            if not amount:
                continue
            if not math.isfinite(amount):
                raise Breach(f"the reward of {agent} is {reward!r}, not a finite number")
            returns[self._seats[agent].number] += amount
        self.returns = tuple(returns)


class AECRunner(Runner):
    """It sums `rewards` after every step, so a seat's return is up to date between its turns too."""

    def reset(self, seed: int) -> None:
        self.env.reset(seed=seed)
        self.returns = self._nothing
        self._select()

    def step(self, move: int) -> None:
        self._act(self._mover.actions[move])
        self._select()

    def _act(self, action: int | None) -> None:
        self.env.step(action)
        rewards = self.env.rewards
        for reward in rewards.values():
            if type(reward) not in (int, float) or reward:  # most are a plain 0
                self._pay(rewards)
                break

    def _select(self) -> None:
        """Go on to the next agent that has a choice. One that is done must first be stepped with None."""
        env, self.truncated = self.env, False
        while env.agents:
            agent = env.agent_selection
            terminated = env.terminations[agent]
            if not (terminated or env.truncations[agent]):
                seat = self._mover = self._seats[agent]
                observation = env.observe(agent)
                self.view = seat.view(observation, None if seat.mask_in_observation else env.infos[agent])
                self.turn = seat.number
                return
            self.truncated |= not terminated
            self._act(None)
            if agent in env.agents:
                raise Breach(f"{agent} is done, but step(None) left it in `agents`; call _was_dead_step")
        self.turn, self.view = TERMINAL, b""


class ParallelRunner(Runner):
    """The live agents choose in the order of their seats, each from what it saw before any of them chose."""

    def reset(self, seed: int) -> None:
        self.returns, self.truncated, self.choosing = self._nothing, False, False
        self._done: set[Hashable] = set()
        self._waiting: list[tuple[int, Seat, bytes]] = []
        self._begin_round(*_unpacked(self.env.reset(seed=seed), "reset", "observations, infos"))

    def step(self, move: int) -> None:
        self._actions[self._mover.agent] = self._mover.actions[move]
        self.choosing = bool(self._waiting)
        if self.choosing:
            self.turn, self._mover, self.view = self._waiting.pop()
            self.joint = False
            return
        observations, rewards, terminations, truncations, infos = _unpacked(
            self.env.step(self._actions), "step", "observations, rewards, terminations, truncations, infos"
        )
        self._pay(rewards)
        self.truncated = False
        if any(terminations.values()) or any(truncations.values()):
            terminated = {agent for agent, done in terminations.items() if done}
            truncated = {agent for agent, done in truncations.items() if done} - terminated
            self._done |= terminated | truncated
            self.truncated = bool(truncated)
        self._begin_round(observations, infos)

    def _begin_round(self, observations: Mapping[Hashable, Any], infos: Mapping[Hashable, Any]) -> None:
        self._actions: dict[Hashable, int] = {}
        self._waiting = waiting = []
        for agent in self.env.agents:
            if agent not in self._done:
                if agent not in observations:
                    raise Breach(f"{agent} is in `agents`, but was given no observation")
                seat = self._seats[agent]
                waiting.append((seat.number, seat, seat.view(observations[agent], infos.get(agent))))
        waiting.sort(reverse=True)
        self.joint = len(waiting) == len(self._seats) > 1
        if waiting:
            self.turn, self._mover, self.view = waiting.pop()
        else:
            self.turn, self.view = TERMINAL, b""


def _unpacked(result: Any, method: str, parts: str) -> Sequence[Any]:
    if not isinstance(result, tuple | list) or len(result) != parts.count(",") + 1:
        raise Breach(f"{method}() must return ({parts}), and gave {result!r:.200}")
    return result
