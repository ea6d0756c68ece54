"""What a game may say about itself beyond its rules."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.errors import UserError, unknown
from games.notation import reads_as_numbers

# Which of `grid_symmetries` each name stands for.
_GROUPS = {"mirror": [0, 1], "half-turn": [0, 3], "rectangle": [0, 1, 2, 3], "square": list(range(8))}
_GRIDS = ("squares", "hexagons", "points")
_MOST_TUPLES = 1 << 10
_IMAGES = (
    "the identity",
    "the swap of left and right",
    "the swap of top and bottom",
    "the half-turn",
    "the swap of rows and columns",
    "the quarter-turn to the left",
    "the quarter-turn to the right",
    "the flip about the other diagonal",
)


class Symmetries(NamedTuple):
    """Turnings and flippings that leave the rules as they are, the identity first.

    Under symmetry s, an observation becomes `observation[observations[s]]`, and anything indexed
    by action, such as a policy or a mask, becomes `policy[actions[s]]`.
    """

    observations: NDArray[Any]  # [symmetries, observation_size]
    actions: NDArray[Any]  # [symmetries, actions]


@dataclass(frozen=True, eq=False, kw_only=True)
class GameSpec:
    """Give it to your rules as their `spec`. Every part is optional, and `selfplay check` tests each."""

    board: tuple[int, int, int] | None = None
    """(planes, rows, columns) of the start of an observation. Any further numbers are about no one cell."""

    symmetries: str | Symmetries | None = None
    """`mirror` (left and right), `half-turn`, `rectangle` or `square`, or the permutations themselves.

    The names need a board, and actions that are its columns or that start with its cells, row by row.
    """

    action_names: Sequence[str] | None = None

    move_name: Callable[[Any, int, int], str] | None = None
    """From (state, mover, move), in place of `action_names`. The mover may be CHANCE. Names may repeat."""

    max_moves: int | None = None
    """A game is capped after this many moves, chance's included. It is worth a draw, but counted apart."""

    score_capped: bool = False
    """A capped game gets the payoffs of its last position instead, as a single player's always does."""

    to_text: Callable[[Any], str] | None = None
    """A state as one line, which `from_text` reads back. That refuses bad text by raising ValueError."""

    from_text: Callable[[str], Any] | None = None

    view: Callable[[Any, int], str] | None = None
    """From (state, player), in a game that hides something: what the player knows, as text for a person.

    It is asked about the player to move, and about either player of a finished game.
    """

    stones: Callable[[Any], Any] | None = None
    """For each cell of any state: 1 for the first player's stone, -1 for the second's, or else 0.

    A page draws these. Without it, the board's first two planes must be the two players' stones.
    """

    grid: str = "squares"
    """How a page draws the cells: `squares`, `hexagons` in a rhombus, or `points` with row 0 lowest."""

    ownership: Callable[[Any], Any] | None = None
    """For each cell of a finished game: 1 if it is the first player's, -1 if the second's, or else 0."""

    graded: bool = False
    """Wins differ in size. Say so if the larger ones are too rare for a few random games to show."""

    teams: Sequence[Sequence[int]] | None = None
    """The seats of each team, whose payoffs are always equal. One team of all makes a cooperative game."""

    intermediate_rewards: bool = False
    """Players are paid along the way, and the rules' payoffs are each one's total so far, in any state."""

    komi: float | None = None
    """The points that the second player is given. It is only passed on, to outside engines."""

    in_a_row: int | None = None
    """The game is won by so many stones in a line. The board's first two planes are the mover's stones and
    the opponent's, and an action is a cell, or a column that stones fall down."""

    tuples: Sequence[Sequence[int]] | None = None
    """Groups of the board's cells that suit an n-tuple network, which value learners then use by default."""

    afterstates: bool = False
    """A single player's every action is followed by chance or the end, and `observe` works before chance."""

    measures: Callable[[Any], Mapping[str, float]] | None = None
    """Named figures of a single player's finished game. Their means are logged for every member."""

    def validate(self, actions: int) -> None:
        """Refuse what is wrong on its face."""
        if self.board is not None and not (np.shape(self.board) == (3,) and all(map(_is_count, self.board))):
            raise UserError(f"spec: `board` must be (planes, rows, columns), not {self.board!r}")
        if self.max_moves is not None and not _is_count(self.max_moves):
            raise UserError(f"spec: `max_moves` must be a count from 1, not {self.max_moves!r}")
        if self.komi is not None and not (isinstance(self.komi, Real) and math.isfinite(self.komi)):
            raise UserError(f"spec: `komi` must be a number, not {self.komi!r}")
        if (self.to_text is None) != (self.from_text is None):
            raise UserError("spec: `to_text` and `from_text` need each other")
        if self.board is None and (self.ownership or isinstance(self.symmetries, str)):
            raise UserError("spec: `ownership` and named `symmetries` need a `board`")
        if self.grid not in _GRIDS:
            raise UserError(f"spec: {unknown('grid', str(self.grid), _GRIDS)}")
        if self.board is None and self.stones:
            raise UserError("spec: `stones` needs a `board`")
        if isinstance(self.symmetries, str) and self.symmetries not in _GROUPS:
            raise UserError(f"spec: {unknown('symmetry', self.symmetries, _GROUPS)}")
        if self.action_names is not None and self.move_name:
            raise UserError("spec: give `action_names` or `move_name`, not both")
        if self.board is None and (self.in_a_row is not None or self.tuples is not None):
            raise UserError("spec: `in_a_row` and `tuples` need a `board`")
        if self.board and self.in_a_row is not None:
            _validate_in_a_row(self.in_a_row, self.board, actions)
        if self.board and self.tuples is not None and (why := bad_tuples(self.tuples, self.board)):
            raise UserError(f"spec: {why}")
        if self.action_names is not None:
            _validate_names(self.action_names, actions)

    def symmetry_name(self, index: int) -> str:
        named = isinstance(self.symmetries, str)
        return _IMAGES[_GROUPS[str(self.symmetries)][index]] if named else f"symmetry {index}"

    def permutations(self, observation_size: int, actions: int) -> Symmetries:
        """`symmetries`, spelt out."""
        if self.symmetries is None:
            return Symmetries(np.arange(observation_size)[None], np.arange(actions)[None])
        if not isinstance(self.symmetries, str):
            return _validated(self.symmetries, observation_size, actions)
        assert self.board
        planes, rows, columns = self.board
        if math.prod(self.board) > observation_size:
            raise UserError(
                f"spec: the board {self.board} is more than the {observation_size} observed numbers"
            )
        if self.symmetries == "square" and rows != columns:
            raise UserError(f"spec: a board of {rows}×{columns} is no square; try the symmetries 'rectangle'")
        cells = grid_symmetries(rows, columns)[_GROUPS[self.symmetries]]
        if actions >= rows * columns:
            moved = cells
        elif actions == columns and self.symmetries == "mirror":
            moved = cells[:, :columns]
        else:
            raise UserError(
                f"spec: the {actions} actions are not the board's cells, so how a symmetry moves them is "
                "unknown; give `symmetries` as Symmetries(observations, actions)"
            )
        return Symmetries(
            _extended(across_planes(cells, planes), observation_size), _extended(moved, actions)
        )


