"""Monte Carlo CFR with outcome sampling (Lanctot et al. 2009), in a table. It departs from the paper so:

- A round's games are one iteration, for all seats.
- Iteration t counts t times, in the regrets and in the average (Brown and Sandholm 2019).
- A running mean of each action's returns is a baseline, as in VR-MCCFR (Schmid et al. 2019).
- Unless the game is scalar, the average comes from games of its own, against uniformly random players.
  Visits there follow the seat's own choices alone, whereas in a traversal a third seat's would bias them.
"""

import numpy as np
from pydantic import Field

from actors.players.player import Uniform, normalise
from actors.players.table import Table
from actors.rollouts.decisions import Decisions, RecordDecisions, merge
from actors.rollouts.histories import merge_histories
from actors.rollouts.jobs import Batch, Request
from games.game import Array, Game
from learners.common.rows import Rows
from learners.footprint import DECISION_BYTES, Footprint
from learners.learner import Round, Settings
from learners.regrets.outcome_sampling import OutcomeSampling, estimate, traversals

_AVERAGING = 4  # one game in so many is for the average, where that has its own


class MccfrSettings(Settings):
    exploration: float = Field(0.6, gt=0, le=1)  # the traverser's chance of a uniformly random move
    baseline_rate: float = Field(0.02, ge=0, le=1)  # how far each visit moves it; 0 is plain outcome sampling


class Mccfr(OutcomeSampling):
    Settings = MccfrSettings
    settings: MccfrSettings
    measured = "the average policy"
    multiplayer = True

    def __init__(self, game: Game, settings: MccfrSettings, rng: np.random.Generator) -> None:
        super().__init__(game, settings, rng)
        self.rows = Rows(**{name: np.zeros(game.actions) for name in ("regrets", "average", "baseline")})

    @classmethod
    def footprint(cls, game: Game, settings: MccfrSettings) -> Footprint:
        return Footprint(per_decision=DECISION_BYTES)

    def requests(self, round: Round) -> list[Request]:
        keys, rows = self.rows.by_key()
        current = Table(keys, np.maximum(self.rows["regrets"][rows], 0))
        watched = 0 if self.game.scalar else max(round.games // _AVERAGING, 1)
        requests = [traversals(current, self.settings.exploration, round.games - watched, observations=False)]
        return requests + [Request(current, Uniform(), watched, RecordDecisions(False))] * bool(watched)

    def update(self, batches: list[list[Batch]], round: Round) -> dict[str, float]:
        seen = merge_histories([batch.record for batch in batches[0]])
        decisions, rows = seen.decisions, self.rows.find(seen.decisions.keys)
        policy = normalise(np.maximum(self.rows["regrets"][rows], 0), decisions.legal)
        baseline, iteration = self.rows["baseline"][rows], round.index + 1
        found = estimate(seen, policy, baseline, decisions.situations, self.game.markov)
        if self.game.scalar:
            # The other seat comes to each state as often as its own choices lead there, once weighted.
            self._add_to_average(decisions, iteration * decisions.by_situation(found.weights * ~seen.own))
        else:
            watched = merge([batch.record for batch in batches[1]])
            self._add_to_average(watched, iteration * watched.by_situation())
        self.rows["regrets"][rows] += iteration * found.regrets
        visits = decisions.by_action()
        step = 1 - (1 - self.settings.baseline_rate) ** visits
        self.rows["baseline"][rows] += step * (
            decisions.by_action(found.returns) / np.maximum(visits, 1) - baseline
        )
        return {"states": len(self.rows)}

    def _add_to_average(self, seen: Decisions, weights: Array) -> None:
        """The current policy, with these weights [situations]."""
        rows = self.rows.find(seen.keys)
        policy = normalise(np.maximum(self.rows["regrets"][rows], 0), seen.legal)
        self.rows["average"][rows] += weights[:, None] * policy

    def policy(self) -> Table:
        keys, rows = self.rows.by_key()
        return Table(keys, self.rows["average"][rows])

    def state(self) -> dict[str, Array]:
        return self.rows.state()

    def restore(self, state: dict[str, Array]) -> None:
        self.rows.restore(state)
