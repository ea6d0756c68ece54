"""Players to ask for moves, for the Python API."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from actors.players.history import unmerge_for
from actors.players.player import Player
from games.errors import UserError
from games.game import Game
from games.parsing.moves import read_moves
from games.plugins.guard import supervised
from league.evaluation.decisions import decide, decision, position_of, require_no_history
from league.players import Lineup, load_entrant, load_players, needs_game


@dataclass(frozen=True)
class Move:
    action: int
    probabilities: tuple[float, ...] | None  # of every action; None if the player cannot say, as in a search
    resigned: bool = False  # only an outside engine does, and `action` is then a random legal one
    name: str = field(default="", compare=False)  # of the action
    value: float | None = field(
        default=None, compare=False
    )  # the final payoff that it expects, if it has one


@dataclass(frozen=True, eq=False)
class LoadedPlayer:
    """Made by `load_player`. It remembers nothing between moves, so one can serve many games."""

    name: str
    game: str
    _rules: Game = field(repr=False)
    _player: Player = field(repr=False)

    @supervised()
    def move(
        self, moves: Iterable[int | str] | str = (), *, position: Any = None, seed: int | None = None
    ) -> Move:
        """Its move after `moves`, which include chance's. It uses only what its seat can see.

        They follow `position`, which is the game's text form or a state of a user's rules, or else the
        start. The same seed, position and moves give the same answer, and one seed may serve a whole game.
        """
        if seed is not None and not (isinstance(seed, int | np.integer) and seed >= 0):
            raise UserError(f"a seed is a whole number from 0, not {seed!r}")
        game, start = self._rules, None
        if position is not None:
            require_no_history(self.name, game, self._player)
            start = position_of(game, position)
        line = read_moves(moves, game, start)
        state = decision(game, line, start)
        place = (len(line), *line) if start is None else (int(game.keys(state)[0]),)
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=place))
        action, probabilities, value, resigned = decide(game, self._player, state, tuple(line), rng)
        listed = None if probabilities is None else tuple(probabilities.tolist())
        return Move(action, listed, resigned, game.move_names(state, np.array([action]))[0], value)

    def to_player(self, game: Game) -> Player:
        """As a `Player` of the given form of its game, which is how `GameEnv` plays it."""
        return load_entrant(self.name, game).player


PlayerName: TypeAlias = str | os.PathLike[str] | LoadedPlayer


@supervised()
def load_player(player: str | os.PathLike[str], *, game: str | None = None) -> LoadedPlayer:
    """Any player that the command line can name. `game` is needed only if it brings none of its own."""

    loaded = load_lineup([player], game)
    rules, [seated] = unmerge_for(loaded.game, loaded.entrants[0].player)
    return LoadedPlayer(loaded.entrants[0].name, loaded.game.name, rules, seated)


def load_lineup(players: Sequence[PlayerName], game: str | None) -> Lineup:
    """Players as a Python caller gives them, in the named game or else the one that they bring."""
    if not (texts := [_name(player) for player in players]):
        raise UserError("name at least one player")
    if game is None and all(map(needs_game, texts)):
        game = next((player.game for player in players if isinstance(player, LoadedPlayer)), None)
        if game is None:
            raise UserError(f"{texts[0]} plays any game, so name one: game='tic_tac_toe', for instance")
    return load_players(texts, None if game is None else str(game))


def _name(player: PlayerName) -> str:
    if isinstance(player, os.PathLike):  # it stays a path even where it is spelt like a baseline
        return os.path.abspath(player)  # noqa: PTH100
    if not isinstance(player, str | LoadedPlayer):
        raise UserError(f"a player is a name such as 'runs/a@latest' or 'minimax', or a path, not {player!r}")
    return player if isinstance(player, str) else player.name
