"""Monte Carlo CFR with outcome sampling (Lanctot et al. 2009), in a table. It departs from the paper so:

- A round's games are one iteration, for both seats.
- Iteration t counts t times, in the regrets and in the average (Brown and Sandholm 2019).
- A running mean of each action's returns is a baseline, as in VR-MCCFR (Schmid et al. 2019).
"""

import numpy as np
from pydantic import Field

from actors.players.player import normalise
from actors.players.table import Table
from actors.rollouts.histories import merge_histories
from actors.rollouts.jobs import Batch, Request
from games.game import Array, Game
from learners.common.rows import Rows
from learners.footprint import DECISION_BYTES, Footprint
from learners.learner import Round, Settings
from learners.regrets.outcome_sampling import OutcomeSampling, estimate, traversals


class MccfrSettings(Settings):
    exploration: float = Field(0.6, gt=0, le=1)  # the traverser's chance of a uniformly random move
    baseline_rate: float = Field(0.02, ge=0, le=1)  # how far each visit moves it; 0 is plain outcome sampling


class Mccfr(OutcomeSampling):
    Settings = MccfrSettings
    settings: MccfrSettings
    measured = "the average policy"

    def __init__(self, game: Game, settings: MccfrSettings, rng: np.random.Generator) -> None:
        super().__init__(game, settings, rng)
        self.rows = Rows(**{name: np.zeros(game.actions) for name in ("regrets", "average", "baseline")})

    @classmethod
    def footprint(cls, game: Game, settings: MccfrSettings) -> Footprint:
        return Footprint(per_decision=DECISION_BYTES)

    def requests(self, round: Round) -> list[Request]:
        keys, rows = self.rows.by_key()
        current = Table(keys, np.maximum(self.rows["regrets"][rows], 0))
        return [traversals(current, self.settings.exploration, round.games, observations=False)]

    def update(self, batches: list[list[Batch]], round: Round) -> dict[str, float]:
        seen = merge_histories([batch.record for batch in batches[0]])
        decisions, rows = seen.decisions, self.rows.find(seen.decisions.keys)
        policy = normalise(np.maximum(self.rows["regrets"][rows], 0), decisions.legal)
        baseline, iteration = self.rows["baseline"][rows], round.index + 1
        found = estimate(seen, policy, baseline, decisions.situations, self.game.markov)
        self.rows["regrets"][rows] += iteration * found.regrets
        # The other seat comes to each state as often as its own choices lead there, once those are weighted.
        self.rows["average"][rows] += (
            iteration * decisions.by_situation(found.weights * ~seen.own)[:, None] * policy
        )
        visits = decisions.by_action()
        step = 1 - (1 - self.settings.baseline_rate) ** visits
        self.rows["baseline"][rows] += step * (
            decisions.by_action(found.returns) / np.maximum(visits, 1) - baseline
        )
        return {"states": len(self.rows)}

    def policy(self) -> Table:
        keys, rows = self.rows.by_key()
        return Table(keys, self.rows["average"][rows])

    def state(self) -> dict[str, Array]:
        return self.rows.state()

    def restore(self, state: dict[str, Array]) -> None:
        self.rows.restore(state)
