"""The players that a request may name. It follows the run as that goes on training."""

from dataclasses import dataclass, field

from cluster.serving.web import limits
from cluster.serving.web.limits import Refusal
from cluster.serving.web.schemas import Listed
from games.errors import UserError, unknown
from games.plugins.options import parse_options
from league.rating.standings import Standings
from league.reporting.formatting import figure
from league.reporting.tables import rated_name
from league.storage.mixtures import NASH, mixture_name
from league.storage.run import Run

_OPTIONS = ("simulations", "seconds", "temperature", "noise")


@dataclass(frozen=True)
class Snapshot:
    generation: int = 0
    rated: str = ""  # the champion, with the search that the run rates it with
    members: list[Listed] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)  # each that a request may use, and whom it means


class Roster:
    def __init__(self, run: Run, baselines: list[str], simulations: int) -> None:
        self._run, self.baselines, self.simulations = run, baselines, simulations
        self.levels: dict[str, str] | None = None  # `level-N`, and the member with its options
        self.now = Snapshot()  # replaced whole, since another thread refreshes it

    def refresh(self) -> None:
        if self._run.count() == self.now.generation or not (records := self._run.generations()):
            return
        standings, last = Standings(records), records[-1]
        champion, main = standings.champion(), records[0].members[0].agent
        assert champion
        members = [
            Listed(name=name, note=_note(member.exploitability, member.score))
            for name, member in reversed(standings.active.items())
        ]
        names = {name.removeprefix(f"{main}-"): name for name in standings.active}
        names |= {"champion": champion.name, "latest": f"{main}-{last.generation}"}
        if last.mixture:
            names[NASH] = mixture_name(last)
            members.insert(0, Listed(name=names[NASH], note=_note(last.mixture.exploitability, None)))
        earlier = [mixture_name(record) for record in records if record.mixture]
        names |= {name: name for name in (*earlier, *standings.active)}
        self.now = Snapshot(last.generation, rated_name(champion), members, names)

    def resolve(self, text: str) -> str:
        """A baseline's name, or `MEMBER[:options]`. Nothing else of the request gets further than this."""
        if text in self.baselines:
            return text
        if self.levels and text in self.levels:
            return self.levels[text]
        (name, _, listed), names = text.partition(":"), self.now.names
        if not names:
            raise Refusal(409, "the run has no members yet")
        if name not in names:
            if name.startswith("level-") and self.levels is None:
                raise Refusal(409, "the levels are still being measured")
            offered = ["champion", "latest", *(self.levels or ()), *self.baselines]
            raise Refusal(404, f"{unknown('player', text, offered)}; GET /v1/players lists the members too")
        options = parse_options(listed, name)
        self._check(options)
        return names[name] + ":" * bool(options) + ",".join(map("=".join, options.items()))

    def rated_champion(self) -> str:
        self.resolve("champion")  # which refuses while there is none
        return self.now.rated

    def _check(self, options: dict[str, str]) -> None:
        for key, value in options.items():
            if key not in _OPTIONS:
                raise UserError(unknown("option", key, _OPTIONS))
            try:
                number = float(value)
            except ValueError:
                raise UserError(f"{key} must be a number, not {value!r}") from None
            if number > (
                most := {"simulations": self.simulations, "seconds": limits.SECONDS}.get(key, number)
            ):
                raise UserError(f"{key} may be at most {most:g} on this server, not {value}")


def _note(exploitability: float | None, score: float | None) -> str:
    if score is not None:
        return f"score {figure(score)}"
    return "" if exploitability is None else f"exploitability {figure(exploitability)}"
