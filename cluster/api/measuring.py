"""The Python API for measuring players. It gives the figures of the commands of the same names."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import fields
from numbers import Integral
from typing import Any, TypeVar

from actors.rollouts.jobs import LocalPool
from cluster.api.results import (
    Evaluation,
    Exploitability,
    MatchResult,
    Rating,
    SeatResult,
    SprtResult,
    Tournament,
)
from cluster.evaluation import File, Workers, play_arena, play_evaluation, play_sprt, sampling_for
from games.errors import UserError
from games.exact.response import best_response
from games.plugins.guard import supervised
from league.api.players import PlayerName, load_lineup
from league.evaluation.factored import Measured, exploitability_of, measure
from league.evaluation.matches import MAX_GAMES, measurable, table_of
from league.evaluation.measures import nash_conv
from league.evaluation.seating import seat_players
from league.rating.sprt import Sprt

T = TypeVar("T")


@supervised()
def evaluate(
    player: PlayerName,
    against: PlayerName | Iterable[PlayerName] = (),
    *,
    game: str | None = None,
    games: int | None = None,
    opening_moves: int | None = None,
    seed: int = 0,
    actors: int = 0,
    address: str | None = None,
    save_games: File | None = None,
    sprt: bool | Sprt = False,
    table: Iterable[PlayerName] = (),
    partners: PlayerName | Iterable[PlayerName] = (),
) -> Evaluation:
    """A player in every seat against each opponent, or against minimax if none is named.

    With more than two seats, an opponent fills all the others, and a `table` seats different ones together.
    The player fills its own team, unless it has `partners`.

    Results are exact where they can be, unless `games`, `opening_moves` or `save_games` asks for a sample.
    With `sprt`, the games against one opponent stop once that test has decided.
    """
    _check_counts(games, opening_moves, seed, actors)
    if not isinstance(test := Sprt() if sprt is True else sprt or None, Sprt | None):
        raise UserError(f"sprt is True, or a test such as cluster.Sprt(elo1=10), not {sprt!r}")
    if test and games:
        raise UserError("sprt decides how many games to play; in place of games, give Sprt(max_games=...)")
    table, partners = _listed(table), _listed(partners)
    lineup = load_lineup([player, *partners, *table, *_listed(against)], game)
    lineup = seat_players(lineup, len(partners), len(table))
    sampling = sampling_for(lineup.game, games, opening_moves, seed)
    if test:
        found = play_sprt(lineup, sampling, test, _workers(actors, address), save_games)
    else:
        found = play_evaluation(lineup, sampling, False, _workers(actors, address), save_games)
    if lineup.game.side_count == 1:
        alone = [{**found, "exact": found["games"] is None}, *found["opponents"]]
        matches = [_match(each, each.get("name", found["player"]), None) for each in alone]
    else:
        matches = [_match(each, found["player"], each["name"]) for each in found["opponents"]]
    decided = found["sprt"] and _record(SprtResult, found["sprt"])
    return _record(Evaluation, found, matches=tuple(matches), sprt=decided)


@supervised()
def arena(
    players: Iterable[PlayerName],
    *,
    game: str | None = None,
    games: int | None = None,
    opening_moves: int | None = None,
    seed: int = 0,
    actors: int = 0,
    address: str | None = None,
    save_games: File | None = None,
) -> Tournament:
    """Play all pairs of some players, and rate them."""
    _check_counts(games, opening_moves, seed, actors)
    lineup = load_lineup(_listed(players), game)
    sampling = sampling_for(lineup.game, games, opening_moves, seed)
    found = play_arena(lineup, sampling, _workers(actors, address), save_games)
    return _record(
        Tournament,
        found,
        matches=tuple(_match(pair, pair["player"], pair["opponent"]) for pair in found["pairs"]),
        ratings=tuple(_record(Rating, rating) for rating in found["ratings"]),
        cycles=tuple(map(tuple, found["cycles"])),
    )


@supervised()
def exploitability(player: PlayerName, *, game: str | None = None) -> Exploitability:
    """What an exact best response wins from the player. It is never estimated."""
    loaded, _, [entrant] = load_lineup([player], game)
    if loaded.players == 1:
        raise UserError(f"{loaded.name} has one player, so nobody can exploit {entrant.name}; use evaluate")
    if loaded.inexact:
        raise UserError(f"exploitability is withheld in {loaded.name}, because {loaded.inexact}")
    if not measurable(loaded, entrant.player):
        raise UserError(
            f"the exploitability of {entrant.name} in {loaded.name} is out of reach: it needs a compiled "
            "or factored game, and a player that can list its probabilities in every position; use evaluate"
        )
    [measured] = measure(loaded, [entrant.player], LocalPool(loaded))
    if isinstance(measured, Measured):
        first, second = (exploit.payoff for exploit in measured.exploits)
        return Exploitability(
            loaded.name, entrant.name, exploitability_of(measured.exploits), (first, second)
        )
    response = best_response(*table_of(loaded, entrant.player))
    value, payoffs = float(response.exploitability), tuple(map(float, response.payoffs))
    payoffs = payoffs[::-1] if loaded.players == 2 else payoffs
    return Exploitability(loaded.name, entrant.name, value, payoffs, nash_conv(loaded, value))


def _listed(players: Any) -> list[Any]:
    several = isinstance(players, Iterable) and not isinstance(players, str | os.PathLike)
    return list(players) if several else [players]


def _check_counts(games: Any, opening_moves: Any, seed: Any, actors: Any) -> None:
    if games is not None and not (isinstance(games, Integral) and 2 <= int(games) <= MAX_GAMES):
        raise UserError(f"games is a whole number from 2 to {MAX_GAMES:,}, not {games!r}")
    for name, count in {"opening_moves": opening_moves or 0, "seed": seed, "actors": actors}.items():
        if not isinstance(count, Integral) or count < 0:
            raise UserError(f"{name} is a whole number from 0, not {count!r}")


def _workers(actors: int, address: str | None) -> Workers:
    """A cluster that is named without a number of actors gives as many as the games can use."""
    return Workers(None if address and not actors else actors, address)


def _match(result: Mapping[str, Any], player: str, opponent: str | None) -> MatchResult:
    seats = tuple(_record(SeatResult, seat) for seat in result["seats"] or ())
    return _record(MatchResult, result, player=player, opponent=opponent, seats=seats)


def _record(cls: type[T], document: Mapping[str, Any], **given: Any) -> T:
    """The dataclass whose other fields come from a command's JSON document."""
    names = (field.name for field in fields(cls))  # type: ignore[arg-type]
    return cls(**{name: given[name] if name in given else document[name] for name in names})
