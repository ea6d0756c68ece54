"""Plain TD, TD-Root, TD-Leaf and TreeStrap learn Connect Four for equal CPU time, then meet in one arena.

python examples/search_bootstrapping.py [--seconds S] [--games N] [--seed N]
"""

import argparse
import time
from itertools import count

import numpy as np

from actors.opponents.baselines import load_baseline
from actors.rollouts.jobs import Job, LocalPool
from games import load_game
from league.evaluation.arena import arena
from league.evaluation.matches import Sampling
from league.players import Entrant
from learners.catalogue import find_learner
from learners.learner import Round

GAME = load_game("connect_four")
METHODS = {
    "TD": ("td", {"off_policy": True}),
    "TD-Root": ("bootstrap", {"targets": "td_root"}),
    "TD-Leaf": ("bootstrap", {"targets": "td_leaf"}),
    "TreeStrap": ("bootstrap", {"targets": "treestrap"}),
}
STEP_SIZE = 2
ROUND = 250  # games
DEPTH = 4  # of every player in the arena


def train(method: str, seed: int, seconds: float = np.inf, games: float = np.inf) -> tuple[Entrant, int]:
    """Self-play in this process, since a run's `time` goes by the wall clock. Also gives the games played."""
    name, settings = METHODS[method]
    cls, rng = find_learner(name), np.random.default_rng(seed)
    learner = cls(GAME, cls.Settings(step_size=STEP_SIZE, **settings), rng)
    for index in count():
        round = Round(index, index * ROUND, ROUND, rng)
        [request] = learner.requests(round)
        job = Job(request.player, request.player, ROUND, request.recorder, request.seats, (seed, index))
        learner.update([[job.run(GAME)]], round)
        if index == 0:  # the first round loads the kernels, and is not timed
            deadline = time.process_time() + seconds
        if time.process_time() > deadline or round.played + ROUND >= games:
            break
    return Entrant(method, learner.policy().with_options(GAME, depth=DEPTH)), round.played + ROUND


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=6, help="of CPU, for each learner")
    parser.add_argument("--games", type=int, help="give each learner this many games, in place of equal time")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    limit = {"games": arguments.games} if arguments.games else {"seconds": arguments.seconds}
    trained = dict(train(method, arguments.seed, **limit) for method in METHODS)
    player, name = load_baseline(f"minimax:depth={DEPTH}", GAME)
    sampling = Sampling(seed=(arguments.seed,), games_per_job=400)
    result = arena(GAME, [*trained, Entrant(name, player)], LocalPool(GAME), sampling)

    scores = {(pair["player"], pair["opponent"]): pair["score"] for pair in result["pairs"]}
    scores |= {(b, a): 1 - score for (a, b), score in scores.items()}
    opponents = [*METHODS, name]
    print(f"{'':<9}    games", *(f"{opponent:>9}" for opponent in opponents), sep="  ")
    for (method, _), games in trained.items():
        cells = (f"{scores[method, other]:.0%}" if other != method else "-" for other in opponents)
        print(f"{method:<9} {games:>8}", *(f"{cell:>9}" for cell in cells), sep="  ")


if __name__ == "__main__":
    main()
