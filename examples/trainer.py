"""Who teaches an afterstate table tic-tac-toe best: random play, itself, a noisy minimax or a perfect one?

python examples/trainer.py [--runs DIR] [--figure FILE] [--seeds N]
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from safetensors.numpy import load_file

from cluster import evaluate, train
from league import read_history

TEACHERS = ("random", "itself", "minimax:noise=0.1", "minimax")
LEARNER = {
    "name": "td",
    "exploration": 0.1,
    "off_policy": True,
    "rewards": {"win": 1, "draw": 0.5, "loss": 0},
}
COLUMNS = ("positions in the table", "lost to random (%)", "lost to minimax (%)", "exploitability")


def progress(teacher: str, seed: int, run: Path) -> np.ndarray:
    """[generations, 1 + columns]: the games played, then each column. All figures are exact."""
    league = (
        {"mix": {"self": 1}} if teacher == "itself" else {"mix": {"baselines": 1}, "baselines": [teacher]}
    )
    train(
        out=run,
        game="tic_tac_toe",
        seed=seed,
        generations=20,
        rounds=10,
        jobs=1,
        games_per_job=200,
        learner=LEARNER,
        league=league | {"rating_members": 0},
        actors=0,
        mlflow={"enabled": False},
    )
    rows = []
    for row in read_history(run):
        table = load_file(run / f"members/main-{row.generation}.safetensors")
        lost = [100 * match.loss for match in evaluate(row.player, ["random", "minimax"]).matches]
        rows.append([row.games, len(table["keys"]), *lost, row.exploitability])
    return np.array(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=Path, default=Path("runs/trainer"))
    parser.add_argument("--figure", type=Path, default=Path(__file__).parents[1] / "docs/figures/trainer.png")
    parser.add_argument("--seeds", type=int, default=1, help="to average over")
    arguments = parser.parse_args()

    figure, panels = plt.subplots(1, len(COLUMNS), figsize=(11, 3), layout="constrained")
    print(f"{'teacher':<17}", *COLUMNS, sep="  ")
    for index, teacher in enumerate(TEACHERS):
        runs = [
            arguments.runs / f"{teacher.replace(':noise=', '-')}-{seed}" for seed in range(arguments.seeds)
        ]
        curves = [progress(teacher, seed, run) for seed, run in enumerate(runs)]
        games, *columns = np.mean(curves, axis=0).T
        for axes, title, column in zip(panels, COLUMNS, columns, strict=True):
            axes.plot(games / 1000, column, color=f"C{index}", label=teacher)
            axes.set(title=title, xlabel="thousand games")
        last = (f"{column[-1]:>{len(title)}.4g}" for title, column in zip(COLUMNS, columns, strict=True))
        print(f"{teacher:<17}", *last, sep="  ")

    for axes in panels:
        axes.set_ylim(bottom=0)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    arguments.figure.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(arguments.figure, dpi=100)


if __name__ == "__main__":
    main()
