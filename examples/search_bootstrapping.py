"""Plain TD, TD-Root, TD-Leaf and TreeStrap learn Connect Four for equal CPU time, then meet in one arena.

python examples/search_bootstrapping.py [--runs DIR] [--seconds S | --games N] [--seed N]
"""

import argparse
from dataclasses import replace
from math import ceil
from pathlib import Path

from cluster import arena, train
from league import HistoryRow, read_history

METHODS = {
    "TD": {"name": "td", "off_policy": True},
    "TD-Root": {"name": "bootstrap", "targets": "td_root"},
    "TD-Leaf": {"name": "bootstrap", "targets": "td_leaf"},
    "TreeStrap": {"name": "bootstrap", "targets": "treestrap"},
}
GENERATION = 250  # games
THIN = {"latest": 1, "every": 1_000_000}  # a member is 11 MB
DEPTH = 4  # of every player in the arena


def self_play(run: Path, method: str, seed: int, **length: float) -> tuple[HistoryRow, ...]:
    """With no actors, so that the run's CPU time covers all its games."""
    train(
        out=run,
        game="connect_four",
        seed=seed,
        rounds=1,
        jobs=1,
        games_per_job=GENERATION,
        learner=METHODS[method] | {"step_size": 2},
        league={
            "mix": {"self": 1},
            "baselines": [],
            "rating_members": 0,
            "rating_games": 2,
            "thinning": THIN,
        },
        lower_bound={"every": 0},
        actors=0,
        mlflow={"enabled": False},
        **length,
    )
    return read_history(run)


def after_games(runs: Path, method: str, seed: int, games: int) -> HistoryRow:
    run = runs / f"{method}-{seed}-{games}-games"
    return self_play(run, method, seed, generations=ceil(games / GENERATION))[-1]


def after_seconds(runs: Path, method: str, seed: int, seconds: float) -> HistoryRow:
    """The generation that uses up the CPU time. The first is not counted, since it loads the kernels."""
    # A run stops by the wall clock, which counts saving too. Resuming would load the kernels again.
    wall = 10 * seconds
    while True:
        first, *rest = self_play(runs / f"{method}-{seed}-{wall:g}s", method, seed, time=wall)
        for row in rest:
            if row.cpu_seconds - first.cpu_seconds >= seconds:
                # Its member has been thinned out, and the same seed and games give it again.
                return replace(row, player=after_games(runs, method, seed, row.games).player)
        wall *= 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=Path, default=Path("runs/search-bootstrapping"))
    parser.add_argument("--seconds", type=float, default=6, help="of CPU, for each learner")
    parser.add_argument("--games", type=int, help="give each learner this many games, in place of equal time")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    after, budget = (after_games, arguments.games) if arguments.games else (after_seconds, arguments.seconds)
    trained = {method: after(arguments.runs, method, arguments.seed, budget) for method in METHODS}
    players = {method: f"{row.player}:depth={DEPTH}" for method, row in trained.items()}
    players["minimax"] = f"minimax:depth={DEPTH}"
    matches = arena(players.values(), seed=arguments.seed).matches

    scores = {(match.player, match.opponent): match.score for match in matches}
    scores |= {(b, a): 1 - score for (a, b), score in scores.items()}
    print(f"{'':<9}    games", *(f"{name:>9}" for name in players), sep="  ")
    for method, row in trained.items():
        own = players[method]
        cells = (f"{scores[own, other]:.0%}" if other != own else "-" for other in players.values())
        print(f"{method:<9} {row.games:>8}", *(f"{cell:>9}" for cell in cells), sep="  ")


if __name__ == "__main__":
    main()
