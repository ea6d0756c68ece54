"""What to ship, who ties with it, how it does against the baselines, and where the run is heading."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from league.rating.elo import Z95
from league.rating.selection import critical_gap
from league.rating.standings import EXPLOITABILITY_TIE, Standings, interval_of, is_equilibrium, mean_payoff
from league.rating.ties import tied_with
from league.rating.trend import FEWEST_GENERATIONS, Trend, trend
from league.reporting.formatting import NO_GUARANTEE, figure, listed, score, withheld
from league.reporting.tables import (
    LOWER_BOUND,
    NASH_CONV,
    RANDOM_PLAY,
    measure_columns,
    minimax_first,
    mixture_player_name,
    rated_name,
)
from league.storage.records import Member, Pairing

Outcome = Literal["beats", "level", "undecided", "loses"]

_OUTCOMES: dict[Outcome, str] = {
    "beats": "beats",
    "level": "is level with",
    "undecided": "has no clear result against",
    "loses": "loses to",
}
_DIRECTIONS = {
    "improving": "The run is still improving",
    "flat": "The run is flat",
    "cycling": "The run is cycling, with members who beat one another in a ring",
    "worsening": "The run is getting worse",
    "unknown": "The run has no clear trend",
}
_MEASURES = {
    "exploitability": "exploitability",
    "mixture_exploitability": "the Nash mixture's exploitability",
    "nash_conv": NASH_CONV,
    "score": "the score",
    "elo": "the logged Elo",
}
_BASELINES_NAMED = 6  # for each outcome


@dataclass(frozen=True)
class Verdict:
    champion: str
    confirmed: bool  # by exact exploitability, by a play-off, or by having no rival
    tied: list[str] | None  # None if the results cannot say
    baselines: dict[str, Outcome]
    mixture_is_less_exploitable: bool
    trend: Trend
    sentences: list[str]  # all of that, for a person


def verdict(standings: Standings, run: str = "RUN") -> Verdict | None:
    """None while there are no members. `run` is what the sentences call the run."""
    if (champion := standings.champion()) is None:
        return None
    tied, course = tied_with(standings, champion), trend(standings)
    alone = all(member.hash == champion.hash for member in standings.active.values())
    against = standings.against[champion.hash]
    scalar = not standings.teams
    outcomes = {name: outcome(against[name], scalar) for name in minimax_first(against)}
    mixture = _mixture(standings, champion, run)
    reason = "it has no rival yet" if alone else _reason(standings, champion)
    sentences = [
        f"Ship {rated_name(champion)}{_figures(standings, champion)}: {reason}.",
        "" if alone else _ties(standings, champion, tied),
        _limits(standings, champion),
        _newest_unmeasured(standings, run),
        _baselines(against, outcomes, scalar),
        mixture,
        _trend(course, partly=bool(_unmeasured(standings))),
    ]
    return Verdict(
        champion.name,
        alone or standings.exact() or bool(standings.playoff),
        None if tied is None else [member.name for member in tied],
        outcomes,
        bool(mixture),
        course,
        list(filter(None, sentences)),
    )


def outcome(pairing: Pairing, scalar: bool = True) -> Outcome:
    """A sampled score decides only if its 95% interval leaves out a half."""
    if scalar and not pairing.variance and round(pairing.payoff, 9) * (pairing.score - 0.5) <= 0:
        return "level"  # skewed payoffs can win most contests, and nothing on average
    low, high = interval_of(pairing) or (round(pairing.score, 3),) * 2  # as it is printed
    if low <= 0.5 <= high:
        return "undecided" if pairing.variance else "level"
    return "beats" if low > 0.5 else "loses"


def _reason(standings: Standings, champion: Member) -> str:
    if standings.exact():
        measured = "measured " * bool(_unmeasured(standings))
        if champion.nash_conv is not None:
            return f"no {measured}member has a lower {NASH_CONV}"
        return f"it is the least exploitable {measured}member"
    best = "has the best " + ("rating" if champion.score is None else "score")
    if not standings.playoff:
        return f"it {best}, but is unconfirmed until training ends with a play-off"
    finalists = {hash for pairing in standings.playoff for hash in (pairing.player, pairing.opponent)}
    playoff = f"a play-off among the best {len(finalists)}"
    if games := sum(pairing.games for pairing in standings.playoff):
        playoff += f", on {games:,} fresh games"
    leader = standings.by_merit(standings.contenders())[0]
    if leader.hash == champion.hash:
        return f"it {best}, and held its place in {playoff}"
    return f"{leader.name} {best}, but fell behind in {playoff}"


def _ties(standings: Standings, champion: Member, tied: list[Member] | None) -> str:
    if tied is None:
        return ""
    names, verb = listed([member.name for member in tied]), "is" if len(tied) == 1 else "are"
    if standings.exact():
        alike = "as exploitable" if champion.nash_conv is None else "as close to an equilibrium"
        return (
            f"{names} {verb} exactly {alike}, and rated no higher."
            if tied
            else f"No {'measured ' * bool(_unmeasured(standings))}member ties with it."
        )
    if tied:
        return f"{names} {verb} statistically tied with it."
    return f"No {'member' if champion.score is None else 'finalist'} is statistically tied with it."


def _limits(standings: Standings, champion: Member) -> str:
    """What the exact figures do not show, or why there are none."""
    if any(member.nash_conv is not None for member in standings.members.values()):
        others = " A NashConv of 0 is an equilibrium, but the game may have others that pay more."
        return NO_GUARANTEE + others * is_equilibrium(champion)
    sentences = [withheld(standings.inexact)] if standings.inexact else []
    if any(len(team) > 1 for team in standings.teams or ()):
        sentences.append("A game with teams has no lower bound on exploitability.")
    return " ".join(sentences)


def _unmeasured(standings: Standings) -> list[Member]:
    """Those whom exploitability passes over where it decides, oldest first."""
    return [m for m in standings.active.values() if m.exploitability is None] if standings.exact() else []


def _newest_unmeasured(standings: Standings, run: str) -> str:
    newest = next((member for member in reversed(standings.active.values()) if member.role == "main"), None)
    if newest is None or newest not in _unmeasured(standings):
        return ""
    return f"{newest.name} is newer, and was not measured; `selfplay evaluate {run}@{newest.name}` does that."


def _mixture(standings: Standings, champion: Member, run: str) -> str:
    mixture = standings.mixture
    if mixture is None or mixture.exploitability is None or champion.exploitability is None:
        return ""
    if round(champion.exploitability - mixture.exploitability, EXPLOITABILITY_TIE - 3) <= 0:
        return ""
    return (
        f"If you can ship {len(mixture.members)} members, their Nash mixture "
        f"{mixture_player_name(standings, run)} is less exploitable: {figure(mixture.exploitability)}."
    )


def _figures(standings: Standings, champion: Member) -> str:
    """In brackets. The best score of a play-off is partly luck, so its interval is widened."""
    bound = champion.lower_bound if champion.exploitability is None else None
    own = figure(champion.score)
    for fresh in standings.playoff:
        if fresh.player == fresh.opponent == champion.hash and fresh.interval:
            wider = critical_gap(len(standings.playoff) + 1) / Z95
            low, high = (figure(fresh.score + wider * (end - fresh.score)) for end in fresh.interval)
            own = f"{figure(fresh.score)} on fresh games, 95% interval {low} to {high}"
    figures = {
        "score": own,
        NASH_CONV: figure(champion.nash_conv),
        "exploitability": figure(champion.exploitability if champion.nash_conv is None else None),
        LOWER_BOUND.lower(): figure(bound.value if bound else None),
        "random play's": figure(champion.measures.get("score" + RANDOM_PLAY)),
        **{title.lower(): cell for title, [cell] in measure_columns([champion.measures], tiles=1).items()},
    }
    shown = "; ".join(f"{name} {value}" for name, value in figures.items() if value)
    return f" ({shown})" if shown else ""


def _baselines(against: dict[str, Pairing], outcomes: dict[str, Outcome], scalar: bool) -> str:
    named = defaultdict(list)
    for name, result in outcomes.items():
        pairing = against[name]
        payoff = "" if scalar else f" with a mean payoff of {figure(mean_payoff(pairing))}"
        named[result].append(f"{name} at {score(pairing.score, interval_of(pairing))}{payoff}")
    clauses = [
        f"{verb} {listed(named[key], _BASELINES_NAMED)}" for key, verb in _OUTCOMES.items() if named[key]
    ]
    return f"It {'; it '.join(clauses)}." if clauses else ""


def _trend(course: Trend, partly: bool) -> str:
    measure = _MEASURES[course.measure]
    if course.change is None or course.interval is None:
        if course.direction == "flat":
            return "The run has nothing left to gain: its latest generation cannot be exploited."
        generations = "measured generations" if partly else "generations"
        return f"It takes {FEWEST_GENERATIONS} {generations} to tell whether the run still improves."

    def signed(change: float) -> str:
        if course.measure == "score":
            return "+" * (change > 0) + figure(change)
        whole, unit = (round(change), "") if course.measure == "elo" else (round(100 * change), "%")
        return f"{whole:+,}{unit}" if whole else f"0{unit}"

    return (
        f"{_DIRECTIONS[course.direction]}: from generation {course.first:,} to {course.last:,}, {measure} "
        f"changed by about {signed(course.change)} ({' to '.join(map(signed, course.interval))})."
    )
