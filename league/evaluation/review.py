"""Judges each move of a game: exactly where its position can be solved, and otherwise by a search."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from actors.alphazero.players import PolicyValue, SearchPolicy
from actors.opponents.minimax import action_values
from actors.players.player import Player, for_mover
from actors.search import cost
from actors.search.evaluation import leaf_values
from actors.search.players import imperfect_information
from actors.search.uct import UCT
from games.backends.interpreted import Interpreted
from games.capabilities import solver_of
from games.compilation.compiled import Compiled
from games.compilation.compiler import compile_game
from games.game import Array, Game, States
from league.evaluation.decisions import choices_and_values

_SECONDS = 1.0  # of searching one player's moves; the whole review takes about four times as long
_FEWEST, _MOST_GUIDED, _MOST_UCT = 50, 1000, 5000  # simulations
_NODES, _PYTHON_NODES, _BYTES = 100_000, 10_000, 1 << 25  # of an endgame that is solved
_NOTICEABLE, _BLUNDER = 0.15, 0.3  # of the stake; only an exact loss is told if it is smaller


class Judgement(NamedTuple):
    value: float  # the first seat's, before the move
    better: int | None  # than the move that was played
    loss: float  # what the move cost its player
    blunder: bool
    exact: bool


class Review(NamedTuple):
    judgements: dict[int, Judgement]  # by the move's place in the game
    method: str  # a sentence


def states_along(game: Game, moves: Sequence[int]) -> States:
    """[moves + 1], from the start. The moves must be legal."""
    states = [game.start(1)]
    for move in moves:
        states.append(game.step(states[-1], np.array([move])))
    return np.concatenate(states)


def review(game: Game, moves: Sequence[int], member: Player | None = None, first: int = 0) -> Review:
    """Of the moves from `first` on. A `member` that can search guides the search, which is otherwise UCT."""
    if secret := imperfect_information(game):
        return Review({}, f"Moves are not judged: with {secret}, a position has no value of its own.")
    if not game.scalar:
        return Review({}, "Moves are not judged, since that needs two players with a constant sum.")
    states, played = states_along(game, moves), np.array(moves, np.int64)
    plies = first + np.flatnonzero(game.turn(states[first:-1]) >= 0)
    solved = _solved(game, states, played, plies)
    guessed, exact = np.split(plies, [len(plies) - len(solved)])
    found = {
        ply: (row.max(), row.argmax(), row.max() - row[played[ply]], True)
        for ply, row in zip(exact.tolist(), solved, strict=True)
    }
    search, name = _search_for(game, member) if len(guessed) else (None, "")
    if search:
        columns = search.judge(game, states[guessed], played[guessed])
        found |= {ply: (*row, False) for ply, *row in zip(guessed.tolist(), *columns, strict=True)}
    sizes = [abs(game.payoff(states[-1:])[0]), *(abs(value) for value, *_ in found.values())]
    stake, judgements = max(sizes) if game.graded else max(*sizes, 1), {}
    for ply, (value, best, loss, is_exact) in sorted(found.items()):
        told = loss > stake * (1e-9 if is_exact else _NOTICEABLE)
        value = float(for_mover(game, states[ply : ply + 1], value)[0])
        blunder = bool(told and loss >= _BLUNDER * stake)
        judgements[ply] = Judgement(value, int(best) if told else None, float(loss * told), blunder, is_exact)
    return Review(judgements, _method(len(guessed), exact.tolist(), name))


@dataclass(frozen=True)
class _Search:
    player: Player

    def values(self, game: Game, states: States) -> Array:
        """The first seat's, as an `Evaluator` gives them."""
        return for_mover(game, states, self._search(game, states)[1])

    def judge(self, game: Game, states: States, played: Array) -> tuple[Array, Array, Array]:
        """The mover's values, the best moves, and the losses. Both moves are searched alike for those."""
        (best, values), losses = self._search(game, states), np.zeros(len(states))
        if len(rows := np.flatnonzero(best != played)):
            after = game.step(np.concatenate([states[rows]] * 2), np.append(best[rows], played[rows]))
            ideal, real = np.split(leaf_values(game, after, self), 2)
            losses[rows] = for_mover(game, states[rows], ideal - real)
        return values, best, losses

    def _search(self, game: Game, states: States) -> tuple[Array, Array]:
        chosen, values = choices_and_values(game, self.player, states, seed=0)
        assert values is not None
        return chosen.argmax(axis=1), values


def _search_for(game: Game, member: Player | None) -> tuple[_Search | None, str]:
    """And what to call it. A single player's score takes too long a search to estimate."""
    network = member.network if isinstance(member, SearchPolicy) else member
    if game.players == 1:
        return None, ""
    if isinstance(network, PolicyValue):
        affordable = (
            cost.most_guided(game, network.architecture.multiplications) * _SECONDS / cost.LONGEST_GAME
        )
        count = int(np.clip(affordable, _FEWEST, _MOST_GUIDED))
        count = max(count, 2 * member.simulations) if isinstance(member, SearchPolicy) else count
        return _Search(SearchPolicy(network, count)), f"the champion's search with {count:,} simulations"
    if (count := min(cost.most_simulations(game, _SECONDS), _MOST_UCT)) < _FEWEST:
        return None, ""
    return _Search(UCT(count)), f"UCT with {count:,} simulations"


def _solved(game: Game, states: States, moves: Array, plies: Array) -> Array:
    """[n, actions]: the exact action values at as many of the last `plies` as can be solved."""
    solver, values = solver_of(game), np.zeros((0, game.actions))
    if len(plies) and (isinstance(game, Compiled) or (solver and solver.ready)):
        return np.asarray(action_values(game, states[plies]))
    budget = min(_PYTHON_NODES if isinstance(game, Interpreted) else _NODES, _BYTES // states[:1].nbytes)
    for count in range(1, len(plies) + 1):
        start = plies[-count]
        if (tree := compile_game(game, budget, states[start : start + 1])) is None:
            break
        endgame = Compiled(game, tree, states[start : start + 1])
        nodes = states_along(endgame, moves[start:].tolist())[plies[-count:] - start]
        values = np.asarray(action_values(endgame, nodes))
    return values


def _method(guessed: int, exact: list[int], search: str) -> str:
    if not guessed:
        return "Every position is solved exactly."
    estimates = f"estimates, by {search}" if search else "not judged, since a search would take too long"
    if not exact:
        return f"Moves are {estimates}." if not search else f"Values and marks are {estimates}."
    return f"From move {exact[0] + 1} on, positions are solved exactly. Earlier ones are {estimates}."
