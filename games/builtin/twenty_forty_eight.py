"""2048. Play goes on until no slide is possible, and the payoff is the score so far.

Moves are numbered as in OpenSpiel. The actions are up, right, down and left. The chance outcome
`2 * cell` puts a 2 in that cell (9 times in 10), and `2 * cell + 1` a 4.

A state is four words: two hold a byte for each cell, row by row, with the tile's exponent or 0;
then come the score and the number of tiles that chance has yet to place.
"""

import numpy as np

from games.backends.native import Native, hash_rows
from games.capabilities import FusedGreedyPlay, TupleWeights
from games.common.jit import kernel, prefetch
from games.encoding import CELLS, Encoding
from games.game import Array, Moves, States
from games.rules import CHANCE, TERMINAL
from games.spec import GameSpec, Symmetries, across_planes, grid_symmetries

EXPONENTS = 18  # an empty cell, then every tile that 16 cells allow: 2 to 131,072

_SCORE, _DUE = 2, 3
_KINDS = 16  # exponents that n-tuples tell apart; the two above 32,768 count as that
_MEASURED_TILES = (128, 256, 512, 1024, 2048, 4096, 8192)
_FOUR = 0.1
_LONGEST = 1 << EXPONENTS  # moves in a game: each slide brings a tile of 2 or more, and tiles sum to less
_GRID = np.arange(16).reshape(4, 4)
_LANES = np.stack([_GRID.T, _GRID[:, ::-1], _GRID.T[:, ::-1], _GRID])  # [action, lane, cell from the wall]


class TwentyFortyEight(Native, FusedGreedyPlay):
    """An observation is one 4×4 plane for each exponent, with 1 where a cell has it."""

    actions = 4
    players = 1
    stochastic = True
    graded = True
    observation_size = 16 * EXPONENTS

    def __init__(self) -> None:
        self.spec = GameSpec(
            board=(EXPONENTS, 4, 4),
            symmetries=_symmetries(),
            action_names=["up", "right", "down", "left"],
            tuples=((0, 1, 2, 3, 4), (4, 5, 6, 7, 8), (0, 1, 2, 4, 5), (4, 5, 6, 8, 9)),
            afterstates=True,
            measures=_tiles_made,
        )

    @property
    def cell_kinds(self) -> int:
        return _KINDS

    def cells(self, states: States) -> Array:
        return np.minimum(self.tiles(states), _KINDS - 1)

    def tiles(self, states: States) -> Array:
        """uint8 [batch, 16], for any state: each cell's exponent, or 0 where it is empty."""
        return states[:, :_SCORE].copy().view(np.uint8)

    def start(self, count: int) -> States:
        states = np.zeros((count, 4), np.uint64)
        states[:, _DUE] = 2
        return states

    def turn(self, states: States) -> Array:
        return _turn(*_views(states))

    def legal(self, states: States) -> Array:
        return _legal(self.tiles(states))

    def step(self, states: States, moves: Array) -> States:
        return _step(*_views(states), moves.astype(np.int64))

    def chance_outcomes(self, states: States) -> Moves:
        empty = self.tiles(states) == 0
        rows, outcomes = np.nonzero(empty.repeat(2, axis=1))
        return Moves(rows, outcomes, np.where(outcomes % 2, _FOUR, 1 - _FOUR) / empty.sum(axis=1)[rows])

    def sample_outcomes(self, states: States, rng: np.random.Generator) -> Array:
        return _roll(self.tiles(states), rng)

    def payoff(self, states: States) -> Array:
        return states[:, _SCORE].astype(np.float64)

    def playouts(self, states: States, rng: np.random.Generator) -> Array:
        return self.payoff(_play_out(*_views(states), rng))

    def play_greedily(
        self, starts: States, tuples: TupleWeights, first: bool, rng: np.random.Generator
    ) -> tuple[States, Array, States, Array, Array, Array]:
        (finals, tiles), most = _views(starts), min(tuples.most, _KINDS - 1)
        room = np.empty((_LONGEST, 4), np.uint64), np.empty(_LONGEST, np.int8), np.empty(_LONGEST)
        games = [tuple(column[:0] for column in room)]
        for i in range(len(starts)):
            steps = _play_greedily(finals, tiles, i, *tuples[:3], most, first, rng, *room)
            games.append(tuple(column[:steps].copy() for column in room))
        states, moves, probs = map(np.concatenate, zip(*games, strict=True))
        turns = np.where(states[:, _DUE], np.int8(CHANCE), np.int8(0))
        return finals, np.cumsum([len(steps) for steps, *_ in games]), states, turns, moves, probs

    def keys(self, states: States) -> Array:
        return hash_rows(states[:, :_SCORE].copy())  # the score so far has no bearing on what is best

    def observe(self, states: States) -> Array:
        planes = np.zeros((len(states), self.observation_size), np.float32)
        np.put_along_axis(planes, 16 * self.tiles(states).astype(np.int64) + np.arange(16), 1, axis=1)
        return planes

    def information_state_strings(self, states: States) -> list[str]:
        return ["/".join(map(" ".join, board)) for board in self._numbers(states)]

    def encoding(self) -> Encoding:
        tiles = ["is empty", *(f"holds a {1 << exponent}" for exponent in range(1, EXPONENTS))]
        return Encoding(
            "0 up, 1 right, 2 down, 3 left. The chance outcome 2c puts a 2 in cell c, and 2c + 1 a 4",
            "the rows from the top, joined by /, each as its tiles joined by spaces, with . where empty",
            [(16, f"for each cell, 1 if it {tile}. {CELLS}") for tile in tiles],
            "two, little-endian, from a byte for each cell, row by row: log2 of its tile, or 0 where empty",
        )

    def render(self, states: States) -> list[str]:
        return [
            "\n".join([*(" ".join(f"{tile:>5}" for tile in row) for row in board), f"score {score}"])
            for board, score in zip(self._numbers(states), states[:, _SCORE], strict=True)
        ]

    def _numbers(self, states: States) -> Array:
        labels = np.array([".", *(str(1 << exponent) for exponent in range(1, EXPONENTS))])
        return labels[self.tiles(states)].reshape(-1, 4, 4)


