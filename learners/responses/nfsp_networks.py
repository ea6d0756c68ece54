"""What the two forms of NFSP share: one pair of networks, which serves both seats."""

import numpy as np

from games.game import Array, Game
from learners.common.network import Device, Network
from learners.common.network_settings import NetworkSettings
from learners.common.state import nest, part


class NetworkPair:
    """`response` gives action values, in `unit`s, for the seat that acts; `average` gives logits."""

    def __init__(
        self, game: Game, network: NetworkSettings, device: Device, rng: np.random.Generator, shards: int = 1
    ) -> None:
        architecture = network.architecture(game, game.actions)
        # The response chases a moving target, which the usual momentum would make it overshoot.
        self.response = Network(architecture, device, rng, betas=(0.5, 0.999), shards=shards)
        self.average = Network(architecture, device, rng, shards=shards)
        self.unit = (
            0.0  # the size of the first rewards seen, so that the scale of the payoffs does not matter
        )

    def state(self) -> dict[str, Array]:
        networks = nest(response=self.response.state(), average=self.average.state())
        return networks | {"unit": np.array([self.unit])}

    def restore(self, state: dict[str, Array]) -> None:
        self.response.restore(part(state, "response"))
        self.average.restore(part(state, "average"))
        self.unit = state["unit"].item()
