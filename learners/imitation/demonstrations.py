"""Decisions to imitate, and collecting them from a teacher's own games."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rich.filesize import decimal

from actors.players.player import Choice, Player, Policy, sample
from actors.rollouts.episodes import Episodes
from actors.rollouts.resignations import outcomes
from games.backends.interpreted import Interpreted
from games.compilation.unmerged import Unmerged
from games.errors import UserError
from games.game import Array, Game, States

MAX_BYTES = 2 * 10**9
_POLICY = "teacher_policy"  # a `Choice`'s note


class Demonstrations(NamedTuple):
    games: Array  # [decisions] the number of each one's game
    states: States  # [decisions]
    policies: Array  # float32 [decisions, actions] the teacher's probabilities, or else 1 for its move
    returns: Array  # [decisions] what the mover had yet to win; NaN if the result is unknown

    def take(self, rows: Array) -> "Demonstrations":
        return Demonstrations(*(column[rows] for column in self))


def concatenate(parts: Sequence[Demonstrations], games: Sequence[int]) -> Demonstrations:
    """Each part is of so many `games`, which it numbers from 0."""
    firsts = np.cumsum([0, *games])
    shifted = [part._replace(games=part.games + first) for part, first in zip(parts, firsts, strict=False)]
    return Demonstrations(*map(np.concatenate, zip(*shifted, strict=True)))


def one_hot(game: Game, actions: Array) -> Array:
    policies = np.zeros((len(actions), game.actions), np.float32)
    policies[np.arange(len(actions)), actions] = 1
    return policies


def check_size(game: Game, games: int, moves: float) -> None:
    """Refuse so many games of so many `moves` in all, unless their decisions are within the limit."""
    state = 1000 if isinstance(game, Interpreted) else game.start(1).nbytes  # a Python object's is a guess
    if (size := int(moves * (state + 4 * game.actions + 16))) > MAX_BYTES:
        raise UserError(
            f"{games:,} games of {game.name} would take about {decimal(size)} of memory, and the limit is "
            f"{decimal(MAX_BYTES)}; use at most {games * MAX_BYTES // size:,}"
        )


def demonstrating(teacher: Player) -> Player:
    """The teacher, noting its probabilities if it has any. Asking for them again would double a search."""
    return _NotingPolicy(teacher) if isinstance(teacher, Policy) else teacher


@dataclass(frozen=True, eq=False)
class _NotingPolicy(Player):
    policy: Policy

    def act(self, game: Game, states: States, rng: np.random.Generator) -> Choice:
        probabilities = self.policy.probabilities(game, states)
        return sample(probabilities, rng)._replace(notes={_POLICY: probabilities.astype(np.float32)})


@dataclass(frozen=True)
class RecordDemonstrations:
    """Of a `demonstrating` teacher against itself. Moves from a resignation on are not the teacher's."""

    def record(self, game: Game, episodes: Episodes, recorded: Array) -> Demonstrations:
        if game.scalar:
            payoffs, _, counted = outcomes(game, episodes)
            finals = np.column_stack([payoffs, -payoffs])
        else:  # where nobody can resign
            finals, counted = game.returns(episodes.finals), np.ones(len(episodes.moves), bool)
        steps = np.flatnonzero(counted & (episodes.turns >= 0))
        games, states = np.searchsorted(episodes.first, steps, "right") - 1, episodes.states[steps]
        noted = episodes.notes.get(_POLICY)
        policies = one_hot(game, episodes.moves[steps]) if noted is None else noted[steps]
        movers = episodes.turns[steps]
        returns = finals[games, movers] - game.payoff_of(states, movers)
        return Demonstrations(
            games, game.nodes[states] if isinstance(game, Unmerged) else states, policies, returns
        )
