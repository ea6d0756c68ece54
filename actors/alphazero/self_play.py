"""AlphaZero's games: a player that explores as it searches, and the record of what its searches found."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from actors.alphazero.gumbel import wins_at_once
from actors.alphazero.players import PolicyValue
from actors.alphazero.value_head import as_outputs
from actors.players.player import Choice, Player
from actors.rollouts.episodes import Episodes
from games.common.jit import kernel
from games.game import Array, Game, States
from games.rules import CHANCE, TERMINAL

_SEARCH = -1  # in place of a move, where a line ends
_TRIES = 8  # for each move of a line


class OpeningBook(NamedTuple):
    """A book of random lines, each of 0 to `longest` moves. It is drawn where it is used.

    Players see positions and not how many moves led to them, so a book is what lets an opening end.
    """

    lines: int
    longest: int
    seed: int
    quiet: bool = False  # no move leaves a win in one, so that long lines end in games that are still open

    def moves(self, game: Game, states: States, rng: np.random.Generator) -> Array:
        """[batch]: the next move of a line through each state; `_SEARCH` if it ends, or there is none."""
        book, moves = _book(game, self)
        positions = game.state_hashes(states)
        first, end = book.searchsorted(positions), book.searchsorted(positions, "right")
        drawn = first + (rng.random(len(states)) * (end - first)).astype(np.int64)
        return np.where(first < end, moves.take(drawn, mode="clip"), _SEARCH)


@lru_cache(maxsize=4)
def _book(game: Game, openings: OpeningBook) -> tuple[Array, Array]:
    """Every position of every line, ascending, and the move made there."""
    rng = np.random.default_rng(openings.seed)
    states, left = game.start(openings.lines), rng.integers(openings.longest + 1, size=openings.lines)
    plies = []
    while len(states):
        while (rolling := game.turn(states) == CHANCE).any():
            states[rolling] = game.step(states[rolling], game.sample_outcomes(states[rolling], rng))
        going = game.turn(states) != TERMINAL
        states, left = states[going], left[going]
        moves = np.full(len(states), _SEARCH)
        moves[left > 0] = _random_moves(game, states[left > 0], openings.quiet, rng)
        plies.append((game.state_hashes(states), moves))
        going = moves != _SEARCH
        states, left = game.step(states[going], moves[going]), left[going] - 1
    positions, moves = map(np.concatenate, zip(*plies, strict=True))
    order = np.argsort(positions, kind="stable")
    return positions[order], moves[order]


def _random_moves(game: Game, states: States, quiet: bool, rng: np.random.Generator) -> Array:
    """[batch]: a random move that does not end the game; `_SEARCH` if no fit one is found."""
    moves, untried, rows = np.full(len(states), _SEARCH), game.legal(states), np.arange(len(states))
    for _ in range(_TRIES):
        rows = rows[untried[rows].any(axis=1)]
        tried = (untried[rows] * (1 + rng.random((len(rows), game.actions)))).argmax(axis=1)
        untried[rows, tried] = False
        after = game.step(states[rows], tried)
        fit, deciding = game.turn(after) != TERMINAL, game.turn(after) >= 0
        if quiet:
            fit[deciding] = ~wins_at_once(game, after[deciding], game.legal(after[deciding]))
        moves[rows[fit]], rows = tried[fit], rows[~fit]
    return moves


@dataclass(frozen=True, eq=False)
class SelfPlayPlayer(Player):
    """Follows the book, and out of it samples a move by Gumbel search, noting the policy and value found.

    The value is the mover's in a scalar game, and otherwise there is one for every seat.
    """

    network: PolicyValue
    simulations: int
    value_scale: float
    openings: OpeningBook
    bfloat16: bool

    def act(self, game: Game, states: States, rng: np.random.Generator) -> Choice:
        actions = self.openings.moves(game, states, rng)
        policies = np.zeros((len(states), game.actions), np.float32)
        values = np.zeros(len(states) if game.scalar else (len(states), game.players), np.float32)
        if len(rows := np.flatnonzero(actions == _SEARCH)):
            noise = rng.gumbel(size=(len(rows), game.actions))
            found = self.network.search(
                game, states[rows], self.simulations, self.value_scale, noise, self.bfloat16
            )
            actions[rows], policies[rows] = found.actions, found.policies
            values[rows] = found.values if game.scalar else found.vectors
        notes = {"policy": policies, "value": values * self.network.unit}
        return Choice(actions, np.full(len(states), np.nan), notes)


class SearchTargets(NamedTuple):
    states: States  # [searches]
    policies: Array  # float32 [searches, actions]
    values: Array  # [searches] the payoff that the mover had yet to win; unless scalar, [searches, sides]
    largest: float  # payoff of any of the games, in size
    owners: Array | None = None  # float16 [searches, cells] at the end of the game: 1 for the mover's


@dataclass(frozen=True)
class RecordSearches:
    """The searches of a `SelfPlayPlayer`. A value target is the λ-return of its later searches' values."""

    value_lambda: float  # 1 for the result of the game; 0 for the search's own value
    ownership: bool = False

    def record(self, game: Game, episodes: Episodes, recorded: Array) -> SearchTargets:
        turns, payoffs = episodes.turns, game.returns(episodes.finals)
        policies = episodes.notes.get("policy", np.zeros((len(turns), game.actions), np.float32))
        games = np.repeat(np.arange(len(payoffs)), np.diff(episodes.first))
        own = recorded[games, turns] & (turns != CHANCE)
        searched, noted = own & policies.any(axis=1), episodes.notes.get("value", 0)
        states, owners = episodes.states[searched], None

        def returns(seat: int, values: Array) -> Array:
            ends, booked = payoffs[:, seat].copy(), own & ~searched
            found = _returns(episodes.first, values, searched, booked, ends, self.value_lambda)
            return found.compress(searched)

        if game.scalar:
            signs = 1.0 - 2 * turns
            to_win = signs[searched] * (returns(0, signs * noted) - game.payoff(states))
            if self.ownership:
                cells = game.ownership(episodes.finals)[games[searched]]
                owners = (cells * signs[searched, None]).astype(np.float16)
        else:
            values = np.zeros((game.players, len(turns))) + np.transpose(noted)
            finals = np.column_stack([returns(seat, each) for seat, each in enumerate(values)])
            to_win = as_outputs(game, finals - game.returns(states), turns[searched])
        if game.spec.intermediate_rewards:
            # More may be left to win than is won in all. It is weighed against exact rewards, so it must
            # stay clear of the ends of tanh, which fall short.
            payoffs = 2 * np.concatenate([payoffs, payoffs[games[searched]] - game.returns(states)])
        return SearchTargets(states, policies[searched], to_win, np.abs(payoffs).max(), owners)


@kernel
def _returns(
    first: Array, values: Array, searched: Array, booked: Array, payoffs: Array, weight: float
) -> Array:
    """[steps], all for one seat. What follows a move from the book says nothing of what came before."""
    returns = np.zeros(len(values))
    for game, later in enumerate(payoffs):
        cut = False
        for step in range(first[game + 1] - 1, first[game] - 1, -1):
            if searched[step]:
                returns[step] = later = values[step] + (0 if cut else weight) * (later - values[step])
            cut = booked[step] or (cut and not searched[step])
    return returns
