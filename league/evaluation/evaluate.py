"""How good one player is, as the document behind `selfplay evaluate`."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from actors.players.group import Group
from actors.players.player import Player, Uniform
from actors.rollouts.jobs import LocalPool, Pool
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
from league.evaluation.measures import MemberEvaluator, nash_conv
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
    """In a game of one side the "opponents" play by themselves, for comparison. `sprt` takes only one."""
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
    exploitability, line = _weaknesses(game, entrant.player)
    measured = {"exploitability": exploitability, "nash_conv": nash_conv(game, exploitability)}
    if game.side_count == 1:
        return _solo(game, entrant, opponents, matches) | measured | {"teams": teams_of(game)}
    warn_of_repeats(game, matches)
    return {
        "game": game.name,
        "player": entrant.name,
        "exact": all(match.sample is None for match in matches),
        **measured,
        "payoff_sum": game.payoff_sum if game.scalar else None,
        "teams": teams_of(game),
        "score": float(np.mean([match.score for match in matches])),
        "opening_moves": opening_moves(game, sampling) if any(match.sample for match in matches) else None,
        "opponents": [
            {"name": opponent.name, **match_document(match, game), **_games(match.sample)}
            for opponent, match in zip(opponents, matches, strict=True)
        ],
        "losing_line": line,
        "sprt": test,
    }


def evaluation_pairs(
    game: Game, entrant: Entrant, opponents: Sequence[Entrant]
) -> list[tuple[Entrant, Entrant]]:
    if game.side_count == 1:
        return [(each, each) for each in (entrant, *opponents)]
    return [(entrant, opponent) for opponent in opponents]


def warn_of_repeats(game: Game, matches: Sequence[Match]) -> None:
    if warning := too_few_distinct(game, matches):
        log.warning("%s; more --opening-moves would vary them", warning)


def teams_of(game: Game) -> list[list[int]] | None:
    """The seats of each side, unless the game is scalar."""
    return None if game.scalar else [list(team) for team in game.teams]


def match_document(match: Match, game: Game | None = None) -> dict[str, Any]:
    """Intervals are 95%, and null where the result is exact. A `game`'s teams go by their first seats."""
    seats = game.first_seats if game else range(len(match.seats))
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
        "games": match.games or None,
        "distinct_games": match.distinct_games or None,
        "resigned": resigned,
        "opponent_resigned": opponent_resigned,
        "seats": [
            {"seat": seat, **tally._asdict(), "capped": capped}
            for seat, tally, capped in zip(seats, match.seats, match.capped, strict=False)
        ],
    }


def _games(sample: Sample | None) -> dict[str, Any]:
    if sample is None or sample.returns is not None:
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
        "opponents": [
            {"name": other.name, **match_document(match), **no_contest}
            for other, match in zip(others, matches, strict=True)
        ],
        "losing_line": None,
        "sprt": None,
    }


def _weaknesses(game: Game, player: Player) -> tuple[float | None, dict[str, Any] | None]:
    """Its exploitability and a line that beats it, where those are known."""
    if isinstance(player, Measured):
        return _measured_exploitability_and_line(game, player.exploits)
    if game.players == 1 or isinstance(player, Group) or not measurable(game, player):
        return None, None
    if not game.scalar:
        return MemberEvaluator(game).exploitability(player, LocalPool(game), Sampling()), None
    return _exploitability_and_line(*table_of(game, player))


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
