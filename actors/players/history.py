"""Players whose moves depend on how a position was reached, in a game that merges equal positions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import numpy as np

from actors.players.frozen import Frozen, Storable
from actors.players.player import Choice, Noisy, Player, Policy
from actors.players.table import tabulate
from actors.players.transcripts import Line, Mover, StatefulPlayer, TranscriptPolicy, replay
from games.compilation.compiled import Compiled
from games.compilation.unmerged import Unmerged, lacks_recall, with_recall
from games.errors import UserError
from games.game import Array, Game, States


@dataclass(frozen=True, eq=False)
class HistoryPlayer(TranscriptPolicy, Storable):
    """A policy of the unmerged game. It is no `Policy` of the merged one, so nothing measures it there."""

    policy: Policy

    def act(self, game: Game, states: States, rng: np.random.Generator) -> Choice:
        raise UserError(
            f"this player's moves in {game.name} depend on the moves so far, and here it is given positions "
            "alone; `selfplay analyze` and `selfplay play` give it the moves"
        )

    def probabilities_after(self, game: Game, lines: Sequence[Line]) -> Array:
        unmerged = require_recall(game)
        states = unmerged.start(len(lines))
        for _ in replay(unmerged, lines, states):
            pass
        return self.policy.probabilities(unmerged, states)

    def freeze(self) -> Frozen:
        assert isinstance(self.policy, Storable)
        kind, settings, tensors = self.policy.freeze()
        return Frozen("by-history", {"kind": kind, "settings": settings}, tensors)

    @classmethod
    def from_frozen(cls, frozen: Frozen) -> Self:
        policy = Frozen(**frozen.settings, tensors=frozen.tensors).to_player()
        assert isinstance(policy, Policy)
        return cls(policy)


def with_noise(player: Player, noise: float = 0.0) -> Player:
    if not 0 <= noise <= 1:
        raise ValueError(f"noise is a probability from 0 to 1, not {noise:g}")
    if not noise:
        return player
    if isinstance(player, HistoryPlayer):
        return HistoryPlayer(Noisy(player.policy, noise))
    if not isinstance(player, Policy):
        raise ValueError("noise needs a player with known probabilities")
    return Noisy(player, noise)


def require_recall(game: Game) -> Compiled:
    if reason := lacks_recall(game):
        raise UserError(f"a player that goes by the moves so far needs the unmerged tree, and {reason}")
    return with_recall(game)


def keeps_history(game: Game) -> bool:
    """Whether a policy of this game, which `with_recall` gave, needs a `HistoryPlayer`."""
    return isinstance(game, Unmerged) and len(game.tree.keys) > len(game.merged.tree.keys)


def unmerge_for(game: Game, *players: Player) -> tuple[Game, list[Player]]:
    """The form of the game that all can play, and the players as they play it: unmerged, if any needs it."""
    if not any(isinstance(player, HistoryPlayer) for player in players):
        return game, list(players)
    seated = {id(player): on_unmerged(player) for player in players}  # one named twice stays one
    return require_recall(game), [seated[id(player)] for player in players]


def on_unmerged(player: Player) -> Player:
    """A player of a merged game, as it plays the unmerged one."""
    if isinstance(player, HistoryPlayer):
        return player.policy
    if isinstance(player, StatefulPlayer):
        return _StatefulByPosition(player)
    return _PolicyByPosition(player) if isinstance(player, Policy) else _ByPosition(player)


@dataclass(frozen=True, eq=False)
class _ByPosition(Player):
    player: Player

    def act(self, game: Game, states: States, rng: np.random.Generator) -> Choice:
        assert isinstance(game, Unmerged)
        return self.player.act(game.merged, game.nodes[states], rng)


@dataclass(frozen=True, eq=False)
class _PolicyByPosition(_ByPosition, Policy):
    player: Policy

    def probabilities(self, game: Game, states: States) -> Array:
        assert isinstance(game, Unmerged)
        merged, nodes = game.merged, game.nodes[states]
        if merged.small:
            return np.asarray(tabulate(merged, self.player)[merged.tree.info[nodes]])
        return self.player.probabilities(merged, nodes)


@dataclass(frozen=True, eq=False)
class _StatefulByPosition(StatefulPlayer):
    player: StatefulPlayer

    @contextmanager
    def join(self, game: Game, lines: Sequence[Line]) -> Iterator[Mover]:
        assert isinstance(game, Unmerged)
        with self.player.join(game.merged, lines) as move:
            yield lambda games, states, rng: move(games, game.nodes[states], rng)
