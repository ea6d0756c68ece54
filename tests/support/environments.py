"""Small PettingZoo environments, each with some of the API's awkward corners."""

import random

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils import wrappers


class Dice(AECEnv):
    """Each in turn stops, or rolls and is paid the roll. A 1 puts it out, and costs the others 1 each.

    Actions start at 5, the mask is in `infos`, and nobody may stop before their first roll.
    """

    metadata = {"name": "dice"}  # noqa: RUF012

    def __init__(self, players=3, turns=12, generator="own"):
        self.possible_agents = [f"player_{seat}" for seat in range(players)]
        self.turns, self.generator = turns, generator
        self.actions = spaces.Discrete(2, start=5)
        self.observations = spaces.Dict(total=spaces.Box(0, 99, (1,)), roll=spaces.Discrete(7))

    def observation_space(self, agent):
        return self.observations

    def action_space(self, agent):
        return self.actions

    def reset(self, seed=None, options=None):
        self.rng = random.Random(None if self.generator == "unseeded" else seed)
        self.agents, self.played, self.last_roll = self.possible_agents[:], 0, 0
        self.rewards, self._cumulative_rewards, self.totals = (
            dict.fromkeys(self.agents, 0) for _ in range(3)
        )
        self.terminations, self.truncations = (dict.fromkeys(self.agents, False) for _ in range(2))
        self.infos = {agent: {"action_mask": np.array([0, 1], np.int8)} for agent in self.agents}
        self.agent_selection = self.agents[0]

    def observe(self, agent):
        return {"total": np.array([self.totals[agent]], np.float32), "roll": self.last_roll}

    def roll(self):
        if self.generator == "numpy":
            return int(np.random.randint(1, 7))  # noqa: NPY002
        return (random if self.generator == "python" else self.rng).randint(1, 6)

    def step(self, action):
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        assert self.infos[agent]["action_mask"][action - 5] and action >= 5
        self._clear_rewards()
        self._cumulative_rewards[agent], self.played = 0, self.played + 1
        self.last_roll = self.roll() if action == 6 else 0
        if self.last_roll == 1:
            self.rewards = {other: -(other != agent) for other in self.agents}
        else:
            self.rewards[agent] = self.last_roll
        self.totals[agent] += self.last_roll
        self.infos[agent]["action_mask"][0] = 1
        self.terminations[agent] = self.last_roll <= 1
        self.truncations = {
            each: self.played >= self.turns and not self.terminations[each] for each in self.agents
        }
        self.agent_selection = self.agents[(self.agents.index(agent) + 1) % len(self.agents)]
        self._accumulate_rewards()
        self._deads_step_first()


def env(**options):
    return wrappers.OrderEnforcingWrapper(Dice(**options))


class Targets(ParallelEnv):
    """All are shown a number at once, and are paid 1 for naming it. A miss puts the first agent out.

    Agent i has i + 2 numbers, and sees its own one-hot, in an array that is used again.
    """

    metadata = {"name": "targets"}  # noqa: RUF012

    def __init__(self, players=3, rounds=4):
        self.sizes = {f"player_{seat}": seat + 2 for seat in range(players)}
        self.possible_agents, self.rounds = list(self.sizes), rounds
        self.shown = {agent: np.zeros(size, np.float32) for agent, size in self.sizes.items()}

    def observation_space(self, agent):
        return spaces.Box(0, 1, (self.sizes[agent],))

    def action_space(self, agent):
        return spaces.Discrete(self.sizes[agent])

    def reset(self, seed=None, options=None):
        self.rng, self.agents, self.played = random.Random(seed), self.possible_agents[:], 0
        return self.show(), {agent: {} for agent in self.agents}

    def show(self):
        for agent in self.agents:
            self.shown[agent][:] = np.arange(self.sizes[agent]) == self.rng.randrange(self.sizes[agent])
        return {agent: self.shown[agent] for agent in self.agents}

    def step(self, actions):
        assert list(actions) == self.agents
        self.played += 1
        rewards = {agent: self.shown[agent][action] for agent, action in actions.items()}
        terminations = {agent: agent == "player_0" and not rewards[agent] for agent in actions}
        truncations = dict.fromkeys(actions, self.played >= self.rounds)
        observations = self.show()
        self.agents = [agent for agent in actions if not (terminations[agent] or truncations[agent])]
        return observations, rewards, terminations, truncations, {agent: {} for agent in actions}


class Undeclared(Targets):
    """Its observations carry a mask that their space leaves out, and which allows only the right answer."""

    def show(self):
        return {agent: {"observation": seen, "action_mask": seen} for agent, seen in super().show().items()}


class Faulty(Targets):
    def __init__(self, fault):
        super().__init__(rounds=10**9 if fault == "endless" else 4, players=2)
        self.fault = fault

    def action_space(self, agent):
        return spaces.Box(0, 1, (1,)) if self.fault == "continuous" else super().action_space(agent)

    def observation_space(self, agent):
        space = super().observation_space(agent)
        return spaces.Sequence(space) if self.fault == "sequence" else space

    def step(self, actions):
        observations, rewards, terminations, truncations, infos = super().step(actions)
        match self.fault:
            case "raises":
                raise KeyError("a slip")
            case "reward":
                rewards["player_1"] = np.nan
            case "shape":
                observations["player_1"] = [0]
            case "nan":
                observations["player_1"] = [np.nan] * 3
            case "mask":
                infos["player_1"]["action_mask"] = [0, 0, 0]
            case "old":
                return observations, rewards, terminations, infos
        return observations, rewards, terminations, truncations, infos


class Sloppy(Dice):
    """It never clears the rewards that `last` gives."""

    def step(self, action):
        agent = self.agent_selection
        kept = self._cumulative_rewards[agent]
        super().step(action)
        if action is not None:
            self._cumulative_rewards[agent] += kept


class Lingering(Dice):
    def _was_dead_step(self, action):
        pass
