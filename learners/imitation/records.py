"""Decisions to imitate, from a file of recorded games. The rules check every move and every payoff."""

import logging
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, count
from pathlib import Path

import numpy as np

from games.errors import UserError, unknown
from games.game import Array, Game, States
from games.parsing.recorded_games import RecordedGame, read_games
from games.rules import TERMINAL
from learners.imitation.demonstrations import Demonstrations, check_size, concatenate, one_hot

log = logging.getLogger("selfplay")

_AT_ONCE = 1024  # games


class _BadRecord(Exception):
    def __init__(self, index: int, problem: UserError) -> None:
        self.index, self.problem = index, problem


def read_demonstrations(path: Path, game: Game, players: Sequence[str] = ()) -> Demonstrations:
    """The moves of these players, or of all if none is named, except those of random openings."""
    by_line = read_games(path, game)
    lines, records = list(by_line), list(by_line.values())
    named = {name for record in records for name in record.players if name}
    if missing := [name for name in players if name not in named]:
        raise UserError(f"{path}: {unknown('player', missing[0], named)}")
    if len(named) > 1 and not players:
        log.info("imitating all %s players of %s; --player picks among them", f"{len(named):,}", path)
    check_size(game, len(records), sum(len(record.moves) for record in records))
    parts = []
    for first in range(0, len(records), _AT_ONCE):
        try:
            parts.append(_replay(game, records[first : first + _AT_ONCE], players))
        except _BadRecord as bad:
            raise UserError(f"{path}, line {lines[first + bad.index]}: {bad.problem}") from None
    return concatenate(parts, [_AT_ONCE] * len(parts))


def _replay(game: Game, records: Sequence[RecordedGame], players: Sequence[str]) -> Demonstrations:
    """All games advance together. One that meets an illegal move stops there."""
    lengths = np.array([len(record.moves) for record in records])
    firsts, played = np.cumsum(lengths) - lengths, np.zeros_like(lengths)
    listed = chain.from_iterable(record.moves for record in records)
    all_moves = np.array([min(move, 2**62) for move in listed], np.int64)
    wanted = np.array([[not players or name in players for name in record.players] for record in records])
    opening = np.array([record.opening_moves for record in records])  # the random moves still to come
    states, live = game.start(len(records)), np.arange(len(records))
    plies = []
    for ply in count():
        live = live[lengths[live] > ply]
        live = live[_are_legal(game, states[live], all_moves[firsts[live] + ply])]
        moves, turns = all_moves[firsts[live] + ply], game.turn(states[live])
        taught = (turns >= 0) & (opening[live] <= 0) & wanted[live, turns.clip(0)]
        plies.append((live[taught], states[live[taught]], moves[taught], turns[taught]))
        if not len(live):
            break
        opening[live] -= turns >= 0
        states[live], played[live] = game.step(states[live], moves), ply + 1
    payoffs = _payoffs(game, records, states, played)
    games, seen, moves, turns = map(np.concatenate, zip(*plies, strict=True))
    returns = (payoffs[games] - game.payoff(seen)) * (1 - 2 * turns)
    return Demonstrations(games, seen, one_hot(game, moves), returns)


def _are_legal(game: Game, states: States, moves: Array) -> Array:
    rows, allowed, _ = game.moves(states)
    return np.bincount(rows[allowed == moves[rows]], minlength=len(states)) > 0


def _payoffs(game: Game, records: Sequence[RecordedGame], ends: States, played: Array) -> Array:
    """[games]: the first seat's, or NaN. Each record reached its end after so many legal moves."""
    payoffs = np.where(game.turn(ends) == TERMINAL, game.payoff(ends), np.nan)
    for index, (record, legal) in enumerate(zip(records, played.tolist(), strict=True)):
        try:
            if legal < len(record.moves):
                move, end = record.moves[legal], ends[index : index + 1]
                name = game.move_names(end, np.array([move]))[0] if move < 2**31 else str(move)
                raise game.illegal(name, record.moves[:legal])
            if record.payoff is not None:
                payoffs[index] = _checked_payoff(game, record.payoff, payoffs[index])
        except UserError as error:
            raise _BadRecord(index, error) from None
    return payoffs


def _checked_payoff(game: Game, given: float, found: float) -> float:
    """`found` by the rules is NaN if the game is unfinished."""
    if abs(given - found) > 0.005 * max(1, abs(given)):  # it may have been rounded
        raise UserError(f"its payoff is {given:g}, but its moves end with {found + 0:g} for the first seat")
    if not np.isnan(found):
        return found
    if game.players == 1 or game.graded:
        return given
    if abs(given) not in (0, 1, _stake(game)):
        raise UserError(
            f"its payoff is {given:g}; write 1 if the first seat won, -1 if it lost, 0 for a draw"
        )
    return float(np.sign(given)) * _stake(game)


@lru_cache(maxsize=1)
def _stake(game: Game) -> float:
    """What a win is worth, in a game where all are worth the same."""
    return float(np.abs(game.playouts(game.start(16), np.random.default_rng(0))).max()) or 1.0
