"""What is left of a game from one position, which may be small though the game is not."""

import logging
from dataclasses import replace

from games.common.hashing import digest
from games.compilation.compiled import Compiled
from games.compilation.compiler import compile_game
from games.compilation.tree_size import far_exceeds
from games.game import Game, States

_MOST_BYTES = 2 << 30  # of states waiting to be expanded and of legal masks

log = logging.getLogger("selfplay")


def affordable_nodes(game: Game) -> int:
    """A large game's states and masks are large too, even where few positions are left."""
    return _MOST_BYTES // (game.start(1).nbytes + game.actions)


def compile_subgame(game: Game, root: States, budget: int) -> Compiled | None:
    """A game that starts at `root`, or None if it has more than `budget` nodes. Nothing may be hidden."""
    assert not game.hidden
    if not game.markov and far_exceeds(game, budget, root):
        return None
    log.info("%s: enumerating up to %s nodes from this position", game.name, f"{budget:,}")
    if (tree := compile_game(game, budget, root)) is None:
        return None
    subgame = Compiled(game, tree, root)
    subgame.identity = replace(game.identity, digest=digest(tree.behaviour())[:32])
    return subgame
