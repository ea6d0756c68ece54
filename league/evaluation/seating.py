"""Teams and tables of different players, as `evaluate` is given them."""

from collections.abc import Sequence

from actors.players.group import group_of
from games.errors import UserError
from games.game import Game
from league.players import Entrant, Lineup


def seat_players(lineup: Lineup, partners: int, table: int) -> Lineup:
    """From the player, its partners, the members of a table and any other opponents, in that order."""
    game, entrants = lineup.game, lineup.entrants
    team, others, rest = entrants[: 1 + partners], entrants[1 + partners :][:table], 1 + partners + table
    if partners:
        _check_partners(game, partners)
    if table:
        _check_table(game, table)
    return lineup._replace(entrants=[*map(_together, filter(None, (team, others))), *entrants[rest:]])


def _together(entrants: Sequence[Entrant]) -> Entrant:
    return Entrant(" + ".join(each.name for each in entrants), group_of([each.player for each in entrants]))


def _check_partners(game: Game, count: int) -> None:
    sizes = {len(team) for team in game.teams}
    if sizes == {1}:
        raise UserError(f"{game.name} has no teams, so a player has no partner")
    if len(sizes) > 1:
        raise UserError(f"the teams of {game.name} differ in size, so one player must fill each")
    if sizes != {count + 1}:
        raise UserError(f"a player of {game.name} has {_count(max(sizes) - 1, 'partner')}, not {count}")


def _check_table(game: Game, count: int) -> None:
    if game.side_count == 1:
        raise UserError(f"a player of {game.name} has no opponents, so there is no table to name")
    seats = {game.players - len(team) for team in game.teams}
    if len(seats) > 1 and count != game.side_count - 1:
        raise UserError(f"the teams of {game.name} differ in size, so name one opponent for each other team")
    if count not in (*seats, game.side_count - 1):
        teams = f", or {game.side_count - 1} to fill a team each" * (game.side_count < game.players)
        raise UserError(f"a table of {game.name} takes {_count(max(seats), 'opponent')}{teams}, not {count}")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
