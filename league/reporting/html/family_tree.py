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
    ancestral: bool  # of the champion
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
    agents = list(dict.fromkeys(m.agent for record in records for m in record.members if m.role == "main"))
    lanes, last = {agent: _LANE * (number + 0.7) for number, agent in enumerate(agents)}, len(records)
    stretches, ends = _stretches(records, agents)
    ancestry = set()
    own = (
        n for n, stretch in enumerate(stretches) if stretch.agent == champion.agent and stretch.start < born
    )
    number = max(own, default=None)
    while number is not None:
        ancestry.add(number)
        number = stretches[number].parent

    def branch(number: int, stretch: _Stretch) -> Branch:
        start, end, y = (
            across(stretch.start, last),
            across(ends.get(number, last), last),
            lanes[stretch.agent],
        )
        points, description = [(start, y), (end, y)], stretch.agent
        if stretch.parent is not None:
            parent, x = stretches[stretch.parent].agent, start + min(_STEP, (across(1, last) - LEFT) / 2)
            points, start = [(start, lanes[parent]), (x, y), (max(x, end), y)], x
            description += f" copied {parent} after generation {stretch.start:,}: {_named(stretch.settings)}"
        labels = _named(stretch.settings), ", ".join(map(figure, stretch.settings.values()))
        label = next((label for label in labels if _LETTER * len(label) < end - start - 4), "")
        line = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        return Branch(
            line, agents.index(stretch.founder), number in ancestry, start + 3, y - 5, label, description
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


def _stretches(records: Sequence[Generation], agents: list[str]) -> tuple[list[_Stretch], dict[int, int]]:
    """Oldest first, and by its number the generation at which each ended, if it has."""
    stretches = [_Stretch(agent, 0, None, agent, {}) for agent in agents]
    current, ends = {agent: number for number, agent in enumerate(agents)}, {}
    for record in records:
        before = dict(current)  # one generation's replacements happen at once
        for each in record.replacements:
            parent = before[each.parent]
            ends[before[each.agent]], current[each.agent] = record.generation, len(stretches)
            stretches.append(
                _Stretch(each.agent, record.generation, parent, stretches[parent].founder, each.settings)
            )
    return stretches, ends


def _named(settings: Mapping[str, float]) -> str:
    return ", ".join(f"{key} {figure(value)}" for key, value in settings.items())
