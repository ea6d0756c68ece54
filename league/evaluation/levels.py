"""A ladder of difficulty levels from one run, rising in even steps from random play to the champion.

The champion's noise is tuned until neighbours' gaps are equal, and an earlier member takes a place
wherever it fits. A champion that can search is tuned by its simulations and, below those, its temperature.
Other games than those that chose the ladder then confirm each gap. The least exploitable member need not be
strong, so the best rated takes the champion's place if it is a whole level above it.
"""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from actors.players.player import Player, Policy, Uniform
from actors.players.table import Table, tabulate
from actors.rollouts.jobs import LocalPool
from games.compilation.compiled import Compiled
from games.errors import UserError
from games.game import Game
from league.evaluation.contests import play_contests
from league.evaluation.level_costs import default_simulations, seconds_per_move
from league.evaluation.matches import Match, Sampling, measurable
from league.evaluation.openings import default_length
from league.players import StoredMember, load_players, to_entrant, with_noise
from league.rating.elo import POINTS, Z95
from league.rating.standings import Standings
from league.storage.run import Run

MAX_LEVELS = 12
LEAST_SCORE = 0.55  # against the level below; nobody would notice less, however exact it is
RISK = 0.05  # that any gap is confirmed wrongly
_CHOOSING, _CONFIRMING = 800, 2000  # games a pair
_SEARCHING = 4  # times fewer games where either side searches
_SEED = 0x1E7E15  # apart from the seeds of runs, whose rating games chose the champion
_TUNINGS = 3
_FIT = 1.5  # a member's gaps may be this many times wider, or narrower, than an even step

log = logging.getLogger("selfplay")


class Level(NamedTuple):
    member: str | None  # None for random play
    noise: float = 0.0
    simulations: int = 0
    temperature: float | None = None  # None for the member's own

    @property
    def options(self) -> str:
        given = {"simulations": self.simulations, "temperature": self.temperature, "noise": self.noise}
        return ",".join(f"{key}={value:.10g}" for key, value in given.items() if value)

    @property
    def name(self) -> str:
        """`MEMBER[:options]`, as it may follow `RUN@`. Random play is the baseline `random`."""
        return (self.member or "random") + (self.options and f":{self.options}")


RANDOM = Level(None)


@dataclass(frozen=True)
class Gap:
    """How far one level is above another."""

    match: Match  # the upper's against the lower or, in a game of one side, alone
    size: float  # in Elo, or in a game of one side in score
    sigmas: float  # standard errors above no gap at all; infinite if exact


@dataclass(frozen=True)
class Ladder:
    game: Game
    champion: str
    levels: list[Level]  # the weakest first
    matches: list[Match]  # each level's against the one below, and the first's against random play
    seconds: list[float]  # each level's time per move, on this machine


def build_ladder(run: Run, count: int, simulations: int | None = None) -> Ladder:
    """`count` levels, or as many as can be told apart. `simulations` are the top's, in place of a default."""
    if not 2 <= count <= MAX_LEVELS:
        raise UserError(f"a ladder has from 2 to {MAX_LEVELS} levels, not {count}")
    estimator = _GapEstimator(run, simulations)
    # Bonferroni's correction, over every gap of every ladder that might be tried.
    sigmas = NormalDist().inv_cdf(1 - RISK / math.comb(count, 2))
    while count > 1:
        log.info("choosing %d levels", count)
        levels = _choose(estimator, count, sigmas)
        height = sum(gap.size for gap in estimator.gaps([RANDOM, *levels]))
        if len(set(levels)) == count and height >= count * estimator.least:
            log.info("confirming their gaps")
            gaps = estimator.gaps([RANDOM, *levels], confirming=count)
            if all(gap.size >= estimator.least and gap.sigmas > sigmas for gap in gaps[1:]):
                return _ladder(estimator, levels, gaps)
        count = int(min(count - 1, height / estimator.least + 1))
    return _ladder(estimator, [estimator.top], estimator.gaps([RANDOM, estimator.top], confirming=1))


def _ladder(estimator: "_GapEstimator", levels: list[Level], gaps: list[Gap]) -> Ladder:
    seconds = [seconds_per_move(estimator.game, estimator.player(level)) for level in levels]
    return Ladder(estimator.game, estimator.champion, levels, [gap.match for gap in gaps], seconds)


