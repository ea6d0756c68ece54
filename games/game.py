"""The batched interface that everything upstream sees, however a game's rules are run."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from games.compatibility import renamed_fields, renamed_methods
from games.errors import RulesError, UserError, format_moves
from games.identity import Identity
from games.notation import typeable
from games.payoffs import by_seat
from games.rules import CHANCE, TERMINAL
from games.spec import GameSpec
from games.spec import Symmetries as Symmetries

T = TypeVar("T")

Array: TypeAlias = NDArray[Any]
States: TypeAlias = NDArray[Any]
"""[batch, ...]: opaque, but indexed, assigned and concatenated along the first axis like any array."""


@renamed_fields(chances="probs")
class Moves(NamedTuple):
    """Every move out of a batch of states, ordered by state and then by move."""

    rows: Array  # [moves] which state
    moves: Array  # [moves] action or chance outcome
    probs: Array  # [moves] probability of a chance outcome; 0 for an action


@renamed_methods(
    chances="chance_outcomes",
    names="information_state_strings",
    positions="state_hashes",
    roll="sample_outcomes",
)
class Game(ABC):
    """Rules applied to many states at once.

    A simultaneous move is one move for each seat, in order, and no seat can see those before its own.
    `legal`, `keys`, `names` and `observe` take states where a player is to move, and speak for
    that player.
    """

    identity: Identity  # set by `load_game`
    spec: GameSpec = GameSpec()
    actions: int
    players: int = 2
    scalar: bool = True  # `payoff` gives every seat's result: there is one player, or two with a constant sum
    hidden: bool = False  # some of the state is private to a player
    markov: bool = True  # history does not matter, so equal positions are merged
    simultaneous: bool = False
    stochastic: bool = False  # has chance moves, beside any `idle_moves`
    idle_moves: int = 0  # chance's first moves, which seed a simulator that was never seen to use its seed
    graded: bool = False  # payoffs have sizes (poker), not only win, draw and loss
    payoff_sum: float = 0.0  # of a constant-sum game's own payoffs; `payoff` counts from half of it
    observation_size: int = 0  # 0 where the game gives a network nothing to look at
    has_evaluation: bool = True  # `evaluation` says something of an unfinished game
    forward_only: bool = False  # a simulator that cannot copy a state, so that nothing may search it
    inexact: str | None = None  # why it is never compiled, whatever its size: "it lacks perfect recall"
    _factorisation: Any = None  # set by `load_game`, and read by `factorisation_of`

    @property
    def name(self) -> str:
        return self.identity.name

    @cached_property
    def teams(self) -> tuple[tuple[int, ...], ...]:
        """The seats of each side, by their first. Without teams, each seat is a side."""
        teams = self.spec.teams or [[seat] for seat in range(self.players)]
        return tuple(sorted(tuple(sorted(map(int, team))) for team in teams))

    @property
    def side_count(self) -> int:
        """How many teams or lone seats compete. With 1 there is a score, and no contest."""
        return len(self.teams)

    def side_of(self, seat: int) -> int:
        """Its place in `teams`."""
        return next(side for side, team in enumerate(self.teams) if seat in team)

    @property
    def first_seats(self) -> tuple[int, ...]:
        """Of each side."""
        return tuple(team[0] for team in self.teams)

    @property
    def scores_capped(self) -> bool:
        """Whether a game that the move limit ends has the payoffs of its last position, and not 0."""
        return self.spec.score_capped or self.spec.intermediate_rewards or self.side_count == 1

    @property
    def observation_shape(self) -> tuple[int, ...]:
        """(planes, rows, columns) where an observation is a flattened board; else (observation_size,)."""
        board = self.spec.board
        return (
            tuple(board) if board and math.prod(board) == self.observation_size else (self.observation_size,)
        )

    @cached_property
    def board_shape(self) -> tuple[int, ...] | None:
        """(planes, rows, columns) of the board that an observation starts with, if it does."""
        shape = tuple(self.spec.board or self.observation_shape)
        return shape if len(shape) == 3 else None

    @abstractmethod
    def start(self, count: int) -> States: ...

    @abstractmethod
    def turn(self, states: States) -> Array:
        """int8 [batch]: the seat to move, CHANCE or TERMINAL."""

    @abstractmethod
    def legal(self, states: States) -> Array:
        """bool [batch, actions]: true where the action may be played."""

    @abstractmethod
    def step(self, states: States, moves: Array) -> States:
        """New states. The moves must be legal."""

    @abstractmethod
    def chance_outcomes(self, states: States) -> Moves:
        """The possible outcomes of CHANCE states."""

    @abstractmethod
    def payoff(self, states: States) -> Array:
        """float64 [batch]: what the first seat has won so far; in most games 0 until the end.

        It is refused unless the game is `scalar`, so that nobody takes its negative for another seat's.
        """

    def returns(self, states: States) -> Array:
        """float64 [batch, players]: what each seat has won so far. A game that is not `scalar` defines it."""
        return by_seat(self.payoff(states), self.players)

    def payoff_of(self, states: States, seats: Array | int) -> Array:
        """float64 [batch]: what one seat, or each state's own, has won so far."""
        if self.scalar:
            return np.asarray(self.payoff(states) * (1 - 2 * seats) + 0.0)
        return np.asarray(self.returns(states)[np.arange(len(states)), seats])

    def require_scalar(self, subject: str = "this") -> None:
        if not self.scalar:
            raise UserError(f"{subject} needs {two_player_zero_sum(self)}")

    @abstractmethod
    def keys(self, states: States) -> Array:
        """uint64 [batch]: a lasting hash of the seat and its information state."""

    @abstractmethod
    def information_state_strings(self, states: States) -> list[str]:
        """Information states as text."""

    @abstractmethod
    def observe(self, states: States) -> Array:
        """float32 [batch, observation_size]."""

    @abstractmethod
    def state_hashes(self, states: States) -> Array:
        """uint64 [batch], for any state: equal where states are one node of the game's graph."""

    @abstractmethod
    def render(self, states: States) -> list[str]:
        """Any state in full, hidden parts included, for a person."""

    def view(self, state: States, seat: int) -> str | None:
        """All that a seat may see, for a person: when it is to move or, if the rules can say, at the end."""
        if not self.hidden:
            return self.render(state)[0]
        if draw := self.spec.view:
            return str(self.map_states(lambda own: draw(own, seat), state)[0])
        return (
            f"You know: {self.information_state_strings(state)[0]}" if self.turn(state)[0] == seat else None
        )

    def joint(self, states: States) -> Array:
        """bool [batch]: true where the first seat is about to make its part of a simultaneous move."""
        return np.zeros(len(states), bool)

    def symmetries(self) -> Symmetries:
        return self.spec.permutations(self.observation_size, self.actions)

    def capped(self, states: States) -> Array:
        """bool [batch], for any state: true where the move limit ended the game."""
        return np.zeros(len(states), bool)

    def evaluation(self, states: States) -> Array:
        """float64 [batch], for unfinished states: the rules' own guess at the first seat's payoff."""
        return self.payoff(states)

    def evaluations(self, states: States) -> Array:
        """float64 [batch, players]: the same guess for every seat."""
        return by_seat(self.evaluation(states), self.players) if self.scalar else self.returns(states)

    @property
    def cell_kinds(self) -> int:
        """How many things `cells` tells apart. Only if the game has a board."""
        assert self.board_shape
        return self.board_shape[0] + 1

    def cells(self, states: States) -> Array:
        """uint8 [batch, cells], for n-tuples: 1 + the first plane that is not 0 in each cell, or else 0."""
        assert self.board_shape
        planes, area = self.board_shape[0], math.prod(self.board_shape[1:])
        marked = self.observe(states)[:, : planes * area].reshape(len(states), planes, area) != 0
        cells = np.zeros((len(states), area), np.uint8)
        for plane in reversed(range(planes)):
            np.putmask(cells, marked[:, plane], plane + 1)
        return cells

    def move_names(self, states: States, moves: Array) -> list[str]:
        """The name of each state's move, or its number if it has none."""
        if self.spec.move_name:
            named = (self.legal_names(states[row : row + 1]) for row in range(len(states)))
            return [names.get(move, str(move)) for names, move in zip(named, moves.tolist(), strict=True)]
        names, turns = self.spec.action_names or (), self.turn(states).tolist()
        return [
            names[move].strip() if turn >= 0 and 0 <= move < len(names) else str(move)
            for turn, move in zip(turns, moves.tolist(), strict=True)
        ]

    def legal_names(self, state: States) -> dict[int, str]:
        """The name of every action or chance outcome of one state, by its number."""
        moves, name, mover = self.moves(state).moves, self.spec.move_name, int(self.turn(state)[0])
        if name is None:
            names = self.move_names(np.repeat(state, len(moves), axis=0), moves)
            return dict(zip(moves.tolist(), names, strict=True))
        [given] = self.map_states(lambda own: {m: name(own, mover, m) for m in moves.tolist()}, state)
        if wrong := [each for each in given.values() if not isinstance(each, str)]:
            raise UserError(f"move_name() gave {wrong[0]!r}, not text")
        return typeable(given)

    def format_line(self, moves: Sequence[int], start: States | None = None) -> str:
        """Moves by name, as `parse_moves` reads them. All but the last must be legal."""
        if not (self.spec.action_names or self.spec.move_name):
            return format_moves(moves)
        state, names = self.start(1) if start is None else start, []
        for played, move in enumerate(moves):
            state = self.step(state, np.array([moves[played - 1]])) if played else state
            names += self.move_names(state, np.array([move]))
        return format_moves(names)

    def map_states(self, function: Callable[[Any], T], states: States) -> list[T]:
        """Call one of the `spec`'s functions on each state, in the form that the rules' author knows."""
        return [function(state) for state in states]

    def state_from(self, value: Any) -> States:
        """[1]: the state that the rules' author knows as `value`."""
        return np.asarray(value)[None]

    def to_text(self, states: States) -> list[str]:
        """Only if the `spec` has a text form."""
        assert self.spec.to_text
        return list(map(str, self.map_states(self.spec.to_text, states)))

    def from_text(self, text: str) -> States:
        """[1]: the position that `to_text` writes so. A move limit counts from there."""
        if not (read := self.spec.from_text):
            raise UserError(f"{self.name} has no text form for a position; give the moves that lead to it")

        def attempt(_: Any) -> Any:
            try:
                return read(text.strip())
            except ValueError as error:
                return error

        [value] = self.map_states(attempt, self.start(1))  # which guards the author's code
        if isinstance(value, ValueError):
            raise UserError(f"{text!r} is not a position: {value}")
        return self.state_from(value)

    def ownership(self, finals: States) -> Array:
        """float32 [batch, cells]: whose each cell is, from 1 to -1. Only if the `spec` has ownership."""
        return self._by_cell("ownership", finals)

    def stones_of(self, states: States) -> Array:
        """float32 [batch, cells], for any state: 1, -1 or 0. Only if the `spec` has stones."""
        return self._by_cell("stones", states)

    def _by_cell(self, part: str, states: States) -> Array:
        assert self.spec.board
        owners, cells = self.map_states(getattr(self.spec, part), states), math.prod(self.spec.board[1:])
        if any(np.size(each) != cells or not (np.abs(each) <= 1).all() for each in owners):
            raise UserError(f"{part}() must give {cells} numbers from -1 to 1, one for each cell")
        return np.array(owners, np.float32).reshape(len(states), cells)

    def measures(self, finals: States) -> dict[str, Array]:
        """float64 [batch], by name. Only if the `spec` has measures."""
        assert self.spec.measures
        found = self.map_states(self.spec.measures, finals)
        for figures in found:
            if not (
                isinstance(figures, Mapping)
                and figures.keys() == found[0].keys()
                and all(isinstance(name, str) and name.isidentifier() and name != "score" for name in figures)
                and all(isinstance(x, Real | np.bool_) and math.isfinite(x) for x in figures.values())
            ):
                raise UserError(
                    "measures() must give a dict of finite numbers, by the same names in every game: "
                    f"identifiers other than `score`. It gave {figures!r}"
                )
        return {name: np.array([figures[name] for figures in found], np.float64) for name in found[0]}

    def sample_outcomes(self, states: States, rng: np.random.Generator) -> Array:
        """[batch]: an outcome drawn for each CHANCE state."""
        rows, outcomes, probs = self.chance_outcomes(states)
        # Each state's chances sum to 1, so state i owns the stretch from i to i + 1.
        drawn = np.searchsorted(np.cumsum(probs), np.arange(len(states)) + rng.random(len(states)))
        bounds = np.searchsorted(rows, np.arange(len(states) + 1))
        return outcomes[np.clip(drawn, bounds[:-1], bounds[1:] - 1)]

    def moves(self, states: States) -> Moves:
        """Every action or chance outcome of any states."""
        turn = self.turn(states)
        deciding, rolling = np.flatnonzero(turn >= 0), np.flatnonzero(turn == CHANCE)
        rows, actions = np.nonzero(self.legal(states[deciding]))
        decisions = Moves(deciding[rows], actions, np.zeros(len(rows)))
        if not len(rolling):
            return decisions
        rolls = self.chance_outcomes(states[rolling])
        merged = Moves(
            *map(np.concatenate, zip(decisions, rolls._replace(rows=rolling[rolls.rows]), strict=True))
        )
        order = np.argsort(merged.rows, kind="stable")
        return Moves(*(column[order] for column in merged))

    def random_moves(self, states: States, rng: np.random.Generator) -> Array:
        """[batch]: a uniform action, or a drawn outcome, for each unfinished state."""
        rolling = self.turn(states) == CHANCE
        moves = np.empty(len(states), np.int64)
        legal = self.legal(states[~rolling])
        moves[~rolling] = np.where(legal, rng.random(legal.shape), -1).argmax(axis=1)
        if rolling.any():
            moves[rolling] = self.sample_outcomes(states[rolling], rng)
        return moves

    def playouts(self, states: States, rng: np.random.Generator) -> Array:
        """float64 [batch]: the first seat's payoff after uniformly random play to the end."""
        return self.payoff(self.play_out(states, rng))

    def play_out(self, states: States, rng: np.random.Generator) -> States:
        """The final states of uniformly random play."""
        finals, live = states.copy(), np.arange(len(states))
        while len(live):
            over = self.turn(states) == TERMINAL
            finals[live[over]] = states[over]
            states, live = states[~over], live[~over]
            states = self.step(states, self.random_moves(states, rng))
        return finals

    def replay(self, moves: Sequence[int], start: States | None = None) -> States:
        """[1]: the state after these moves. An illegal one is named, with the legal ones."""
        state = self.start(1) if start is None else start
        for played, move in enumerate(moves):
            if not self._allows(state, move):
                raise self.illegal(self.move_names(state, np.array([move]))[0], moves[:played], start)
            state = self.step(state, np.array([move]))
        return state

    def _allows(self, state: States, move: int) -> bool:
        """As `moves` would say, in a fifth of the time."""
        if (turn := self.turn(state)[0]) >= 0:
            return 0 <= move < self.actions and bool(self.legal(state)[0, move])
        return bool(turn == CHANCE) and move in self.chance_outcomes(state).moves.tolist()

    def illegal(self, name: str, after: Sequence[int], start: States | None = None) -> UserError:
        """The error for a move that cannot follow some legal ones."""
        allowed = self.legal_names(self.replay(after, start)).values()
        why = f"legal moves: {format_moves(allowed)}" if allowed else "the game is over"
        where = f"after {self.format_line(after, start)}" if len(after) else "at the start"
        numbered = (
            name.isdecimal() and allowed and self.spec.action_names and not all(map(str.isdecimal, allowed))
        )
        return UserError(
            f"move {name} is illegal {where}; {why}" + "; as numbers, moves count from 0" * bool(numbered)
        )


def two_player_zero_sum(game: Game) -> str | None:
    """Completes "it needs ...", unless the game has just two players whose payoffs have a constant sum."""
    if game.players != 2:
        return f"two players, and {game.name} has {'one' if game.players == 1 else game.players}"
    return None if game.scalar else f"payoffs with a constant sum, which {game.name} does not promise"


def endless(moves: Sequence[int]) -> RulesError:
    return RulesError("endless play: from here the players can keep the game going for ever", moves)
