"""Each seat's pure strategies, as PSRO and the league form of fictitious play gather them."""

from collections.abc import Sequence

import numpy as np

from actors.players.mixture import Mixture, pure_strategies
from games.compilation.compiled import Compiled
from games.game import Array


class StrategySet:
    """A strategy is the list of the sequences that it plays. Each is kept once."""

    def __init__(self, strategies: Sequence[Array]) -> None:
        self.strategies: list[Array] = []
        self._numbers: dict[bytes, int] = {}
        for strategy in strategies:
            self.add(strategy)

    def __len__(self) -> int:
        return len(self.strategies)

    def add(self, strategy: Array) -> int:
        """Its number, new or old."""
        number = self._numbers.setdefault(strategy.tobytes(), len(self))
        if number == len(self):
            self.strategies.append(strategy)
        return number

    def payoffs(self, gains: Array) -> Array:
        """[strategies]: what each wins, given what each sequence wins, with the empty sequence last."""
        owners = np.repeat(np.arange(len(self)), list(map(len, self.strategies)))
        return np.asarray(np.bincount(owners, gains[np.concatenate(self.strategies)], len(self)) + gains[-1])

    def state(self) -> dict[str, Array]:
        ends = np.cumsum(list(map(len, self.strategies)))
        return {"sequences": np.concatenate(self.strategies), "ends": ends}

    @staticmethod
    def restored(state: dict[str, Array]) -> "StrategySet":
        return StrategySet(np.split(state["sequences"].copy(), state["ends"][:-1]))


def initial_strategies(game: Compiled, rng: np.random.Generator) -> list[StrategySet]:
    """[seats]: populations of one random strategy."""
    choice = np.where(game.tree.legal, rng.random(game.tree.legal.shape), -1).argmax(axis=1)
    return [StrategySet([strategy]) for strategy in pure_strategies(game, choice)]


def mix(game: Compiled, populations: Sequence[StrategySet], shares: Sequence[Array]) -> Mixture:
    """Each seat draws from its own population, by its own shares."""
    strategies = [strategy for population in populations for strategy in population.strategies]
    return Mixture.of(game, strategies, np.concatenate(shares))
