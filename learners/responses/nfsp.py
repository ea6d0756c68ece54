"""Neural fictitious self-play (Heinrich and Silver 2016), in whichever of two forms suits the game.

`nfsp_counted` remembers every game as counts, which needs a small compiled game and is far quicker there.
`nfsp_buffered` is the paper's form, with a replay buffer and a reservoir.
"""

import logging
from typing import Any

import numpy as np

from actors.players.frozen import Storable
from actors.rollouts.jobs import Batch, Request
from games.game import Array, Game
from learners.common.network import Device
from learners.common.network_settings import NetworkSettings
from learners.footprint import Footprint, MoveCost, buffer_row_bytes, trajectory_bytes
from learners.learner import Learner, RequiredMix, Round, ShardSettings
from learners.responses.fictitious import CountedFictitiousPlay
from learners.responses.nfsp_buffered import BufferedNfsp, BufferSettings
from learners.responses.nfsp_counted import CountedNfsp, CountSettings
from learners.responses.nfsp_networks import NetworkPair

log = logging.getLogger("selfplay")


class NfspSettings(CountSettings, ShardSettings):
    network: NetworkSettings = NetworkSettings()
    device: Device = "auto"
    buffers: BufferSettings = BufferSettings()

    def buffered(self, game: Game) -> bool:
        return self.buffers.always or CountedNfsp.refusal(game, self) is not None

    def unused(self, game: Game) -> list[str]:
        """The other form's settings that have been changed from their defaults."""
        if self.buffered(game):
            return [name for name, default in CountSettings() if getattr(self, name) != default]
        return [
            f"buffers.{name}" for name, default in BufferSettings() if getattr(self.buffers, name) != default
        ]


class NeuralFictitiousSelfPlay(Learner):
    Settings = NfspSettings
    multiplayer = True
    update_only = "response.adam.", "average.adam.", "target.", "replay.", "reservoir."

    def __init__(self, game: Game, settings: NfspSettings, rng: np.random.Generator) -> None:
        super().__init__(game, settings, rng)
        networks = NetworkPair(game, settings.network, settings.device, rng, settings.shards)
        self.form: Learner
        if settings.buffered(game):
            self.form, memory = BufferedNfsp(game, settings.buffers, rng, networks), "a reservoir"
        else:
            self.form, memory = CountedNfsp(game, settings, rng, networks), "counts"
        self.measured = f"the average network, fitted to {memory}"
        for name in settings.unused(game):
            log.warning("learner.%s has no effect: on %s, nfsp learns from %s", name, game.name, memory)

    @classmethod
    def refusal(cls, game: Game, settings: NfspSettings) -> str | None:
        return BufferedNfsp.refusal(game, settings.buffers) if settings.buffered(game) else None

    @classmethod
    def required_mix(cls, settings: Any) -> RequiredMix:
        return CountedFictitiousPlay.required_mix(settings)

    @classmethod
    def footprint(cls, game: Game, settings: NfspSettings) -> Footprint:
        if not settings.buffered(game):
            return Footprint(settings.network.training_bytes(game, copies=6))
        own = settings.buffers
        batch = settings.network.batch_bytes(game, own.batch_size, settings.device)
        # The reservoir fills more slowly, from the response's games alone, so it is not sure to be full.
        return Footprint(
            settings.network.training_bytes(game, copies=7) | {"buffers.batch_size": batch},
            {"buffers.replay": (own.replay, buffer_row_bytes(game))},
            trajectory_bytes(game, observations=True),
        )

    @classmethod
    def move_cost(cls, game: Game, settings: NfspSettings) -> MoveCost:
        return settings.network.move_cost(game, 4 * settings.buffered(game), settings.buffers.batch_size)

    def requests(self, round: Round) -> list[Request]:
        return self.form.requests(round)

    def update(self, batches: list[list[Batch]], round: Round) -> dict[str, float]:
        return self.form.update(batches, round)

    def policy(self) -> Storable:
        return self.form.policy()

    def state(self) -> dict[str, Array]:
        return self.form.state()

    def restore(self, state: dict[str, Array]) -> None:
        self.form.restore(state)
