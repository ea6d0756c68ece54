"""An environment behind the batched interface, whose states are values although the environment's are not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from games.backends.interpreted import raised
from games.backends.native import hash_rows
from games.backends.pettingzoo.runners import AECRunner, ParallelRunner, Runner
from games.backends.pettingzoo.seats import Breach, seats_of
from games.common.hashing import hash_text
from games.encoding import Encoding
from games.errors import RulesError, UserError, format_moves
from games.game import Array, Game, Moves, States
from games.plugins.seeding import seeded
from games.plugins.watchdog import QUICK, timed
from games.rules import CHANCE, MAX_MOVES, TERMINAL
from games.spec import GameSpec, spec_of

# A game starts with chance drawing the digits of its seed. They are numbered from the base, so that a list of
# actions alone is not taken for a seed.
SEED_MOVES, SEED_BASE = 3, 1000
SEEDING = "a game begins with three moves of chance from 1000 to 1999, and 1007,1000,1000 is reset(seed=7)"


@dataclass(slots=True, eq=False)
class Snapshot:
    """A position. Only the newest of a game has the environment, which it hands on when it is stepped."""

    line: list[int]  # shared with later snapshots, which append to it
    length: int  # how much of it leads here
    turn: int
    view: bytes  # the mover's, as `Layout` describes it
    returns: tuple[float, ...]
    joint: bool = False
    capped: bool = False
    runner: Runner | None = None

    @property
    def moves(self) -> list[int]:
        return self.line[: self.length]

    def matches(self, other: "Snapshot | Runner") -> bool:
        return (self.turn, self.view, self.returns) == (other.turn, other.view, other.returns)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Snapshot, (
            self.moves,
            self.length,
            self.turn,
            self.view,
            self.returns,
            self.joint,
            self.capped,
        )


class Environment(Game):
    """States are object arrays of `Snapshot`.

    Each game in progress has an environment of its own, and a finished game's is used again. Stepping a
    snapshot for the second time, or in another process, replays its game from the seed.
    """

    hidden = stochastic = forward_only = True
    markov = has_evaluation = False
    inexact = "it is a PettingZoo environment, whose states cannot be copied or enumerated"

    def __init__(
        self,
        create: Callable[[], Any],
        first: Any,
        teams: Sequence[Sequence[int]] | None = None,
        max_moves: int | None = None,
    ) -> None:
        """`first` is an environment that `create` made. `max_moves` counts the agents' moves."""
        self.seats, self.layout = seats_of(first)
        self.players, self.actions = self.layout.players, self.layout.actions
        self.observation_size, self.scalar = self.layout.observation_size, self.players == 1
        self.spec = GameSpec(
            teams=teams, intermediate_rewards=True, max_moves=max_moves and max_moves + SEED_MOVES
        )
        spec_of(self)
        self.create, self.parallel = create, isinstance(first, ParallelEnv)
        self.reseeders: list[Callable[[int], None]] = []  # of the global generators that it is seen to use
        self._runner_type = ParallelRunner if self.parallel else AECRunner
        self._idle: list[Runner] = [self._runner_type(first, self.seats)]

    def start(self, count: int) -> States:
        return np.full(count, Snapshot([], 0, CHANCE, b"", (0.0,) * self.players), object)

    def turn(self, states: States) -> Array:
        return np.array([state.turn for state in states.tolist()], np.int8)

    def joint(self, states: States) -> Array:
        if not self.parallel:
            return super().joint(states)
        return np.array([state.joint for state in states.tolist()], bool)

    def capped(self, states: States) -> Array:
        return np.array([state.capped for state in states.tolist()], bool)

    def legal(self, states: States) -> Array:
        return self.layout.legal(self._views(states))

    def observe(self, states: States) -> Array:
        batch = self._views(states).view(np.float32)[:, : self.observation_size].copy()
        if not np.isfinite(batch).all():
            state = states[np.isfinite(batch).all(axis=1).argmin()]
            raise RulesError(f"{self.seats[state.turn].agent} observed NaN or infinity", state.moves)
        return batch

    def keys(self, states: States) -> Array:
        return hash_rows(self._views(states).view(np.uint64))

    def information_state_strings(self, states: States) -> list[str]:
        return [
            f"{' '.join(f'{x:.9g}' for x in seen)}; legal: {format_moves(np.flatnonzero(legal))}"
            for seen, legal in zip(self.observe(states).tolist(), self.legal(states), strict=True)
        ]

    def state_hashes(self, states: States) -> Array:
        lines = ((state.length, state.moves[self.idle_moves :]) for state in states.tolist())
        return np.array([hash_text(str(line)) for line in lines], np.uint64)

    def chance_outcomes(self, states: States) -> Moves:
        rows, digits = np.divmod(np.arange(len(states) * SEED_BASE), SEED_BASE)
        return Moves(rows, SEED_BASE + digits, np.full(len(rows), 1 / SEED_BASE))

    def sample_outcomes(self, states: States, rng: np.random.Generator) -> Array:
        return SEED_BASE + (rng.random(len(states)) * SEED_BASE).astype(np.int64)

    def illegal(self, name: str, after: Sequence[int], start: States | None = None) -> UserError:
        if len(after) >= SEED_MOVES:
            return super().illegal(name, after, start)
        return UserError(f"move {name} is illegal there: {SEEDING}")

    def payoff(self, states: States) -> Array:
        self.require_scalar()
        return self.returns(states)[:, 0]

    def returns(self, states: States) -> Array:
        flat = [amount for state in states.tolist() for amount in state.returns]
        returns = np.array(flat, np.float64).reshape(-1, self.players)
        for team in self.teams if self.spec.teams else ():
            returns[:, team] = returns[:, team].mean(axis=1, keepdims=True)
        return returns

    def render(self, states: States) -> list[str]:
        """What the mover observes, since the environment's own picture is seldom text."""
        return [self._draw(states[row : row + 1]) for row in range(len(states))]

    def view(self, state: States, seat: int) -> str | None:
        return self._draw(state) if state[0].turn == seat else None

    def encoding(self) -> Encoding:
        own = (
            "the mover's observation without its `action_mask`, as `gymnasium.spaces.flatten` gives it, and "
            "then zeros if another agent's is longer"
        )
        return Encoding(
            "as the environment numbers them, less the `start` of the mover's Discrete space",
            "the network's input, and then the legal actions",
            [(self.layout.features, own), (self.players, "1 for the mover's place in `possible_agents`")],
            "the network's input as little-endian float32, then a byte for each action, which is 1 if it is "
            "legal and else 0, padded with zeros to whole words",
        )

    @timed(QUICK)
    def step(self, states: States, moves: Array) -> States:
        snapshots: list[Snapshot] = states.tolist()
        if not any(state.length >= SEED_MOVES - 1 for state in snapshots):
            return np.fromiter(map(self._after, snapshots, moves.tolist()), object, len(snapshots))
        # Runs then repeat even if the environment draws from a global generator too seldom to be seen to.
        with seeded(f"{snapshots[0].line[:SEED_MOVES]}{snapshots[0].length}"):
            return np.fromiter(map(self._after, snapshots, moves.tolist()), object, len(snapshots))

    def _after(self, state: Snapshot, move: int) -> Snapshot:
        runner, state.runner, length = state.runner, None, state.length + 1
        line = state.line if runner else state.moves
        line.append(move)
        if length < SEED_MOVES:
            return Snapshot(line, length, CHANCE, b"", state.returns)
        try:
            runner = runner or self._replay(state)
            self.play(runner, line, length)
        except Breach as breach:
            raise RulesError(str(breach), line) from None
        except BaseException as error:
            raise raised(error, tuple(line), f" in the game of reset(seed={seed_of(line)})") from None
        if runner.turn != TERMINAL and (length < (self.spec.max_moves or MAX_MOVES) or runner.choosing):
            return Snapshot(
                line, length, runner.turn, runner.view, runner.returns, runner.joint, False, runner
            )
        if runner.turn != TERMINAL and not self.spec.max_moves:
            raise RulesError(
                f"endless play: a game passed {MAX_MOVES:,} moves. Make the environment truncate its games, "
                "or give the option max_moves. The first moves follow",
                line[:100],
            )
        capped = runner.truncated or runner.turn != TERMINAL
        final = Snapshot(line, length, TERMINAL, b"", runner.returns, False, capped)
        self._idle.append(runner)
        return final

    def new_runner(self) -> Runner:
        return self._runner_type(self.create(), self.seats)

    def play(self, runner: Runner, line: list[int], length: int) -> None:
        """Make the last of a line's first `length` moves."""
        for reseed in self.reseeders:  # games take turns, and none may depend on what the others drew
            reseed(hash_text(f"{line[:SEED_MOVES]}{length}") >> 32)
        if length == SEED_MOVES:
            runner.reset(seed_of(line))
        else:
            runner.step(line[length - 1])

    def _replay(self, state: Snapshot) -> Runner:
        """An environment in that position, or any one if the seed is not complete."""
        runner = self._idle.pop() if self._idle else self.new_runner()
        if state.length < SEED_MOVES:
            return runner
        for length in range(SEED_MOVES, state.length + 1):
            self.play(runner, state.line, length)
            if runner.turn == TERMINAL:
                break
        if not state.matches(runner):
            raise unrepeatable(state.moves)
        return runner

    def _views(self, states: States) -> Array:
        """uint8 [batch, width]."""
        joined = b"".join([state.view for state in states.tolist()])
        return np.frombuffer(joined, np.uint8).reshape(len(states), self.layout.width)

    def _draw(self, state: States) -> str:
        if (turn := state[0].turn) >= 0:
            return f"{self.seats[turn].agent} observes\n{self.seats[turn].draw(self.observe(state)[0])}"
        if turn == CHANCE:
            return "The seed is being drawn."
        won = (f"{seat.agent} {x:g}" for seat, x in zip(self.seats, self.returns(state)[0], strict=True))
        return f"The game is over: {', '.join(won)}"


def seed_of(line: Sequence[int]) -> int:
    return sum(move % SEED_BASE * SEED_BASE**place for place, move in enumerate(line[:SEED_MOVES]))


def unrepeatable(line: Sequence[int]) -> RulesError:
    return RulesError(
        f"not repeatable: reset(seed={seed_of(line)}) and the same actions gave two different games. Make "
        "reset() seed every generator from its `seed` and forget the last game, and let no two environments "
        "share what they change",
        line,
    )
