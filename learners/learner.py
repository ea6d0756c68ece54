"""What the training loop asks of a learner. It knows nothing of Ray, MLflow or files."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from actors.players.frozen import Storable
from actors.rollouts.jobs import Batch, Request
from actors.settings import Settings as Settings
from actors.settings import added
from games.errors import UserError
from games.game import Array, Game
from learners.footprint import Footprint, MoveCost


@dataclass(frozen=True)
class Round:
    """One turn of asking for games and learning from them."""

    index: int  # counted from 0 over the whole run
    played: int  # games budgeted for earlier rounds: the clock of every schedule
    games: int  # this round's budget
    rng: np.random.Generator  # a learner's only randomness after construction, so resuming is exact
    lag: int = 0  # the most updates that come between a round's `requests` and its own


class ShardSettings(Settings):
    """The base of a learner's settings, if it passes `shards` on to each of its networks."""

    shards: int = added(1, ge=1, le=1024)  # the parts of a batch, which may each have a process


class RequiredMix(NamedTuple):
    opponents: str  # "self", "past" or "baselines"
    reason: str  # completes "... because"


class Learner(ABC):
    """Built as `Learner(game, settings, rng)`, where `rng` is for the initial weights."""

    Settings: ClassVar[type[Settings]] = Settings

    lag: int = 1
    """1 lets actors play the next round with the previous weights during `update`; 0 waits for it.

    A learner with 1 also takes the run's own `lag`, which may be longer.
    """

    update_only: tuple[str, ...] = ()
    """Prefixes of the keys in `state` that `requests` and `policy` never read, such as a replay buffer's.

    With the run's `lag`, the rest of the state is saved once more for each round in flight.
    """

    measured: str = "the current policy"
    """Which policy `policy` returns, for the run to say."""

    exact: bool = False
    """True if it reads the game's tree and does not only sample games."""

    multiplayer: ClassVar[bool] = False
    """True if it never takes one seat's gain for another's loss, so that any seats and payoffs suit it."""

    def __init__(self, game: Game, settings: Any, rng: np.random.Generator) -> None:
        self.game, self.settings = game, settings

    @classmethod
    def refusal(cls, game: Game, settings: Any) -> str | None:
        """Why it cannot learn this game, if it cannot."""
        return None

    @classmethod
    def required_mix(cls, settings: Any) -> RequiredMix | None:
        """The only kind of league opponent under which its guarantee holds, if there is one."""
        return None

    @classmethod
    def footprint(cls, game: Game, settings: Any) -> Footprint:
        """The memory that it is sure to need for a game that it does not refuse."""
        return Footprint(plays=not cls.exact)

    @classmethod
    def move_cost(cls, game: Game, settings: Any) -> MoveCost:
        """For estimating how long a generation takes."""
        return MoveCost()

    def start_from(self, member: Storable) -> None:
        """Take up an earlier member's table or weights, before the first round."""
        raise UserError("this learner cannot start from a member")

    @abstractmethod
    def requests(self, round: Round) -> list[Request]:
        """The games to play. The players must not share arrays that `update` goes on to change."""

    @abstractmethod
    def update(self, batches: list[list[Batch]], round: Round) -> dict[str, float]:
        """Learn from each request's batches, which may be read-only. Returns losses and the like."""

    @abstractmethod
    def policy(self) -> Storable:
        """A snapshot to freeze, rate and measure."""

    @abstractmethod
    def state(self) -> dict[str, Array]:
        """All that `restore` needs to carry on exactly."""

    @abstractmethod
    def restore(self, state: dict[str, Array]) -> None: ...
