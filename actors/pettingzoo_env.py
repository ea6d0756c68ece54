"""A game as a PettingZoo environment, in which every seat is an agent."""

from typing import Any, TypeAlias

import numpy as np

from games.errors import UserError, format_moves
from games.game import Array, Game, States
from games.loading import load_game
from games.rules import CHANCE, TERMINAL

try:
    from gymnasium import spaces
    from pettingzoo import AECEnv, ParallelEnv
except ImportError:
    raise UserError("GameAECEnv and GameParallelEnv need PettingZoo: pip install pettingzoo") from None

Observation: TypeAlias = dict[str, Array]


class _Table:
    """What the two APIs share: the spaces, chance, and paying each seat what it has won since last time."""

    def __init__(self, game: str | Game, render_mode: str | None = None) -> None:
        self.game = load_game(game) if isinstance(game, str) else game
        if render_mode not in (None, "ansi"):
            raise UserError(f"render_mode must be 'ansi' or None, not {render_mode!r}")
        if not self.game.observation_size:
            raise UserError(f"{self.game.name} is too large for one-hot observations; give it an observe()")
        self.render_mode = render_mode
        self.metadata = {"name": self.game.name, "render_modes": ["ansi"], "is_parallelizable": False}
        self.possible_agents = [f"player_{seat}" for seat in range(self.game.players)]
        self.agents: list[str] = []
        self.observation_spaces = {agent: self._observation_space() for agent in self.possible_agents}
        self.action_spaces: dict[str, spaces.Space[Any]] = {
            agent: spaces.Discrete(self.game.actions) for agent in self.possible_agents
        }
        self._rng = np.random.default_rng()
        self._state, self._paid = self.game.start(1), np.zeros(self.game.players)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def render(self) -> str | None:
        """The whole state as text, hidden parts included."""
        return self.game.render(self._state)[0] if self.render_mode else None

    def close(self) -> None:
        pass

    def _observation_space(self) -> spaces.Space[Any]:
        largest = float(np.finfo(np.float32).max)  # rules promise only finite numbers
        observation = spaces.Box(-largest, largest, (self.game.observation_size,))
        return spaces.Dict(
            observation=observation, action_mask=spaces.Box(0, 1, (self.game.actions,), np.int8)
        )

    def _start(self, seed: int | None) -> None:
        self._rng = self._rng if seed is None else np.random.default_rng(seed)
        self.agents, self._paid = self.possible_agents[:], np.zeros(self.game.players)
        self._state = self._after_chance(self.game.start(1))

    def _after_chance(self, state: States) -> States:
        while self._turn(state) == CHANCE:
            state = self.game.step(state, self.game.sample_outcomes(state, self._rng))
        return state

    def _after(self, state: States, action: Any) -> States:
        agent, legal = self.possible_agents[self._turn(state)], self.game.legal(state)[0]
        if not (self.action_spaces[agent].contains(action) and legal[int(action)]):
            raise ValueError(f"{agent} may not play {action!r}; legal: {format_moves(np.flatnonzero(legal))}")
        return self.game.step(state, np.array([int(action)]))

    def _turn(self, state: States) -> int:
        return int(self.game.turn(state)[0])

    def _seen(self, state: States) -> Observation:
        """By the mover."""
        mask = self.game.legal(state)[0].astype(np.int8)  # as `action_space.sample(mask)` wants it
        return {"observation": np.array(self.game.observe(state)[0]), "action_mask": mask}

    def _blank(self, may_act: bool) -> Observation:
        """For an agent with no choice to make. If it must act even so, any action will do."""
        mask = np.full(self.game.actions, may_act, np.int8)
        return {"observation": np.zeros(self.game.observation_size, np.float32), "action_mask": mask}

    def _settle(self) -> tuple[dict[str, float], dict[str, bool], dict[str, bool]]:
        """Each agent's reward, and whether it is terminated, and truncated."""
        returns, capped = self.game.returns(self._state)[0], bool(self.game.capped(self._state)[0])
        rewards, self._paid = dict(zip(self.agents, (returns - self._paid).tolist(), strict=True)), returns
        terminated = self._turn(self._state) == TERMINAL and not capped
        return rewards, dict.fromkeys(self.agents, terminated), dict.fromkeys(self.agents, capped)

    def _require_game(self) -> None:
        if not self.agents:
            raise RuntimeError("call reset() to start a game")


class GameAECEnv(_Table, AECEnv[str, Observation, Any]):  # type: ignore[misc]
    """Agents move in turn. A simultaneous move is one turn for each, and none sees those before its own.

    Only the agent to move observes anything; the others' observations and masks are all zeros. A reward
    is the change in the agent's payoff, a move limit truncates, and an illegal action raises ValueError.
    """

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._start(seed)
        self.rewards, self._cumulative_rewards = (dict.fromkeys(self.agents, 0.0) for _ in range(2))
        self.terminations, self.truncations = (dict.fromkeys(self.agents, False) for _ in range(2))
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._select()

    def observe(self, agent: str) -> Observation:
        asked = agent == self.agent_selection and agent in self.agents and not self._is_done(agent)
        return self._seen(self._state) if asked and self._turn(self._state) >= 0 else self._blank(asked)

    def step(self, action: Any) -> None:
        self._require_game()
        if self._is_done(self.agent_selection):
            self._was_dead_step(action)
            return
        if self._turn(self._state) >= 0:  # chance can end a game before any turn, and any action collects it
            self._state = self._after_chance(self._after(self._state, action))
        self._cumulative_rewards[self.agent_selection] = 0.0
        self.rewards, self.terminations, self.truncations = self._settle()
        self._accumulate_rewards()
        self._select()

    def _select(self) -> None:
        self.agent_selection = self.possible_agents[max(self._turn(self._state), 0)]

    def _is_done(self, agent: str) -> bool:
        return self.terminations[agent] or self.truncations[agent]


class GameParallelEnv(_Table, ParallelEnv[str, Observation, Any]):  # type: ignore[misc]
    """For a game of simultaneous moves, and otherwise like `GameAECEnv`.

    Where only one seat is to move, the others observe zeros and their actions are ignored.
    """

    def __init__(self, game: str | Game, render_mode: str | None = None) -> None:
        super().__init__(game, render_mode)
        if not self.game.simultaneous:
            raise UserError(f"{self.game.name} has no simultaneous moves; use GameAECEnv")

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], dict[str, dict[str, Any]]]:
        self._start(seed)
        return self._observations(may_act=True), {agent: {} for agent in self.agents}

    def step(
        self, actions: dict[str, Any]
    ) -> tuple[
        dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], dict[str, dict[str, Any]]
    ]:
        self._require_game()
        state = self._state
        for agent in self._movers():
            state = self._after(state, actions.get(agent))
        self._state = self._after_chance(state)
        going, (rewards, terminations, truncations) = self._turn(self._state) != TERMINAL, self._settle()
        self.agents = self.agents if going else []
        return self._observations(going), rewards, terminations, truncations, {agent: {} for agent in rewards}

    def _movers(self) -> list[str]:
        if (turn := self._turn(self._state)) == TERMINAL:
            return []
        return self.possible_agents if self.game.joint(self._state)[0] else [self.possible_agents[turn]]

    def _observations(self, may_act: bool) -> dict[str, Observation]:
        """No seat sees the earlier parts of a simultaneous move, so any legal ones lead to its view."""
        seen, state = {agent: self._blank(may_act) for agent in self.possible_agents}, self._state
        for place, agent in enumerate(self._movers()):
            if place:
                state = self.game.step(state, self.game.legal(state).argmax(axis=1))
            seen[agent] = self._seen(state)
        return seen
