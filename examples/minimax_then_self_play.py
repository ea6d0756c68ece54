"""Q-learning moves first against minimax, and then plays itself: what do all those draws prove?

    python examples/minimax_then_self_play.py [FOLDER FOR THE RUNS]

Results are exact, and averaged over seeds. Finished runs are only read again.
"""

import sys
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from q_runs import percentages, print_table, pupil, results

from cluster import exploitability

FLAWED, FIXED, PERFECT = "minimax:depth=1,ties=first", "minimax:ties=first", "minimax"
NAMES = {FLAWED: "flawed", FIXED: "fixed", PERFECT: "perfect", None: "nobody"}  # for the runs' folders
SEEDS = range(10)


def textbook(games: int) -> dict:
    """α is 0.1 and γ 0.9, and ε falls linearly from 1 to 0."""
    exploration = {"start": 1, "end": 0, "games": games}
    return {"step_size": 0.1, "step_decay": 0, "discount": 0.9, "exploration": exploration}


@cache
def taught(folder: Path, teacher: str, games: int, seed: int, step: float = -2) -> str:
    learner = textbook(games) | {
        "seats": "first",
        "rewards": {"win": 20, "draw": 10, "loss": 0, "step": step},
    }
    return pupil(folder / f"{NAMES[teacher]}-{games}-cost{-step}-{seed}", games, [teacher], seed, learner)


def self_taught(folder: Path, teacher: str | None, games: int, seed: int) -> str:
    """After 1,000 games against `teacher`, or from scratch."""
    learner = textbook(games) | {"rewards": {"win": 10, "draw": 0, "loss": -10}}
    start = taught(folder, teacher, 1000, seed) if teacher else None
    return pupil(folder / f"{NAMES[teacher]}-then-self-{games}-{seed}", games, [], seed, learner, start)


def main(folder: Path) -> None:
    rows = []
    for teacher, games in product((FLAWED, FIXED, PERFECT), (250, 500, 1000, 10_000)):
        seats = np.mean([results(taught(folder, teacher, games, seed), teacher) for seed in SEEDS], axis=0)
        rows.append([f"`{teacher}`", f"{games:,}", *map(percentages, seats)])
    seats = np.mean([results(taught(folder, PERFECT, 1000, seed, step=0), PERFECT) for seed in SEEDS], axis=0)
    rows.append([f"`{PERFECT}`, with moves free", "1,000", *map(percentages, seats)])
    print_table(["Against", "Games", "Moving first", "Moving second"], rows)

    rows = []
    for games, teacher in product((1000, 10_000, 100_000), (FLAWED, PERFECT, None)):
        members = [self_taught(folder, teacher, games, seed) for seed in SEEDS]
        draws = np.mean([results(member, member)[0, 1] for member in members])
        against = np.mean([results(member, PERFECT) for member in members], axis=(0, 1))
        exploited = np.mean([exploitability(member).value for member in members])
        start = f"`{teacher}`" if teacher else "nobody"
        rows.append([f"{games:,}", start, f"{draws:.0%}", percentages(against), f"{exploited:.2f}"])
    header = ["Games of self-play", "First taught by", "Draws with itself", "Against `minimax`"]
    print_table([*header, "Exploitability"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "runs/minimax-then-self-play"))
