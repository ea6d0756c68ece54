"""The search that solves Connect Four: null-window alpha-beta over bitboards.

Bit `7 * column + height` is a cell, and the seventh bit of each column stays clear. A position is
`own`, the mover's stones, and `filled`, everybody's. Values are 1, 0 or -1 for the mover. Rows count
from 1 at the bottom where they are called odd or even, as in Allis (1988).
"""

import numpy as np

from games.common.jit import kernel
from games.game import Array

ROWS, COLUMNS = 6, 7
BOOK_PLY = 12

_COLUMN = (1 << ROWS) - 1
_BOTTOM = sum(1 << 7 * column for column in range(COLUMNS))
_BOARD = _BOTTOM * _COLUMN
_ODD, _EVEN = _BOTTOM * 0b010101, _BOTTOM * 0b101010
_CENTRE_FIRST = (3, 2, 4, 1, 5, 0, 6)
_LAST_MIRRORED_PLY = 14  # later, a search seldom meets a position's mirror image

# What is known of a position's value, as a set of these facts.
_NO_LOSS, _WIN, _NO_WIN, _LOSS = 1, 2, 4, 8
_WON, _DRAWN, _LOST = _WIN | _NO_LOSS, _NO_LOSS | _NO_WIN, _LOSS | _NO_WIN
_PROVES, _REFUTES = (_NO_LOSS, _WIN), (_LOSS, _NO_WIN)  # that the value is at least 0, and at least 1


@kernel
def solve_positions(owns: Array, filleds: Array, table: Array, book: Array) -> Array:
    """[batch]. `table` is int64, a power of two long, and starts as zeros; `book` is bytes, or empty."""
    values = np.empty(len(owns))
    for i in range(len(owns)):
        values[i] = _value(owns[i], filleds[i], table, book)
    return values


@kernel
def solve_actions(owns: Array, filleds: Array, table: Array, book: Array) -> Array:
    """[batch, columns]: -inf where a column is full."""
    values = np.full((len(owns), COLUMNS), -np.inf)
    for i in range(len(owns)):
        own, filled = owns[i], filleds[i]
        for column in _CENTRE_FIRST:
            move = _playable(filled) & _COLUMN << 7 * column
            if move & _threats(own, filled):
                values[i, column] = 1
            elif move:
                values[i, column] = -_value(own ^ filled, filled | move, table, book)
    return values


@kernel
def _value(own: int, filled: int, table: Array, book: Array) -> int:
    if filled == _BOARD:
        return 0
    if _threats(own, filled) & _playable(filled) or _reaches(own, filled, True, table, book):
        return 1
    return 0 if _reaches(own, filled, False, table, book) else -1


@kernel
def _reaches(own: int, filled: int, must_win: bool, table: Array, book: Array) -> bool:
    """Whether the mover, who has no immediate win, can win or else at least draw.

    It can if some move leaves the opponent short of the opposite aim. The stack is explicit because
    numba cannot cache recursive kernels.
    """
    stack, scores = np.empty((ROWS * COLUMNS, 4), np.int64), np.empty(COLUMNS, np.int64)
    root = ply = _count(filled)
    aim, nodes = int(must_win), 0
    while True:
        nodes += 1
        facts, queue = _examine(own, filled, ply, aim, table, book, scores)
        reached, began = facts & _PROVES[aim] != 0, nodes
        while not queue:
            if ply == root:
                return reached
            ply, aim, reached = ply - 1, 1 - aim, not reached
            own, filled, queue, began = stack[ply, 0], stack[ply, 1], stack[ply, 2], stack[ply, 3]
            if reached or not queue:
                facts = (_WON if aim else _NO_LOSS) if reached else (_NO_WIN if aim else _LOST)
                _store(table, _key(own, filled, ply), facts, nodes - began)
                queue = 0
        stack[ply, 0], stack[ply, 1], stack[ply, 2], stack[ply, 3] = own, filled, queue >> 3, began
        move = _playable(filled) & _COLUMN << 7 * ((queue & 7) - 1)
        own, filled, ply, aim = own ^ filled, filled | move, ply + 1, 1 - aim


@kernel
def _examine(
    own: int, filled: int, ply: int, aim: int, table: Array, book: Array, scores: Array
) -> tuple[int, int]:
    """Facts that settle the aim, or else the moves to try: three bits of column + 1 each, best lowest.

    Moves that leave their maker most threats come first. `scores` is scratch space for sorting them.
    """
    other = own ^ filled
    moves = _safe_moves(filled, _threats(other, filled))
    if not moves:
        return _LOST, 0
    if ply >= ROWS * COLUMNS - 2:
        return _DRAWN, 0
    settling = _PROVES[aim] | _REFUTES[aim]
    facts = _probe(table, _key(own, filled, ply))
    if ply == BOOK_PLY and not facts & settling:
        facts = _look_up(book, own, filled)
    if facts & settling:
        return facts, 0
    count = 0
    for rank, column in enumerate(_CENTRE_FIRST):
        move = moves & _COLUMN << 7 * column
        if not move:
            continue
        threats = _threats(own | move, filled | move)
        replies = _safe_moves(filled | move, threats)
        facts = _follow_up(other, filled | move, ply + 1, threats) if replies else _LOST
        facts |= _probe(table, _key(other, filled | move, ply + 1))
        if facts & _REFUTES[1 - aim]:
            return _PROVES[aim], 0
        if facts & _PROVES[1 - aim]:
            continue
        score = (_count(threats) * 8 + 7 - rank) * 8 + column + 1
        place = count
        while place and scores[place - 1] > score:
            scores[place] = scores[place - 1]
            place -= 1
        scores[place] = score
        count += 1
    queue = 0
    for place in range(count):
        queue = queue << 3 | scores[place] & 7
    return _REFUTES[aim], queue


