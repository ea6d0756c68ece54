"""Who sits where, when a game has more than two seats."""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import cycle
from typing import NamedTuple

import numpy as np

from actors.players.player import Choice, Player
from games.game import Array, Game, States

Teams = tuple[tuple[int, ...], ...]


@dataclass(frozen=True, eq=False)
class Group(Player):
    """Players who stand in for a job's player or opponent: one for each of its teams, or of its seats."""

    members: tuple[Player, ...]

    @property
    def costly(self) -> bool:
        return any(member.costly for member in self.members)

    def act(self, game: Game, states: States, rng: np.random.Generator) -> Choice:
        raise TypeError("a group's members play for themselves, in the seats that `line_up` gives them")


def group_of(players: list[Player]) -> Player:
    """The one player itself, if they are all the same."""
    return players[0] if all(each is players[0] for each in players) else Group(tuple(players))


def members_of(player: Player) -> tuple[Player, ...]:
    return player.members if isinstance(player, Group) else (player,)


class LineUp(NamedTuple):
    """A player against an opponent, with the player in each seat in turn. Arrays are [that seat, seats]."""

    players: list[Player]  # each once, the player's first
    seating: Array  # int8: which of them has each seat
    own: Array  # bool: the seats of the player's side


def line_up(game: Game, player: Player, opponent: Player, alone: bool = False) -> LineUp:
    """The player has its seat's whole team, unless it is `alone`. The opponent has the teams after it.

    So as the player goes round the table, everybody else does too.
    """
    # A single player's opponent has a seat that never moves.
    teams = _lone_seats(max(game.players, 2)) if alone or game.scalar else game.teams
    if Group not in (type(player), type(opponent)):  # as in most jobs, some of which take a millisecond
        players = [player] if opponent is player else [player, opponent]
        return LineUp(players, *_seating(teams, (0,), (len(players) - 1,)))
    own, others = members_of(player), members_of(opponent)
    players = list({id(each): each for each in own + others}.values())
    number = {id(each): index for index, each in enumerate(players)}
    numbers = (tuple([number[id(each)] for each in group]) for group in (own, others))
    return LineUp(players, *_seating(teams, *numbers))


@cache
def _lone_seats(count: int) -> Teams:
    return tuple((seat,) for seat in range(count))


@lru_cache(maxsize=1 << 10)  # a small job would otherwise spend a third of its time here
def _seating(teams: Teams, player: tuple[int, ...], opponent: tuple[int, ...]) -> tuple[Array, Array]:
    size = sum(map(len, teams))
    seating, own = np.zeros((size, size), np.int8), np.zeros((size, size), bool)
    for side, team in enumerate(teams):
        own[np.ix_(team, team)] = True
        for members, filled in ((player, [team]), (opponent, [*teams[side + 1 :], *teams[:side]])):
            parts = filled if len(members) == len(filled) else [(s,) for part in filled for s in part]
            for member, part in zip(cycle(members), parts):
                seating[np.ix_(team, part)] = member
    return seating, own
