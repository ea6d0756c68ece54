"""Keeps the Nash mixture up to date during a run, by playing the matches that it needs.

Its candidates are the panel, the members already in it, and as many as `league.nash_candidates` of those
that were last frozen or needed.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from actors.players.player import Player
from actors.rollouts.jobs import Pool
from games.game import Array, Game
from league.evaluation.matches import Sampling, measurable, play_matches
from league.evaluation.measures import MemberEvaluator
from league.measured_players import MeasuredPlayers
from league.rating.meta_game import MetaGame, deciding_pairs, equilibrium, sparse_equilibrium
from league.rating.standings import Standings
from league.settings import LeagueSettings
from league.storage.records import Generation, Member, MetaResult, NashMixture

_REMATCHES = 1 / 4  # in a generation, for each member of the panel
_NEGLIGIBLE = 1e-3  # of the range of payoffs among the candidates


class MixtureSolver:
    def __init__(
        self,
        game: Game,
        standings: Standings,
        settings: LeagueSettings,
        load: Callable[[str], Player],
        measured: MeasuredPlayers,
    ) -> None:
        """`load` gives a member by name, as it is rated."""
        self._game, self._standings, self._settings, self._load = game, standings, settings, load
        self._meta, self._measured = MetaGame(standings), measured
        self._players: dict[str, Player] = {}  # by hash: the candidates that have been loaded

    def add(self, records: Iterable[Generation]) -> None:
        for record in records:
            self._meta.add(record.mixture.results if record.mixture else ())

    def solve(self, new: dict[str, Player], pool: Pool, sampling: Sampling, due: bool) -> NashMixture:
        """Once the `new` players, by hash, have joined the standings. They need not be saved yet.

        Its exploitability is measured only if that is `due`.
        """
        standings, panel, size = self._standings, self._standings.nash, self._settings.nash_candidates
        recent = [*dict.fromkeys([*new, *(standings.mixture.candidates if standings.mixture else ())])]
        members = [*filter(None, map(standings.active_with, dict.fromkeys([*panel, *recent])))]
        members.sort(key=lambda member: standings.generation[member.name])
        hashes, loaded = [member.hash for member in members], self._players | new
        self._players = {hash: loaded[hash] for hash in hashes if hash in loaded}
        eligible = np.array([self._settings.nash_members in ("all", member.role) for member in members])

        results, deviation = self._play(self._meta.unplayed(hashes), pool, sampling, 0)
        payoffs, games = self._meta.matrices(hashes)
        if deviation:
            deciding = deciding_pairs(
                payoffs, games, equilibrium(payoffs, eligible), deviation, sampling.games // 2
            )
            pairs = [(hashes[a], hashes[b]) for a, b in deciding[: max(1, int(_REMATCHES * len(panel)))]]
            results += self._play(pairs, pool, sampling, 1)[0]
            payoffs, games = self._meta.matrices(hashes)

        tolerance = _NEGLIGIBLE * np.ptp(payoffs) + deviation / np.sqrt(games.min())
        found = sparse_equilibrium(payoffs, eligible, ~np.isin(hashes, [*panel, *recent[:size]]), tolerance)
        needed, used = [*compress(hashes, found.needed)], np.flatnonzero(found.weights.sum(axis=0))
        members, weights = [members[index] for index in used], found.weights[:, used]
        return NashMixture(
            [{m.name: w for m, w in zip(members, seat, strict=True) if w} for seat in weights.tolist()],
            self._exploitability(members, weights, pool, sampling) if due else None,
            [*dict.fromkeys(needed + recent)][: max(size, len(needed))],
            results,
        )

    def _play(
        self, pairs: Sequence[tuple[str, str]], pool: Pool, sampling: Sampling, part: int
    ) -> tuple[list[MetaResult], float]:
        """The results, which are added too, and the standard deviation of a sampled game's payoff."""
        loaded = {hash: self._player(hash) for pair in pairs for hash in pair}
        exact = {hash: loaded[hash] for hash in loaded if self._member(hash).exploitability is not None}
        loaded |= self._measured.of(exact, pool)
        players = [(loaded[one], loaded[other]) for one, other in pairs]
        matches = play_matches(self._game, players, pool, replace(sampling, seed=(*sampling.seed, part)))
        results, variances = list[MetaResult](), []
        for (one, other), match in zip(pairs, matches, strict=True):
            games, (first, second) = len(match.sample.lines) // 2 if match.sample else 0, match.seats
            results += (
                MetaResult(one, other, first.payoff, games),
                MetaResult(other, one, -second.payoff, games),
            )
            variances += [match.sample.payoffs.reshape(-1, 2).var(axis=0).mean()] if match.sample else []
        self._meta.add(results)
        return results, float(np.sqrt(np.mean(variances))) if variances else 0.0

    def _player(self, hash: str) -> Player:
        if hash not in self._players:
            self._players[hash] = self._load(self._member(hash).name)
        return self._players[hash]

    def _member(self, hash: str) -> Member:
        member = self._standings.active_with(hash)
        assert member is not None
        return member

    def _exploitability(
        self, members: list[Member], weights: Array, pool: Pool, sampling: Sampling
    ) -> float | None:
        unknown = [member for member in members if member.exploitability is None]
        if not all(measurable(self._game, self._player(member.hash)) for member in unknown):
            return None
        if len(members) == 1 and not unknown:
            return members[0].exploitability
        if all(member.exploitability == 0 for member in members):  # which spares unmerging the game's tree
            return 0.0
        players = self._measured.of({member.hash: self._player(member.hash) for member in members}, pool)
        return MemberEvaluator(self._game).mixture_exploitability(
            [*players.values()], weights, pool, sampling
        )
