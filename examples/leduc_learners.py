"""Every Leduc poker preset on one chart: exploitability against games, and against seconds.

python examples/leduc_learners.py [--runs DIR] [--figure FILE]

It reads the runs DIR/PRESET-SEED, and trains those that are missing or unfinished in one process.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt

from cluster import train
from league import read_history

PRESETS = ("leduc-nfsp", "leduc-fsp", "leduc-xfp", "leduc-psro", "leduc-psro-learned", "leduc-mmd")
SEEDS = range(3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=Path, default=Path("runs/leduc"))
    parser.add_argument("--figure", type=Path, default=Path(__file__).parents[1] / "docs/figures/leduc.png")
    arguments = parser.parse_args()

    figure, (by_games, by_seconds) = plt.subplots(1, 2, figsize=(9, 4), sharey=True, layout="constrained")
    print("preset              seed        games  seconds  exploitability")
    for index, preset in enumerate(PRESETS):
        for seed in SEEDS:
            out = arguments.runs / f"{preset}-{seed}"
            history = read_history(train(preset, out=out, seed=seed, actors=0, mlflow={"enabled": False}))
            games, seconds = [row.games for row in history], [row.seconds for row in history]
            exploitability = [row.exploitability for row in history]
            sampled = games[-1] > 0
            style = {"color": f"C{index}", "linewidth": 1, "linestyle": "-" if sampled else "--"}
            label = preset if sampled else f"{preset} (exact tree, no games)"
            by_seconds.plot(seconds, exploitability, label=label if seed == 0 else None, **style)
            if sampled:
                by_games.plot(games, exploitability, **style)
            print(f"{preset:<19} {seed:>4} {games[-1]:>12,} {seconds[-1]:>8.1f} {exploitability[-1]:>15.4f}")

    by_games.set(xlabel="games", ylabel="exploitability (chips per hand)", xscale="log", yscale="log")
    by_seconds.set(xlabel="seconds of training", xscale="log")
    for axes in (by_games, by_seconds):
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    figure.suptitle("Leduc poker; each line is a seed")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    arguments.figure.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(arguments.figure, dpi=110)


if __name__ == "__main__":
    main()
