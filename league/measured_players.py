"""The measurements that a run's exact results rest on, in a factored game."""

from collections.abc import Collection, Mapping

from actors.players.player import Player
from actors.rollouts.jobs import Pool
from games.game import Game
from league.evaluation.factored import Measured, measure


class MeasuredPlayers:
    """Only a cache: the records decide which results are exact, so a resumed run gives the same ones."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._known: dict[str, Measured] = {}  # members by hash, and baselines by name

    def of(self, players: Mapping[str, Player], pool: Pool) -> dict[str, Player]:
        """As `measure` gives them."""
        new = {key: player for key, player in players.items() if key not in self._known}
        found = zip(new, measure(self._game, [*new.values()], pool), strict=True)
        self._known |= {key: player for key, player in found if isinstance(player, Measured)}
        return {key: self._known.get(key, player) for key, player in players.items()}

    def keep(self, keys: Collection[str]) -> None:
        self._known = {key: player for key, player in self._known.items() if key in keys}