def _symmetries() -> Symmetries:
    cells = grid_symmetries(4, 4)
    walls = [set(lanes[:, 0]) for lanes in _LANES]  # a slide is known by the wall that it moves towards
    actions = [[walls.index(set(image[list(wall)])) for wall in walls] for image in cells]
    return Symmetries(across_planes(cells, EXPONENTS), np.array(actions))


def _tiles_made(state: Array) -> dict[str, float]:
    largest = 1 << max(state[:_SCORE].tobytes())
    return {f"tile_{tile}": largest >= tile for tile in _MEASURED_TILES}


def _views(states: States) -> tuple[States, Array]:
    """A copy of the states for a kernel to change, as words and as bytes."""
    states = states.copy()
    return states, states.view(np.uint8)


@kernel
def _can_slide(tiles: Array, i: int, action: int) -> bool:
    for lane in range(4):
        found = False
        for place in range(3):
            ahead, tile = tiles[i, _LANES[action, lane, place]], tiles[i, _LANES[action, lane, place + 1]]
            found |= (tile != 0) & ((ahead == 0) | (ahead == tile))
        if found:
            return True
    return False


@kernel
def _slide(tiles: Array, i: int, action: int) -> int:
    """Slide board i, and return the points scored."""
    points = 0
    for lane in range(4):
        queue = 0  # the lane's tiles without gaps, a byte each, with the one at the wall lowest
        for place in range(3, -1, -1):
            tile = int(np.int64(tiles[i, _LANES[action, lane, place]]))
            queue = queue << 8 | tile if tile else queue
        for place in range(4):
            tile = queue & 255
            merges = int((tile != 0) & (tile == queue >> 8 & 255))
            tiles[i, _LANES[action, lane, place]] = tile + merges
            points += merges << (tile + 1)
            queue >>= 8 << merges
    return points


@kernel
def _spawn(tiles: Array, i: int, draw: float) -> int:
    """The chance outcome for a uniform draw: its whole part picks the cell, and the rest the tile."""
    empty, count = 0, 0  # the empty cells, four bits each
    for cell in range(16):
        empty = empty << 4 | cell if tiles[i, cell] == 0 else empty
        count += tiles[i, cell] == 0
    pick = int(draw * count)
    return 2 * (empty >> 4 * pick & 15) + (draw * count - pick < _FOUR)


@kernel
def _turn(states: States, tiles: Array) -> Array:
    turns = np.full(len(states), CHANCE, np.int8)
    for i in range(len(states)):
        if not states[i, _DUE]:
            turns[i] = TERMINAL
            for action in range(4):
                if _can_slide(tiles, i, action):
                    turns[i] = 0
                    break
    return turns