def _choose(estimator: "_GapEstimator", count: int, sigmas: float) -> list[Level]:
    ladder = _even_steps(estimator, count)
    step = float(np.mean([gap.size for gap in estimator.gaps(ladder)]))
    for place in range(count - 1, 0, -1) if step >= estimator.least else ():
        # Sampled games against a search are too few to tell whether a member fits below it.
        if isinstance(estimator.game, Compiled) or not ladder[place + 1].simulations:
            ladder[place] = _member_between(estimator, ladder, place, step, sigmas) or ladder[place]
    return ladder[1:]


def _even_steps(estimator: "_GapEstimator", count: int) -> list[Level]:
    """Random play, then the top member with ever less handicap: measure the gaps, and space them anew."""

    def ladder() -> list[Level]:
        return [RANDOM, *(_weakened(estimator.game, estimator.top, float(each)) for each in handicaps[1:])]

    handicaps = np.linspace(1, 0, count + 1)
    for _ in range(_TUNINGS):
        heights = np.cumsum([0, *(max(gap.size, 1e-9) for gap in estimator.gaps(ladder()))])
        handicaps = np.interp(np.linspace(0, heights[-1], count + 1), heights, handicaps)
    return ladder()


def _weakened(game: Game, top: Level, handicap: float) -> Level:
    """From the top itself, at 0, to random play, at 1. A search shrinks first, and then its network warms."""
    # A compiled game's matches have no openings, so two searches without noise would repeat one game.
    if not top.simulations or isinstance(game, Compiled):
        return top._replace(noise=_rounded(handicap**2))  # since the first few blunders cost the most
    if handicap <= 0.5:
        simulations = round(_rounded(top.simulations ** (1 - 2 * handicap))) if handicap else top.simulations
        return top._replace(simulations=min(simulations, top.simulations) if simulations > 1 else 0)
    temperature = min((2 * handicap - 1) / max(1 - handicap, 1e-9), 1000)
    return Level(top.member, temperature=_rounded(temperature) if temperature >= 0.01 else None)


def _rounded(number: float) -> float:
    return float(f"{number:.2g}")


def _member_between(
    estimator: "_GapEstimator", ladder: Sequence[Level], place: int, step: float, sigmas: float
) -> Level | None:
    """A member about one step from both neighbours, found by bisecting the league's order."""
    members = [level for level in estimator.weaker if level not in ladder]
    while members:
        middle = len(members) // 2
        below, above = estimator.gaps([ladder[place - 1], members[middle], ladder[place + 1]])
        if all(
            max(step / _FIT, estimator.least) <= gap.size <= step * _FIT and gap.sigmas > sigmas
            for gap in (below, above)
        ):
            return None if estimator.repeats(below) or estimator.repeats(above) else members[middle]
        members = members[:middle] if below.size > above.size else members[middle + 1 :]
    return None


