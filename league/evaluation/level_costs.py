"""How much a ladder's top level may search, and what a level's moves cost."""

import time

import numpy as np

from actors.alphazero.players import PolicyValue, unsearchable
from actors.players.history import unmerge_for
from actors.players.player import Player
from actors.players.transcripts import Line
from actors.search import cost
from games.compilation.compiled import Compiled
from games.game import Game
from games.rules import CHANCE, TERMINAL
from league.evaluation.decisions import decide

_SIMULATIONS = (25, 50, 100, 200, 400)
_SECONDS = 45  # estimated, for all of the top level's searches
_GAMES = 1500  # roughly, that the top level plays
_TIMED_MOVES = 40


def default_simulations(game: Game, member: Player, rated_with: int | None) -> int:
    """0 if the member cannot search. It goes by estimates, so that every machine picks the same."""
    if not isinstance(member, PolicyValue) or unsearchable(game):
        return 0
    most = cost.most_guided(game, member.architecture.multiplications)
    games: float = _GAMES
    if isinstance(game, Compiled) and game.small:  # where it searches every state instead
        games = max(games, game.players * len(game.tree.keys) / max(cost.typical_moves(game), 1))
    quick = [count for count in _SIMULATIONS if games * count * cost.LONGEST_GAME <= _SECONDS * most]
    return min(max(_SIMULATIONS[0], *quick, rated_with or 0), most)


def seconds_per_move(game: Game, player: Player) -> float:
    """The median processor time of a move, asked for one at a time, in games against itself."""
    game, [player] = unmerge_for(game, player)
    rng, state, times = np.random.default_rng(0), game.start(1), list[float]()
    line: Line = ()
    while len(times) < _TIMED_MOVES:
        if (turn := game.turn(state)[0]) == TERMINAL:
            state, line = game.start(1), ()
            continue
        if turn == CHANCE:
            move = int(game.sample_outcomes(state, rng)[0])
        else:
            began = time.thread_time()  # which a busy machine hardly changes
            move = decide(game, player, state, line, rng).action
            times.append(time.thread_time() - began)
        state, line = game.step(state, np.array([move])), (*line, move)
    return float(np.median(times))
