"""AlphaZero (Silver et al. 2018), with the Gumbel search of Danihelka et al. (2022).

It departs from the papers in these ways:

- Games open with random moves, which are not searched and not learned from.
- The value target is a λ-return of the later searches' values and the result, which is far less noisy.
- Where a game says who ends with each cell, the network predicts that too (Wu 2019).
- Unless the game is scalar, the network has a value for each side, and each mover maximises its own.
- The optimiser is Muon, and actors and members get a moving average of the weights.
"""

import logging
from copy import deepcopy
from dataclasses import replace

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from actors.alphazero.players import VALUE_SCALE, PolicyValue, too_costly, unsearchable
from actors.alphazero.self_play import OpeningBook, RecordSearches, SearchTargets, SelfPlayPlayer
from actors.alphazero.value_head import value_count
from actors.networks.architecture import Architecture
from actors.networks.weights import read_weights, write_weights
from actors.players.frozen import Storable
from actors.rollouts.jobs import Batch, Request
from actors.settings import added
from games.game import Array, Game, two_player_zero_sum
from learners.common.buffers import ReplayBuffer
from learners.common.losses import cross_entropy
from learners.common.network import Device, Network
from learners.common.network_settings import NetworkSettings
from learners.common.observations import unobservable
from learners.common.schedules import Schedule
from learners.common.starting import check_architecture, wrong_kind
from learners.common.state import nest, part
from learners.footprint import Footprint, MoveCost, buffer_row_bytes
from learners.learner import Learner, Round, ShardSettings

log = logging.getLogger("selfplay")

_LINES_PER_GAME = 2  # of the opening book, so that few games share one


class AlphaZeroSettings(ShardSettings):
    network: NetworkSettings = NetworkSettings(hidden=(128,), blocks=2, layer_norm=False)
    device: Device = "auto"
    bfloat16: bool = True  # in self-play and training, where the hardware has it
    simulations: PositiveInt = 24
    value_scale: PositiveFloat = 0.3  # how far the search's values outweigh the network's logits
    member_value_scale: float = added(VALUE_SCALE, gt=0)  # the same when a member searches
    opening: int = Field(default=4, ge=0, le=1000)  # the most random moves that start a game
    quiet_opening: bool = False  # none of them leaves a win in one
    value_lambda: float = Field(default=0.8, ge=0, le=1)
    value_weight: PositiveFloat = 2.0  # of the value's loss, beside the policy's
    ownership_weight: float = added(1.0, ge=0)  # of the loss on who ends with each cell, where a game says
    window: PositiveInt = 200_000  # the latest positions, to learn from
    reuse: float = Field(default=4.0, gt=0, le=1000)  # how often each is drawn, on average
    batch_size: int = Field(default=512, ge=1, le=1 << 20)
    learning_rate: Schedule = Schedule(start=4e-3, end=4e-3)
    average_rate: float = Field(default=0.05, gt=0, le=1)  # how far a step moves the average of the weights

    def owned_cells(self, game: Game) -> int:
        """How many cells the network predicts the owner of."""
        board, owned = game.spec.board, game.spec.ownership and game.scalar  # an owner is 1 or -1
        return board[1] * board[2] if board and owned and self.ownership_weight else 0

    def architecture(self, game: Game) -> Architecture:
        """Its outputs are the actions' logits, the owners of the cells and the values."""
        return self.network.architecture(game, game.actions + self.owned_cells(game) + value_count(game))