class _GapEstimator:
    """Measures gaps between a run's members. No two matches share a seed."""

    def __init__(self, run: Run, simulations: int | None) -> None:
        self._run, self.game = run, load_players([f"{run.location}@champion"]).game
        self._standings = Standings(run.generations())
        self._players: dict[tuple[Level, bool], Player] = {}
        self._matches: dict[tuple[Level, Level, int], Match] = {}
        rows = [row for row in self._standings.table()[0] if row.name in self._standings.active]
        strength = {row.name: row.elo or row.score or 0.0 for row in rows}
        self.least = _elo(LEAST_SCORE) if self.game.side_count > 1 else 1e-9
        self.champion = top = next(row.name for row in rows if row.champion)
        role = self._standings.members[top].role  # an exploiter is strong against one opponent only
        distinct = {self._standings.members[r.name].hash: r.name for r in reversed(rows) if r.role == role}
        best = max(distinct.values(), key=strength.__getitem__)
        if strength[best] > strength[top] and self.gaps([Level(top), Level(best)])[0].size >= self.least:
            top = best
        self.top = self._searching(top, simulations)
        self.weaker = [Level(n) for n in distinct.values() if strength[n] < strength[top]]  # rising

    def gaps(self, ladder: Sequence[Level], confirming: int = 0) -> list[Gap]:
        """Between neighbours, weakest first. Each number for `confirming` has games of its own."""
        if self.game.side_count == 1:
            alone = [self._match(level, level, confirming) for level in ladder]
            return [_score_gap(lower, upper) for lower, upper in pairwise(alone)]
        return [_contest_gap(self.game, self._match(b, a, confirming)) for a, b in pairwise(ladder)]

    def repeats(self, gap: Gap) -> bool:
        """Whether the pair plays the same few games over and over, leaving no fresh ones to confirm it."""
        return 2 * gap.match.distinct_games < gap.match.games

    def player(self, level: Level, tabulated: bool = False) -> Player:
        if level.member is None:
            return Uniform()
        return with_noise(self._member(level._replace(noise=0.0), tabulated), level.noise)

    def _searching(self, member: str, asked: int | None) -> Level:
        """With the search that was asked for, or else with the default one, unless that makes it weaker."""
        if asked is not None:
            self.player(Level(member, simulations=asked))  # which refuses one that the member cannot make
            return Level(member, simulations=asked)
        plain, rated_with = Level(member), self._run.manifest().config["league"].get("simulations")
        top = plain._replace(simulations=default_simulations(self.game, self.player(plain), rated_with))
        return plain if top == plain or self.gaps([plain, top])[0].size < 0 else top

    def _match(self, player: Level, opponent: Level, confirming: int) -> Match:
        key, game = (player, opponent, confirming), self.game
        if key not in self._matches:
            games = _CONFIRMING if confirming else _CHOOSING
            if game.side_count == 1:
                games //= 4  # a score tells more than a win does
            elif game.graded:
                games *= 5  # and a hand less
            if player.simulations or opponent.simulations:
                games //= _SEARCHING
            # A large tree is quicker to sample than to sweep, so it is swept only to confirm.
            compiled = isinstance(game, Compiled)
            rough = isinstance(game, Compiled) and not game.small and not confirming
            opening = 0 if compiled else default_length(game, Sampling.games)  # one length for every gap
            sampling = Sampling(games, opening, (_SEED, len(self._matches)), 400, always=rough, measure=False)
            pair = self.player(player, not rough), self.player(opponent, not rough)
            [self._matches[key]] = play_contests(game, [pair], LocalPool(game), sampling)
        return self._matches[key]

    def _member(self, level: Level, tabulated: bool) -> Player:
        """`tabulated` asks a network about each state once, however many noisy levels it makes."""
        if (level, tabulated) not in self._players:
            game, name = self.game, str(level.member)
            stored = StoredMember(name, self._run.member(self._standings.members[name]), level.options)
            player = to_entrant(stored, game).player
            if tabulated and isinstance(game, Compiled) and isinstance(player, Policy):
                player = Table(game.tree.keys, tabulate(game, player)) if measurable(game, player) else player
            self._players[level, tabulated] = player
        return self._players[level, tabulated]


def _contest_gap(game: Game, match: Match) -> Gap:
    if match.sample is None:
        return Gap(match, _elo(match.score), math.inf)
    # Where payoffs are graded it is the mean lead that is close to normal, not the score. In a scalar game
    # that is the payoff, and in any other it is in proportion to the score's probit.
    if game.graded and game.scalar:
        lead, low = match.tally.payoff, match.payoff_interval and match.payoff_interval[0]
    else:
        scale = _probit if game.graded else lambda score: score - 0.5
        lead, low = scale(match.score), match.score_interval and scale(match.score_interval[0])
    error = math.inf if low is None else (lead - low) / Z95
    return Gap(match, _elo(match.score), _ratio(lead, error))


def _probit(score: float) -> float:
    return NormalDist().inv_cdf(min(max(score, 1e-12), 1 - 1e-12))


def _score_gap(lower: Match, upper: Match) -> Gap:
    samples = [match.sample.payoffs for match in (lower, upper) if match.sample is not None]
    error = math.sqrt(sum(payoffs.var(ddof=1) / len(payoffs) for payoffs in samples))
    return Gap(upper, upper.score - lower.score, _ratio(upper.score - lower.score, error))


def _ratio(gap: float, error: float) -> float:
    return gap / error if error else math.inf if gap > 0 else 0.0


def _elo(score: float) -> float:
    score = min(max(score, 0.001), 0.999)
    return POINTS * math.log(score / (1 - score))
