"""Players whose moves depend on how a position was reached, in a game that merges equal positions."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from actors.players.frozen import Frozen, Storable
from actors.players.player import Choice, Player, Policy
from actors.players.table import tabulate
from actors.players.transcripts import TranscriptPlayer
from games.compilation.unmerged import Unmerged, lacks_recall, with_recall
from games.errors import UserError
from games.game import Array, Game, States


@dataclass(frozen=True, eq=False)
class HistoryPlayer(Storable):
    """A policy of the unmerged game. It is no `Policy` of the merged one, so nothing measures it there."""

    policy: Policy

    def act(self, game: Game, states: States, rng: np.random.Generator) -> Choice:
        raise UserError(
            f"this player's moves in {game.name} depend on the moves so far, and here it is given positions "
            "alone; `selfplay analyze` and `selfplay play` give it the moves"
        )

    def freeze(self) -> Frozen:
        assert isinstance(self.policy, Storable)
        kind, settings, tensors = self.policy.freeze()
        return Frozen("by-history", {"kind": kind, "settings": settings}, tensors)

    @classmethod
    def from_frozen(cls, frozen: Frozen) -> Self:
        policy = Frozen(**frozen.settings, tensors=frozen.tensors).to_player()
        assert isinstance(policy, Policy)
        return cls(policy)


def keeps_history(game: Game) -> bool:
    """Whether a policy of this game, which `with_recall` gave, needs a `HistoryPlayer`."""
    return isinstance(game, Unmerged) and len(game.tree.keys) > len(game.merged.tree.keys)


def unmerge_for(game: Game, *players: Player) -> tuple[Game, list[Player]]:
    """The form of the game that all can play, and the players as they play it: unmerged, if any needs it."""
    if not any(isinstance(player, HistoryPlayer) for player in players):
        return game, list(players)
    if reason := lacks_recall(game):
        raise UserError(f"a player that goes by the moves so far needs the unmerged tree, and {reason}")
    seated = {id(player): _on_unmerged(player) for player in players}  # one named twice stays one
    return with_recall(game), [seated[id(player)] for player in players]


def _on_unmerged(player: Player) -> Player:
    if isinstance(player, HistoryPlayer):
        return player.policy
    if isinstance(player, TranscriptPlayer):
        return player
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
