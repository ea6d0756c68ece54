"""The league during a run: it offers opponents, and rates and measures new members."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from actors.players.member_mixture import mixture_player
from actors.players.player import Player, Uniform
from actors.rollouts.jobs import Pool
from games.factorisation.form import factorisation_of
from games.game import Game
from league.evaluation.contests import play_contests
from league.evaluation.factored import Measured
from league.evaluation.matches import Sampling, opening_moves, play_matches, too_few_distinct
from league.evaluation.measures import MemberEvaluator
from league.matchmaking import MAX_OPPONENTS, Matchmaker, opponent_probs
from league.measured_players import MeasuredPlayers
from league.mixture import MixtureSolver
from league.players import with_search
from league.rating.elo import ANCHOR
from league.rating.logged import logged_elo
from league.rating.panel import Panel
from league.rating.playoff import playoff_games, playoff_pairs
from league.rating.standings import Standings
from league.settings import LeagueSettings, Matchmaking, Mix
from league.storage.mixtures import NASH
from league.storage.records import Generation, Member, Pairing

log = logging.getLogger("selfplay")


class NewMember(NamedTuple):
    member: Member  # not yet measured or rated
    player: Player  # as it was frozen, without search


class League:
    def __init__(
        self,
        game: Game,
        settings: LeagueSettings,
        baselines: Mapping[str, Player],
        load: Callable[[Member], Player],
        agents: int = 1,
    ) -> None:
        self.game, self.settings = game, settings
        self.standings = Standings()
        self._baselines, self._evaluator = baselines, MemberEvaluator(game)
        self._warned_of_repeats = False
        held = settings.rating_members + settings.nash_candidates + (MAX_OPPONENTS + 1) * agents
        self._load = lru_cache(maxsize=held)(lambda name: load(self.standings.members[name]))
        self._load_rated = lru_cache(maxsize=settings.rating_members + agents)(self._as_rated)
        self._measured = MeasuredPlayers(game)
        self._solver = MixtureSolver(game, self.standings, settings, self._load_rated, self._measured)

    def add(self, records: Collection[Generation]) -> None:
        """Take up generations that were rated earlier."""
        self.standings.add(records)
        self._solver.add(records)

    def matchmaker(self, agent: str, mix: Mix, rule: Matchmaking, rng: np.random.Generator) -> Matchmaker:
        members = list(self.standings.active.values()) if mix.past and self.game.side_count > 1 else []
        probs = opponent_probs(self.standings, agent, rule) if members else np.zeros(0)
        mixture = self._mixture() if mix.nash else None
        return Matchmaker(mix, members, probs, self._baselines, self._load, rng, mixture)

    def evaluate_exploiter(
        self, player: Player, mains: Sequence[NewMember], role: str, pool: Pool, seed: tuple[int, ...]
    ) -> dict[str, float]:
        """By hash: an exploiter's contest scores against the targets of its role.

        These games decide whether it is frozen, so they would flatter it, and count for no rating.
        Nobody searches in them, as in the games that it trains on.
        """
        panel = self._panel().members if role == "league_exploiter" else []
        targets = {m.hash: self._load(m.name) for m in panel} | {m.hash: player for m, player in mains}
        if role == "nash_exploiter" and (mixture := self._mixture()):
            targets = {NASH: mixture}
        pairs = [(player, target) for target in targets.values()]
        # With no random openings: an exploiter learns the lines that its targets really play.
        matches = play_matches(self.game, pairs, pool, replace(self._sampling(seed), opening_moves=0))
        return {hash: match.score for hash, match in zip(targets, matches, strict=True)}

    def fitness(self, players: Sequence[Player], pool: Pool, seed: tuple[int, ...]) -> list[float]:
        """Each one's mean contest score against the others, or its score alone. It counts for no rating."""
        sampling, count = self._sampling(seed), len(players)
        if self.game.side_count == 1:
            return [m.score for m in play_matches(self.game, [(p, p) for p in players], pool, sampling)]
        matches = play_contests(self.game, [*combinations(players, 2)], pool, sampling)
        leads = np.zeros((count, count))
        leads[np.triu_indices(count, 1)] = [match.score - 0.5 for match in matches]
        return [round(0.5 + float(lead) / (count - 1), 9) for lead in (leads - leads.T).sum(axis=1)]

    def play_off(self, pool: Pool, seed: tuple[int, ...]) -> list[Pairing]:
        """Fresh games among the best, once they are saved, if sampled results chose the champion."""
        pairs = playoff_pairs(self.standings)
        players = [(self._load_rated(one.name), self._load_rated(other.name)) for one, other in pairs]
        rated = self._sampling(seed)
        sampling = replace(
            rated, games=playoff_games(rated.games), opening_moves=opening_moves(self.game, rated)
        )
        matches = play_contests(self.game, players, pool, sampling)
        return [
            match.pairing(one.hash, other.hash) for (one, other), match in zip(pairs, matches, strict=True)
        ]

    def rate(
        self, generation: int, new_members: Sequence[NewMember], pool: Pool, seed: tuple[int, ...]
    ) -> tuple[list[Member], list[Pairing]]:
        """Measure and rate new members, each with its `simulations`, and add them to the standings."""
        members, pairings, panel = [], [], self._panel()
        unsaved = {m.name: with_search(self.game, player, m.simulations) for m, player in new_members}
        new = {m.hash: unsaved[m.name] for m, _ in new_members}
        due = not generation % self.settings.measure_every
        measured = self._measured.of(new, pool) if due and factorisation_of(self.game) else {}
        for index, (member, _) in enumerate(new_members):
            player = measured.get(member.hash, unsaved[member.name])
            sampling, found = self._sampling((*seed, index)), []
            member = self._evaluator.measure(member, player, pool, sampling, due)
            if self.game.side_count > 1 and member.hash not in self.standings.against:  # one hash, one rating
                panel.prune()
                # Baselines never meet each other. Such a result would count for less as members came in,
                # and so make the ratings of equally strong members drift.
                opponents = {ANCHOR: Uniform(), **self._baselines}
                opponents |= {m.hash: unsaved.get(m.name) or self._load_rated(m.name) for m in panel.members}
                if isinstance(player, Measured):
                    sampled = {m.hash for m in panel.members if m.exploitability is None}
                    opponents |= self._measured.of(
                        {k: v for k, v in opponents.items() if k not in sampled}, pool
                    )
                found = self._play_rating_games(NewMember(member, player), opponents, pool, sampling)
                panel.join(member)
            member = replace(member, elo=logged_elo(self.standings, member, found))
            self.standings.add_members(generation, [member])
            self.standings.add_pairings(found)
            members.append(member)
            pairings += found
        self.standings.nash = panel.weights()
        sampling = self._sampling((*seed, len(members)))
        solvable = self.standings.nash and self.game.scalar  # only a zero-sum game has one safe mixture
        mixture = self._solver.solve(new, pool, sampling, due) if solvable else None
        self.standings.mixture = mixture
        self._measured.keep(
            {ANCHOR, *self._baselines, *self.standings.nash, *(mixture.candidates if mixture else ())}
        )
        return members, pairings

    def thin(self, generation: int) -> list[str]:
        """Retire old members, if the settings say to. The champion stays, as do the mixture's candidates."""
        if (rule := self.settings.thinning) is None:
            return []
        born, newest = self.standings.generation, generation - rule.latest
        retired = [name for name in self.standings.active if born[name] % rule.every and born[name] <= newest]
        hashes = self.standings.mixture.candidates if self.standings.mixture else []
        candidates = {member.name for member in map(self.standings.active_with, hashes) if member}
        retired = [name for name in retired if name not in candidates]
        # Choosing among the contenders takes a fit of all results, so it is done only if it matters.
        if retired and any(member.name in retired for member in self.standings.contenders()):
            champion = self.standings.champion()
            retired = [name for name in retired if self.standings.active[name] is not champion]
        self.standings.retire(retired)
        return retired

    def _play_rating_games(
        self, new_member: NewMember, others: Mapping[str, Player], pool: Pool, sampling: Sampling
    ) -> list[Pairing]:
        pairs = [(new_member.player, other) for other in others.values()]
        matches = play_contests(self.game, pairs, pool, sampling, baselines=len({ANCHOR, *self._baselines}))
        if not self._warned_of_repeats and (warning := too_few_distinct(self.game, matches)):
            remedy = (
                "lower league.measure_every" if factorisation_of(self.game) else "raise league.opening_moves"
            )
            log.warning("ratings are rough: %s; a new run can %s", warning, remedy)
            self._warned_of_repeats = True
        for other, match in zip(others, matches, strict=True):
            if match.sample and (count := len(match.sample.resigned)):
                log.info("%s resigned %d rating games against %s", other, count, new_member.member.name)
        hash = new_member.member.hash
        return [match.pairing(hash, other) for other, match in zip(others, matches, strict=True)]

    def _mixture(self) -> Player | None:
        """Without search, like any opponent in training."""
        mixture, active = self.standings.mixture, self.standings.active
        if mixture is None or any(name not in active for name in mixture.members):  # a fork may lack some
            return None
        weights = np.array(mixture.weights_of(mixture.members))
        return mixture_player(self.game, [self._load(name) for name in mixture.members], weights)

    def _as_rated(self, name: str) -> Player:
        return with_search(self.game, self._load(name), self.standings.members[name].simulations)

    def _panel(self) -> Panel:
        return Panel(self.standings, self.settings.rating_members)

    def _sampling(self, seed: tuple[int, ...]) -> Sampling:
        settings = self.settings
        sampling = Sampling(
            settings.rating_games, settings.opening_moves, seed, settings.rating_games_per_job
        )
        return replace(sampling, on_actors=settings.rating_lag > 0, measure=False)
