"""Plain rules with a spec, true and false."""

from games import CHANCE, TERMINAL, GameSpec, Symmetries
from games.builtin.tic_tac_toe import TicTacToe

SEATS = ("first", "second")


class Tug:
    """Rest, or pull the rope a step; two steps win. A state is the first seat's lead, and who moves."""

    actions = 2

    def __init__(self, limit: int = 6, scored: bool = False):
        self.spec = GameSpec(
            action_names=["rest", "pull"],
            max_moves=limit,
            score_capped=scored,
            to_text=lambda state: f"{state[0]} {SEATS[state[1]]}",
            from_text=lambda text: (int(text.split()[0]), SEATS.index(text.split()[1])),
        )

    def start(self):
        return 0, 0

    def turn(self, state):
        return TERMINAL if abs(state[0]) == 2 else state[1]

    def legal(self, state, player):
        return [0, 1]

    def play(self, state, action):
        return state[0] + action * (1 - 2 * state[1]), 1 - state[1]

    def payoffs(self, state):
        assert abs(state[0]) == 2 or self.spec.score_capped
        won = (state[0] > 0) - (state[0] < 0)
        return won, -won

    def evaluate(self, state):
        return state[0] / 2


class Noughts(TicTacToe):
    spec = GameSpec(board=(2, 3, 3), symmetries="square", max_moves=9)


class Interleaved(Noughts):
    """Its planes come last, where the spec says first."""

    def observe(self, state, player):
        return [cell == mark for cell in state for mark in ("xo"[player], "ox"[player])]


class TopRowDraws(Noughts):
    def payoffs(self, state):
        return (0, 0) if state[:3] == "xxx" else super().payoffs(state)

    def turn(self, state):
        return TERMINAL if state[:3] == "xxx" else super().turn(state)


class NoLateCorner(Noughts):
    def legal(self, state, player):
        return [cell for cell in super().legal(state, player) if cell or state.count(".") != 6]


class Misere(TicTacToe):
    def payoffs(self, state):
        return super().payoffs(state)[::-1]


class Claiming(TicTacToe):
    """Tic-tac-toe with one of `CLAIMS`."""

    def __init__(self, claim: str):
        self.spec = GameSpec(**CLAIMS[claim])


CLAIMS = {
    "large_board": {"board": (3, 3, 3)},
    "lossy_text": {"to_text": str, "from_text": lambda text: text[::-1]},
    "unreadable_text": {"to_text": str, "from_text": int},
    "two_lines": {"to_text": lambda state: f"{state}\n{state}", "from_text": lambda text: text[:9]},
    "few_owners": {"board": (2, 3, 3), "ownership": lambda state: [0] * 8},
    "fixed_owners": {"board": (2, 3, 3), "symmetries": "mirror", "ownership": lambda state: [1] + [0] * 8},
    "numbers_for_names": {"move_name": lambda state, mover, move: move},
    "still_actions": {
        "symmetries": Symmetries([range(18), [*range(8, -1, -1), *range(17, 8, -1)]], [range(9)] * 2)
    },
}


class Forgetting(Tug):
    """Its text leaves out who moves."""

    def __init__(self):
        self.spec = GameSpec(
            max_moves=6, to_text=lambda state: str(state[0]), from_text=lambda text: (int(text), 0)
        )


class Unscorable(Tug):
    def payoffs(self, state):
        return {2: (1, -1), -2: (-1, 1)}[state[0]]


class Race:
    """Step a pawn on a 3×3 board, and win in the far row. Every symmetry moves the start.

    A state is the cells and the seat to move. With `sealed`, it has no place that stands for a cell.
    """

    actions = 9

    def __init__(self, symmetries: str, sealed: bool = False):
        self.spec = GameSpec(board=(2, 3, 3), symmetries=symmetries, max_moves=40)
        self.store, self.cells = (
            (lambda cells: int(f"1{cells}"), lambda n: str(n)[1:]) if sealed else (str, str)
        )

    def start(self):
        return self.store("100000002"), 0

    def turn(self, state):
        cells = self.cells(state[0])
        return TERMINAL if "1" in cells[6:] or "2" in cells[:3] else state[1]

    def legal(self, state, player):
        cells = self.cells(state[0])
        row, column = divmod(cells.index("12"[player]), 3)
        return [n for n in range(9) if cells[n] == "0" and max(abs(n // 3 - row), abs(n % 3 - column)) == 1]

    def play(self, state, action):
        cells = self.cells(state[0]).replace("12"[state[1]], "0")
        return self.store(cells[:action] + "12"[state[1]] + cells[action + 1 :]), 1 - state[1]

    def payoffs(self, state):
        return (1, -1) if "1" in self.cells(state[0])[6:] else (-1, 1)

    def observe(self, state, player):
        return [cell == pawn for pawn in ("12"[player], "21"[player]) for cell in self.cells(state[0])]


class Shells:
    """Chance hides a pea under one of three shells, which only the first player sees. Each points at one."""

    actions, spec = 3, GameSpec(board=(1, 1, 3), symmetries="mirror")

    def __init__(self, left: float = 0.25):
        self.left = left

    def start(self):
        return ()

    def turn(self, state):
        return (0, CHANCE, 0, 1, TERMINAL)[len(state)]

    def chance_outcomes(self, state):
        return [(0, self.left), (1, 0.5), (2, 0.5 - self.left)]

    def legal(self, state, player):
        return [0, 1, 2]

    def play(self, state, action):
        return *state, action

    def payoffs(self, state):
        return (-1, 1) if state[3] == state[1] else (1, -1)

    def information(self, state, player):
        return state[2 * player :]

    def observe(self, state, player):
        return [state[-1:] == (shell,) for shell in range(3)]
