"""A learner of your own: outcome-sampling Monte Carlo CFR (Lanctot et al. 2009).

selfplay train game=leduc_poker learner=examples/my_learner.py:RegretMatching learner.exploration=0.5
"""

import numpy as np
from pydantic import Field

from actors import Noisy, RecordTrajectories, Request, Table, Uniform
from learners import Learner, RequiredMix, Rows, Settings


class RegretSettings(Settings):
    exploration: float = Field(0.6, gt=0, le=1)


class RegretMatching(Learner):
    Settings = RegretSettings
    measured = "the average policy"
    lag = 0  # each round's games are played by the latest policy

    def __init__(self, game, settings, rng):
        super().__init__(game, settings, rng)
        self.rows = Rows(regrets=np.zeros(game.actions), average=np.zeros(game.actions))

    @classmethod
    def required_mix(cls, settings):
        return RequiredMix("self", "its regrets are against its own current policy")

    def requests(self, round):
        keys, rows = self.rows.by_key()
        current = Table(keys, self.rows["regrets"][rows])
        watched = round.games // 4
        return [
            Request(
                Noisy(current, self.settings.exploration),
                current,
                round.games - watched,
                RecordTrajectories(),
            ),
            # Counts against a fixed opponent weight each policy by its own reach, as an average must.
            Request(current, Uniform(), watched, RecordTrajectories()),
        ]

    def update(self, batches, round):
        explored, watched = ([batch.record for batch in request] for request in batches)
        regrets = [self.sampled_regrets(seen) for seen in explored]
        for rows, amounts in regrets:
            np.add.at(self.rows["regrets"], rows, amounts)
        self.rows["regrets"].clip(min=0, out=self.rows["regrets"])  # regret matching+ (Tammelin 2014)
        for seen in watched:
            rows = self.rows.find(seen.keys)
            np.add.at(self.rows["average"], (rows, seen.actions), round.index + 1)  # later rounds count more
        return {"states": len(self.rows)}

    def sampled_regrets(self, seen):
        """Each decision's row, and an estimate [decisions, actions] of its counterfactual regrets."""
        rows, steps = self.rows.find(seen.keys), np.arange(len(seen.keys))
        weights = self.rows["regrets"][rows]
        weights = np.where(weights.any(axis=1, keepdims=True), weights, seen.legal)
        meant = weights[steps, seen.actions] / weights.sum(axis=1)  # the probability without exploration

        reach, ahead = seen.behaviour_probs.copy(), seen.rewards.copy()
        going_on = np.flatnonzero(~seen.last)
        for step in going_on:
            reach[step + 1] *= reach[step]
        for step in going_on[::-1]:
            ahead[step] += ahead[step + 1] * meant[step + 1] / seen.behaviour_probs[step + 1]
        taken = seen.actions[:, None] == np.arange(self.game.actions)
        return rows, (ahead / reach)[:, None] * (taken - meant[:, None]) * seen.legal

    def policy(self):
        keys, rows = self.rows.by_key()
        return Table(keys, self.rows["average"][rows])

    def state(self):
        return self.rows.state()

    def restore(self, state):
        self.rows.restore(state)
