"""The player, in the game with the board size and the komi that the controller asks for."""

import logging
from dataclasses import dataclass, replace
from typing import Self

from actors.players.history import unmerge_for
from actors.players.player import Player
from cluster.serving.gtp.position import family
from games.compilation.compiled import Compiled
from games.errors import UserError
from games.game import Game
from games.loading import load_game
from games.plugins.options import parse_options
from league.players import load_players, needs_game

_RESIZABLE = ("go", "hex", "othello")

log = logging.getLogger("selfplay")


@dataclass(frozen=True, eq=False)
class Seating:
    text: str  # the player, as the command line names it
    node_budget: int | None
    name: str
    game: Game
    player: Player

    @classmethod
    def load(cls, text: str, game_name: str | None, node_budget: int | None) -> Self:
        game, node_budget, [entrant] = load_players([text], game_name, node_budget)
        if game.players != 2 or game.hidden or game.simultaneous or game.stochastic:
            raise UserError(
                f"{game.name} cannot be played over GTP, which needs two players who take turns, with no "
                "chance and nothing hidden"
            )
        game.require_scalar("GTP")
        if not (game.board_shape and (game.spec.action_names or game.spec.move_name)):
            raise UserError(
                f"{game.name} cannot be played over GTP: its spec needs a `board`, and `action_names` that "
                "are the controller's vertices, such as d4 and pass"
            )
        game, [player] = unmerge_for(game, entrant.player)
        return cls(text, node_budget, entrant.name, game, player)

    def with_size(self, columns: int, rows: int) -> Self:
        assert self.game.board_shape
        _, own_rows, own_columns = self.game.board_shape
        if (columns, rows) == (own_columns, own_rows):
            return self
        if not (needs_game(self.text) and family(self.game) in _RESIZABLE):
            raise UserError(f"{self.name} plays {self.game.name} only on {own_columns}×{own_rows}")
        if columns != rows:
            raise UserError(f"the board of {family(self.game)} is square")
        return self.load(self.text, self._game_with(size=rows), self.node_budget)

    def with_komi(self, komi: float) -> Self:
        """Never refused, as the protocol demands. A player that cannot adapt keeps its own, and warns."""
        own = self.game.spec.komi
        if own is None or komi == own:
            return self
        if family(self.game) == "go" and needs_game(self.text):
            budget = self.node_budget if isinstance(self.game, Compiled) else 0  # no komi makes it smaller
            loaded = self.load(self.text, self._game_with(komi=komi), budget)
            return replace(loaded, node_budget=self.node_budget)
        if family(self.game) != "go" or isinstance(self.game, Compiled):
            log.warning("%s plays as if the komi were %g, not %g", self.name, own, komi)
            return self
        log.warning(
            "the komi is now %g: %s searches with it, but judges positions by the one it was trained on",
            komi,
            self.name,
        )
        return replace(self, game=load_game(self._game_with(komi=komi), 0))

    def _game_with(self, **changes: float) -> str:
        name, _, listed = self.game.name.partition(":")
        options = {**parse_options(listed, name), **changes}
        return f"{name}:{','.join(f'{key}={value}' for key, value in options.items())}"
