"""Learning from search: TD-Root, TD-Leaf and TreeStrap (Veness, Silver, Uther and Blair 2009).

The search is the paper's full minimax, so every target is a value and none is a bound. It departs from
the paper in learning from a round of games at once, in random order, and in exploring.
"""

import numpy as np
from pydantic import Field

from actors.players.frozen import Storable
from actors.rollouts.jobs import Batch, Request
from actors.search import cost
from actors.search.afterstate_players import ValuePlayer
from actors.search.alpha_beta import MAX_DEPTH
from actors.search.full_width import WIDEST
from actors.search.targets import Method, RecordTargets, ValueTargets
from actors.values.rewards import Rewards
from games.compilation.compiled import Compiled
from games.game import Array, Game
from learners.common.state import nest, part
from learners.footprint import Footprint, MoveCost
from learners.learner import Learner, Round
from learners.values.approximators import FunctionSettings, Steps, approximator
from learners.values.exploration import Explorer


class BootstrapSettings(FunctionSettings):
    targets: Method = "treestrap"
    depth: int = Field(2, ge=1, le=MAX_DEPTH)  # of the search that it plays by and learns from
    member_depth: int | None = Field(None, ge=1, le=MAX_DEPTH)  # how its members play; by default `depth`


class Bootstrap(Learner):
    Settings = BootstrapSettings
    settings: BootstrapSettings
    measured = "the search by the learned values"

    def __init__(self, game: Game, settings: BootstrapSettings, rng: np.random.Generator) -> None:
        super().__init__(game, settings, rng)
        self.values = approximator(game, settings, rng)
        self.update_only = tuple(f"values.{prefix}" for prefix in self.values.update_only)
        self.explorer = Explorer(game, settings.exploration, by_state=settings.kind(game) == "table")

    @classmethod
    def refusal(cls, game: Game, settings: BootstrapSettings) -> str | None:
        if reason := settings.refusal(game):
            return reason
        if settings.rewards != Rewards() or settings.discount != 1:
            return "minimax backs up the game's own payoffs; leave out rewards and discount, or use td"
        if game.stochastic and settings.targets != "treestrap":
            return "with chance, a search has no one line of best play; use targets=treestrap"
        for name, depth in (("depth", settings.depth), ("member_depth", settings.member_depth or 1)):
            if depth > (reach := cost.deepest(game, cost.LONGEST_GAME, trained=True)):
                return f"{name}={depth} would run for hours; use " + (f"{reach} or less" if reach else "td")
        if not isinstance(game, Compiled) and game.actions**settings.depth > WIDEST:
            return f"a search without pruning is too wide at depth={settings.depth}; lower it"
        return None

    @classmethod
    def footprint(cls, game: Game, settings: BootstrapSettings) -> Footprint:
        return Footprint(settings.network_bytes(game), per_decision=4)  # a target

    @classmethod
    def move_cost(cls, game: Game, settings: BootstrapSettings) -> MoveCost:
        return settings.move_cost(game, settings.depth)

    def start_from(self, member: Storable) -> None:
        self.values.start_from(member)

    def requests(self, round: Round) -> list[Request]:
        own, function = self.settings, self.values.function()
        explorer = self.explorer.player(ValuePlayer(function, depth=own.depth), round.played)
        recorder = RecordTargets(function, own.depth, own.targets)
        return [Request(explorer, None, round.games, recorder, own.seated)]

    def update(self, batches: list[list[Batch]], round: Round) -> dict[str, float]:
        squared, count = 0.0, 0
        for batch in batches[0]:
            found: ValueTargets = batch.record
            self.explorer.count(found.keys, found.actions)
            order = round.rng.permutation(len(found.values))
            squared += self.values.learn(Steps.towards(found.inputs[order], found.values[order]), 0.0, round)
            count += len(order)
        return {"value_loss": squared / max(count, 1), "targets": count}

    def policy(self) -> ValuePlayer:
        return ValuePlayer(self.values.function(), depth=self.settings.member_depth or self.settings.depth)

    def state(self) -> dict[str, Array]:
        return nest(values=self.values.state(), explorer=self.explorer.state())

    def restore(self, state: dict[str, Array]) -> None:
        self.values.restore(part(state, "values"))
        self.explorer.restore(part(state, "explorer"))
