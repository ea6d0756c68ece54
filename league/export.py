"""Policies for use elsewhere."""

from typing import Any

import numpy as np

from actors.history import ByHistory, meeting
from games.compiled import Compiled
from games.errors import UserError
from games.game import Game
from league.formats import FORMAT
from league.matches import measurable, table_of
from league.players import Entrant

MAX_STATES = 2_000_000


def policy_document(game: Game, entrant: Entrant) -> dict[str, Any]:
    """`policy` has one object per seat: from information state, to legal action, to probability.

    With `by_history`, an information state is the moves that the seat has seen.
    """
    game, [player] = meeting(game, entrant.player)
    if not isinstance(game, Compiled) or len(game.tree.keys) > MAX_STATES:
        raise UserError(
            f"JSON lists every information state, and {game.name} has too many (over {MAX_STATES:,})"
        )
    if not measurable(game, player):
        raise UserError(f"{entrant.name} cannot be written as a table: its probabilities are not known")
    table, nodes = table_of(game, player)[1], game.tree.node
    policy: list[dict[str, dict[str, float]]] = [{} for _ in range(game.players)]
    names, seats = game.names(nodes), game.turn(nodes)
    for info in np.argsort(nodes):
        actions = np.flatnonzero(game.tree.legal[info])
        policy[seats[info]][names[info]] = dict(
            zip(map(str, actions), table[info, actions].tolist(), strict=True)
        )
    return {
        "format": FORMAT,
        "game": game.name,
        "player": entrant.name,
        "actions": game.actions,
        "by_history": isinstance(entrant.player, ByHistory),
        "policy": policy,
    }
