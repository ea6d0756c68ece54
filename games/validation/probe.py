"""A fixed set of random games that shows what kind of game this is and fingerprints its rules.

Members store the fingerprint, so how it is computed is part of their format.
"""

import hashlib
import random

import numpy as np

from games.backends.interpreted import Interpreted
from games.errors import RulesError
from games.game import Game, States
from games.payoffs import is_graded
from games.rules import CHANCE, TERMINAL

GAMES = 64


def probe(game: Game, games: int = GAMES) -> str:
    """Set the traits that `game` is seen to have, and return its fingerprint."""
    rng = random.Random(0)  # unlike numpy's generators, promised never to change
    seen = hashlib.sha256(f"{game.players},{game.actions}".encode())
    observed = hasattr(game.rules, "observe") if isinstance(game, Interpreted) else game.observation_size > 0
    if game.side_count < game.players:
        seen.update(str(game.teams).encode())
    endings = []
    states = game.start(games)
    while True:
        turn, returns = game.turn(states), game.returns(states)
        endings.append(returns[turn == TERMINAL])
        states = states[turn != TERMINAL]
        seen.update(turn.tobytes() + (returns[:, 0] if game.scalar else returns).astype("<f4").tobytes())
        if not len(states):
            break
        game.stochastic |= bool((turn == CHANCE).any()) and not game.idle_moves
        game.simultaneous |= bool(game.joint(states).any())
        deciding = states[game.turn(states) >= 0]
        rows, moves, probs = game.moves(states)
        seen.update(game.keys(deciding).astype("<u8").tobytes())
        seen.update(moves.astype("<i4").tobytes() + probs.astype("<f4").tobytes())
        if observed and len(deciding):
            seen.update(game.observe(deciding).astype("<f4").tobytes())
        counts = np.bincount(rows)
        picks = np.cumsum(counts) - counts + [int(rng.random() * count) for count in counts]
        states = _step_unchanged(game, states, moves[picks])
    # Random games can miss a rare size of payoff. A lone side's best ones are nearly always rare.
    game.graded |= is_graded(np.concatenate(endings), game.scalar) or game.spec.graded or game.side_count == 1
    return seen.hexdigest()[:32]


def _step_unchanged(game: Game, states: States, moves: States) -> States:
    """Step, refusing rules that change the state they are given: all else would be silently wrong."""
    if not isinstance(game, Interpreted):
        return game.step(states, moves)
    stepped = states.copy()
    for row, position in enumerate(states):
        one, move = states[row : row + 1], moves[row : row + 1]
        before = game.each(one, lambda p: game.describe(p.state))
        stepped[row : row + 1] = game.step(one, move)
        if before != game.each(one, lambda p: game.describe(p.state)):
            problem = "mutated state: play() changed the state that it was given; change a copy"
            raise RulesError(problem, [*position.moves, moves[row]])
    return stepped
