"""The factors of liar's dice. An ending is the bids, and hands are grouped by the dice that match the last.

Bids only rise, so a history is a set of them, written as bits. The mover's seat is their parity, so the
lowest bit can be left out: a seat's information state is number `(history >> 1) * hands + hand`.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import product
from typing import Any, TypeVar

import numpy as np

from games.backends.interpreted import Interpreted, Position
from games.common.hashing import hash_text
from games.factorisation.form import Factorisation, Groups, Seat, Treeplex
from games.game import Array, Game, States

T = TypeVar("T")

MOST_INFORMATION_STATES = 1 << 24


class BiddingFactorisation(Factorisation):
    payoffs = np.array([-1.0, 1.0])

    def __init__(self, game: Interpreted) -> None:
        super().__init__()
        self._game, self._bids = game, game.actions - 1
        self._dice, self._sides = game.rules.dice, game.rules.sides
        self._rolls = np.sort(list(product(range(self._sides), repeat=self._dice)))  # all equally likely
        self._hands, self._hand_of_roll = np.unique(self._rolls, axis=0, return_inverse=True)
        self.chance = 1 / len(self._rolls) ** 2

    @cached_property
    def outcomes(self) -> Array:
        histories, matches = np.arange(1, 1 << self._bids), np.arange(self._dice + 1, dtype=np.int8)
        true = matches[:, None] + matches > (_last_bid(histories) // self._sides)[:, None, None]
        return np.asarray(true == (_mover(histories) == 1)[:, None, None], np.int8)

    def states(self, seat: int, infos: Array) -> tuple[Game, States]:
        return _InformationStates(self._game, self._hands, seat), infos

    def locate(self, seat: int, game: Game, states: States) -> Array:
        if states.dtype != object:  # as `states` gave them
            return states
        hands = {hand: number for number, hand in enumerate(map(tuple, self._hands.tolist()))}

        def number(state: Any) -> int:
            hand = hands[tuple(sorted(state.rolled[seat * self._dice :][: self._dice]))]
            return int((sum(1 << bid for bid in state.bids) >> 1) * len(hands) + hand)

        return np.array(game.map_states(number, states), np.int64)

    def deal(self, seat: int, info: int) -> list[int]:
        return list(map(int, self._hands[info % len(self._hands)]))

    def _build_seat(self, seat: int) -> Seat:
        hands, histories = np.arange(len(self._hands), dtype=np.int32), _histories(self._bids, seat)
        lowest = _last_bid(histories) + 1
        counts = np.repeat(self._bids - lowest + (histories > 0), len(hands))
        first = np.cumsum(np.append(np.int32(1), counts), dtype=np.int32)
        actions = np.arange(first[-1], dtype=np.int32)
        actions[1:] -= np.repeat(first[:-1] - np.repeat(lowest, len(hands)), counts)

        def last_sequence(history: Array, action: Array, hand: Array) -> Array:
            """[histories, hands]: the seat's, once the mover has taken the action after the history."""
            own, earlier = _mover(history) == seat, _without_last_bid(history)
            before, taken = np.where(own, history, earlier), np.where(own, action, _last_bid(history))
            offsets = (taken - _last_bid(before) - 1)[:, None]
            return np.asarray(
                (first[(before >> 1)[:, None] * len(hands) + hand] + offsets) * (taken >= 0)[:, None]
            )

        previous = last_sequence(_without_last_bid(histories), _last_bid(histories), hands)
        previous[histories == 0] = 0
        endings = np.arange(1, 1 << self._bids, dtype=np.int32)
        faces, wild = _last_bid(endings) % self._sides, self._sides - 1
        matches = np.array([np.isin(self._rolls, (face, wild)).sum(axis=1) for face in range(self._sides)])
        grouped = self._hand_of_roll.astype(np.int32).ravel()[np.argsort(matches)]  # [faces, rolls]
        sizes = (matches[:, :, None] == np.arange(self._dice + 1)).sum(axis=1)  # [faces, groups]
        sequences = last_sequence(endings, np.full_like(endings, self._bids), grouped[faces])
        return Seat(
            Treeplex(first, previous.ravel(), actions.astype(np.uint8)),
            Groups(np.append(0, np.cumsum(sizes[faces])), sequences.ravel()),
        )


