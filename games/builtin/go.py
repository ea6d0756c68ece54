"""Go, with area scoring. An action is a point, row by row from `a1` at the bottom left, or a pass.

The rules are OpenSpiel's. Suicide and retaking a ko at once are illegal, and any other move that repeats a
position ends the game in a draw. Two passes or the move limit end it, and all stones then count as alive.

A state starts with each point's liberties, up to `MANY`: 0 if it is empty, and negated for White.
"""

import numpy as np

from games.builtin import grids
from games.game import Array
from games.plugins.options import require_range
from games.rules import TERMINAL, FastRules
from games.spec import GameSpec

MANY = 3
SEAT, KO, LAST, PLAYED, ENDING = range(-5, 0)  # the state's last numbers; KO and LAST are -1 for none
PASSED_TWICE, REPEATED = 1, 2

_LETTERS = "abcdefghjklmnopqrst"
_PLANES = 2 * MANY + 2
_WORDS = 3  # of a position's hash: 48 bits


class Go(FastRules):
    """An observation has planes for the mover's stones with 1, 2 and more liberties, three for the
    opponent's, one for the legal moves and one for the last move. Two more numbers are 1 if the mover is
    White, and if the last move was a pass.
    """

    dtype = np.int16

    def __init__(self, size: int = 19, komi: float = 7.5) -> None:
        require_range("size", size, 2, 19)
        self.size, self.cells, self.komi = size, size * size, komi
        self.actions, self.observation_size = self.cells + 1, _PLANES * self.cells + 2
        self.longest = 2 * self.cells
        self.state_size = self.cells + _WORDS * (self.longest + 1) + 5  # the hashes follow the board
        self.neighbours = grids.neighbours(size, [(-1, 0), (0, -1), (0, 1), (1, 0)])
        # Members store hashes of states, so these must never change, as numpy's generators might.
        self.codes = np.array([pow(5, 101 + 7 * n, 2**61 - 1) for n in range(2 * self.cells)]).reshape(2, -1)
        self.names = [*grids.cell_names(size, _LETTERS), "pass"]
        self.spec = GameSpec(
            board=(_PLANES, size, size),
            symmetries="square",
            action_names=self.names,
            max_moves=self.longest,
            score_capped=True,
            to_text=self.to_text,
            from_text=self.from_text,
            ownership=self.owners,
            komi=komi,
            stones=lambda state: np.sign(state[: self.cells]),
            grid="points",
        )

    def start(self, state: Array) -> None:
        state[KO] = state[LAST] = -1
        self._repeats(state)

    def turn(self, state: Array) -> int:
        return TERMINAL if state[ENDING] else int(state[SEAT])

    def legal(self, state: Array, player: int, mask: Array) -> None:
        for point in range(self.cells):
            mask[point] = self._is_legal(state, point, 1 - 2 * player)
        mask[self.cells] = True

    def play(self, state: Array, move: int) -> None:
        state[KO] = -1
        if move < self.cells:
            self._place(state, move, 1 - 2 * state[SEAT])
        state[PLAYED] += 1
        if self._repeats(state) and move < self.cells:
            state[ENDING] = REPEATED
        elif move == self.cells == state[LAST]:
            state[ENDING] = PASSED_TWICE
        state[SEAT], state[LAST] = 1 - state[SEAT], move

    def payoff(self, state: Array) -> float:
        return 0.0 if state[ENDING] == REPEATED else float(np.sign(self.owners(state).sum() - self.komi))

    def observe(self, state: Array, player: int, observation: Array) -> None:
        sign = 1 - 2 * player
        for point in range(self.cells):
            own = sign * state[point]
            plane = own - 1 if own > 0 else MANY - own - 1 if own < 0 else 2 * MANY
            observation[plane * self.cells + point] = own != 0 or self._is_legal(state, point, sign)
        if 0 <= state[LAST] < self.cells:
            observation[(2 * MANY + 1) * self.cells + state[LAST]] = 1
        observation[-2], observation[-1] = player, state[LAST] == self.cells

    def evaluate(self, state: Array) -> float:
        """Stones, each worth its group's liberties."""
        return float(state[: self.cells].sum())

    def owners(self, state: Array) -> Array:
        """An empty point is a player's if it reaches only their stones."""
        owners, reached = np.zeros(self.cells, np.int64), np.zeros(self.cells + 1, np.bool_)
        region = np.empty(self.cells, np.int64)
        reached[self.cells] = True
        for point in range(self.cells):
            if state[point]:
                owners[point] = np.sign(state[point])
            elif not reached[point]:
                region[0], reached[point] = point, True
                count, done, black, white = 1, 0, False, False
                while done < count:
                    for beside in self.neighbours[region[done]]:
                        if not reached[beside] and not state[beside]:
                            region[count], reached[beside], count = beside, True, count + 1
                        elif beside < self.cells:
                            black, white = black or state[beside] > 0, white or state[beside] < 0
                    done += 1
                for member in region[:count]:
                    owners[member] = int(black) - int(white)
        return owners

    def render(self, state: Array) -> str:
        return "\n".join(reversed(grids.draw(np.sign(state[: self.cells]), self.size, _LETTERS)))

    def to_text(self, state: Array) -> str:
        """The rows from row 1, the side to move, the last move and the ko. Earlier positions are left out."""
        last, ko = (self.names[state[each]] if state[each] >= 0 else "-" for each in (LAST, KO))
        return f"{grids.write_position(np.sign(state[: self.cells]), self.size, state[SEAT])} {last} {ko}"

    def from_text(self, text: str) -> Array:
        owners, player, rest = grids.read_position(text, self.size)
        if len(rest) > 2 or not set(rest) <= {*self.names, "-"}:
            raise ValueError("after the side to move may come the last move and the ko, each a name or -")
        state = np.zeros(self.state_size, int)
        state[: self.cells], state[SEAT] = owners, player
        state[LAST], state[KO] = (
            -1 if name == "-" else self.names.index(name) for name in (*rest, "-", "-")[:2]
        )
        marks, group = np.zeros(self.cells, int), np.empty(self.cells, int)
        for point in np.flatnonzero(owners).tolist():
            if self._recount(state, point, marks, group, point + 1):
                raise ValueError(f"the stone at {self.names[point]} has no liberty")
        self._repeats(state)
        return state

    def _is_legal(self, state: Array, point: int, sign: int) -> bool:
        """Whether a stone there would find a liberty: an empty point, a friend's spare one, or a capture."""
        breathes = False
        for side in range(4):
            beside = self.neighbours[point, side]
            own = sign * state[beside]
            breathes |= (beside < self.cells) & (own >= -1) & (own != 1)
        return bool(breathes & (state[point] == 0) & (point != state[KO]))

    def _place(self, state: Array, move: int, sign: int) -> None:
        marks, group = np.zeros(self.cells, np.int16), np.empty(self.cells, np.int16)
        state[move], captured, surrounded = sign, 0, True
        for side in range(4):
            beside = self.neighbours[move, side]
            if beside < self.cells and sign * state[beside] < 0:
                count = self._recount(state, beside, marks, group, side + 1)
                if count:
                    captured, state[KO] = captured + count, beside
            elif beside < self.cells:
                surrounded = False
        if captured != 1 or not surrounded:
            state[KO] = -1
        if not captured:
            self._recount(state, move, marks, group, 5)
            return
        for point in range(self.cells):  # any group of the mover's may have gained liberties
            if sign * state[point] > 0 and marks[point] <= 4:
                self._recount(state, point, marks, group, 5 + point)

    def _recount(self, state: Array, point: int, marks: Array, group: Array, mark: int) -> int:
        """Label a group with its liberties, and so remove it if it has none. Returns the stones removed.

        Its stones and liberties get `mark`, which must be new.
        """
        sign = np.sign(state[point])
        group[0], marks[point] = point, mark
        count, done, liberties = 1, 0, 0
        while done < count:
            for side in range(4):
                beside = self.neighbours[group[done], side]
                if beside < self.cells and marks[beside] != mark and sign * state[beside] >= 0:
                    marks[beside] = mark
                    if state[beside]:
                        group[count], count = beside, count + 1
                    else:
                        liberties += 1
            done += 1
        for member in range(count):
            state[group[member]] = sign * min(liberties, MANY)
        return 0 if liberties else count

    def _repeats(self, state: Array) -> bool:
        """Add the position's hash to the history, and say whether it was there."""
        code = 0
        for point in range(self.cells):
            code ^= self.codes[0, point] * (state[point] > 0) ^ self.codes[1, point] * (state[point] < 0)
        first, second, third = (
            (code & 0xFFFF) - 0x8000,
            (code >> 16 & 0xFFFF) - 0x8000,
            (code >> 32 & 0xFFFF) - 0x8000,
        )
        at, found = self.cells + _WORDS * state[PLAYED], False
        for earlier in range(self.cells, at, _WORDS):
            found |= state[earlier] == first and state[earlier + 1] == second and state[earlier + 2] == third
        state[at], state[at + 1], state[at + 2] = first, second, third
        return found
