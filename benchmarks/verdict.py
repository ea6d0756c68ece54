"""How often the verdict's claims are wrong, in simulated leagues whose truth is known.

Run `python -m benchmarks.verdict`. Members are rated by the real panel and fit, on 400 drawn games a pair.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from games.game import Array
from league.rating.standings import Standings
from league.rating.trend import has_plateaued, trend
from league.reporting.verdict import verdict
from tests.support.simulated_league import BASELINES, SimulatedLeague, league_of, measured

LEAGUES, COURSES = range(10_000, 10_400), range(20_000, 20_200)  # seeds that no threshold was chosen on
GENERATIONS = np.arange(1, 61)
LOOKS = (10, 20, 60)
DIRECTIONS = ("improving", "flat", "cycling", "worsening", "unknown")
LEVEL = BASELINES["minimax:depth=2"]

Course = Callable[[int], Iterator[Standings]]


def champion_claims(strengths: Array) -> dict[str, float]:
    """Shares of leagues. Of equally strong members, the one that counts as the best is drawn beforehand."""
    counts = Counter[str]()
    for seed in LEAGUES:
        league = league_of(strengths, seed)
        best = f"main-{league.rng.choice(np.flatnonzero(strengths == strengths.max())) + 1}"
        found = verdict(league.play_off())
        assert found and found.tied is not None
        truth = np.sign(league.elo[found.champion] - LEVEL)
        said = {"beats": 1, "loses": -1}.get(found.baselines["minimax:depth=2"], truth)
        counts["best left out"] += best not in (found.champion, *found.tied)
        counts["champion 10 Elo behind"] += league.elo[found.champion] <= strengths.max() - 10
        counts["30 Elo behind, yet tied"] += any(league.elo[m] <= strengths.max() - 30 for m in found.tied)
        counts["wrong about a baseline"] += said != truth
    return {claim: count / len(LEAGUES) for claim, count in counts.items()}


def rated(strengths: Array, seed: int, spin: float = 0, turn: float = 0) -> Iterator[Standings]:
    """Each member is off the curve by 15 Elo, as one standard deviation."""
    league = SimulatedLeague(seed, spin)
    return (league.add(league.rng.normal(elo, 15), turn * number) for number, elo in enumerate(strengths))


def exploitable(values: Array, spread: float, seed: int, memory: float = 0) -> Iterator[Standings]:
    """`memory` is the correlation between the noise of one generation and the next."""
    noise = np.random.default_rng(seed).normal(0, spread, len(values))
    for n in range(1, len(noise)):
        noise[n] = memory * noise[n - 1] + np.sqrt(1 - memory**2) * noise[n]
    return measured(values * np.exp(noise))


def trend_claims(course: Course) -> str:
    said, stops = {look: Counter[str]() for look in LOOKS}, {}
    for seed in COURSES:
        for generation, standings in enumerate(course(seed), 1):
            if generation in said:
                said[generation][trend(standings).direction] += 1
            if seed not in stops and has_plateaued(standings):
                stops[seed] = generation
    looks = [
        " / ".join(f"{100 * counts[d] / len(COURSES):g}" for d in DIRECTIONS) for counts in said.values()
    ]
    median = f", at {np.median(list(stops.values())):g}" if stops else ""
    return " | ".join([*looks, f"{len(stops) / len(COURSES):.1%}{median}"])


def print_champions() -> None:
    members = np.arange(20)
    for name, strengths in {
        "20 equal members": LEVEL + 0.0 * members,
        "5 Elo a generation": LEVEL + 5.0 * (members - 17),
        "a peak at generation 10": LEVEL + 10 - 8.0 * np.abs(members - 9),
    }.items():
        shares = champion_claims(strengths)
        print(f"{name}: " + "; ".join(f"{claim} {share:.1%}" for claim, share in shares.items()), flush=True)


def print_trends() -> None:
    flat = np.ones(len(GENERATIONS))
    print(f"Per cent {' / '.join(DIRECTIONS)} at generations {LOOKS}, then those stopped as a plateau")
    courses: dict[str, Course] = {
        "Elo +10 a generation": partial(rated, 300 + 10 * GENERATIONS),
        "Elo level": partial(rated, LEVEL * flat),
        "Elo -10 a generation": partial(rated, 900 - 10 * GENERATIONS),
        "Elo level, a ring every 9 generations": partial(rated, LEVEL * flat, spin=200, turn=0.7),
        "Elo level, a ring every 31 generations": partial(rated, LEVEL * flat, spin=200, turn=0.2),
        "exploitability 1/√t, 10% noise": partial(exploitable, GENERATIONS**-0.5, 0.1),
        "exploitability 1/√t, 10% lasting noise": partial(exploitable, GENERATIONS**-0.5, 0.1, memory=0.7),
        "exploitability 1/√t, 30% noise": partial(exploitable, GENERATIONS**-0.5, 0.3),
        "exploitability level, 10% noise": partial(exploitable, flat, 0.1),
        "exploitability level, 10% lasting noise": partial(exploitable, flat, 0.1, memory=0.7),
    }
    for name, course in courses.items():
        print(f"| {name} | {trend_claims(course)} |", flush=True)


if __name__ == "__main__":
    print_champions()
    print_trends()
