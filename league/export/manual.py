"""What every export says of itself, and the test vectors with which a port checks its encoder."""

from typing import Any, NamedTuple

import numpy as np

from actors.players.member_mixture import Members
from actors.players.player import Noisy, Player
from games.game import Array, Game, States
from games.rules import TERMINAL
from league.export.encodings import describe_actions
from league.storage.formats import FORMAT

TESTS = 32
DRAW = (
    "This player is a mixture. At the start of each game, draw a `member` by the probabilities in "
    "weights[seat], and keep it to the end of that game."
)
_GAMES, _LONGEST = 32, 400


class ExamplePositions(NamedTuple):
    states: States
    lines: list[list[int]]  # the moves that lead to each


def header(game: Game, name: str, usage: str) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "game": game.name,
        "player": name,
        "usage": f"{usage} Everything counts from 0, seats too. The mover is the player who is to move.",
        "seats": game.players,
        "teams": list(map(list, game.teams)),
        "actions": game.actions,
        "action_order": describe_actions(game),
    }


def members_of(player: Player) -> tuple[Player, ...]:
    """A mixture's members, or else the player alone."""
    return player.members if isinstance(player, Members) else (player,)


def without_noise(player: Player) -> tuple[Player, float]:
    return (player.policy, player.noise) if isinstance(player, Noisy) else (player, 0.0)


def some_positions(game: Game, most: int) -> ExamplePositions:
    """Distinct decisions from random games, shuffled, and the same each time."""
    rng, states = np.random.default_rng(0), game.start(_GAMES)
    lines, found = np.zeros((_GAMES, 0), np.int64), {}
    while len(states) and lines.shape[1] < _LONGEST:
        rows = np.flatnonzero(game.turn(states) >= 0)
        for row, key in zip(rows, game.keys(states[rows]).tolist(), strict=True):
            found[key] = states[[row]], lines[row].tolist()
        moves = game.random_moves(states, rng)
        states, lines = game.step(states, moves), np.column_stack([lines, moves])
        live = game.turn(states) != TERMINAL
        states, lines = states[live], lines[live]
    decisions = list(found.values())
    chosen = [decisions[number] for number in rng.permutation(len(decisions))[:most]]
    return ExamplePositions(np.concatenate([state for state, _ in chosen]), [line for _, line in chosen])


def vectors(
    game: Game, positions: ExamplePositions, probabilities: Array, **inputs: list[Any]
) -> list[dict[str, Any]]:
    """A test for each position. `inputs` are what the program should make of each."""
    columns = {
        "moves": positions.lines,
        "seat": game.turn(positions.states).tolist(),
        **inputs,
        "legal": game.legal(positions.states).tolist(),
        "probabilities": probabilities.tolist(),
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
