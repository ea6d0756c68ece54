"""DQN on 2048 under three decay schedules, with and without log rewards and a step penalty, against random.

python examples/dqn_2048.py [--runs DIR] [--figure FILE]
"""

import argparse
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt

from cluster import evaluate, train
from league import read_history

# Each takes ε from 1 to about 0.01 in 2,000 games.
SCHEDULES = {
    "linear": {"shape": "linear", "start": 1, "end": 0.01, "games": 2000},
    "exponential": {"shape": "exponential", "start": 1, "end": 0.01, "games": 2000},
    "inverse": {"shape": "inverse", "start": 1, "decay": 0.001},
}
# A unit is about twice the mean reward of a move, so that the network's outputs are of one size in all.
REWARDS = {
    "score": {"rewards": {"log2": False}, "unit": 20},
    "score, -4 a step": {"rewards": {"log2": False, "step": -4}, "unit": 20},
    "log2": {"rewards": {"log2": True}, "unit": 5},
    "log2, -1 a step": {"rewards": {"log2": True, "step": -1}, "unit": 5},
}


def scores(runs: Path, schedule: str, reward: str) -> dict[int, float]:
    """Each member's mean score, by the games played before it was frozen."""
    run = train(
        "2048-dqn",
        out=runs / f"{schedule}-{list(REWARDS).index(reward)}",
        generations=10,
        learner={"exploration": SCHEDULES[schedule], "learning_rate": {"games": 3840}, **REWARDS[reward]},
        actors=0,
        mlflow={"enabled": False},
    )
    return {row.games: row.score for row in read_history(run)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=Path, default=Path("runs/dqn-2048"))
    parser.add_argument("--figure", type=Path, default=Path(__file__).parents[1] / "docs/figures/2048.png")
    arguments = parser.parse_args()

    random = evaluate("random", game="2048", games=10_000).score
    print(f"random play scores {random:,.0f}\n{'schedule':<12} {'rewards':<17} last score  times random")
    figure, row = plt.subplots(1, len(SCHEDULES), figsize=(9, 3.2), sharey=True, layout="constrained")
    panels = dict(zip(SCHEDULES, row, strict=True))
    for schedule, (index, reward) in product(SCHEDULES, enumerate(REWARDS)):
        curve = scores(arguments.runs, schedule, reward)
        style = {"color": f"C{index // 2}", "linestyle": "--" if index % 2 else "-", "label": reward}
        panels[schedule].plot(list(curve), list(curve.values()), linewidth=1.2, **style)
        last = curve[max(curve)]
        print(f"{schedule:<12} {reward:<17} {last:>10,.0f}  {last / random:>12.1f}", flush=True)

    for schedule, axes in panels.items():
        axes.axhline(random, color="grey", linewidth=0.8, label="random play")
        axes.set(xlabel="games", title=schedule)
        axes.spines[["top", "right"]].set_visible(False)
    row[0].set(ylabel="mean score", ylim=(0, None))
    row[0].legend(frameon=False, fontsize="small")
    arguments.figure.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(arguments.figure, dpi=110)


if __name__ == "__main__":
    main()
