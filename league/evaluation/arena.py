"""All pairs of some players, with ratings, as the document behind `selfplay arena`."""

from collections.abc import Sequence
from itertools import combinations, combinations_with_replacement
from typing import Any

import numpy as np

from actors.players.player import Uniform
from actors.rollouts.jobs import Pool
from games.errors import UserError
from games.game import Game
from league.evaluation.contests import play_contests
from league.evaluation.evaluate import match_document, teams_of, warn_of_repeats
from league.evaluation.matches import Sampling, opening_moves
from league.evaluation.recording import SaveGames, recorded_games
from league.players import Entrant
from league.rating.cycles import find_cycles
from league.rating.elo import ANCHOR, Ratings
from league.rating.nash import nash_weights

MAX_PLAYERS = 64


def pairs_to_play(game: Game, entrants: Sequence[Entrant]) -> tuple[list[tuple[Entrant, Entrant]], int]:
    """The pairs to play, and how many of them were asked for; the rest tie the ratings to `random`."""
    if game.side_count == 1:
        raise UserError(
            f"{game.name} has one {'player' if game.players == 1 else 'team'}, so there are no pairs; "
            "compare scores with `selfplay evaluate`"
        )
    if len(entrants) > MAX_PLAYERS:
        raise UserError(f"an arena takes at most {MAX_PLAYERS} players, not {len(entrants)}")
    # A player named twice, or alone, also plays itself.
    pairs = combinations(entrants, 2) if len(entrants) > 1 else combinations_with_replacement(entrants, 2)
    asked = list({frozenset((a.name, b.name)): (a, b) for a, b in reversed(list(pairs))}.values())[::-1]
    distinct = {entrant.name: entrant for entrant in entrants}
    anchoring = (
        [] if ANCHOR in distinct else [(each, Entrant(ANCHOR, Uniform())) for each in distinct.values()]
    )
    return asked + anchoring, len(asked)


def arena(
    game: Game, entrants: Sequence[Entrant], pool: Pool, sampling: Sampling, save: SaveGames | None = None
) -> dict[str, Any]:
    pairs, asked = pairs_to_play(game, entrants)
    matches = play_contests(game, [(a.player, b.player) for a, b in pairs], pool, sampling)
    warn_of_repeats(game, matches)
    played = [(a.name, b.name, match) for (a, b), match in zip(pairs, matches, strict=True)]
    if save:
        save(recorded_games(game, played, sampling))
    names = list(dict.fromkeys(entrant.name for entrant in entrants))
    pairings = [match.pairing(a, b) for a, b, match in played if a != b]
    among = [pairing for pairing in pairings if {pairing.player, pairing.opponent} <= set(names)]
    scores = np.full((len(names), len(names)), 0.5)
    for pairing in among:
        row, column = names.index(pairing.player), names.index(pairing.opponent)
        scores[row, column], scores[column, row] = pairing.score, 1 - pairing.score
    weights, ratings = nash_weights(scores), Ratings()
    ratings.add(pairings)
    elo, margins = ratings.fit(), ratings.margins()
    return {
        "game": game.name,
        "teams": teams_of(game),
        "exact": all(match.sample is None for match in matches),
        "opening_moves": opening_moves(game, sampling) if any(match.sample for match in matches) else None,
        "pairs": [
            {"player": a, "opponent": b, **match_document(match, game)} for a, b, match in played[:asked]
        ],
        "ratings": [
            {
                "name": name,
                "elo": elo[name],
                "elo_low": elo[name] - margins[name] if margins else None,
                "elo_high": elo[name] + margins[name] if margins else None,
                "nash_weight": round(float(weights[index]), 6),
                "nash_average": round(float((scores[index] - 0.5) @ weights), 4) + 0.0,
            }
            for index, name in sorted(enumerate(names), key=lambda entry: -elo[entry[1]])
        ],
        "cycles": find_cycles(among),
    }
