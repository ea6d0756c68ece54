"""A rigged opponent: Q-learning finds the flaw in `corners`, which perfect play does not look for.

    python examples/rigged.py [FOLDER FOR THE RUNS]

Results are exact, and averaged over both seats and over seeds. Finished runs are only read again.
"""

import sys
from pathlib import Path

import numpy as np
from q_runs import percentages, print_table, pupil, results

OPPONENTS = ["corners", "minimax"]
SEEDS = range(5)


def learner(folder: Path, games: int, seed: int) -> str:
    """It meets both opponents in both seats, and is not told which is which.

    Its steps shrink further than by default, so that a stretch against one does not erase the other.
    """
    return pupil(folder / f"{games}-{seed}", games, OPPONENTS, seed, {"step_size": 0.0001})


def main(folder: Path) -> None:
    players = {
        f"Q-learning, {games:,} games": [learner(folder, games, seed) for seed in SEEDS]
        for games in (1000, 10_000, 100_000, 500_000)
    }
    players |= {f"`{name}`": [name] for name in ("minimax:ties=first", "minimax")}
    rows = [
        [
            label,
            *(percentages(np.mean([results(p, other) for p in group], axis=(0, 1))) for other in OPPONENTS),
        ]
        for label, group in players.items()
    ]
    print_table(["Player", *(f"Against `{other}`" for other in OPPONENTS)], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "runs/rigged"))
