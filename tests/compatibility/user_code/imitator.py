"""A user's learner with its own players and network, which calls and overrides 0.1.0's method names."""

import numpy as np
from torch.nn.functional import cross_entropy

from actors import Choice, Player, Policy, RecordTrajectories, Request
from learners import Device, Learner, Network, NetworkSettings, RequiredMix, Schedule, Settings


class Teacher(Policy):
    """In Kuhn poker, it bets with a king and otherwise passes."""

    def probabilities(self, game, states):
        kings = np.array([name.startswith("K") for name in game.names(states)], float)
        return np.stack([1 - kings, kings], axis=1)


class Passer(Player):
    def act(self, game, states, rng):
        count = len(game.positions(states))
        return Choice(np.zeros(count, int), np.ones(count))


class CountingNetwork(Network):
    steps = 0

    def descend(self, loss, learning_rate):
        self.steps += 1
        super().descend(loss, learning_rate)


class ImitatorSettings(Settings):
    network: NetworkSettings = NetworkSettings(hidden=(8,))
    device: Device = "cpu"
    rate: Schedule = Schedule(start=0.02, end=0.01, games=1000)


class Imitator(Learner):
    Settings = ImitatorSettings
    measured = "the imitation"
    lag = 0

    def __init__(self, game, settings, rng):
        super().__init__(game, settings, rng)
        architecture = settings.network.architecture(game.observation_size, game.actions)
        self.network = CountingNetwork(architecture, settings.device, rng)

    @classmethod
    def refusal(cls, game, settings):
        return None if game.name == "kuhn_poker" else "the teacher knows only Kuhn poker"

    @classmethod
    def required_mix(cls, settings):
        return RequiredMix("self", "it brings its own opponent")

    def requests(self, round):
        return [Request(Teacher(), Passer(), round.games, RecordTrajectories(observations=True))]

    def update(self, batches, round):
        network, before = self.network, self.network.steps
        for batch in batches[0]:
            scores = network(network.tensor(batch.record.observations))
            loss = cross_entropy(scores, network.tensor(batch.record.actions).long())
            network.descend(loss, self.settings.rate.at(round.played))
        return {"loss": loss.item(), "steps": network.steps - before}

    def policy(self):
        return self.network.policy()

    def state(self):
        return self.network.state()

    def restore(self, state):
        self.network.restore(state)
