"""Population-based training: which main agent took over whose learner, laid out for SVG."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from league.reporting.formatting import figure
from league.reporting.html.charts import LEFT, Ticks, across, generation_ticks
from league.storage.records import Generation, Member

_LANE = 34  # the height that each agent gets
_STEP = 9.0  # the most that a branch runs across
_LETTER = 5.4  # about the width of one, in a label


class Branch(NamedTuple):
    """A stretch of one agent's training, up to its next replacement."""

    line: str  # as SVG's `points`, from its parent's lane
    colour: int  # that of the agent it descends from
    ancestry: str  # likewise: the part of it that leads to the champion, if any
    x: float  # where its label starts
    y: float
    label: str  # its settings, if there is room
    description: str


class FamilyTree(NamedTuple):
    height: int
    lanes: Ticks
    across: Ticks
    branches: list[Branch]
    replacements: list[tuple[int, str, str, str]]  # generation, agent, parent, settings


class _Stretch(NamedTuple):
    agent: str
    start: int  # the generation after which it began
    parent: int | None  # the stretch that it was copied from
    founder: str
    settings: Mapping[str, float]


def family_tree(records: Sequence[Generation], champion: Member, born: int) -> FamilyTree | None:
    """None if no agent was replaced. `born` is the champion's generation."""
    if not any(record.replacements for record in records):
        return None
    stretches, ends = _stretches(records)
    agents = [stretch.agent for stretch in stretches if stretch.parent is None]
    lanes, last = {agent: _LANE * (number + 0.7) for number, agent in enumerate(agents)}, len(records)
    ancestry = _ancestry(stretches, champion.agent, born)

    def points(stretch: _Stretch, until: int) -> list[tuple[float, float]]:
        start, end, y = across(stretch.start, last), across(until, last), lanes[stretch.agent]
        if stretch.parent is None:
            return [(start, y), (end, y)]
        joined = start + min(_STEP, (across(1, last) - LEFT) / 2)
        return [(start, lanes[stretches[stretch.parent].agent]), (joined, y), (max(joined, end), y)]

    def branch(number: int, stretch: _Stretch) -> Branch:
        line, description = points(stretch, ends[number]), stretch.agent
        (start, y), (end, _) = line[-2:]
        if stretch.parent is not None:
            parent = stretches[stretch.parent].agent
            description += f" copied {parent} after generation {stretch.start:,}: {_named(stretch.settings)}"
        labels = _named(stretch.settings), ", ".join(map(figure, stretch.settings.values()))
        label = next((label for label in labels if _LETTER * len(label) < end - start - 4), "")
        thick = points(stretch, ancestry[number]) if number in ancestry else []
        colour = agents.index(stretch.founder)
        return Branch(
            _path(line), colour, _path(thick), round(start + 3, 1), round(y - 5, 1), label, description
        )

    return FamilyTree(
        _LANE * len(agents) + 26,
        [(y, agent) for agent, y in lanes.items()],
        generation_ticks(last),
        [branch(number, stretch) for number, stretch in enumerate(stretches)],
        [
            (r.generation, each.agent, each.parent, _named(each.settings))
            for r in records
            for each in r.replacements
        ],
    )


def _stretches(records: Sequence[Generation]) -> tuple[list[_Stretch], dict[int, int]]:
    """Oldest first, and by its number the last generation of each. A fork may add and remove agents."""
    stretches, current, ends = list[_Stretch](), dict[str, int](), dict[int, int]()
    for record in records:
        for agent in (member.agent for member in record.members if member.role == "main"):
            if agent not in current:
                current[agent] = len(stretches)
                stretches.append(_Stretch(agent, record.generation - 1, None, agent, {}))
            ends[current[agent]] = record.generation
        before = dict(current)  # one generation's replacements happen at once
        for each in record.replacements:
            founder = stretches[parent := before[each.parent]].founder
            current[each.agent], ends[len(stretches)] = len(stretches), record.generation
            stretches.append(_Stretch(each.agent, record.generation, parent, founder, each.settings))
    return stretches, ends


def _ancestry(stretches: list[_Stretch], agent: str, born: int) -> dict[int, int]:
    """By the number of each stretch that led to that agent's member: the generation up to which it did."""
    own = (number for number, each in enumerate(stretches) if each.agent == agent and each.start < born)
    number, until, found = max(own, default=None), born, {}
    while number is not None:
        found[number], until = until, stretches[number].start
        number = stretches[number].parent
    return found


def _path(points: list[tuple[float, float]]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _named(settings: Mapping[str, float]) -> str:
    return ", ".join(f"{key} {figure(value)}" for key, value in settings.items())
