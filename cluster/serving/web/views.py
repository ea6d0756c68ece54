"""An open game as the person's seat may see it. Nothing else about it is ever sent."""

from dataclasses import replace

import numpy as np

from cluster.serving.seats import relation, verdict
from cluster.serving.web.open_games import OpenGame
from cluster.serving.web.schemas import Legal, Logged, View
from games.board import board_of, write_stones
from games.game import Game, States
from games.rules import CHANCE, TERMINAL
from league.evaluation.review import states_along
from league.reporting.annotation import Replay, Step
from league.reporting.formatting import figure


def view(game: Game, played: OpenGame) -> View:
    """The person is to move, or the game is over."""
    states, seat = states_along(game, played.moves), played.seat
    turns, now, seen = game.turn(states), states[-1:], _seen(game, states, seat)
    over = bool(turns[-1] == TERMINAL) or played.resigned
    # What is hidden is known only as the mover sees it, so a finished game keeps the last such position.
    known = states[turns == seat][-1:] if game.hidden else now
    legal, board = {} if over else game.legal_names(now), board_of(game) if len(known) else None
    stones, last, cells = None, None, {}
    if board:
        [shown] = board.stones(known)
        cells = {action: board.cell(shown, action) for action in legal}
        for ply in [ply for ply in seen if turns[ply] >= 0][-1:]:
            last = board.cell(board.stones(states[ply : ply + 1])[0], played.moves[ply])
        if game.hidden and over and turns[-2] == seat and last is not None and not shown[last]:
            shown[last] = 1 - 2 * seat  # the move that ended it
        stones = write_stones(shown)
    names = game.move_names(states[seen], np.take(played.moves, seen)) if seen else []
    payoffs = (game.returns(now)[0] + game.payoff_sum / 2).tolist() if turns[-1] == TERMINAL else None
    return View(
        id=played.id,
        player=played.opponent,
        seat=seat,
        board=board.layout() if board else None,
        stones=stones,
        last=last,
        text=game.view(now, seat) or (game.view(known, seat) if len(known) else None) or "",
        legal=[Legal(action=action, name=name, cell=cells.get(action)) for action, name in legal.items()],
        log=[_logged(game, seat, int(turns[ply]), name) for ply, name in zip(seen, names, strict=True)],
        payoff=payoffs[seat] if payoffs else None,
        payoffs=payoffs,
        result=_result(game, now, seat) if over else None,
    )


def seen_moves(game: Game, played: OpenGame) -> list[int]:
    """Of a game without hidden information."""
    assert not game.hidden
    return [played.moves[ply] for ply in _seen(game, states_along(game, played.moves), played.seat)]


def own_replay(game: Game, played: OpenGame) -> Replay:
    """A game with hidden information, as the person saw it at each of their turns and at its end."""
    turns = game.turn(states_along(game, played.moves))
    plies = [*np.flatnonzero(turns[:-1] == played.seat).tolist(), len(played.moves)]
    views = [view(game, replace(played, moves=played.moves[:ply])) for ply in plies]
    captions = [
        each.result or (f"After your {each.log[-1].name}" if each.log else "The start") for each in views
    ]
    steps = [
        Step(said, each.text, True, each.stones, each.last)
        for said, each in zip(captions, views, strict=True)
    ]
    method = "Moves are not judged, since that would show what is hidden."
    return Replay("Your game", "It shows what you could see.", steps, views[0].board, method)


def _seen(game: Game, states: States, seat: int) -> list[int]:
    """The places of the moves that the seat may see. Where anything is hidden, those are only its own."""
    turns = game.turn(states[:-1])
    if game.hidden:
        return list(np.flatnonzero(turns == seat).tolist())
    began = np.flatnonzero(game.joint(states[:-1]))
    under_way = began[began + game.players > len(turns)]  # a simultaneous move has a part for each seat
    return list(range(under_way[0] if len(under_way) else len(turns)))


def _logged(game: Game, seat: int, mover: int, name: str) -> Logged:
    if mover == CHANCE:
        return Logged(by="chance", seat=None, name=name)
    return Logged(by=relation(game, seat, mover), seat=mover, name=name)


def _result(game: Game, final: States, seat: int) -> str:
    if game.turn(final)[0] != TERMINAL:
        return "Your opponent resigns, so you win."
    if not game.scalar:
        return verdict(game, final, seat)
    payoff = float(game.payoff_of(final, seat)[0])
    limit = "The move limit is reached. " * bool(game.capped(final)[0])
    if game.players == 1:
        return f"{limit}You score {figure(payoff)}."
    stake = f" {figure(abs(payoff))}" * (game.graded and not game.payoff_sum)
    return limit + (f"You {'win' if payoff > 0 else 'lose'}{stake}." if payoff else "A draw.")
