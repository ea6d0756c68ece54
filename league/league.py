"""The league during a run: who a learner meets, and how a new member is rated and measured."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from actors.jobs import Pool
from actors.player import Player, Uniform
from games.exact.response import exploitability
from games.game import Game
from league.elo import ANCHOR
from league.matches import Sampling, measurable, play_matches, table_of
from league.records import Member, Pairing
from league.settings import LeagueSettings, Mix
from league.standings import Standings


class Newcomer(NamedTuple):
    name: str
    agent: str
    hash: str
    player: Player
    metrics: dict[str, float]


class League:
    def __init__(
        self,
        game: Game,
        settings: LeagueSettings,
        baselines: Mapping[str, Player],
        load: Callable[[Member], Player],
    ) -> None:
        self.game, self.settings = game, settings
        self.standings = Standings()
        self._teachers = list(baselines.values())
        self._yardsticks = {ANCHOR: Uniform(), **baselines}
        self._fresh: dict[str, Player] = {}  # by hash: being rated, and not yet saved
        self._load = lru_cache(maxsize=40)(lambda name: load(self.standings.members[name]))

    def opponent(self, player: Player, mix: Mix, rng: np.random.Generator) -> Player:
        """One job's opponent. Until there are past members, their share goes to self-play."""
        draw = rng.random() * (mix.self + mix.past + mix.baselines)
        if self.game.players == 1:
            return player
        if draw < mix.baselines:
            return self._teachers[rng.integers(len(self._teachers))]
        if draw < mix.baselines + mix.past and (names := list(self.standings.active)):
            return self._load(names[rng.integers(len(names))])
        return player

    def admit(
        self, generation: int, newcomers: list[Newcomer], pool: Pool, seed: tuple[int, ...]
    ) -> tuple[list[Member], list[Pairing]]:
        """Measure and rate new members, and add them to the standings."""
        members, pairings = [], []
        self._fresh = {newcomer.hash: newcomer.player for newcomer in newcomers}
        for index, newcomer in enumerate(newcomers):
            sampling = Sampling(self.settings.rating_games, seed=(*seed, index), games_per_job=200)
            member = self._measure(newcomer, pool, sampling)
            found = self._rate(newcomer, pool, sampling) if self.game.players == 2 else []
            self.standings.enter(generation, [member])
            self.standings.score(found)
            members.append(member)
            pairings += found
        elo = self.standings.ratings.fit()
        members = [replace(member, elo=elo.get(member.hash)) for member in members]
        self.standings.enter(generation, members)
        return members, pairings

    def thin(self, generation: int) -> list[str]:
        """Retire old members, if the settings say to. A champion stays for as long as it is one."""
        if (rule := self.settings.thinning) is None:
            return []
        champion, born = self.standings.champion(), self.standings.generation
        retired = [
            name
            for name, member in self.standings.active.items()
            if born[name] <= generation - rule.latest and born[name] % rule.every and member is not champion
        ]
        self.standings.retire(retired)
        return retired

    def _measure(self, newcomer: Newcomer, pool: Pool, sampling: Sampling) -> Member:
        name, agent, hash, player, metrics = newcomer
        member = Member(name, agent, hash, None, None, None, metrics)
        if self.game.players == 1:
            return replace(member, score=play_matches(self.game, [(player, player)], pool, sampling)[0].score)
        if measurable(self.game, player):
            return replace(member, exploitability=exploitability(*table_of(self.game, player)))
        return member

    def _rate(self, newcomer: Newcomer, pool: Pool, sampling: Sampling) -> list[Pairing]:
        if newcomer.hash in self.standings.against:  # members with one hash share one rating
            return []
        rivals = {m.hash: self._fresh.get(m.hash) or self._load(m.name) for m in self._rivals()}
        # Baselines never meet each other. Such a result would count for less as members came in,
        # and so make the ratings of equally strong members drift.
        others = {**self._yardsticks, **rivals}
        matches = play_matches(
            self.game, [(newcomer.player, other) for other in others.values()], pool, sampling
        )
        return [match.pairing(newcomer.hash, other) for other, match in zip(others, matches, strict=True)]

    def _rivals(self) -> list[Member]:
        """Half are the latest members, and half are spread evenly over the rest."""
        members = list({member.hash: member for member in self.standings.active.values()}.values())
        most = self.settings.rating_members
        if len(members) <= most:
            return members
        latest = len(members) - (most + 1) // 2
        spread = np.linspace(0, latest, most // 2, endpoint=False).astype(int)
        return [members[index] for index in spread] + members[latest:]
