"""The table's lines, kept in a JSON file by row, and the section of the docs that shows them."""

import json
from pathlib import Path
from typing import NamedTuple

RESULTS = Path(__file__).with_name("results.json")
PAGE = Path(__file__).parents[2] / "docs/performance.md"
_BEGIN, _END = "<!-- peers: written by make bench -->", "<!-- peers: end -->"
_HEADER = "| Work | Peer | Peer's figure | Ours | Ratio |", "|---|---|--:|--:|--:|"


class Figure(NamedTuple):
    value: float
    note: str = ""
    cut_short: bool = False  # a time at which the goal had still not been reached


class Line(NamedTuple):
    work: str
    peer: str
    unit: str  # "s", or a rate such as "games/s"
    theirs: Figure
    ours: Figure
    aim: float | None = None  # the ratio that we should reach

    @property
    def ratio(self) -> float:
        return (
            self.theirs.value / self.ours.value if self.unit == "s" else self.ours.value / self.theirs.value
        )

    @property
    def misses_target(self) -> bool:
        """Also if a run that was cut short leaves it open."""
        return self.aim is not None and (self.ratio < self.aim or self.ours.cut_short)

    def cells(self) -> list[str]:
        theirs, ours = self.theirs, self.ours
        ratio = f"{'over ' * theirs.cut_short}{'under ' * ours.cut_short}{rounded(self.ratio)}×"
        both_cut = theirs.cut_short and ours.cut_short
        return [self.work, self.peer, self._cell(theirs), self._cell(ours), "" if both_cut else ratio]

    def _cell(self, figure: Figure) -> str:
        amount = duration(figure.value) if self.unit == "s" else f"{rounded(figure.value)} {self.unit}"
        return "over " * figure.cut_short + amount + f" ({figure.note})" * bool(figure.note)


def rounded(number: float) -> str:
    """To three significant digits, without an exponent."""
    return f"{number / 1e6:.3g} M" if number >= 999_500 else f"{float(f'{number:.3g}'):,g}"


def duration(seconds: float) -> str:
    return f"{rounded(seconds)} s" if seconds >= 1 else f"{rounded(1000 * seconds)} ms"


def markdown(lines: list[Line]) -> str:
    return "\n".join([*_HEADER, *(f"| {' | '.join(line.cells())} |" for line in lines)])


def measured() -> dict[str, list[Line]]:
    stored = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    return {name: [_read(**fields) for fields in each] for name, each in stored.items()}


def publish(row: str, lines: list[Line], order: list[str]) -> None:
    """Replace one row's lines, and leave the others as they were last measured."""
    rows = measured() | {row: lines}
    rows = {name: rows[name] for name in order if name in rows}
    written = {name: [_write(line) for line in each] for name, each in rows.items()}
    RESULTS.write_text(json.dumps(written, indent=1, ensure_ascii=False) + "\n")
    before, rest = PAGE.read_text().split(_BEGIN)
    table = markdown([line for each in rows.values() for line in each])
    PAGE.write_text(f"{before}{_BEGIN}\n\n{table}\n\n{rest[rest.index(_END) :]}")


def _write(line: Line) -> dict:
    return line._asdict() | {"theirs": line.theirs._asdict(), "ours": line.ours._asdict()}


def _read(theirs: dict, ours: dict, **fields) -> Line:
    return Line(theirs=Figure(**theirs), ours=Figure(**ours), **fields)