@kernel
def _follow_up(own: int, filled: int, ply: int, dangers: int) -> int:
    """What the opponent, whose threats are `dangers`, proves by only ever answering the mover.

    The second player can claim the even rows. The first can too, once a threat of theirs on an odd
    row closes one column, in which they claim the odd rows.
    """
    if not ply & 1:
        return _claim(own, filled, dangers, _EVEN)
    odd = dangers & _ODD & ~_playable(filled)
    while odd:
        column = _COLUMN << 7 * (_count((odd & -odd) - 1) // 7)
        if _claim(own, filled, dangers, _EVEN ^ column):
            return _LOST
        odd &= ~column
    return 0


@kernel
def _claim(own: int, filled: int, dangers: int, claimed: int) -> int:
    """Facts if the opponent takes each claimed cell as the mover plays beneath it (Allis's claimeven).

    Claimed cells that are playable already are even in number, and one is answered with another
    (baseinverse). The mover never gets above a claimed threat.
    """
    singles = claimed & _playable(filled)
    theirs = claimed & ~filled & ~singles
    beyond = dangers & theirs
    for _ in range(ROWS - 2):
        beyond |= beyond << 1 & _BOARD
    mine = own | _BOARD & ~filled & ~claimed & ~beyond
    if _aligned(mine):
        return 0
    one = singles & -singles if _count(singles) == 2 else 0  # of more than two, it is granted them all
    if _aligned(mine | one) or _aligned(mine | singles ^ one):
        return 0
    return _LOST if _aligned(own ^ filled | theirs) else _NO_WIN


@kernel
def _playable(filled: int) -> int:
    return filled + _BOTTOM & _BOARD


@kernel
def _safe_moves(filled: int, dangers: int) -> int:
    """The moves after which the opponent, whose threats are `dangers`, cannot win at once."""
    moves = _playable(filled)
    forced = moves & dangers
    if forced & forced - 1:
        return 0
    return (forced or moves) & ~(dangers >> 1)


@kernel
def _threats(stones: int, filled: int) -> int:
    """The empty cells that would complete a line."""
    cells = stones << 1 & stones << 2 & stones << 3
    for step in (6, 7, 8):
        before, after = stones << step & stones << 2 * step, stones >> step & stones >> 2 * step
        cells |= before & (stones << 3 * step | stones >> step) | after & (
            stones >> 3 * step | stones << step
        )
    return cells & _BOARD & ~filled


@kernel
def _aligned(stones: int) -> bool:
    lines = 0
    for step in (1, 6, 7, 8):
        pairs = stones & stones >> step
        lines |= pairs & pairs >> 2 * step
    return lines != 0


@kernel
def _count(cells: int) -> int:
    count = 0
    while cells:
        cells &= cells - 1
        count += 1
    return count


@kernel
def _mirror(cells: int) -> int:
    image = 0
    for column in range(COLUMNS):
        image = image << 7 | cells >> 7 * column & 127
    return image


@kernel
def _key(own: int, filled: int, ply: int) -> int:
    """49 bits that no other position has: the mover's stones, and a mark on top of each column."""
    key = own + filled + _BOTTOM
    return min(key, _mirror(key)) if ply <= _LAST_MIRRORED_PLY else key


@kernel
def _bucket(table: Array, key: int) -> int:
    return key * 0x1E3779B97F4A7C15 >> 36 & len(table) - 2


@kernel
def _probe(table: Array, key: int) -> int:
    """An entry is the whole key, then 10 bits of the work that it took, then 4 of facts."""
    slot = _bucket(table, key)
    costly, recent = table[slot], table[slot + 1]
    return int((costly if costly >> 14 == key else 0) | (recent if recent >> 14 == key else 0)) & 15


@kernel
def _store(table: Array, key: int, facts: int, nodes: int) -> None:
    """Of a bucket's two entries, the first keeps what took most work and the second what came last."""
    slot, work = _bucket(table, key), min(nodes, 1023)
    entry, costly = key << 14 | work << 4 | facts | _probe(table, key), table[slot]
    if costly >> 14 == key:
        table[slot] = max(entry, costly) | entry & 15
    elif work >= costly >> 4 & 1023:
        table[slot], table[slot + 1] = entry, costly
    else:
        table[slot + 1] = entry


@kernel
def _look_up(book: Array, own: int, filled: int) -> int:
    """The book's facts on a position of 12 stones; none if it leaves the position out.

    A record is a big-endian signed 32-bit code, in ascending order, and a signed byte that is
    positive if the mover wins. Only one of each pair of mirror images is there.
    """
    for code in (_code(own, filled), _code(_mirror(own), _mirror(filled))):
        low, high = 0, len(book) // 5
        while low < high:
            middle = (low + high) // 2
            found = np.int64(np.int8(book[5 * middle]))
            for byte in range(1, 4):
                found = found << 8 | np.int64(book[5 * middle + byte])
            if found == code:
                score = np.int8(book[5 * middle + 4])
                return _WON if score > 0 else _LOST if score < 0 else _DRAWN
            low, high = (middle + 1, high) if found < code else (low, middle)
    return 0


@kernel
def _code(own: int, filled: int) -> int:
    """Column by column from the bottom: 10 for the mover's stone, 11 for the other's, 0 to end a column."""
    code = 0
    for column in range(COLUMNS):
        cell = 1 << 7 * column
        while filled & cell:
            code, cell = code << 2 | (2 if own & cell else 3), cell << 1
        code <<= 1
    return int(np.int32(code << 1))