def spec_of(rules: Any) -> GameSpec:
    """Rules written before there was a `GameSpec` may use the name `spec` for something of their own."""
    spec = getattr(rules, "spec", None)
    if not isinstance(spec, GameSpec):
        return GameSpec()
    spec.validate(rules.actions)
    if (spec.afterstates or spec.measures) and getattr(rules, "players", 2) != 1:
        raise UserError("spec: `afterstates` and `measures` are for games of one player")
    if spec.teams is not None:
        _validate_teams(spec.teams, getattr(rules, "players", 2))
    return spec


def is_scalar(rules: Any) -> bool:
    """Whether the first seat's payoff gives the result: there is one player, or two with a constant sum."""
    players, teams = getattr(rules, "players", 2), spec_of(rules).teams
    rivals = players == 2 and (teams is None or len(teams) == 2)
    return bool(players == 1 or (rivals and getattr(rules, "payoff_sum", 0) is not None))


def bad_tuples(tuples: Sequence[Sequence[int]], board: Sequence[int]) -> str | None:
    """Why they are not tuples of this board's cells."""
    if not 1 <= len(tuples) <= _MOST_TUPLES:
        return f"there must be from 1 to {_MOST_TUPLES:,} tuples, not {len(tuples):,}"
    known = range(math.prod(board[1:]))
    for cells in tuples:
        if np.ndim(cells) != 1 or not 0 < len(cells) == len(set(cells).intersection(known)):
            return (
                f"a tuple names distinct cells from 0 to {known[-1]}, and one is {np.array(cells).tolist()}"
            )
    return None


