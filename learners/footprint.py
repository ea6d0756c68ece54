"""The memory and the work that a learner needs, worked out from its settings before anything is allocated."""

from dataclasses import dataclass, field

from games.game import Game


@dataclass(frozen=True)
class Footprint:
    """In bytes. Each figure is a lower bound, so that nothing that fits is refused."""

    fixed: dict[str, int] = field(default_factory=dict)  # by the setting that decides it
    buffers: dict[str, tuple[int, int]] = field(default_factory=dict)  # likewise: capacity, and a row's size
    per_decision: int = 0  # of a round's games, which are all held until it learns from them
    plays: bool = True  # False if it asks for no games


@dataclass(frozen=True)
class MoveCost:
    """What a learner does for each of its moves. The default is a table's look-up and update."""

    multiplications: int = 0  # of its network, for one position
    reuse: float = 0.0  # how often a move passes through such a network's gradient step
    simulations: int = 0  # of its tree search in training. With any, its members must be able to search too
    depth: int = 0  # how many moves it and its members look ahead by their values
    table_updates: float = 0.0  # the embeddings' weights that a gradient step updates, for each of its moves


def trajectory_bytes(game: Game, observations: bool = False) -> int:
    """Of one decision in `Trajectories`."""
    return 38 + game.actions + 4 * game.observation_size * observations


def buffer_row_bytes(game: Game) -> int:
    """Of a row with an observation and its legal actions, if each number takes only a bit."""
    return (game.observation_size + game.actions) // 8 + 1


DECISION_BYTES = 25  # of one in `Decisions`, which holds equal observations once