class AlphaZero(Learner):
    Settings = AlphaZeroSettings
    settings: AlphaZeroSettings
    measured = "the network's best move, without search"
    multiplayer = True
    update_only = "network.", "window."

    def __init__(self, game: Game, settings: AlphaZeroSettings, rng: np.random.Generator) -> None:
        super().__init__(game, settings, rng)
        architecture, self._cells = settings.architecture(game), settings.owned_cells(game)
        self.network = Network(
            architecture, settings.device, rng, bfloat16=settings.bfloat16, muon=True, shards=settings.shards
        )
        self.average = deepcopy(self.network.module)
        self.unit = 0.0  # the largest payoff so far
        # A row of the window is an observation, the legal moves, the search's policy, the values, the cells
        # that the mover ended with, and the opponent's. The last two take a bit for each cell.
        observed, actions = game.symmetries()
        cells = observed[:, : self._cells] % max(self._cells, 1)
        values = np.tile(np.arange(value_count(game)), (len(actions), 1))
        parts = [observed, actions, actions, values, cells, cells]
        self._ends = np.cumsum([each.shape[1] for each in parts[:-1]]).tolist()
        self._symmetries = np.hstack(
            [start + each for start, each in zip([0, *self._ends], parts, strict=True)]
        )
        self.window = ReplayBuffer(settings.window, self._symmetries.shape[1])
        if game.stochastic and settings.value_lambda < 1:
            log.warning("with chance, alphazero learns to take too many risks; set learner.value_lambda=1")

    @classmethod
    def refusal(cls, game: Game, settings: AlphaZeroSettings) -> str | None:
        reason = unsearchable(game) or unobservable(game)
        if not reason and settings.quiet_opening and not game.scalar:
            return f"quiet_opening needs {two_player_zero_sum(game)}; leave it out"
        return reason or too_costly(game, settings.architecture(game).multiplications, settings.simulations)

    @classmethod
    def footprint(cls, game: Game, settings: AlphaZeroSettings) -> Footprint:
        batch = settings.network.batch_bytes(game, settings.batch_size, settings.device)
        targets = 4 * (game.actions + value_count(game) - 1)  # beyond the one value that any row has
        return Footprint(
            settings.network.training_bytes(game) | {"batch_size": batch},
            {"window": (settings.window, buffer_row_bytes(game) + targets)},
            targets,
        )

    @classmethod
    def move_cost(cls, game: Game, settings: AlphaZeroSettings) -> MoveCost:
        cost = settings.network.move_cost(game, settings.reuse, settings.batch_size)
        work = settings.architecture(game).multiplications  # with the value and the owners
        return replace(cost, multiplications=work, simulations=settings.simulations)

    def start_from(self, member: Storable) -> None:
        if not isinstance(member, PolicyValue):
            raise wrong_kind(member, "a network with a policy and a value, as alphazero makes")
        check_architecture(member.architecture, self.network.architecture)
        write_weights(self.network.module, member.weights)
        write_weights(self.average, member.weights)
        self.unit = member.unit

    def requests(self, round: Round) -> list[Request]:
        settings = self.settings
        lines, seed = _LINES_PER_GAME * round.games, int(round.rng.integers(2**63))
        openings = OpeningBook(lines, settings.opening, seed, settings.quiet_opening)
        player = SelfPlayPlayer(
            self.policy(), settings.simulations, settings.value_scale, openings, settings.bfloat16
        )
        return [Request(player, None, round.games, RecordSearches(settings.value_lambda, bool(self._cells)))]

    def update(self, batches: list[list[Batch]], round: Round) -> dict[str, float]:
        settings, before = self.settings, self.window.seen
        for batch in batches[0]:
            self._store(batch.record)
        steps = int(np.ceil((self.window.seen - before) * settings.reuse / settings.batch_size))
        if not steps:
            return {}
        rate = settings.learning_rate.at(round.played)
        losses = [self._step(self._draw(round.rng), rate) for _ in range(steps)]
        means = {name: float(np.mean([each[name] for each in losses])) for name in losses[0]}
        return means | {"searches_per_game": (self.window.seen - before) / round.games}

    def policy(self) -> PolicyValue:
        weights, scale = read_weights(self.average), self.settings.member_value_scale
        return PolicyValue(self.network.architecture, weights, unit=self.unit or 1.0, value_scale=scale)

    def state(self) -> dict[str, Array]:
        parts = nest(
            network=self.network.state(), average=read_weights(self.average), window=self.window.state()
        )
        return parts | {"unit": np.array([self.unit])}

    def restore(self, state: dict[str, Array]) -> None:
        self.network.restore(part(state, "network"))
        write_weights(self.average, part(state, "average"))
        self.window.restore(part(state, "window"))
        self.unit = state["unit"].item()

    def _store(self, found: SearchTargets) -> None:
        self.unit = max(self.unit, float(found.largest))
        if len(found.states):
            columns = self.game.observe(found.states), self.game.legal(found.states), found.policies
            owned = () if found.owners is None else (found.owners.clip(0), (-found.owners).clip(0))
            values = found.values.reshape(len(found.states), -1)
            self.window.add(np.hstack([*columns, values, *owned], dtype=np.float32))

    def _draw(self, rng: np.random.Generator) -> Array:
        """A batch of rows, each under one of the board's symmetries."""
        rows = self.window.read(rng.integers(len(self.window), size=self.settings.batch_size))
        for some, image in zip(
            np.array_split(rows, len(self._symmetries)), rng.permutation(self._symmetries), strict=True
        ):
            some[:] = some[:, image]
        return rows

    def _step(self, rows: Array, learning_rate: float) -> dict[str, float]:
        settings, actions = self.settings, self.game.actions
        observations, legal, policies, values, own, other = self.network.tensor(rows).tensor_split(
            self._ends, 1
        )
        outputs, wanted = self.network(observations), values / (self.unit or 1.0)
        losses = {
            "policy_loss": cross_entropy(outputs[:, :actions], policies, legal > 0) / len(rows),
            "value_loss": (outputs[:, -value_count(self.game) :].tanh() - wanted).square().mean(),
        }
        loss = losses["policy_loss"] + settings.value_weight * losses["value_loss"]
        if self._cells:
            losses["ownership_loss"] = (outputs[:, actions:-1].tanh() - (own - other)).square().mean()
            loss = loss + settings.ownership_weight * losses["ownership_loss"]
        self.network.optimizer_step(loss, learning_rate)
        for old, new in zip(self.average.parameters(), self.network.module.parameters(), strict=True):
            old.detach().lerp_(new.detach(), self.settings.average_rate)
        return {name: each.item() for name, each in losses.items()}
