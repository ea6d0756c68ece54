"""A mixture of members: each seat draws one at the start of a game, and that one plays the whole game."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from inspect import signature
from typing import Self, cast

import numpy as np

from actors.players.frozen import Frozen, Storable
from actors.players.history import HistoryPlayer, keeps_history, on_unmerged, require_recall, with_noise
from actors.players.mixture import mixed_table
from actors.players.player import Choice, Player, Policy, normalise, sample
from actors.players.table import Table, tabulate
from actors.players.transcripts import Line, Mover, TranscriptPolicy, replay
from games.compilation.compiled import Compiled
from games.compilation.unmerged import lacks_recall
from games.game import Array, Game, States


def mixture_player(game: Game, members: Sequence[Player], weights: Array) -> Player:
    """The mixture in the form that suits the game, which is one that can be measured exactly if any is.

    `weights` [2, members] are each seat's chances of drawing each. A member is a `Policy` or a
    `HistoryPlayer`.
    """
    used: list[int] = np.flatnonzero(weights.any(axis=0)).tolist()
    members, weights = [members[index] for index in used], normalise(weights[:, used])
    if len(members) == 1:
        return members[0]
    policies = tuple(member for member in members if isinstance(member, Policy))
    if len(policies) < len(members):
        return _as_table(game, members, weights)
    if np.count_nonzero(weights) == len(weights):
        return BySeat(policies, weights)
    slow = any(member.costly for member in members) and not (isinstance(game, Compiled) and game.small)
    return Drawn(policies, weights) if slow or lacks_recall(game) else _as_table(game, members, weights)


def _as_table(game: Game, members: Sequence[Player], weights: Array) -> Player:
    full = require_recall(game)
    seated = members if full is game else map(on_unmerged, members)
    tables = (tabulate(full, cast(Policy, member)) for member in seated)
    table = Table(full.tree.keys, mixed_table(full, tables, weights))
    return HistoryPlayer(table) if full is not game and keeps_history(full) else table


@dataclass(frozen=True, eq=False)
class Members(Player):
    """A form of the mixture in which the members play for themselves."""

    members: tuple[Policy, ...]
    weights: Array  # [seats, members] rows sum to 1

    @property
    def costly(self) -> bool:
        return any(member.costly for member in self.members)

    def _probabilities(self, game: Game, states: States, drawn: Array) -> Array:
        """[batch, actions]: those of the member `drawn` [batch] for each state."""
        probabilities = np.empty((len(states), game.actions))
        for index in np.unique(drawn):
            rows = np.flatnonzero(drawn == index)
            probabilities[rows] = self.members[index].probabilities(game, states[rows])
        return probabilities


class BySeat(Members, Policy):
    """Each seat has one member, so nothing is drawn."""

    def probabilities(self, game: Game, states: States) -> Array:
        return self._probabilities(game, states, self.weights.argmax(axis=1)[game.turn(states)])


class Drawn(Members, TranscriptPolicy):
    """In games that it follows, it keeps its draws. Asked about a line, it infers them from its own moves.

    Against any opponent, both ways make every line of play equally likely (Kuhn 1953).
    """

    @contextmanager
    def join(self, game: Game, lines: Sequence[Line]) -> Iterator[Mover]:
        """The moves of a forced opening were no member's choice, so they have no bearing on the draw."""
        drawn = np.full((len(lines), len(self.weights)), -1)

        def move(games: Array, states: States, rng: np.random.Generator) -> Choice:
            seats = game.turn(states)
            if len(new := np.flatnonzero(drawn[games, seats] < 0)):
                drawn[games[new], seats[new]] = sample(self.weights[seats[new]], rng).actions
            return sample(self._probabilities(game, states, drawn[games, seats]), rng)

        yield move

    def probabilities_after(self, game: Game, lines: Sequence[Line]) -> Array:
        """After a move that none of the members still possible would make, it is as if it drew again."""
        states = game.start(len(lines))
        plies = [(rows, states[rows], moves) for rows, moves in replay(game, lines, states)]
        seats = game.turn(states)
        prior = self.weights[seats]
        posterior = prior.copy()
        for rows, before, moves in plies:
            own = np.flatnonzero(game.turn(before) == seats[rows])
            rows = rows[own]
            joint = self._joint(game, before[own], posterior[rows])[np.arange(len(own)), :, moves[own]]
            posterior[rows] = normalise(np.where(joint.any(axis=1, keepdims=True), joint, prior[rows]))
        return np.asarray(self._joint(game, states, posterior).sum(axis=1))

    def _joint(self, game: Game, states: States, beliefs: Array) -> Array:
        """[batch, members, actions]: the chance that each member was drawn, and takes each action."""
        rows, members = np.nonzero(beliefs)
        joint = np.zeros((*beliefs.shape, game.actions))
        joint[rows, members] = beliefs[rows, members, None] * self._probabilities(game, states[rows], members)
        return joint


@dataclass(frozen=True, eq=False)
class MemberMixture(Storable):
    """The mixture as it is stored, with all its members. `with_options` gives the form that plays."""

    members: tuple[Frozen, ...]
    weights: Array  # [seats, members]

    def act(self, game: Game, states: States, rng: np.random.Generator) -> Choice:
        raise TypeError("a stored mixture plays as the player that `with_options(game)` gives")

    def with_options(
        self,
        game: Game,
        simulations: int = 0,
        depth: int | None = None,
        noise: float = 0.0,
        temperature: float | None = None,
    ) -> Player:
        """Each option goes to the members that have it. So does noise, which leaves the draw as it is."""
        options = {"simulations": simulations or None, "depth": depth, "temperature": temperature}
        asked = {key: value for key, value in options.items() if value is not None}
        members, unused = [], set(asked)
        for frozen in self.members:
            member = frozen.to_player()
            own = {key: asked[key] for key in signature(member.with_options).parameters if key in asked}
            members.append(with_noise(member.with_options(game, **own), noise))
            unused -= own.keys()
        if unused:
            raise ValueError(f"none of its members has the option {min(unused)}")
        return mixture_player(game, members, self.weights)

    def freeze(self) -> Frozen:
        members = [{"kind": member.kind, "settings": member.settings} for member in self.members]
        tensors = {
            f"{index}/{name}": tensor
            for index, member in enumerate(self.members)
            for name, tensor in member.tensors.items()
        }
        return Frozen("member-mixture", {"members": members, "weights": self.weights.tolist()}, tensors)

    @classmethod
    def from_frozen(cls, frozen: Frozen) -> Self:
        members = tuple(Frozen(**member, tensors={}) for member in frozen.settings["members"])
        for path, tensor in frozen.tensors.items():
            index, _, name = path.partition("/")
            members[int(index)].tensors[name] = tensor
        return cls(members, np.array(frozen.settings["weights"], np.float64))
