"""Whether a game's symmetries are true: the image of a game must be a game too, with the same result.

A symmetry says only how observations and actions move, so the image of a state is unknown. Each random game
is therefore followed by all the states that could be its image so far. Chance multiplies them, each
observation thins them out, and a symmetry is false once it has none left.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from games.errors import RulesError
from games.game import Array, Game, States
from games.rules import CHANCE, TERMINAL
from games.validation.random_games import Played
from games.validation.turned_starts import turned_starts

_MOST_IMAGES = 10_000
_FEWEST_MOVES = 20  # of the first game, whatever they cost
_LOOKS = ("has another player to move", "is observed differently", "is not as likely")


class _Images(NamedTuple):
    states: States
    symmetries: Array  # whose image each could be
    probs: Array  # of each among its symmetry's images, times that of the chance moves since

    def take(self, rows: Array) -> "_Images":
        return _Images(self.states[rows], self.symmetries[rows], self.probs[rows])


class SymmetryTest:
    """`tested` holds the symmetries, by index, that were followed beyond the first decision."""

    def __init__(self, game: Game, budget: int) -> None:
        """`budget` is about how many states to look at."""
        self.game, self._budget, self.tested = game, budget, {0}
        self._observations, self._actions = game.symmetries()
        self._moved = np.argsort(self._actions, axis=1)  # [symmetries, actions] the image of each action
        self._starts = self._first_images()

    def run(self, games: Sequence[Played]) -> None:
        """Raises RulesError at a false one."""
        for played in games:
            if self._budget > 0:
                self._follow(played)

    def _first_images(self) -> _Images:
        """The start is its own image, unless it is seen not to be, as in Othello's mirror."""
        game, start, count = self.game, self.game.start(1), len(self._actions)
        starts = [start] * count
        if game.turn(start)[0] >= 0:
            wanted = game.observe(start)[0, self._observations]
            moved = np.flatnonzero(~_alike(wanted, wanted[0]))
            for guess, seen in turned_starts(game) if len(moved) else ():
                for symmetry in moved[_alike(wanted[moved], seen)]:
                    starts[symmetry] = guess if starts[symmetry] is start else starts[symmetry]
        return _Images(np.concatenate(starts), np.arange(count), np.ones(count))

    def _follow(self, played: Played) -> None:
        game, images, seats = self.game, self._starts, set[int]()
        for ply, turn in enumerate(game.turn(played.states).tolist()):
            if turn == CHANCE:
                continue
            images = self._through_chance(images)
            if not len(images.states) or (self._budget <= 0 and ply > _FEWEST_MOVES):
                return
            self._budget -= len(images.states)
            # Until a player has seen anything, a difference may only mean that the symmetry moves the start.
            opening = not seats or (game.hidden and turn >= 0 and turn not in seats)
            for difference, images_left in self._thin_out(images, played.states[ply : ply + 1]):
                lost = set(images.symmetries.tolist()) - set(images_left.symmetries.tolist())
                if lost and not (opening and difference in _LOOKS):
                    raise self._false(min(lost), difference, played.moves[:ply])
                images = images_left
            self.tested |= set() if opening else set(images.symmetries.tolist())
            if turn != TERMINAL:
                seats.add(turn)
                moves = self._moved[images.symmetries, played.moves[ply]]
                shares = images.probs / np.bincount(images.symmetries, images.probs)[images.symmetries]
                images = _Images(game.step(images.states, moves), images.symmetries, shares)

    def _thin_out(self, images: _Images, state: States) -> Iterator[tuple[str, _Images]]:
        """Each way in which an image can be wrong, and those that are left after it."""
        game, turn = self.game, self.game.turn(state)[0]
        yield _LOOKS[0], (images := images.take(game.turn(images.states) == turn))
        paid_alike = _alike(game.returns(images.states), game.returns(state), 1e-8)
        yield "has another payoff", (images := images.take(paid_alike))
        if turn >= 0:
            seen = game.observe(state)[0, self._observations[images.symmetries]]
            yield _LOOKS[1], (images := images.take(_alike(game.observe(images.states), seen)))
            legal = game.legal(state)[0, self._actions[images.symmetries]]
            yield "has other legal moves", (images := images.take(_alike(game.legal(images.states), legal)))
        elif game.spec.ownership:
            [owners] = game.ownership(state)
            cells = self._observations[images.symmetries, : len(owners)] % len(owners)
            yield (
                "has other owners",
                (images := images.take(_alike(game.ownership(images.states), owners[cells]))),
            )
        likelihoods = np.bincount(images.symmetries, images.probs, 1)
        yield _LOOKS[2], images.take(np.isclose(likelihoods, likelihoods[0], 1e-6, 0)[images.symmetries])

    def _through_chance(self, images: _Images) -> _Images:
        """Every way to the next decision or the end; none if there are too many."""
        while (rolling := self.game.turn(images.states) == CHANCE).any():
            rows, outcomes, probs = self.game.chance_outcomes(images.states[rolling])
            if len(rows) + len(rolling) > _MOST_IMAGES:
                return images.take(rows[:0])
            before = images.take(rolling).take(rows)
            rolled = self.game.step(before.states, outcomes), before.symmetries, before.probs * probs
            images = _Images(*map(np.concatenate, zip(images.take(~rolling), rolled, strict=True)))
        return images

    def _false(self, symmetry: int, difference: str, moves: Array) -> RulesError:
        return RulesError(
            f"under {self.game.spec.symmetry_name(symmetry)}, the image of this position "
            f"{difference}. Check the order of observation and actions, or declare fewer `symmetries`",
            moves,
        )


def _alike(rows: Array, others: Array, tolerance: float = 1e-6) -> Array:
    return np.asarray(np.isclose(rows, others, atol=tolerance).all(axis=1))
