"""The Python API for what a run leaves: its standings and its players. It is kept working for ever."""

import operator
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from games.errors import UserError

if TYPE_CHECKING:
    from actors.player import Player
    from games.game import Game


@dataclass(frozen=True)
class StandingsRow:
    """One member of a run. A figure is None where the game has none."""

    name: str
    player: str | None  # for `load_player`; None once the league has thinned it out
    generation: int
    champion: bool
    elo: float | None
    elo_low: float | None  # a 95% interval; None where every result is exact
    elo_high: float | None
    exploitability: float | None  # only ever exact
    score: float | None  # in a single-player game


@dataclass(frozen=True)
class Move:
    action: int
    probabilities: tuple[float, ...] | None  # of every action; None if the player cannot say, as in a search


@dataclass(frozen=True, eq=False)
class LoadedPlayer:
    """Made by `load_player`. It remembers nothing between moves, so one can serve many games."""

    name: str
    game: str
    _rules: "Game" = field(repr=False)
    _player: "Player" = field(repr=False)

    def move(self, moves: Iterable[int] | str = (), *, seed: int | None = None) -> Move:
        """Its move after `moves`, which include chance's. It uses only what its seat can see.

        The same seed and moves give the same answer, and one seed may serve a whole game.
        """
        import numpy as np

        from actors.player import Policy, sample
        from games.moves import parse_moves
        from league.analysis import decision

        line = parse_moves(moves, self._rules) if isinstance(moves, str) else _numbers(moves)
        if seed is not None and not (isinstance(seed, int | np.integer) and seed >= 0):
            raise UserError(f"a seed is a whole number from 0, not {seed!r}")
        state = decision(self._rules, line)
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(len(line), *line)))
        if not isinstance(self._player, Policy):
            return Move(int(self._player.act(self._rules, state, rng).actions[0]), None)
        probabilities = self._player.probabilities(self._rules, state)
        return Move(int(sample(probabilities, rng).actions[0]), tuple(probabilities[0].tolist()))


def read_standings(run: str | os.PathLike[str]) -> tuple[StandingsRow, ...]:
    """A run's members, best rated first, with the current fit. The run may still be training."""
    from league.run import Run
    from league.standings import Standings

    opened = Run(os.fspath(run))
    opened.manifest()
    standings = Standings(opened.generations())
    return tuple(
        StandingsRow(
            name=row.name,
            player=f"{opened.location.rstrip('/')}@{row.name}" if row.name in standings.active else None,
            generation=standings.generation[row.name],
            champion=row.champion,
            elo=row.elo,
            elo_low=row.elo_low,
            elo_high=row.elo_high,
            exploitability=row.exploitability,
            score=row.score,
        )
        for row in standings.table()[0]
    )


def load_player(player: str | os.PathLike[str], *, game: str | None = None) -> LoadedPlayer:
    """Any player that the command line can name. `game` is needed only if it brings none of its own."""
    from actors.history import meeting
    from league.players import is_built, load_players

    # A path stays one even where it is spelt like a baseline.
    text = player if isinstance(player, str) else os.path.abspath(player)  # noqa: PTH100
    if game is None and is_built(text):
        raise UserError(f"{text} plays any game, so name one: game='tic_tac_toe', for instance")
    loaded = load_players([text], game)
    rules, [seated] = meeting(loaded.game, loaded.entrants[0].player)
    return LoadedPlayer(loaded.entrants[0].name, loaded.game.name, rules, seated)


def _numbers(moves: Iterable[int]) -> list[int]:
    try:
        return [operator.index(move) for move in moves]
    except TypeError:
        raise UserError(f"moves are a list of action numbers, as in [3, 3, 4], not {moves!r}") from None
