"""The league table, from the records alone: quick, and with no game loaded."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from league.rating.cycles import find_cycles
from league.rating.elo import Z95, Ratings
from league.rating.roster import Roster
from league.rating.selection import playoff_survivors
from league.storage.records import Generation, Manifest, Member, NashMixture, Pairing

EXPLOITABILITY_TIE = 12  # decimal places; beyond them figures differ by rounding alone
_SEARCHED_FOR_CYCLES = 64  # of the latest members, beside the panel


@dataclass(frozen=True)
class Standing:
    name: str
    generation: int | None  # None for a baseline
    elo: float | None
    elo_low: float | None  # a 95% interval; None where every result is exact
    elo_high: float | None
    exploitability: float | None
    score: float | None  # in a single-player or cooperative game
    against: dict[str, float]  # contest score against each baseline
    champion: bool = False
    agent: str | None = None  # None for a baseline, as is the role
    role: str | None = None
    nash_weight: float | None = None  # None outside the panel, whose pairs have all been played
    nash_average: float | None = None  # contest score against the Nash mixture, less a half
    exploitability_lower_bound: float | None = None
    against_intervals: dict[str, tuple[float, float]] = field(default_factory=dict)  # 95%, where sampled
    simulations: int | None = None  # of the search behind all these figures
    nash_conv: float | None = None  # None in a scalar game
    against_payoffs: dict[str, float] = field(default_factory=dict)  # its own mean payoff


class Standings:
    """Everything that the committed generations say, with the current fit."""

    def __init__(self, generations: Iterable[Generation] = (), manifest: Manifest | None = None) -> None:
        """The manifest changes no figure. It lets a report say what the figures mean in this game."""
        self.teams = manifest.teams if manifest else None  # None in a scalar game
        self.inexact = manifest.inexact if manifest else None
        self.members: dict[str, Member] = {}  # all there have been, oldest first
        self.active: dict[str, Member] = {}  # those not thinned
        self.roster = Roster()  # the same, as arrays
        self.against: dict[str, dict[str, Pairing]] = {}  # by hash, then baseline
        self.nash: dict[str, float] = {}  # by hash: the panel's latest weights
        self.logged: dict[str, float] = {}  # by hash: the Elo that was logged
        self.mains: dict[str, None] = {}  # the hashes of the main agents' rated members, oldest first
        self.latest: dict[str, Member] = {}  # by agent
        self._trials: dict[str, dict[str, float]] = {}  # of exploiters in training, as in `Generation`
        self._alike: dict[str, dict[str, Member]] = {}  # the active members by hash, then name
        self._results: dict[str, dict[str, Pairing]] = defaultdict(dict)  # by either side, then the other
        self.ratings = Ratings()
        self.generation: dict[str, int] = {}  # of each member
        self.playoff: list[Pairing] = []  # until a new member joins; it counts for no rating
        self.mixture_exploitability: dict[int, float] = {}  # by generation, where it is exact
        self._mixture: NashMixture | None = None
        self._exact: bool | None = None  # until `active` changes; a report asks a dozen times
        self.add(generations)

    @property
    def mixture(self) -> NashMixture | None:
        """The latest. Set it once its generation's members have been added."""
        return self._mixture

    @mixture.setter
    def mixture(self, mixture: NashMixture | None) -> None:
        self._mixture = mixture
        if mixture and mixture.exploitability is not None:
            self.mixture_exploitability[next(reversed(self.generation.values()))] = mixture.exploitability

    def add(self, generations: Iterable[Generation]) -> None:
        pairings = []
        for record in generations:
            self.add_members(record.generation, record.members)
            pairings += record.pairings
            self.retire(record.thinned)
            self.add_trials(record.trials, record.members)
            self.nash, self.mixture, self.playoff = record.nash, record.mixture, record.playoff
        self.add_pairings(pairings)

    def add_members(self, generation: int, members: Iterable[Member]) -> None:
        self.playoff, self._exact = [], None
        for member in members:
            self.members[member.name] = self.active[member.name] = self.latest[member.agent] = member
            self.roster.add(member)
            self._alike.setdefault(member.hash, {})[member.name] = member
            self.generation[member.name] = generation
            self.against.setdefault(member.hash, {})
            if member.elo is not None:
                self.logged.setdefault(member.hash, member.elo)
                self.mains.update({member.hash: None} if member.role == "main" else {})

    def retire(self, names: Iterable[str]) -> None:
        self._exact = None
        for name in names:
            del self._alike[self.active.pop(name).hash][name]
            self.roster.retire(name)

    def add_trials(self, trials: dict[str, dict[str, float]], frozen: Iterable[Member]) -> None:
        """An exploiter that has been frozen starts afresh, so its scores no longer say anything."""
        self._trials = trials | {member.agent: {} for member in frozen if member.agent in trials}

    def add_pairings(self, pairings: list[Pairing]) -> None:
        results, against = self._results, self.against
        for pairing in pairings:
            player, opponent = pairing.player, pairing.opponent
            results[player][opponent] = results[opponent][player] = pairing
            if opponent not in against and player in against:
                against[player][opponent] = pairing
        self.ratings.add(pairings)

    def results(self, player: str) -> Mapping[str, Pairing]:
        """By rival, oldest first, whichever of the two each is for. Members go by hash, baselines by name."""
        return self._results.get(player, {})

    def pairing(self, one: str, other: str) -> Pairing | None:
        """Their result, whichever of them it is for."""
        return self.results(one).get(other)

    def between(self, player: str, opponent: str) -> float | None:
        """The first one's contest score, if they have met."""
        if player == opponent:
            return 0.5
        if (pairing := self.pairing(player, opponent)) is None:
            return None
        return pairing.score if pairing.player == player else 1 - pairing.score

    def latest_scores(self, agent: str) -> Mapping[str, float]:
        """By hash or baseline: an agent's latest contest scores."""
        if agent in self._trials:
            return self._trials[agent]
        if agent not in self.latest:  # it joined in a fork
            return {}
        own = self.latest[agent].hash
        scores = {
            rival: p.score if p.player == own else 1 - p.score for rival, p in self.results(own).items()
        }
        return scores | {own: 0.5}

    def active_with(self, hash: str) -> Member | None:
        """The oldest active member that has this hash."""
        return next(iter(self._alike.get(hash, {}).values()), None)

    def nash_weight(self, member: Member) -> float | None:
        """None outside the panel. Members with one hash share its weight."""
        alike = self._alike[member.hash]
        if member.hash not in self.nash or (alike and member.name not in alike):
            return None
        return self.nash[member.hash] / (len(alike) or 1)

    def nash_average(self, player: str, weights: Mapping[str, float]) -> float | None:
        """Its score against a panel's weights, less a half. None unless it has met all who have weight."""
        lead = 0.0
        for rival in filter(weights.__getitem__, weights):
            if (score := self.between(player, rival)) is None:
                return None
            lead += weights[rival] * (score - 0.5)
        return round(lead, 4) + 0.0 if weights else None

    def nash_averages(self) -> dict[str, float]:
        """Of the players who have met all who have weight."""
        met = [{rival, *self.results(rival)} for rival, weight in self.nash.items() if weight]
        players = set.intersection(*met) if met else ()
        return {player: self.nash_average(player, self.nash) or 0.0 for player in players}

    def cycles(self) -> list[list[str]]:
        """Names of recent members, each of whom clearly beats the next, and the last the first."""
        names = {member.hash: member.name for member in self.members.values()}
        searched = {*list(names)[-_SEARCHED_FOR_CYCLES:], *self.nash}
        among = (
            pairing
            for player in filter(searched.__contains__, names)
            for rival, pairing in self.results(player).items()
            if rival in searched and pairing.player == player
        )
        return [[names[hash] for hash in cycle] for cycle in find_cycles(among)]

    def exact(self) -> bool:
        """Whether exploitability decides the champion."""
        if self._exact is None:
            self._exact = are_measured(self.active.values())
        return self._exact

    def contenders(self) -> list[Member]:
        """Who may be champion, oldest first: the least exploitable where that decides, else all."""
        if not self.exact():
            return list(self.active.values())
        members = due_members(self.active.values())
        exact = [round(member.exploitability or 0, EXPLOITABILITY_TIE) for member in members]
        least = min(exact, default=None)
        return [member for member, value in zip(members, exact, strict=True) if value == least]

    def by_merit(self, members: list[Member]) -> list[Member]:
        """The best rated or best scoring first. Of equals, the later in `members` comes first."""
        elo = self.ratings.fit() if len(members) > 1 else {}
        return sorted(members, key=lambda m: elo.get(m.hash, 0.0) if m.score is None else m.score)[::-1]

    def champion(self) -> Member | None:
        """The best of the contenders, or of those whom a play-off left standing. Ties go to the newer."""
        contenders, survivors = self.contenders(), playoff_survivors(self.playoff)
        finalists = self.by_merit([member for member in contenders if member.hash in survivors])
        if (
            finalists and finalists[0].score is not None
        ):  # unlike a rating, it rests on fewer games than these
            return max(finalists, key=lambda member: survivors[member.hash])
        return next(iter(finalists or self.by_merit(contenders)), None)

    def table(self) -> tuple[list[Standing], list[Standing]]:
        """Members, and baselines, each best first."""
        elo, margins = self.ratings.fit(), self.ratings.margins()
        champion, nash_averages = self.champion(), self.nash_averages()

        def rating(player: str) -> tuple[float | None, float | None, float | None]:
            if player not in elo or margins is None:
                return elo.get(player), None, None
            return elo[player], elo[player] - margins[player], elo[player] + margins[player]

        members = [
            Standing(
                member.name,
                self.generation[member.name],
                *rating(member.hash),
                member.exploitability,
                member.score,
                {baseline: pairing.score for baseline, pairing in self.against[member.hash].items()},
                member is champion,
                member.agent,
                member.role,
                self.nash_weight(member),
                nash_averages.get(member.hash),
                member.lower_bound.value if member.lower_bound else None,
                {name: ends for name, p in self.against[member.hash].items() if (ends := interval_of(p))},
                member.simulations,
                member.nash_conv,
                {name: mean_payoff(pairing) for name, pairing in self.against[member.hash].items()},
            )
            for member in reversed(self.members.values())
        ]
        names = [player for player in elo if player not in self.against] if len(elo) > 1 else []
        baselines = [Standing(name, None, *rating(name), None, None, {}) for name in names]
        return sorted(members, key=rank), sorted(baselines, key=rank)


