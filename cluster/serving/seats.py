"""A person's seat in a game, for the terminal and for the page: who the others are, and how it ended."""

from games.errors import UserError
from games.game import Game, States
from games.payoffs import margins
from league.reporting.formatting import SEATS, figure


def require_seat(game: Game, seat: int) -> None:
    if seat >= game.players:
        count = f"{game.players} players" if game.players > 1 else "one player"
        raise UserError(f"{game.name} has {count}, so there is no {SEATS[seat]} seat")


def relation(game: Game, seat: int, other: int) -> str:
    """What another seat is to the person's: `you`, `partner` or `opponent`."""
    if other == seat:
        return "you"
    return "partner" if other in game.teams[game.side_of(seat)] else "opponent"


def verdict(game: Game, final: States, seat: int) -> str:
    """Of a game that is not scalar. As in a match, a win is first place alone and a draw is a share of it."""
    returns, side = game.returns(final)[0], game.side_of(seat)
    limit = "The move limit is reached. " * bool(game.capped(final)[0])
    if game.side_count == 1:
        return f"{limit}Your team scores {figure(returns[seat])}."
    lead, in_team = margins(returns, game.teams, side).min(), len(game.teams[side]) > 1
    if lead == 0:
        return limit + (
            "No winner." if limit and not game.scores_capped else "A draw, with first place shared."
        )
    return f"{limit}{'Your team' if in_team else 'You'} {'win' if lead > 0 else 'lose'}{'s' * in_team}."
