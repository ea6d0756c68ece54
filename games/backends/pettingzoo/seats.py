"""An environment's agents as seats, which all have observations of one size and actions of one number."""

from collections.abc import Callable, Hashable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from games.errors import UserError
from games.game import Array
from games.rules import MAX_ACTIONS, MAX_PLAYERS

MASK = "action_mask"


class Breach(Exception):
    """The environment broke PettingZoo's API. Whoever catches this knows the moves."""


class Layout(NamedTuple):
    """A view is all that the mover is told, as bytes: they are quick to make, to join and to hash.

    It holds `observation_size` float32, then a byte for each action, then zeros up to a whole 64-bit word.
    An observation is the agent's own, zeros up to `features`, and then the seat, one-hot.
    """

    features: int
    players: int
    actions: int

    @property
    def observation_size(self) -> int:
        return self.features + self.players

    @property
    def width(self) -> int:
        return -(-(4 * self.observation_size + self.actions) // 8) * 8

    def legal(self, views: Array) -> Array:
        """bool [..., actions], from uint8 [..., width]."""
        return views[..., 4 * self.observation_size :][..., : self.actions].astype(bool)


class Agent(NamedTuple):
    name: Hashable
    space: spaces.Space[Any]  # of its observations, without the mask
    part: Callable[[Any], Any] | None  # takes the mask out of an observation that has one
    actions: range


class Seat:
    def __init__(self, number: int, agent: Agent, layout: Layout) -> None:
        self.number, (self.agent, self.space, self._part, self.actions) = number, agent
        self.mask_in_observation = self._part is not None
        self.features = spaces.flatdim(self.space)
        self._as_bytes = _flattener(self.space)
        rest = np.arange(self.features, layout.observation_size) == layout.features + number
        self._rest, self._all_legal = rest.astype(np.float32).tobytes(), b"\1" * len(self.actions)
        self._padding = bytes(layout.width - 4 * layout.observation_size - len(self.actions))

    def view(self, observation: Any, info: Mapping[str, Any] | None) -> bytes:
        """A copy, since environments often reuse their arrays."""
        try:
            mask = observation.get(MASK) if type(observation) is dict or self._part else None
            if mask is None and info:
                mask = info.get(MASK)
            own = self._part(observation) if self._part else observation
            if type(own) is dict and MASK in own and not isinstance(self.space, spaces.Dict):
                own = own["observation"]  # the space is declared for this part alone, as is common
            seen = self._as_bytes(own)
            legal = self._all_legal if mask is None else np.asarray(mask, bool).tobytes()
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            seen = legal = b""
        if len(seen) != 4 * self.features or not legal:
            raise Breach(f"{self.agent} observed {observation!r:.200}, which does not fit {self.space}")
        if len(legal) != len(self.actions):
            raise Breach(f"{self.agent} has {len(self.actions)} actions, but a mask of {len(legal)}")
        if 1 not in legal:
            raise Breach(f"{self.agent} is to move, but its action mask is all zeros; give it a way to pass")
        return b"".join((seen, self._rest, legal, self._padding))

    def draw(self, observation: Array) -> str:
        """Its own part of an observation, in the shape that the environment gave it."""
        own: Any = spaces.unflatten(self.space, observation[: self.features]) if self.features else "nothing"
        if np.ndim(own) == 3 and np.argmin(np.shape(own)) == 2:  # a board's planes come last
            own = np.moveaxis(own, 2, 0)
        return str(own)


def _flattener(space: spaces.Space[Any]) -> Callable[[Any], bytes]:
    """`spaces.flatten`, as float32. It is as slow as a cheap environment's move, so two spaces avoid it."""

    def flatten(observation: Any) -> bytes:
        return np.asarray(spaces.flatten(space, observation), np.float32).tobytes()

    if isinstance(space, spaces.Box):
        return lambda observation: np.asarray(observation, np.float32).tobytes()
    if isinstance(space, spaces.Discrete):
        one_hot = lru_cache(typed=True)(flatten)
        return lambda observation: one_hot(np.asarray(observation).item())
    return flatten


def seats_of(env: Any) -> tuple[list[Seat], Layout]:
    """In the order of `possible_agents`."""
    names = list(getattr(env, "possible_agents", ()))
    if not 1 <= len(set(names)) == len(names) <= MAX_PLAYERS:
        raise UserError(
            f"`possible_agents` must list from 1 to {MAX_PLAYERS} different agents, and lists {len(names)}"
        )
    agents = [Agent(name, *_observations(env, name), _actions(env, name)) for name in names]
    features = max(spaces.flatdim(agent.space) for agent in agents)
    layout = Layout(features, len(agents), max(len(agent.actions) for agent in agents))
    return [Seat(number, agent, layout) for number, agent in enumerate(agents)], layout


def _actions(env: Any, agent: Hashable) -> range:
    space = env.action_space(agent)
    if not isinstance(space, spaces.Discrete):
        raise UserError(
            f"the actions of {agent} are {space}, and only Discrete ones can be learned; "
            "wrap the environment so that it numbers its actions"
        )
    if space.n > MAX_ACTIONS:
        raise UserError(f"{agent} has {space.n:,} actions, and the limit is {MAX_ACTIONS:,}")
    return range(int(space.start), int(space.start + space.n))


def _observations(env: Any, agent: Hashable) -> tuple[spaces.Space[Any], Callable[[Any], Any] | None]:
    space = env.observation_space(agent)
    if not (isinstance(space, spaces.Space) and space.is_np_flattenable):
        raise UserError(f"the observations of {agent} are {space}, which cannot be flattened to a fixed size")
    if not (isinstance(space, spaces.Dict) and MASK in space.spaces):
        return space, None
    match [(key, part) for key, part in space.spaces.items() if key != MASK]:
        case []:
            return spaces.Box(0, 0, (0,)), lambda _: ()
        case [(key, part)]:
            return part, lambda observation: observation[key]
        case parts:
            return spaces.Dict(parts), lambda observation: observation  # `flatten` reads only those keys