def due_members(members: Collection[Member]) -> list[Member]:
    """Without those that were skipped, or frozen by a release that could not yet measure a factored game."""
    factored = any(member.exploits for member in members)
    return [member for member in members if (member.exploits if factored else not member.skipped)]


def are_measured(members: Collection[Member]) -> bool:
    """Whether all that were due have an exploitability, and some were. Teams go by results instead."""
    return all(m.exploitability is not None and not m.has_partners for m in due_members(members) or members)


def interval_of(pairing: Pairing) -> tuple[float, float] | None:
    """None if it is exact. 0.1.0 kept only the width, which is placed around the score and within 0 to 1."""
    if not pairing.variance:
        return None
    if pairing.interval:
        return pairing.interval
    width = 2 * Z95 * math.sqrt(pairing.variance)
    low = max(0.0, min(pairing.score - width / 2, 1 - width))
    return low, min(1.0, low + width)


def mean_payoff(pairing: Pairing) -> float:
    """Of its first player, without the rounding error of an exact 0."""
    return round(pairing.payoff, 12) + 0.0


def is_equilibrium(member: Member) -> bool:
    """Whether its NashConv is 0. Unlike an exploitability of 0 in a scalar game, that can be bettered."""
    return member.nash_conv is not None and round(member.nash_conv, EXPLOITABILITY_TIE) <= 0


def rank(standing: Standing) -> float:
    return -(standing.elo or standing.score or 0.0)
