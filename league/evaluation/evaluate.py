"""How good one player is, as the document behind `selfplay evaluate`."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from actors.players.player import Uniform
from actors.rollouts.jobs import Pool
from games.compilation.compiled import Compiled
from games.exact.outcomes import losing_line
from games.exact.response import best_response
from games.game import Array, Game
from league.evaluation.factored import Measured, exploitability_of, measure
from league.evaluation.matches import (
    Match,
    Sample,
    Sampling,
    measurable,
    opening_moves,
    play_matches,
    table_of,
    too_few_distinct,
)
from league.evaluation.recording import SaveGames, recorded_games
from league.evaluation.sequential import play_until_decided, sprt_document
from league.players import Entrant
from league.rating.sprt import Sprt
from league.storage.records import Exploit

_EXPLOITABLE = 1e-9  # of the largest payoff

log = logging.getLogger("selfplay")


def evaluate(
    game: Game,
    entrant: Entrant,
    opponents: Sequence[Entrant],
    pool: Pool,
    sampling: Sampling,
    sprt: Sprt | None = None,
    save: SaveGames | None = None,
) -> dict[str, Any]:
    """In a single-player game the "opponents" play by themselves, for comparison. `sprt` takes only one."""
    entrant = entrant._replace(player=measure(game, [entrant.player], pool)[0])
    pairs, test = evaluation_pairs(game, entrant, opponents), None
    if sprt:
        [opponent] = opponents
        tested = play_until_decided(game, entrant.player, opponent.player, pool, sampling, sprt)
        matches, test = [tested.match], sprt_document(sprt, sampling, tested)
    else:
        matches = play_matches(game, [(a.player, b.player) for a, b in pairs], pool, sampling)
    if save:
        played = [(a.name, b.name, match) for (a, b), match in zip(pairs, matches, strict=True)]
        save(recorded_games(game, played, sampling))
    if game.players == 1:
        return _solo(game, entrant, opponents, matches)
    warn_of_repeats(game, matches)
    exploitability, line = None, None
    if isinstance(entrant.player, Measured):
        exploitability, line = _measured_exploitability_and_line(game, entrant.player.exploits)
    elif measurable(game, entrant.player):
        exploitability, line = _exploitability_and_line(*table_of(game, entrant.player))
    return {
        "game": game.name,
        "player": entrant.name,
        "exact": all(match.sample is None for match in matches),
        "exploitability": exploitability,
        "payoff_sum": game.payoff_sum,
        "score": float(np.mean([match.score for match in matches])),
        "opening_moves": opening_moves(game, sampling) if any(match.sample for match in matches) else None,
        "opponents": [
            {"name": opponent.name, **match_document(match), **_games(match.sample)}
            for opponent, match in zip(opponents, matches, strict=True)
        ],
        "losing_line": line,
        "sprt": test,
    }


def evaluation_pairs(
    game: Game, entrant: Entrant, opponents: Sequence[Entrant]
) -> list[tuple[Entrant, Entrant]]:
    if game.players == 1:
        return [(each, each) for each in (entrant, *opponents)]
    return [(entrant, opponent) for opponent in opponents]


def warn_of_repeats(game: Game, matches: Sequence[Match]) -> None:
    if warning := too_few_distinct(game, matches):
        log.warning("%s; more --opening-moves would vary them", warning)


def match_document(match: Match) -> dict[str, Any]:
    """Intervals are 95%, and null where the result is exact."""
    score_low, score_high = match.score_interval or (None, None)
    payoff_low, payoff_high = match.payoff_interval or (None, None)
    resigned, opponent_resigned = match.sample.resignations() if match.sample else (0, 0)
    return {
        **match.tally._asdict(),
        "capped": float(np.mean(match.capped)),
        "score": match.score,
        "exact": match.sample is None,
        "score_low": score_low,
        "score_high": score_high,
        "payoff_low": payoff_low,
        "payoff_high": payoff_high,
        "games": match.sample and len(match.sample.lines),
        "distinct_games": match.sample and len(set(match.sample.games())),
        "resigned": resigned,
        "opponent_resigned": opponent_resigned,
        "seats": [
            {"seat": seat, **tally._asdict(), "capped": match.capped[seat]}
            for seat, tally in enumerate(match.seats)
        ],
    }


def _games(sample: Sample | None) -> dict[str, Any]:
    if sample is None:
        return {"moves": None, "threw_win": None, "threw_draw": None, "lost_games": None}
    lost = dict.fromkeys((int(sample.seats[n]), sample.lines[n]) for n in np.flatnonzero(sample.payoffs < 0))
    moves, wins, draws = (0, 0, 0) if sample.grades is None else sample.grades.tolist()
    return {
        "moves": moves or None,
        "threw_win": wins / moves if moves else None,
        "threw_draw": draws / moves if moves else None,
        "lost_games": [{"seat": seat, "moves": list(line)} for seat, line in lost],
    }


def _solo(game: Game, entrant: Entrant, others: Sequence[Entrant], played: Sequence[Match]) -> dict[str, Any]:
    own, *matches = played
    no_contest = dict.fromkeys(("win", "draw", "loss", "seats"))
    return {
        "game": game.name,
        "player": entrant.name,
        **match_document(own),
        **no_contest,
        "exact": all(match.sample is None for match in (own, *matches)),
        "exploitability": None,
        "opponents": [
            {"name": other.name, **match_document(match), **no_contest}
            for other, match in zip(others, matches, strict=True)
        ],
        "losing_line": None,
        "sprt": None,
    }


def _exploitability_and_line(game: Compiled, table: Array) -> tuple[float, dict[str, Any] | None]:
    """Exploitability, and the likeliest way to lose in the seat that a best response wins most from."""
    response = best_response(game, table)
    # With luck even an equilibrium loses games, and such a line would teach nothing.
    lucky = game.stochastic or game.simultaneous or game.hidden
    if lucky and response.exploitability <= _EXPLOITABLE * np.abs(game.payoffs).max():
        return response.exploitability, None
    # A best response seeks payoff, so it may pass up a win that needs the player to be unlucky.
    for best in (True, False):
        attacker = response.table(game.actions) if best else table_of(game, Uniform())[1]
        for seat in sorted((0, 1), key=lambda seat: -response.payoffs[1 - seat]):
            first, second = (table, attacker) if seat == 0 else (attacker, table)
            if (moves := losing_line(game, first, second, seat)) is not None:
                return response.exploitability, _line(game, seat, moves)
    return response.exploitability, None


def _measured_exploitability_and_line(
    game: Game, exploits: list[Exploit]
) -> tuple[float, dict[str, Any] | None]:
    exploitability = exploitability_of(exploits)
    worst_first = sorted((0, 1), key=lambda seat: -exploits[seat].payoff)
    lines = (_line(game, seat, moves) for seat in worst_first if (moves := exploits[seat].line))
    return exploitability, next(lines, None) if exploitability else None


def _line(game: Game, seat: int, moves: list[int]) -> dict[str, Any]:
    end = game.replay(moves)
    payoff = float(game.payoff(end)[0]) * (1 - 2 * seat)
    return {"seat": seat, "moves": moves, "payoff": payoff, "end": game.render(end)[0]}
