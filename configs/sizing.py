"""Chooses the sizes that nobody gave, so that a generation of a costly game takes about a minute."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace

from configs.documents import Document, override, read_document
from configs.estimate import Estimate, Sizes
from configs.plan import DEFAULT_GENERATIONS, Plan, draft_plan, is_run, read_plan
from games.compilation.compiled import Compiled
from league.storage.run import Run

log = logging.getLogger("selfplay")

SECONDS = 60.0  # for a generation
_TOLERANCE = 1.5  # the standard sizes are kept up to this many times that
_LATE = DEFAULT_GENERATIONS  # the generation that must fit: the panel and tables grow
_TABLE_CELLS = 5e7  # by then, which is about 0.7 GB, and a third of that for each member
_ACTORS = 2  # the default, whatever the run has: its members must not depend on that
_FEW_GAMES = 50  # of a match, whose score is then known to ±14 points

_RATING_KEYS = ("league.rating_games", "league.rating_members")
# Largest first. Few jobs cost less than small ones, and few rounds would leave few steps of improvement.
_TRAINING = [
    *(Sizes(10, 4, games) for games in (1500, 1000, 700, 500, 350, 250)),
    *(Sizes(10, 2, games) for games in (350, 250, 180, 128, 96, 64)),
    *(Sizes(rounds, 2, 48) for rounds in (10, 8, 6)),
    *(Sizes(4, 2, games) for games in (48, 32, 24, 16)),
    *(Sizes(2, 2, games) for games in (24, 16, 12, 8)),
    *(Sizes(1, 2, games) for games in (12, 8, 6, 4, 2)),
]
_RATING = [(400, 16), (400, 8), (200, 8), (200, 4), (100, 4), (100, 2), (50, 2), (20, 2), (20, 1), (10, 1)]


def plan_run(
    source: str | None, overrides: Sequence[str], out: str | None = None, here: bool = True
) -> tuple[Plan, str]:
    """As `read_plan`, with sizes that fit the game or are those of the stored run; and where it trains.

    Unless it is to be run `here`, no stored run is looked for.
    """
    if source is not None and is_run(source):
        return read_plan(source, overrides, here), out or source
    standard, unset = draft_plan(source, overrides, here), _unset_sizes(source, overrides)
    if not unset:
        return standard.checked(here), out or standard.default_out()
    # A folder's name leaves out the sizes that are chosen, so that a better estimate still finds the run.
    folders = [out] if out else [standard.default_out(unset), standard.default_out()]
    stored = next((folder for folder in folders if here and Run(folder).exists()), None)
    before = standard.manifest().fixed_settings()
    found = Run(stored).manifest().fixed_settings() if stored else _choose(standard)
    sizes = {key: found[key] for key in unset if found.get(key, before[key]) != before[key]}
    plan = draft_plan(source, overrides, here, sizes) if sizes else standard
    if sizes:
        why = "as the run has them" if stored else _aim(plan)
        chosen = " ".join(f"{key}={value}" for key, value in sizes.items())
        log.info("sizes chosen %s: %s; give any of these settings to override it", why, chosen)
    if sizes.get("league.rating_games", _FEW_GAMES) < _FEW_GAMES:
        log.warning("ratings from so few games are mostly noise; raise league.rating_games if you need them")
    after = plan.manifest().fixed_settings()
    following = (key for key in after if key in unset or after[key] != before.get(key))
    return replace(plan, chosen=tuple(following)).checked(here), stored or folders[0 if sizes else -1]


def stored_sizes(run: Run, chosen: Sequence[str]) -> list[str]:
    """The overrides that give a plan the sizes of this run, if it exists, in place of those `chosen`."""
    stored = run.manifest().fixed_settings() if run.exists() else {}
    return [f"{key}={stored[key]}" for key in chosen if key in stored]


def _unset_sizes(source: str | None, overrides: Sequence[str]) -> list[str]:
    """A preset that was not named gives none. Whoever gives all of training's has sized the rating too."""
    given: Document = override(read_document(source)[1] if source else {}, overrides)[0]
    unset = [key for key in Sizes._fields if key not in given]
    rating = [key for key in _RATING_KEYS if key.removeprefix("league.") not in given.get("league", {})]
    return unset and unset + rating


def _fits(estimate: Estimate) -> bool:
    return estimate.training(_LATE).plus(estimate.rating(_LATE)).seconds <= _TOLERANCE * SECONDS


def _aim(plan: Plan) -> str:
    if _fits(Estimate(plan, _ACTORS)):
        return "so that a generation takes about a minute"
    return "to shorten a generation, which will still take over a minute"


def _choose(plan: Plan) -> dict[str, int]:
    """Rating gets up to a third. No size shrinks to make up for one that is given."""
    if _fits(estimate := Estimate(plan, _ACTORS)):
        return {}
    rating = next((r for r in _RATING if estimate.rating(_LATE, *r).seconds <= SECONDS / 3), _RATING[-1])
    left = max(SECONDS - estimate.rating(_LATE, *rating).seconds, SECONDS / 2)
    quick = [sizes for sizes in _TRAINING if estimate.training(_LATE, sizes).seconds <= left]
    if not isinstance(plan.game, Compiled) and estimate.table_cells(1):  # it grows with every game
        log.warning("a table learns little in a game this large; try a network, such as learner=ppo")
        quick = [sizes for sizes in quick if estimate.table_cells(_LATE * math.prod(sizes)) <= _TABLE_CELLS]
    training = quick[0] if quick else _TRAINING[-1]
    return training._asdict() | dict(zip(_RATING_KEYS, rating, strict=True))
