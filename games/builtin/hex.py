"""Hex, without the swap rule. An action is a cell, row by row from `a1` at the top left.

The first player joins the top to the bottom, and the second the left to the right. A state has a number
for each cell, then 0 for the cell off the board, then the turn.
"""

import numpy as np

from games.builtin import grids
from games.game import Array
from games.plugins.options import require_range
from games.rules import TERMINAL, FastRules
from games.spec import GameSpec

STONE, NEAR, FAR = 1, 2, 4  # a stone, and the edges that its group touches; negated for the second player
JOINED = STONE | NEAR | FAR
TURN = -1


class Hex(FastRules):
    """An observation is the mover's stones, the opponent's, and then the mover's seat."""

    def __init__(self, size: int = 11) -> None:
        require_range("size", size, 1, 13)
        self.size = size
        self.cells = self.actions = size * size
        self.state_size, self.observation_size = self.cells + 2, 2 * self.cells + 1
        self.edges, self.neighbours = edges_and_neighbours(size, size)
        self.spec = GameSpec(
            board=(2, size, size),
            symmetries="half-turn",
            action_names=grids.cell_names(size),
            to_text=self.to_text,
            from_text=self.from_text,
            ownership=self.owners,
            grid="hexagons",
        )

    def turn(self, state: Array) -> int:
        return int(state[TURN])

    def legal(self, state: Array, player: int, mask: Array) -> None:
        for cell in range(self.cells):
            mask[cell] = state[cell] == 0

    def play(self, state: Array, move: int) -> None:
        seat = state[TURN]
        state[TURN] = TERMINAL if self._place(state, move, seat) == JOINED else 1 - seat

    def payoff(self, state: Array) -> float:
        return 1.0 if state[: self.cells].max() == JOINED else -1.0

    def observe(self, state: Array, player: int, observation: Array) -> None:
        for cell in range(self.cells):
            own = state[cell] * (1 - 2 * player)
            observation[cell], observation[self.cells + cell] = own > 0, own < 0
        observation[-1] = player

    def owners(self, state: Array) -> Array:
        return np.asarray(np.sign(state[: self.cells]))

    def render(self, state: Array) -> str:
        return "\n".join(grids.slanted(grids.draw(self.owners(state), self.size)))

    def to_text(self, state: Array) -> str:
        return grids.write_position(self.owners(state), self.size, max(state[TURN], 0))

    def from_text(self, text: str) -> Array:
        owners, player, rest = grids.read_position(text, self.size)
        if rest:
            raise ValueError("nothing follows the side to move")
        state = np.zeros(self.state_size, int)
        labels = [self._place(state, cell, int(owner < 0)) for cell, owner in enumerate(owners) if owner]
        state[TURN] = TERMINAL if JOINED in labels else player
        return state

    def _place(self, state: Array, move: int, seat: int) -> int:
        return place_stone(state, move, seat, self.edges, self.neighbours)


def edges_and_neighbours(rows: int, columns: int) -> tuple[Array, Array]:
    """The label of a lone stone [seat, cell], and the cells around each [cell, 6]."""
    places, last = np.indices((rows, columns)).reshape(2, -1), [[rows - 1], [columns - 1]]
    steps = [(-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0)]
    return STONE + NEAR * (places == 0) + FAR * (places == last), grids.neighbours(columns, steps, rows)


def place_stone(state: Array, move: int, seat: int, edges: Array, neighbours: Array) -> int:
    """Add a stone, and label its whole group with the edges that it now touches."""
    sign, label = 1 - 2 * seat, edges[seat, move]
    for side in range(6):
        label |= max(sign * state[neighbours[move, side]], 0)
    state[move] = sign * label
    if label != STONE:
        waiting = [move]
        while waiting:
            cell = waiting.pop()
            for side in range(6):
                beside = neighbours[cell, side]
                if 0 < sign * state[beside] != label:
                    state[beside] = sign * label
                    waiting.append(beside)
    return int(label)