class _InformationStates(Interpreted):
    """The game, with a seat's information states as its states. Its rules would take minutes over them."""

    def __init__(self, game: Interpreted, hands: Array, seat: int) -> None:
        vars(self).update(vars(game))
        self._hands, self._seat, self._start = list(map(tuple, hands.tolist())), seat, game.rules.start()

    def each(self, states: States, function: Callable[..., T], *columns: Any) -> list[T]:
        """Whatever is not written out here is done by the rules."""
        histories, rows, hands = self._split(states)
        bids = self._bids(histories)
        told = (
            self._start._replace(rolled=2 * self._hands[h], bids=bids[r])
            for r, h in zip(rows, hands, strict=True)
        )
        positions = (Position(state, self._seat, state.rolled + state.bids) for state in told)
        return super().each(np.fromiter(positions, object, len(states)), function, *columns)

    def turn(self, states: States) -> Array:
        return np.full(len(states), self._seat, np.int8)

    def legal(self, states: States) -> Array:
        histories, rows, _ = self._split(states)
        legal = np.arange(self.actions) > _last_bid(histories)[:, None]
        legal[:, -1] = histories > 0
        return np.asarray(legal.take(rows, 0))

    def observe(self, states: States) -> Array:
        histories, rows, hands = self._split(states)
        bids = np.arange(self.actions - 1)
        made = histories[:, None] >> bids & 1 > 0
        own = made & (made.cumsum(axis=1) % 2 != self._seat)
        seen = np.array([self.rules.observe(state, self._seat) for state in self._dealt()], np.float32)[hands]
        seen[:, -3 * len(bids) :] = np.hstack([own, made & ~own, bids == _last_bid(histories)[:, None]])[rows]
        return np.asarray(seen)

    def keys(self, states: States) -> Array:
        histories, rows, hands = self._split(states)
        held = [f"{self._seat}|{self.rules.information(state, self._seat)}" for state in self._dealt()]
        said = [self.rules.information(self._start._replace(bids=bids), 0) for bids in self._bids(histories)]
        pairs = zip(hands.tolist(), rows.tolist(), strict=True)
        return np.array([hash_text(held[hand] + said[row]) for hand, row in pairs], np.uint64)

    def _split(self, states: States) -> tuple[Array, Array, Array]:
        """The distinct histories, and each state's row among them and its hand."""
        halves, hands = np.divmod(states, len(self._hands))
        halves, rows = np.unique(halves, return_inverse=True)
        return _with_parity(halves, self._seat), rows, hands

    def _dealt(self) -> list[Any]:
        return [self._start._replace(rolled=2 * hand) for hand in self._hands]

    def _bids(self, histories: Array) -> list[tuple[int, ...]]:
        return [tuple(bid for bid in range(self.actions) if bits >> bid & 1) for bits in histories.tolist()]


def _histories(bids: int, seat: int) -> Array:
    return _with_parity(np.arange(1 << (bids - 1), dtype=np.int32), seat)


def _with_parity(halves: Array, seat: int) -> Array:
    return np.asarray(halves << 1 | _mover(halves) ^ seat)


def _mover(histories: Array) -> Array:
    return np.asarray(np.bitwise_count(histories) % 2)


def _last_bid(histories: Array) -> Array:
    """-1 before the first."""
    return np.asarray(np.frexp(histories)[1] - 1)


def _without_last_bid(histories: Array) -> Array:
    return np.asarray(histories ^ ((1 << (_last_bid(histories) + 1)) >> 1))
