"""Plays a batch of games between a player and its opponents."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from actors.players.group import LineUp, line_up
from actors.players.player import Player, Policy
from actors.players.table import joint_tables, tabulate
from actors.players.transcripts import Line, Transcripts
from actors.progress import Played, report
from games.common.jit import kernel
from games.compatibility import renamed_fields
from games.compilation.compiled import Compiled
from games.compilation.tree import Tree
from games.game import Array, Game, States
from games.rules import CHANCE, TERMINAL


@renamed_fields(chances="behaviour_probs")
@dataclass(frozen=True)
class Episodes:
    """Every move of some games, chance's included. Game g's steps are `first[g]` to `first[g + 1]`."""

    seats: Array  # [games] the player's, or the first of its team's
    finals: States  # [games]
    first: Array  # [games + 1]
    states: States  # [steps] before the move
    turns: Array  # int8 [steps]
    moves: Array  # [steps]
    behaviour_probs: Array  # [steps] the probability of a player's action
    notes: Mapping[str, Array] = field(default_factory=dict)  # [steps, ...] zero where none was made


class FusedRollout(ABC):
    """A player with a quicker way through some single-player games than one move at a time."""

    @abstractmethod
    def rollout(self, game: Game, starts: States, rng: np.random.Generator) -> Episodes | None:
        """Games as `act` would play them, or None if it has no quicker way through this game."""


def play(
    game: Game,
    player: Player,
    opponent: Player,
    starts: States,
    seats: Array,
    rng: np.random.Generator,
    openings: Sequence[Line] | None = None,
    seated: LineUp | None = None,
) -> Episodes:
    """One game from each of `starts`, which `openings` lead to, with `player` in the seat given.

    Unless they are `seated` otherwise, the player has that seat's team, and the opponent all other seats.
    """
    if isinstance(player, FusedRollout) and (episodes := player.rollout(game, starts, rng)):
        return episodes
    seated = seated or line_up(game, player, opponent)
    if isinstance(game, Compiled) and game.small and all(isinstance(p, Policy) for p in seated.players):
        if not game.scalar:
            return _play_seat_by_seat(game, seated, starts, seats, rng)
        tables = tabulate(game, cast(Policy, player)), tabulate(game, cast(Policy, opponent))
        return Episodes(seats, *_play_tables(game.tree, *tables, starts.copy(), seats.astype(np.int8), rng))
    with Transcripts(game, seated.players, openings) as transcripts:
        return _play_in_step(game, seated, starts, seats, rng, transcripts)


def _play_seat_by_seat(
    game: Compiled, seated: LineUp, starts: States, seats: Array, rng: np.random.Generator
) -> Episodes:
    """With the player's seat fixed, a whole line-up of tables is one table."""
    order, (taken, counts) = np.argsort(seats, kind="stable"), np.unique(seats, return_counts=True)
    parts = [
        _play_tables(game.tree, table, table, starts[games], seats[games].astype(np.int8), rng)
        for games, table in zip(
            np.split(order, counts.cumsum()[:-1]), joint_tables(game, seated, taken), strict=True
        )
    ]
    finals, firsts, *columns = zip(*parts, strict=True)
    lengths, places = np.concatenate([np.diff(first) for first in firsts]), np.argsort(order)
    first = np.append(0, lengths[places].cumsum())
    steps = np.arange(first[-1]) + np.repeat(lengths.cumsum()[places] - first[1:], lengths[places])
    states, turns, moves, behaviour_probs = (np.concatenate(column).take(steps) for column in columns)
    return Episodes(seats, np.concatenate(finals)[places], first, states, turns, moves, behaviour_probs)


def _play_in_step(
    game: Game,
    seated: LineUp,
    states: States,
    seats: Array,
    rng: np.random.Generator,
    transcripts: Transcripts,
) -> Episodes:
    """All games advance together, so each player chooses for many at once.

    Rows of states are picked by `take`, which is several times as quick as indexing.
    """
    finals, live, lengths = states.copy(), np.arange(len(states)), np.empty(len(states), np.int64)
    plies = [(states[:0], np.zeros(0, np.int8), live[:0], np.zeros(0))]
    noted: list[tuple[Array, Mapping[str, Array]]] = []
    steps, seating = 0, seated.seating.take(seats, 0)
    while True:
        turns = game.turn(states)
        over, going, rolling, *moving = _sort_rows(turns, live, seating, len(seated.players))
        if len(over):
            ended = live[over]
            finals[ended], lengths[ended] = states.take(over, 0), len(plies) - 1
            states, live, turns = states.take(going, 0), live.take(going), turns.take(going)
        if not len(live):
            break
        moves, behaviour_probs = np.empty(len(live), np.int64), np.empty(len(live))
        if len(rolling):
            moves[rolling], behaviour_probs[rolling] = game.sample_outcomes(states.take(rolling, 0), rng), 1
        for mover, rows in zip(seated.players, moving, strict=True):
            if len(rows):
                where = rows if len(rows) < len(live) else slice(None)  # a slice is quicker
                choice = transcripts.act(mover, live[where], _copy_rows(states, where), rng)
                moves[where], behaviour_probs[where], notes = choice
                if notes:
                    noted.append((steps + rows, notes))
        plies.append((states, turns, moves, behaviour_probs))
        transcripts.add(live, moves)
        steps += len(live)
        report(Played(steps))
        states = game.step(states, moves)
    first, order = _order_by_game(lengths, len(plies) - 1)
    states, turns, moves, behaviour_probs = (
        np.concatenate(column).take(order, 0) for column in zip(*plies, strict=True)
    )
    by_game = {name: column.take(order, 0) for name, column in _gather(noted, steps).items()}
    return Episodes(seats, finals, first, states, turns, moves, behaviour_probs, by_game)


