"""Who played whom in training."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from league.rating.standings import Standings
from league.reporting.formatting import percent
from league.reporting.html.charts import BOTTOM, LEFT, RIGHT, TOP, Ticks, generation_ticks
from league.storage.records import Generation

_BARS = 50
_KINDS = 9  # of opponent that get a colour of their own
_OTHERS = "others"


class OpponentShares(NamedTuple):
    """One agent's training games. At a table, all counts but `games` have each opposing side once."""

    agent: str
    games: int
    kinds: list[tuple[str, int, int, str]]  # of opponent: name, colour, games, share
    bars: list[tuple[float, float, float, float, int]]  # x, y, width, height, colour
    across: Ticks
    most_met: list[tuple[str, int]]  # members, and games


def opponent_shares(records: Sequence[Generation], standings: Standings) -> list[OpponentShares]:
    live = {agent for record in records for agent in record.met}
    span = math.ceil(len(records) / _BARS)  # generations to a bar
    opposing = max(len(standings.teams or ()) - 1, 1)

    def kind(agent: str, opponent: str) -> str:
        if opponent in standings.members:
            return f"past {standings.members[opponent].agent}"
        return "itself" if opponent == agent else f"live {opponent}" if opponent in live else opponent

    met: dict[str, Counter[str]] = defaultdict(Counter)
    bars: dict[str, dict[int, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    overall = Counter[str]()
    for index, record in enumerate(records):
        for agent, opponents in record.met.items():
            met[agent].update(opponents)
            for opponent, games in opponents.items():
                bars[agent][index // span][kind(agent, opponent)] += games
                overall[kind(agent, opponent)] += games
    colours = {name: colour for colour, (name, _) in enumerate(overall.most_common(_KINDS))}
    names, found = [*colours, _OTHERS], []
    for agent, opponents in met.items():
        if not (total := opponents.total()):
            continue
        totals, shapes = Counter[int](), []
        for bar, kinds in bars[agent].items():
            shares = Counter[int]()
            for name, games in (+kinds).items():
                shares[colours.get(name, len(colours))] += games
            totals += shares
            shapes += _stack(shares, bar * span / len(records), min(1, (bar + 1) * span / len(records)))
        legend = [(names[c], c, games, percent(games / total)) for c, games in totals.most_common()]
        most_met = [entry for entry in opponents.most_common() if entry[0] in standings.members][:3]
        ticks = generation_ticks(len(records))
        found.append(OpponentShares(agent, total // opposing, legend, shapes, ticks, most_met))
    return found


def _stack(games: Counter[int], start: float, end: float) -> list[tuple[float, float, float, float, int]]:
    """One bar, from `start` to `end` as shares of the run, divided among colours."""
    x, width = LEFT + (RIGHT - LEFT) * start, (RIGHT - LEFT) * (end - start)
    shapes, y = [], float(BOTTOM)
    for colour in sorted(games):
        height = (BOTTOM - TOP) * games[colour] / games.total()
        y -= height
        shapes.append((round(x, 1), round(y, 1), round(0.92 * width, 1), round(height, 1), colour))
    return shapes
