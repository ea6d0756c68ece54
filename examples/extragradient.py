"""Extra-gradient against simultaneous and alternating REINFORCE, at equal games.

    python examples/extragradient.py [FOLDER FOR THE RUNS]

Each method tries the same step sizes on a seed of its own, and the best is run on five others. It prints
the final exploitability, and draws docs/figures/extragradient.png. Finished runs are only read again.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from cluster import train
from league import read_history

HERE = Path(__file__).parent
GAMES = {
    "biased rock-paper-scissors": f"matrix:file={HERE / 'biased_rock_paper_scissors.csv'}",
    "ratio game": f"{HERE / 'ratio_game.py'}:RatioGame",
    "oshi-zumo, 4 coins": "oshi_zumo:coins=4,size=1",
    "oshi-zumo, 6 coins": "oshi_zumo:coins=6,size=2",
    "oshi-zumo, 10 coins": "oshi_zumo:coins=10,size=3",
}
METHODS = ("extragradient", "simultaneous", "alternating")
STEP_SIZES = (0.1, 0.3, 1.0, 3.0)  # at the start; each decays to a tenth
SEEDS, TUNING_SEED = range(5), 100
GENERATIONS, ROUNDS, GAMES_PER_ROUND = 8, 40, 1024
PLAYED = np.arange(1, GENERATIONS + 1) * ROUNDS * GAMES_PER_ROUND


def curve(folder, game, method, step_size, seed):
    """Each generation's exploitability."""
    run = train(
        "oshi-zumo-extragradient",
        out=folder / f"{list(GAMES).index(game)}-{method}-{step_size}-{seed}",
        game=GAMES[game],
        seed=seed,
        generations=GENERATIONS,
        rounds=ROUNDS,
        jobs=1,
        games_per_job=GAMES_PER_ROUND,
        learner={
            "method": method,
            "step_size": {"start": step_size, "end": step_size / 10, "games": PLAYED[-1]},
            "exploration": {"games": PLAYED[-1]},
        },
        league={"baselines": [], "rating_members": 0},
        actors=0,
        mlflow={"enabled": False},
    )
    return [row.exploitability for row in read_history(run)]


def tuned(folder, game, method):
    """The best step size, and its curves [seeds, generations]."""
    # Judged on two generations, since a cycling run passes near the equilibrium by luck.
    best = min(STEP_SIZES, key=lambda size: sum(curve(folder, game, method, size, TUNING_SEED)[-2:]))
    return best, np.array([curve(folder, game, method, best, seed) for seed in SEEDS])


def main(folder):
    figure = Figure(figsize=(9, 5), layout="constrained")
    *panels, spare = figure.subplots(2, 3).flat
    print("| Game |", " | ".join(METHODS), "|\n|---|---|---|---|")
    for panel, game in zip(panels, GAMES, strict=True):
        cells = []
        for method in METHODS:
            step_size, curves = tuned(folder, game, method)
            low, median, high = np.quantile(curves, [0, 0.5, 1], axis=0)
            panel.plot(PLAYED / 1000, median, label=method)
            panel.fill_between(PLAYED / 1000, low, high, alpha=0.15)
            cells.append(f"{median[-1]:#.2g} ({low[-1]:#.2g}–{high[-1]:#.2g}), step {step_size:g}")
        panel.set(title=game, yscale="log", xlabel="thousands of games")
        panel.yaxis.set(major_locator=LogLocator(subs=(1, 3)), minor_formatter=NullFormatter())
        panel.yaxis.set_major_formatter("{x:g}")
        print(f"| {game} |", " | ".join(cells), "|", flush=True)
    figure.supylabel("exploitability of the last iterate")
    spare.axis("off")
    spare.legend(*panel.get_legend_handles_labels(), loc="center", title="median and range of five seeds")
    path = HERE.parent / "docs" / "figures" / "extragradient.png"
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "runs/extragradient"))
