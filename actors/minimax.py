"""Perfect play."""

from actors.player import Noisy, Policy
from games.compiled import Compiled
from games.exact.equilibrium import perfect_play
from games.game import Array, Game, States


class Perfect(Policy):
    """Uniformly random among the best moves; with hidden or simultaneous moves, an equilibrium."""

    def probabilities(self, game: Game, states: States) -> Array:
        assert isinstance(game, Compiled)
        return perfect_play(game, states)


def minimax(game: Game, noise: float = 0.0) -> Policy:
    if not 0 <= noise <= 1:
        raise ValueError(f"noise is a probability from 0 to 1, not {noise:g}")
    if not isinstance(game, Compiled):
        raise ValueError(f"{game.name} is too large for perfect play")
    return Noisy(Perfect(), noise) if noise else Perfect()
