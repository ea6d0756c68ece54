"""A run's report: one HTML file that requests nothing. The template escapes all that it is given."""

import json
import re
from collections.abc import Sequence
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from league.rating.standings import Standings
from league.reporting import tables
from league.reporting.annotation import Replay
from league.reporting.formatting import figure, percent
from league.reporting.html.charts import across, charts
from league.reporting.html.family_tree import family_tree
from league.reporting.html.heat_map import heat_map
from league.reporting.html.opponents import opponent_shares
from league.reporting.lineage import fork_sentence
from league.reporting.replays import replays
from league.reporting.tables import mixture_player_name
from league.reporting.verdict import verdict
from league.secrets import redact
from league.storage.records import Generation, Member
from league.storage.run import Run

_MEMBERS_LISTED = 1000
_DRAWN = "stones", "last", "better", "value", "blunder"
# Columns that a page of up to so many pixels leaves out, as MLflow's pane may be that narrow.
_SPARE = {"Role": 1000, "Generation": 1000, "Nash weight": 700, "Nash average": 560}
_INTERVAL = re.compile(r" (?=[(±])")  # the only place where a cell of a narrow table may break


def report(run: Run, records: Sequence[Generation], standings: Standings, replay: bool = True) -> str:
    """`standings` are those of `records` and the manifest. Only the replay loads the game."""
    manifest, champion = run.manifest(), standings.champion()
    assert champion is not None
    members, baselines = standings.table()
    header, *rows = tables.standings_rows(standings, _MEMBERS_LISTED)
    contested = champion.score is None
    losses, no_replay = _replays(run, standings, champion, replay) if contested else ([], "")
    return _template().render(
        name=tables.run_name(run),
        verdict=verdict(standings),
        facts=f"{manifest.game.name}, {len(records):,} generations, {len(members):,} members, "
        f"{records[-1].games:,} training games, {records[-1].seconds:,.0f} s",
        lineage=[fork_sentence(fork) for fork in manifest.forks],
        forks=[across(fork.generation, len(records)) for fork in manifest.forks],
        measured=manifest.measured,
        header=header,
        rows=rows,
        text_columns=[n for n, title in enumerate(header, 1) if title in tables.TEXT_COLUMNS],
        champion=f"{champion.name} (champion)",
        unlisted=len(members) > _MEMBERS_LISTED and _MEMBERS_LISTED,
        cycles=tables.cycle_lines(standings.cycles()),
        spare_columns=[(n, _SPARE[title]) for n, title in enumerate(header, 1) if title in _SPARE],
        elo_notes=tables.elo_notes([header, *rows]),
        legend=tables.legend(header, not standings.teams),
        sides=len(standings.teams) if standings.teams else None,
        mixture=standings.mixture,
        mixture_name=mixture_player_name(standings),
        family_tree=family_tree(records, champion, standings.generation[champion.name]),
        charts=charts(standings, members, baselines),
        contested=contested,
        heat_map=heat_map(standings, members, baselines),
        opponent_shares=opponent_shares(records, standings),
        replays=losses,
        no_replay=no_replay,
    )


def _replays(run: Run, standings: Standings, champion: Member, wanted: bool) -> tuple[list[Replay], str]:
    """Lost games, and what to say if there are none."""
    name = tables.rated_name(champion)
    exploitability = None if standings.teams else champion.exploitability  # only then does it bound a loss
    if exploitability == 0:
        return (
            [],
            f"{name} cannot be exploited: no opponent wins more from it than from perfect play.",
        )
    if not wanted:
        return [], "The replay is added when the run finishes. `selfplay sync` adds it now."
    try:
        found = replays(run, standings, champion)
    except Exception as error:  # a user's rules and networks may raise anything, and the rest stands without
        return [], f"There is no replay, since the champion could not be played here: {redact(str(error))}"
    if exploitability is not None:
        return found, f"Even an exact best response wins no game from {name}."
    return found, f"No game that {name} loses was found, which does not show that there is none."


def _drawn(replay: Replay) -> str:
    """What the script draws: the board and the value curve. The captions are in the page already."""
    steps = [{key: getattr(step, key) for key in _DRAWN} for step in replay.steps]
    return json.dumps({"board": replay.board, "steps": steps}, separators=(",", ":"))


@cache
def _template() -> Template:
    loader = PackageLoader("league.reporting.html", "")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        figure=figure, percent=percent, split_at_interval=_INTERVAL.split, drawn=_drawn
    )
    return environment.get_template("report.html")
