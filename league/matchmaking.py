"""Whom an agent trains against."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from actors.players.player import Player
from games.game import Array
from league.rating.elo import POINTS
from league.rating.standings import Standings
from league.settings import Matchmaking, Mix
from league.storage.mixtures import NASH
from league.storage.records import Member

MAX_OPPONENTS = 24  # the most members that an agent meets in one generation, so that few have to be loaded


class Opponent(NamedTuple):
    name: str  # of a member, a baseline, the mixture or, for a learner as it is now, its agent
    player: Player


class Matchmaker:
    """One agent's opponents for one generation."""

    def __init__(
        self,
        mix: Mix,
        members: list[Member],
        probs: Array,
        baselines: Mapping[str, Player],
        load: Callable[[str], Player],
        rng: np.random.Generator,
        mixture: Player | None = None,
    ) -> None:
        self._mix, self._load, self._mixture = mix, load, mixture
        self._baselines = [Opponent(*baseline) for baseline in baselines.items()]
        pool = np.flatnonzero(probs)
        self._probs = None  # uniform
        if len(pool) > MAX_OPPONENTS:  # drawing from a draw leaves each member's chance as it was
            pool = rng.choice(len(members), MAX_OPPONENTS, p=probs)
        elif len(np.unique(probs[pool])) > 1:
            self._probs = probs[pool]
        self._pool = [members[index].name for index in pool]

    def draw(self, rng: np.random.Generator) -> Opponent | None:
        """One job's opponent. None is the share of `self`, and until there are members that of any."""
        mix = self._mix
        draw = rng.random() * (mix.self + mix.past + mix.baselines + mix.nash)
        if draw < mix.baselines:
            return self._baselines[rng.integers(len(self._baselines))]
        if draw < mix.baselines + mix.nash:
            return Opponent(NASH, self._mixture) if self._mixture else None
        if draw < mix.baselines + mix.nash + mix.past and self._pool:
            name = self._pool[rng.choice(len(self._pool), p=self._probs)]
            return Opponent(name, self._load(name))
        return None


def opponent_probs(standings: Standings, agent: str, rule: Matchmaking) -> Array:
    """[active members]: how likely each is to be the agent's opponent from the past, if any is."""
    roster, equal = standings.roster, np.ones(len(standings.active))
    if rule == "latest":
        weights = roster.by_name({member.name: 1 for member in standings.latest.values()}, 0)
    elif rule == "nash":
        panel = filter(None, map(standings.active_with, standings.nash))
        weights = roster.by_hash({member.hash: standings.nash_weight(member) or 0 for member in panel}, 0)
    elif rule == "unbeaten":
        weights = equal = np.maximum(0.5 - expected_scores(standings, agent), 0)
    elif rule == "uniform":
        weights = equal
    else:
        scores = expected_scores(standings, agent)
        weights = (1 - scores) * (1 - scores if rule == "prioritised" else scores)
    weights = weights if weights.any() else equal
    return np.asarray(weights / max(weights.sum(), 1e-300))


def expected_scores(standings: Standings, agent: str) -> Array:
    """[active members]: the agent's latest contest scores, and where it has none, those that Elo predicts.

    It goes by ratings as they were logged. The current fit would differ in its last digits after a resume.
    """
    scores = standings.roster.by_hash(standings.latest_scores(agent), np.nan)
    known, strength = ~np.isnan(scores), standings.roster.elo() / POINTS
    if not known.any():
        return np.full(len(scores), 0.5)
    own = np.mean(strength[known] + 2 * np.arctanh(np.clip(2 * scores[known] - 1, -0.98, 0.98)))
    return np.where(known, scores, 0.5 + 0.5 * np.tanh((own - strength) / 2))
