"""A run's standings, as data and as rows of text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from league.rating.standings import Standings, rank
from league.reporting.formatting import Rows, figure, percent, rating, rows_of, score, signed
from league.storage.records import Member
from league.storage.run import Run

LOWER_BOUND = "Exploitability lower bound"
NASH_CONV = "NashConv"
PAYOFF = "Payoff vs "  # and a baseline's name
SIMULATIONS = "Simulations"
TEXT_COLUMNS = ("Player", "Member", "Role")  # the others hold figures
RANDOM_PLAY = "_random"  # ends the name of a measure of random play, which is there for comparison
_DEPTH = re.compile(r"(?:minimax|maxn):depth=(\d+)")


def standings_document(standings: Standings) -> dict[str, Any]:
    members, baselines = standings.table()
    mixture, names = standings.mixture, {member.hash: member.name for member in standings.active.values()}
    return {
        "champion": next((member.name for member in members if member.champion), None),
        "members": [{**vars(m), "measures": standings.members[m.name].measures} for m in members],
        "baselines": [vars(baseline) for baseline in baselines],
        "cycles": standings.cycles(),
        "mixture": mixture and {"weights": mixture.weights, "exploitability": mixture.exploitability},
        "playoff": [
            {
                "player": names.get(p.player),
                "opponent": names.get(p.opponent),
                "score": p.score,
                "interval": p.interval,
                "games": p.games,
            }
            for p in standings.playoff
        ],
        "teams": standings.teams,
        "inexact": standings.inexact,
    }


def standings_rows(standings: Standings, top: int | None = None) -> Rows:
    """A header, then the best members with the champion and the baselines among them."""
    members, baselines = standings.table()
    ranks = {member.name: str(place) for place, member in enumerate(members, 1)}
    shown = sorted(
        [m for place, m in enumerate(members) if not top or place < top or m.champion] + baselines, key=rank
    )
    measures = [standings.members[row.name].measures if row.role else {} for row in shown]
    opponents = minimax_first(baseline.name for baseline in baselines)
    columns = {
        "Rank": [ranks.get(row.name, "") for row in shown],
        "Player": [row.name + " (champion)" * row.champion for row in shown],
        "Role": [(row.role or "baseline").replace("_", " ") for row in shown],
        "Generation": [str(row.generation or "") for row in shown],
        SIMULATIONS: [str(row.simulations or "") for row in shown],
        "Elo": [rating(row.elo, row.elo_high) for row in shown],
        NASH_CONV: [figure(row.nash_conv) for row in shown],
        "Exploitability": [figure(row.exploitability) for row in shown],
        LOWER_BOUND: [figure(row.exploitability_lower_bound) for row in shown],
        "Score": [figure(row.score) for row in shown],
        **measure_columns(measures),
        **{
            f"vs {name}": [score(row.against.get(name), row.against_intervals.get(name)) for row in shown]
            for name in opponents
        },
        # Where one side's gain is not the other's loss, finishing ahead says little of what was won.
        **{
            PAYOFF + name: [figure(row.against_payoffs.get(name)) for row in shown]
            for name in (opponents if standings.teams else ())
        },
        "Nash average": [signed(row.nash_average) for row in shown],
        "Nash weight": [percent(row.nash_weight) for row in shown],
    }
    return rows_of(columns)


def minimax_first(baselines: Iterable[str]) -> list[str]:
    """Perfect play or else the deepest search, then the others in the order given."""
    names = list(baselines)
    depths = {name: int(found[1]) for name in names if (found := _DEPTH.fullmatch(name))}
    best = "minimax" if "minimax" in names else max(depths, key=depths.__getitem__, default=None)
    return sorted(names, key=lambda name: name != best)


def cycle_lines(cycles: Iterable[Sequence[str]]) -> list[str]:
    return [f"Cycle: {' beats '.join([*cycle, cycle[0]])}." for cycle in cycles]


def elo_notes(rows: Rows) -> list[str]:
    """Why these rows of the standings are not headed by perfect play, if they are not."""
    if not any(row[:2] == ["", "minimax"] for row in rows[2:]):
        return []
    return [
        "minimax plays perfectly, yet is not top by Elo. Elo also rewards punishing the mistakes of weak "
        "opponents, which perfect play makes no effort to do."
    ]


def run_name(run: Run) -> str:
    return Path(run.location).resolve().name


def rated_name(member: Member) -> str:
    """The player that its figures describe, as a command names it."""
    return member.name + f":simulations={member.simulations}" * bool(member.simulations)


def mixture_player_name(standings: Standings, run: str = "RUN") -> str:
    """Likewise, for the latest Nash mixture."""
    names = standings.mixture.members if standings.mixture else []
    simulations = max((standings.members[name].simulations or 0 for name in names), default=0)
    return f"{run}@nash" + f":simulations={simulations}" * bool(simulations)


def measure_columns(rows: Sequence[Mapping[str, float]], tiles: int = 3) -> dict[str, list[str]]:
    """The game's own measures, by title. Of 2048's tiles, only that and the largest few made."""
    names = dict.fromkeys(name for row in rows for name in row if not name.endswith(RANDOM_PLAY))
    made = [name for name in names if name.startswith("tile_") and any(row.get(name) for row in rows)]
    telling = {"tile_2048", *made[-tiles:]}
    return {
        title_of(name): [(percent if is_share(name) else figure)(row.get(name)) for row in rows]
        for name in names
        if name in telling or not name.startswith("tile_")
    }


def title_of(measure: str) -> str:
    return measure.replace("_", " ").capitalize()


def is_share(measure: str) -> bool:
    return measure.startswith(("wrong_moves", "tile_"))


def legend(header: list[str], scalar: bool = True) -> str:
    """What those columns of the standings mean that do not say it themselves."""
    meanings = {
        SIMULATIONS: "A member with simulations is rated and measured with a search of that many; "
        "without search it is another player, which these figures do not describe.",
        "Elo": "Elo is the current fit, with random at 0, and a 95% interval where results are sampled.",
        "Nash weight": "The Nash columns rank the panel of rated members: the best have a Nash average of 0, "
        "and share the Nash weight, so a weight of 50% is a tie for first place.",
        LOWER_BOUND: "The lower bound is the low end of what a freshly trained exploiter wins.",
        "vs random": "Against a baseline stands the chance of winning a contest, a draw counting half, "
        "and a 95% interval where it is sampled.",
    }
    if not scalar:
        meanings |= {
            LOWER_BOUND: "The lower bound is the low end of what a freshly trained exploiter gains over the "
            "member's own payoff, at a table of the member.",
            "vs random": "Against a baseline, a member takes each side in turn and the baseline all the "
            "others. The score is the share of them that it finishes ahead of, a tie counting half or, if "
            "payoffs have sizes, the same by totals over about 100 games. So 50% is level. "
            "The payoff is its own mean in one game.",
            NASH_CONV: "NashConv adds up what each seat could gain by changing its play alone, and "
            "exploitability is that divided by the players.",
        }
    return " ".join(meaning for title, meaning in meanings.items() if title in header)
