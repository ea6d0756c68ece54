"""A generation as MLflow's metrics, under a bounded number of keys."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from actors.opponents.gtp.command import is_engine
from league.rating.elo import ANCHOR
from league.rating.standings import Standings
from league.reporting.tables import minimax_first
from league.storage.records import Generation, Member, Pairing

# Keys for each agent. With up to 6 ratings and the run's own 12, that makes 60 at most.
# A game with NashConv has a seventh, and no Nash mixture among the run's own.
_QUOTAS = {"results": 26, "training": 16}
_DETAILS = ("win", "draw", "loss", "payoff")


class Metrics:
    """Show it every generation in order: the first keys to appear fill a quota, whenever they are logged."""

    def __init__(self) -> None:
        self._admitted: dict[tuple[str, str], set[str]] = defaultdict(set)  # by agent and quota
        self._settings: dict[str, dict[str, float]] = {}  # by agent: those of its latest replacement

    def of(self, record: Generation, standings: Standings) -> dict[str, float]:
        """`standings` hold this generation, and may hold later ones."""
        found: dict[str, float | None] = {}
        if record.mixture and "nash" not in standings.latest:  # older runs could give an agent that name
            found["exploitability/nash"] = record.mixture.exploitability
        self._settings |= {each.agent: each.settings for each in record.replacements}
        for member in record.members:
            agent, bound = key(member.agent), member.lower_bound
            found |= self._within(agent, "results", _measures(member))
            found |= self._within(agent, "results", _results(agent, standings.against[member.hash]))
            found |= self._within(agent, "training", _settings(agent, self._settings.get(member.agent, {})))
            found |= self._within(agent, "training", _training(member))
            found |= {
                f"elo/{agent}": member.elo,
                f"exploitability/{agent}": member.exploitability,
                f"exploitability_lower_bound/{agent}": bound.value if bound else None,
                f"exploitability_lower_bound/{agent}_training_games": bound.training_games if bound else None,
                f"nash_conv/{agent}": member.nash_conv,
                f"nash_average/{agent}": standings.nash_average(member.hash, record.nash),
                f"nash_weight/{agent}": record.nash.get(member.hash),
                f"score/{agent}": member.score,
            }
        found |= {f"trial/{key(agent)}": min(scores.values()) for agent, scores in record.trials.items()}
        found |= {
            "throughput/games_per_second": record.games_per_second,
            "throughput/games": record.games,
            "throughput/actors": record.actors,
            "throughput/redone_jobs": record.redone_jobs,
            **{f"seconds/{part}": seconds for part, seconds in record.split.items()},
            **{f"busy/{part}": share for part, share in record.busy.items()},
            "generation": record.generation,  # last, so that it shows the others to be there
        }
        return {name: float(value) for name, value in found.items() if value is not None}

    def _within(self, agent: str, quota: str, points: Iterable[tuple[str, float]]) -> dict[str, float]:
        admitted, kept = self._admitted[agent, quota], dict[str, float]()
        for name, value in points:
            if name in admitted or len(admitted) < _QUOTAS[quota]:
                admitted.add(name)
                kept.setdefault(name, value)
        return kept


def _measures(member: Member) -> Iterator[tuple[str, float]]:
    return ((f"{key(name)}/{key(member.agent)}", value) for name, value in member.measures.items())


def _training(member: Member) -> Iterator[tuple[str, float]]:
    return ((f"training/{key(member.agent)}_{key(name)}", value) for name, value in member.metrics.items())


def _settings(agent: str, settings: Mapping[str, float]) -> Iterator[tuple[str, float]]:
    return ((f"settings/{agent}_{key(name)}", value) for name, value in settings.items())


def _results(agent: str, against: Mapping[str, Pairing]) -> Iterator[tuple[str, float]]:
    """Most wanted first: all about minimax and random, then the others' scores, then their details."""
    names = minimax_first(sorted(against, key=lambda name: name != ANCHOR))
    chief, others = names[:2], names[2:]
    for baselines, fields in ((chief, ("score", *_DETAILS)), (others, ("score",)), (others, _DETAILS)):
        for baseline in baselines:
            for field in fields:
                yield f"vs_{key(baseline)}/{agent}_{field}", getattr(against[baseline], field)


def key(name: str) -> str:
    """One bad character in a key would lose the whole batch."""
    safe = re.sub(r"[^A-Za-z0-9_.-]+", "_", name)[:120]
    if is_engine(name):  # two commands may differ only in what was just dropped
        return f"{safe}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"
    return safe
