"""The games that fictitious self-play asks for on a compiled game, and its two memories of them.

Each round the current best response meets a player who moves uniformly at random.

- The response's moves go into the memory of behaviour. Its opponent never changes, so each response
  is counted in an information state in proportion to its own chance of playing there. These are the
  weights that make an average of policies play like a draw from among them (Kuhn's theorem).
- The random player's transitions go into the replay memory. Pooled over the rounds, they are a sample
  of play against that same average, so no game goes stale and every action is explored.

Both hold exactly only where a player remembers the whole history. Where positions are merged, the
average weights each response by its visits, which is a heuristic: it has no guarantee of converging.
Lines that random play seldom reaches are learned slowly, so long games suit other learners better.

With three or more players, opponents who all play one round's response would be correlated. So the random
player meets the average itself in the other seats, and its replay memory fades within a few rounds.
"""

from abc import abstractmethod
from typing import Any

import numpy as np
from pydantic import Field, NonNegativeFloat

from actors.players.player import Uniform, greedy
from actors.players.table import Table
from actors.rollouts.jobs import Batch, Request
from actors.rollouts.recorders import Counts, RecordCounts
from games.compilation.compiled import Compiled, why_not_compiled
from games.game import Array, Game
from learners.common.state import nest, part
from learners.learner import Learner, RequiredMix, Round, Settings
from learners.responses.transitions import Transitions, visits

_KEPT = 0.5  # of the replay memory in each round, with three or more players


class FictitiousSettings(Settings):
    anticipation: NonNegativeFloat = 8.0  # the response counts the latest round this many more times
    recency: float = Field(default=1.0, ge=0, le=4)  # round n has weight n ** recency in both memories
    average_share: float = Field(default=0.25, gt=0, lt=1)  # of the games; the rest train the response


class CountedFictitiousPlay(Learner):
    """Subclasses say how the action values and the average are fitted to the memories."""

    settings: FictitiousSettings
    measured = "the average policy"
    multiplayer = True

    def __init__(self, game: Game, settings: FictitiousSettings, rng: np.random.Generator) -> None:
        super().__init__(game, settings, rng)
        assert isinstance(game, Compiled)
        self.keys, self.legal = game.tree.keys, game.tree.legal
        self.transitions = Transitions(*self.legal.shape)
        # All are [information states, actions].
        self.behaviour = np.zeros(self.legal.shape)  # how often the responses took each action
        self.values = np.zeros(self.legal.shape)  # for the seat that acts; the response is greedy in them
        self.anticipated = np.zeros(self.legal.shape)  # with three or more players: what the others play

    @classmethod
    def refusal(cls, game: Game, settings: Any) -> str | None:
        if game.players == 1:
            return f"fictitious play needs two players, and {game.name} has one"
        if not isinstance(game, Compiled):
            size = why_not_compiled(game) if game.inexact else "too large to compile"
            return f"it counts visits to every information state, and {game.name} is {size}"
        if not game.small:
            return (
                f"it revalues every information state each round, and {game.name} has too many "
                f"({len(game.tree.keys):,}, with {game.actions} actions)"
            )
        return None

    @classmethod
    def required_mix(cls, settings: Any) -> RequiredMix:
        return RequiredMix(
            "self", "the average nears an equilibrium only if each response is to that average itself"
        )

    def requests(self, round: Round) -> list[Request]:
        response, explorer = Table(self.keys, greedy(self.values, self.legal)), Uniform()
        watched, seats = int(round.games * self.settings.average_share), self.game.players
        others = response if seats == 2 else Table(self.keys, self.anticipated)
        return [  # at least a game in each seat
            Request(explorer, others, max(round.games - watched, seats), RecordCounts()),
            Request(response, explorer, max(watched, seats), RecordCounts()),
        ]

    def update(self, batches: list[list[Batch]], round: Round) -> dict[str, float]:
        explored, watched = ([batch.record for batch in request] for request in batches)
        kept = (round.index / (round.index + 1)) ** self.settings.recency
        latest, repeats = sum(visits(seen, self.legal.shape) for seen in watched), self.settings.anticipation
        self.behaviour = kept * self.behaviour + latest
        if self.game.players > 2:
            self.anticipated, kept, repeats = self.behaviour + repeats * latest, _KEPT, 0
        self.transitions.add(explored, kept)
        return self.fit(self.transitions.counts(repeats), round)

    @abstractmethod
    def fit(self, seen: Counts, round: Round) -> dict[str, float]:
        """Fit `values` to the transitions, and the average to `behaviour`. Returns the losses."""

    def state(self) -> dict[str, Array]:
        tables = {"behaviour": self.behaviour, "values": self.values}
        tables |= {"anticipated": self.anticipated} if self.game.players > 2 else {}
        return tables | nest(transitions=self.transitions.state())

    def restore(self, state: dict[str, Array]) -> None:
        self.behaviour, self.values = state["behaviour"].copy(), state["values"].copy()
        self.anticipated = state.get("anticipated", self.anticipated).copy()
        self.transitions.restore(part(state, "transitions"))