def grid_symmetries(rows: int, columns: int) -> NDArray[Any]:
    """[4 or 8, cells]: the cell that each cell shows once the grid is turned or flipped.

    The first is the identity and the second swaps left and right.
    """
    grid = np.arange(rows * columns).reshape(rows, columns)
    images = [grid, grid[:, ::-1], grid[::-1], grid[::-1, ::-1]]
    if rows == columns:
        images += [image.T for image in images]
    return np.stack([image.ravel() for image in images])


def across_planes(cells: NDArray[Any], planes: int) -> NDArray[Any]:
    """Permutations of cells [n, cells] as permutations of flattened planes [n, planes * cells]."""
    return np.concatenate([cells + plane * cells.shape[1] for plane in range(planes)], axis=1)


def _extended(permutations: NDArray[Any], length: int) -> NDArray[Any]:
    """With the places past their end left as they are."""
    whole = np.tile(np.arange(length), (len(permutations), 1))
    whole[:, : permutations.shape[1]] = permutations
    return whole


def _validated(given: Any, observation_size: int, actions: int) -> Symmetries:
    try:
        found = Symmetries(*(np.array(part, np.int64) for part in given))
    except (TypeError, ValueError):
        raise UserError("spec: `symmetries` must be a name, or Symmetries(observations, actions)") from None
    for (name, rows), length in zip(found._asdict().items(), (observation_size, actions), strict=True):
        identity = np.arange(length)
        fits = rows.size and rows.shape == (*found.actions.shape[:1], length)
        if not (fits and (np.sort(rows) == identity).all() and (rows[0] == identity).all()):
            raise UserError(
                f"spec: each symmetry needs a permutation of 0 to {length - 1} for its {name}, and the first "
                "must be the identity"
            )
    return found


def _validate_teams(teams: Any, players: int) -> None:
    listed = isinstance(teams, Sequence) and all(isinstance(team, Sequence) and team for team in teams)
    seats = [seat for team in teams for seat in team] if listed else []
    if not (all(isinstance(seat, int | np.integer) for seat in seats) and sorted(seats) == [*range(players)]):
        raise UserError(
            f"spec: `teams` must list each seat from 0 to {players - 1} once, as in [(0, 2), (1, 3)], "
            f"not {teams!r}"
        )


def _validate_in_a_row(k: int, board: tuple[int, int, int], actions: int) -> None:
    planes, rows, columns = board
    if not (_is_count(k) and k <= max(rows, columns)):
        raise UserError(f"spec: `in_a_row` must be a count from 1 to {max(rows, columns)}, not {k!r}")
    if planes < 2 or actions not in (rows * columns, columns):
        raise UserError("spec: `in_a_row` needs two planes of stones, and an action for each cell or column")


def _validate_names(names: Sequence[str], actions: int) -> None:
    """Moves are typed in any case, in lists, and as numbers too."""
    if len(names) != actions:
        raise UserError(f"spec: there are {len(names)} `action_names` for {actions} actions")
    seen: dict[str, int] = {}
    for action, name in enumerate(names):
        if not (isinstance(name, str) and name.isprintable() and name.strip() and not set(name) & set(",;")):
            raise UserError(
                f"spec: action {action} is named {name!r}; use one line without commas or semicolons"
            )
        if "  " in name.strip():
            raise UserError(f"spec: action {action} is named {name!r}; part its words by single spaces")
        if reads_as_numbers(name) and name != str(action):
            raise UserError(f"spec: action {action} is named {name!r}, which reads as other actions' numbers")
        if (first := seen.setdefault(name.strip().casefold(), action)) != action:
            raise UserError(f"spec: actions {first} and {action} are both named {name!r}")


def _is_count(value: Any) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool) and bool(value > 0)
