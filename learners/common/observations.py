"""Whether a game gives a network something to look at."""

from games.compilation.compiled import Compiled
from games.game import Game

_MOST_ONE_HOT = 5_000  # a round may hold an observation of every state, which is this number squared


def unobservable(game: Game) -> str | None:
    """Why a network cannot learn from this game's observations, if it cannot."""
    if not game.observation_size:
        return "a network needs observations, and the game has none; give it an observe(state, player)"
    if (
        isinstance(game, Compiled)
        and not game.source.observation_size
        and game.observation_size > _MOST_ONE_HOT
    ):
        return (
            f"a network would need an input for each of its {game.observation_size:,} information states, "
            f"and the limit is {_MOST_ONE_HOT:,}; give it a compact observe(state, player)"
        )
    return None