def _copy_rows(states: States, where: Array | slice) -> States:
    return states[where].copy() if isinstance(where, slice) else states.take(where, 0)


@kernel
def _sort_rows(turns: Array, live: Array, seating: Array, players: int) -> list[Array]:
    """The rows that are over, and those that go on. Then, among the latter, chance's and each player's."""
    rows, counts = np.empty((3 + players, len(turns)), np.int64), np.zeros(3 + players, np.int64)
    over = going = 0
    for row in range(len(turns)):
        turn = turns[row]
        if turn == TERMINAL:
            rows[0, over], over = row, over + 1
            continue
        kind = 2 if turn == CHANCE else 3 + seating[live[row], turn]
        rows[kind, counts[kind]] = going
        counts[kind] += 1
        rows[1, going], going = row, going + 1
    counts[0], counts[1] = over, going
    return [rows[kind, : counts[kind]] for kind in range(len(rows))]


@kernel
def _order_by_game(lengths: Array, plies: int) -> tuple[Array, Array]:
    """`Episodes.first`, and the order that lists steps game by game, from a list of them ply by ply."""
    first, ending = np.empty(len(lengths) + 1, np.int64), np.zeros(plies + 1, np.int64)
    first[0] = 0
    for game in range(len(lengths)):
        first[game + 1] = first[game] + lengths[game]
        ending[lengths[game]] += 1
    cursors, live = np.zeros(plies + 1, np.int64), len(lengths)  # each ply's next step
    for ply in range(plies):
        live -= ending[ply]
        cursors[ply + 1] = cursors[ply] + live
    order = np.empty(first[-1], np.int64)
    for game in range(len(lengths)):
        for ply in range(lengths[game]):
            order[first[game] + ply] = cursors[ply]
            cursors[ply] += 1
    return first, order


def _gather(noted: list[tuple[Array, Mapping[str, Array]]], steps: int) -> dict[str, Array]:
    columns: dict[str, Array] = {}
    for rows, notes in noted:
        for name, values in notes.items():
            if name not in columns:
                columns[name] = np.zeros((steps, *values.shape[1:]), values.dtype)
            columns[name][rows] = values
    return columns


@kernel
def _play_tables(
    tree: Tree, player: Array, opponent: Array, nodes: Array, seats: Array, rng: np.random.Generator
) -> tuple[Array, Array, Array, Array, Array, Array]:
    first, edges = np.zeros(len(nodes) + 1, np.int64), np.empty(10 * len(nodes), np.int64)
    starts, done = nodes.copy(), 0
    while done < len(nodes):
        done = _walk(tree, player, opponent, nodes, seats, rng, first, edges, done)
        if done < len(nodes):
            edges = np.concatenate((edges, edges))
    states, turns = np.empty(first[-1], np.int32), np.empty(first[-1], np.int8)
    moves, behaviour_probs = np.empty(first[-1], np.int32), np.ones(first[-1])
    for game, node in enumerate(starts):
        for step in range(first[game], first[game + 1]):
            states[step], turns[step], moves[step] = node, tree.turn[node], tree.move[edges[step]]
            if turns[step] >= 0:
                info, move = tree.info[node], moves[step]
                behaviour_probs[step] = (
                    player[info, move] if turns[step] == seats[game] else opponent[info, move]
                )
            node = tree.child[edges[step]]
    return nodes, first, states, turns, moves, behaviour_probs


@kernel
def _walk(
    tree: Tree,
    player: Array,
    opponent: Array,
    nodes: Array,
    seats: Array,
    rng: np.random.Generator,
    first: Array,
    edges: Array,
    done: int,
) -> int:
    """Play on from game `done` until `edges` is full, and return how many games are over."""
    step = max(first[done], first[done + 1])
    for game in range(done, len(nodes)):
        node = nodes[game]
        while tree.turn[node] != TERMINAL:
            if step == len(edges):
                nodes[game], first[game + 1] = node, step
                return game
            turn, info, draw = tree.turn[node], tree.info[node], rng.random()
            for edge in range(tree.first[node], tree.first[node + 1]):
                if turn == CHANCE:
                    share = tree.chance[edge]
                else:
                    share = (
                        player[info, tree.move[edge]]
                        if turn == seats[game]
                        else opponent[info, tree.move[edge]]
                    )
                if share > 0:  # rounding must never leave the draw on an impossible move
                    edges[step] = edge
                    draw -= share
                    if draw < 0:
                        break
            node = tree.child[edges[step]]
            step += 1
        nodes[game], first[game + 1] = node, step
    return len(nodes)
