"""What is kept of the games that a job plays. Rewards are the game's own, for the seat that acted."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from actors.rollouts.episodes import Episodes
from actors.rollouts.resignations import outcomes
from games.common.jit import inlined, kernel
from games.common.numbering import Numbering
from games.compatibility import renamed_fields
from games.compilation.compiled import Compiled
from games.compilation.tree import Tree
from games.game import Array, Game, States


class Recorder(Protocol):
    def record(self, game: Game, episodes: Episodes, recorded: Array) -> Any:
        """`recorded` is bool [games, seats]: whose decisions are wanted. A single player has 2 columns."""


@dataclass(frozen=True)
class Results:
    seats: Array  # [games] the player's
    payoffs: Array  # [games] the player's
    first: Array  # [games + 1] game g's moves are `first[g]` to `first[g + 1]`
    moves: Array  # [steps] chance's included, from where the job started each game
    resigned: Array | None = field(default=None, kw_only=True)  # bool [games] the loser did; None if none did
    capped: Array | None = field(default=None, kw_only=True)  # bool [games] the move limit ended it
    returns: Array | None = field(default=None, kw_only=True)  # [games, players]; None in a scalar game


@dataclass(frozen=True)
class RecordResults:
    """How each game went, for rating and evaluating."""

    def record(self, game: Game, episodes: Episodes, recorded: Array) -> Results:
        first, moves = episodes.first, episodes.moves.astype(np.int32)
        if not game.scalar:  # where nobody can resign
            returns, capped = game.returns(episodes.finals), game.capped(episodes.finals)
            payoffs = returns[np.arange(len(returns)), episodes.seats]
            return Results(episodes.seats, payoffs, first, moves, capped=capped, returns=returns)
        payoffs, resigned, counted = outcomes(game, episodes)
        payoffs = payoffs * (1 - 2 * episodes.seats) + 0.0
        capped = game.capped(episodes.finals) & ~resigned
        if not resigned.any():
            return Results(episodes.seats, payoffs, first, moves, capped=capped)
        first = np.append(0, counted.cumsum())[first]
        return Results(episodes.seats, payoffs, first, moves[counted], resigned=resigned, capped=capped)


@dataclass(frozen=True)
class RecordFinals:
    def record(self, game: Game, episodes: Episodes, recorded: Array) -> States:
        return episodes.finals


@dataclass(frozen=True)
class Counts:
    """Transitions from one of a seat's decisions to its next, with equal ones merged."""

    infos: Array  # [rows] information state
    actions: Array  # [rows]
    successors: Array  # [rows] the seat's next information state; -1 at the end of the game
    counts: Array  # [rows]
    rewards: Array  # [rows] summed over the count


@dataclass(frozen=True)
class RecordCounts:
    """For compiled games: its size depends on the game, not on how many were played."""

    def record(self, game: Game, episodes: Episodes, recorded: Array) -> Counts:
        assert isinstance(game, Compiled)
        e = episodes
        codes, rewards = _transitions(
            game.tree, e.first, e.states, e.moves.astype(np.int32), e.finals, recorded
        )
        numbering = Numbering()
        rows = numbering.add(codes)
        choices, successors = np.divmod(numbering.keys.astype(np.int64), len(game.tree.keys) + 1)
        infos, actions = np.divmod(choices, game.actions)
        return Counts(infos, actions, successors - 1, np.bincount(rows), np.bincount(rows, rewards))


@renamed_fields(chances="behaviour_probs")
@dataclass(frozen=True)
class Trajectories:
    """Decisions in order, one seat of one game after another."""

    games: Array  # [steps] which of the job's games
    seats: Array  # [steps]
    keys: Array  # [steps] information state
    legal: Array  # bool [steps, actions]
    actions: Array  # [steps]
    behaviour_probs: Array  # [steps] the action's probability under the player who took it
    others: Array  # [steps] the other half of two players' simultaneous move; -1 at any other move
    rewards: Array  # [steps] won between this decision and the seat's next
    last: Array  # bool [steps] the seat's last decision; otherwise the next row is its next
    observations: Array | None  # float32 [steps, observation_size]
    states: States | None  # [steps]
    notes: Mapping[str, Array]  # [steps, ...] from the player's `Choice`