@kernel
def _legal(tiles: Array) -> Array:
    legal = np.empty((len(tiles), 4), np.bool_)
    for i in range(len(tiles)):
        for action in range(4):
            legal[i, action] = _can_slide(tiles, i, action)
    return legal


@kernel
def _roll(tiles: Array, rng: np.random.Generator) -> Array:
    outcomes = np.empty(len(tiles), np.int64)
    for i in range(len(tiles)):
        outcomes[i] = _spawn(tiles, i, rng.random())
    return outcomes


@kernel
def _step(states: States, tiles: Array, moves: Array) -> States:
    for i, move in enumerate(moves):
        if states[i, _DUE] and 0 <= move < 32 and tiles[i, move >> 1] == 0:
            tiles[i, move >> 1] = 1 + (move & 1)
            states[i, _DUE] -= np.uint64(1)
        elif not states[i, _DUE] and 0 <= move < 4 and _can_slide(tiles, i, move):
            states[i, _SCORE] += np.uint64(_slide(tiles, i, move))
            states[i, _DUE] = 1
        else:
            raise ValueError("illegal move")
    return states


@kernel
def _play_out(states: States, tiles: Array, rng: np.random.Generator) -> States:
    for i in range(len(states)):
        due, blocked = int(np.int64(states[i, _DUE])), 0  # a bit for each action found to be illegal
        while blocked != 15:
            if due:
                outcome = _spawn(tiles, i, rng.random())
                tiles[i, outcome >> 1] = 1 + (outcome & 1)
                due -= 1
                continue
            # An illegal slide changes nothing, and trying it is quicker than asking first.
            action, upper, lower = int(4 * rng.random()), states[i, 0], states[i, 1]
            states[i, _SCORE] += np.uint64(_slide(tiles, i, action))
            due = int((states[i, 0] != upper) | (states[i, 1] != lower))
            blocked = 0 if due else blocked | 1 << action
        states[i, _DUE] = 0
    return states


@kernel
def _play_greedily(
    games: States,
    tiles: Array,
    i: int,
    strides: Array,
    offsets: Array,
    weights: Array,
    most: int,
    first: bool,
    rng: np.random.Generator,
    states: States,
    moves: Array,
    probs: Array,
) -> int:
    """Play game i to its end, noting its steps in the last three arrays, and return how many it took."""
    after, lookups = np.empty((4, 4), np.uint64), np.empty((4, len(offsets)), np.int32)
    slid, kinds = after.view(np.uint8), np.empty(16, np.int32)
    points, actions, best = np.empty(4, np.int64), np.empty(4, np.int64), np.empty(4, np.int64)
    for step in range(len(moves)):
        for word in range(4):
            states[step, word] = games[i, word]
        if games[i, _DUE]:
            outcome = _spawn(tiles, i, rng.random())
            tiles[i, outcome >> 1], moves[step], probs[step] = 1 + (outcome & 1), outcome, 1.0
            games[i, _DUE] -= np.uint64(1)
            continue
        count = 0
        for action in range(4):
            after[count, 0], after[count, 1] = games[i, 0], games[i, 1]
            points[count], actions[count] = _slide(slid, count, action), action
            count += (after[count, 0] != games[i, 0]) | (after[count, 1] != games[i, 1])
        # Every weight is asked for before any is read, so that the processor can wait for many at once.
        for board in range(count):
            for cell in range(16):
                kinds[cell] = min(slid[board, cell], most)
            for lookup in range(len(offsets)):
                picked = offsets[lookup]
                for cell in range(16):
                    picked += kinds[cell] * strides[cell, lookup]
                lookups[board, lookup] = picked
            for lookup in range(len(offsets)):
                prefetch(weights, lookups[board, lookup])
        top, ties = -np.inf, 0
        for board in range(count):
            value = 0.0
            for lookup in range(len(offsets)):
                value += weights[np.uint32(lookups[board, lookup])]
            if (value := value + points[board]) > top:
                top, ties = value, 0
            if value == top and not (first and ties):
                best[ties] = board
                ties += 1
        if not ties:
            break
        board = best[int(ties * rng.random())]
        moves[step], probs[step] = actions[board], 1 / ties
        games[i, 0], games[i, 1], games[i, _DUE] = after[board, 0], after[board, 1], 1
        games[i, _SCORE] += np.uint64(points[board])
    return step
