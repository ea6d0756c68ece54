"""Fixed opponents, by name."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from actors.opponents import bots
from actors.opponents.gtp.command import is_engine
from actors.opponents.gtp.player import load_engine
from actors.opponents.minimax import Perfect, maxn, minimax, search_name, substitute
from actors.opponents.user_bot import load_bot
from actors.players.player import Noisy, Player, Uniform
from actors.search import cost
from actors.search.evaluation import Evaluator
from actors.search.players import DepthLimited, imperfect_information, mcts
from actors.search.uct import UCT
from games.capabilities import solver_of
from games.compilation.compiled import Compiled
from games.errors import UserError, unknown
from games.factorisation.form import factorisation_of
from games.game import Game
from games.plugins.options import build, parse_options
from games.plugins.user_code import UserCode

_LEAGUE_SECONDS = 4 / 400  # a game: every new member plays each baseline hundreds of times


class Baseline(NamedTuple):
    factory: Callable[..., Player]  # takes the game, then the options; refuses by raising ValueError
    summary: str


BASELINES = {
    "random": Baseline(lambda game: Uniform(), "moves uniformly at random"),
    "opportunist": Baseline(bots.opportunist, "wins at once if it can"),
    "spoiler": Baseline(bots.spoiler, "blocks an immediate loss if it can"),
    "opportunist-spoiler": Baseline(bots.opportunist_spoiler, "wins at once if it can, and otherwise blocks"),
    "corners": Baseline(bots.corners, "takes corners, and plays perfectly once the opponent holds one"),
    "minimax": Baseline(
        minimax, "perfect play, or alpha-beta to a depth; options: depth, noise, ties, value"
    ),
    "maxn": Baseline(maxn, "max-n search, for any number of players; options: depth, noise"),
    "mcts": Baseline(mcts, "Monte Carlo tree search (UCT) with random playouts; option: simulations"),
}


def is_baseline(text: str) -> bool:
    """True for a user's bot, `PATH.py:Class`, and an engine too, and never for an address like `s3://`."""
    if re.match(r"\w+://", text):
        return False
    return (
        is_engine(text) or UserCode.is_reference(text.strip()) or text.partition(":")[0].strip() in BASELINES
    )


def load_baseline(
    text: str, game: Game, source: str | None = None, values: Callable[[str], object] | None = None
) -> tuple[Player, str]:
    """The player called `NAME[:key=value,...]`, `gtp:COMMAND` or `PATH.py:Class`, and its canonical name.

    `source` stands in for the file of a user's bot. `values` loads the member in `minimax:value=MEMBER`.
    """
    if is_engine(text):
        engine = load_engine(text, game)
        return engine, engine.name
    if UserCode.is_reference(text.strip()):
        return load_bot(text.strip(), game, source)
    name, _, listed = (part.strip() for part in text.partition(":"))
    if name not in BASELINES:
        raise UserError(unknown("player", name, BASELINES))
    factory, options = partial(BASELINES[name].factory, game), parse_options(listed, name)
    if name != "minimax" or "value" not in options:
        return build(factory, name, options)
    member = options.pop("value")
    if values is None:
        raise UserError("minimax: a member's value cannot be used here; leave out value")
    if not isinstance(evaluator := values(member), Evaluator):
        raise UserError(f"minimax: {member} holds a policy but no values; name a member that learned values")
    player, name = build(partial(factory, value=evaluator), name, options)
    return player, f"{name},value={member}"


def default_baselines(game: Game) -> list[str]:
    """What a league meets unless told otherwise, weakest first. All are cheap to play."""
    if isinstance(game, Compiled) and game.scalar and game.players == 2:
        return ["random", "minimax:noise=0.25", "minimax"]
    if game.side_count == 1 or imperfect_information(game):
        return ["random"]
    reach = cost.deepest(game, _LEAGUE_SECONDS)
    depths = [min(reach, game.players), 2 * game.players]  # once and twice around the table
    return ["random", *(search_name(game, depth) for depth in depths if 0 < depth <= reach)]


def strongest_baseline(game: Game) -> str:
    """`evaluate`'s default opponent: `minimax` where perfect play is within reach, else a substitute."""
    solver = solver_of(game)
    perfect = isinstance(game, Compiled) or factorisation_of(game) or (solver and solver.ready)
    return "minimax" if perfect and game.scalar else substitute(game)


def seconds_a_game(game: Game, player: Player) -> float:
    """Roughly what a built-in player's search costs on one core; 0 for any other player."""
    if isinstance(player, UCT):
        return cost.mcts_seconds(game, player.simulations)
    if isinstance(player, Noisy):
        return seconds_a_game(game, player.policy)
    if isinstance(player, DepthLimited) and not (isinstance(game, Compiled) and game.small):  # or a table
        return cost.minimax_seconds(game, player.depth, trained=player.evaluator is not None)
    return solver.game_seconds if isinstance(player, Perfect) and (solver := solver_of(game)) else 0.0