@dataclass(frozen=True)
class RecordTrajectories:
    observations: bool = False
    states: bool = False

    def record(self, game: Game, episodes: Episodes, recorded: Array) -> Trajectories:
        steps, owners, seats, last = _select(episodes.first, episodes.turns, recorded)
        states, moves = episodes.states.take(steps, 0), episodes.moves.astype(np.int32)
        others = np.full(len(moves), -1, np.int32)
        halves = np.flatnonzero(game.joint(episodes.states) if game.players == 2 else ())
        others[halves], others[halves + 1] = moves[halves + 1], moves[halves]
        return Trajectories(
            games=owners,
            seats=seats,
            keys=game.keys(states),
            legal=game.legal(states),
            actions=moves.take(steps),
            behaviour_probs=episodes.behaviour_probs.take(steps),
            others=others.take(steps),
            rewards=_rewards(_payoffs(game, states), _payoffs(game, episodes.finals), owners, seats, last),
            last=last,
            observations=game.observe(states) if self.observations else None,
            states=states if self.states else None,
            notes={name: column.take(steps, 0) for name, column in episodes.notes.items()},
        )


@kernel
def _select(first: Array, turns: Array, recorded: Array) -> tuple[Array, Array, Array, Array]:
    """The recorded steps in the order of `Trajectories`, with their `games`, `seats` and `last`."""
    room, count = len(turns) + 1, 0
    steps, games = np.empty(room, np.int64), np.empty(room, np.int32)
    seats, last = np.empty(room, np.int8), np.zeros(room, np.bool_)
    for game in range(len(first) - 1):
        for seat in range(recorded.shape[1]):
            if recorded[game, seat]:
                for step in range(first[game], first[game + 1]):
                    steps[count], games[count], seats[count] = step, game, seat
                    count += turns[step] == seat
                last[count - 1] = True
    return steps[:count], games[:count], seats[:count], last[:count]


def _payoffs(game: Game, states: States) -> Array:
    """[batch, seats], or in a scalar game just the first seat's column, which is quicker to make."""
    return game.payoff(states).reshape(-1, 1) if game.scalar else game.returns(states)


@kernel
def _rewards(payoffs: Array, finals: Array, games: Array, seats: Array, last: Array) -> Array:
    rewards, scalar = np.empty(len(payoffs)), payoffs.shape[1] == 1
    for row in range(len(payoffs)):
        column, sign = (0, 1 - 2 * seats[row]) if scalar else (np.int64(seats[row]), 1)
        after = finals[games[row], column] if last[row] else payoffs[row + 1, column]
        rewards[row] = (after - payoffs[row, column]) * sign + 0.0
    return rewards


@kernel
def _transitions(
    tree: Tree, first: Array, states: Array, moves: Array, finals: Array, recorded: Array
) -> tuple[Array, Array]:
    """Each recorded transition as one number, and its reward."""
    codes, rewards, count = np.empty(len(states), np.uint64), np.empty(len(states)), 0
    successor, later = np.empty(recorded.shape[1], np.int64), np.empty(recorded.shape[1])
    for game, final in enumerate(finals):
        for side in range(len(later)):
            successor[side], later[side] = -1, _won(tree, final, side)
        for step in range(first[game + 1] - 1, first[game] - 1, -1):
            node = states[step]
            seat, info = tree.turn[node], np.int64(tree.info[node])
            if seat >= 0 and recorded[game, seat]:
                codes[count] = (
                    (info * tree.legal.shape[1] + moves[step]) * (len(tree.keys) + 1) + successor[seat] + 1
                )
                won = _won(tree, node, seat)
                rewards[count] = later[seat] - won
                successor[seat], later[seat] = info, won
                count += 1
    return codes[:count], rewards[:count]


@inlined
def _won(tree: Tree, node: int, seat: int) -> float:
    return float(tree.returns[node, seat] if len(tree.returns) else tree.payoff[node] * (1 - 2 * seat))
