"""`selfplay standings RUN --levels N`."""

import shlex
from typing import Any

from cluster.cli.output.terminal import print_json, print_table
from league.evaluation.levels import LEAST_SCORE, RISK, Ladder, build_ladder
from league.reporting.formatting import figure, percent, rows_of
from league.storage.run import Run


def print_levels(run: str, count: int, json: bool, simulations: int | None = None) -> None:
    opened = Run(run)
    opened.manifest()
    ladder = build_ladder(opened, count, simulations)
    document = _document(ladder, opened.location, count)
    if json:
        return print_json(document)
    return _print(document, ladder.game.side_count)


def _document(ladder: Ladder, location: str, asked: int) -> dict[str, Any]:
    location = f"./{location}" if location.startswith("-") else location.rstrip("/")
    rows = zip(ladder.levels, ladder.matches, ladder.seconds, strict=True)
    return {
        "game": ladder.game.name,
        "asked": asked,
        "champion": ladder.champion,
        "exact": all(match.sample is None for match in ladder.matches),
        "levels": [
            {
                "level": number,
                "player": f"{location}@{level.name}",
                "member": level.member,
                "noise": level.noise,
                "simulations": level.simulations,
                "temperature": level.temperature,
                "seconds_per_move": seconds,
                "score": match.score,
                "score_low": match.score_interval and match.score_interval[0],
                "score_high": match.score_interval and match.score_interval[1],
                "games": match.games or None,
            }
            for number, (level, match, seconds) in enumerate(rows, 1)
        ],
    }


def _milliseconds(seconds: float) -> str:
    return f"{float(f'{1000 * seconds:.2g}'):,g} ms"


def _print(document: dict[str, Any], sides: int) -> None:
    alone = sides == 1
    levels, shown = document["levels"][::-1], figure if alone else percent
    columns = {
        "Level": [str(level["level"]) for level in levels],
        "Player": [shlex.quote(level["player"]) for level in levels],
        "Mean score" if alone else "Score": [shown(level["score"]) for level in levels],
        "95% interval": [
            ""
            if level["score_low"] is None
            else f"{shown(level['score_low'])} to {shown(level['score_high'])}"
            for level in levels
        ],
        "Time per move": [_milliseconds(level["seconds_per_move"]) for level in levels],
    }
    print_table(rows_of(columns), left=(1,))
    print()
    if not alone:
        print("A score is against the level below; that of level 1 is against random play.")
    if sides > 2:
        print("In half of a pair's games each sits alone at a table of the other.")
    if document["exact"]:
        print("The scores are exact.")
    elif len(levels) > 1:
        counts = sorted({level["games"] for level in levels if level["games"]})
        games = " or ".join(f"{count:,}" for count in counts)
        print(f"{games} fresh games a level confirm all gaps together, with {1 - RISK:.0%} confidence.")
    print("A time is the median for one position at a time, on one core of this machine.")
    if (top := levels[0]["member"]) != document["champion"]:
        print(
            f"{top} is at the top, since it beats the champion, {document['champion']}, by a level or more."
        )
    if len(levels) < document["asked"]:
        need = "clearly outscore" if alone else f"score {LEAST_SCORE:.0%}, and clearly over half, against"
        print(f"Only {len(levels)} of the {document['asked']} levels asked for can be told apart.")
        print(f"Each must {need} the one below.")
        print("A stronger champion leaves room for more.")
