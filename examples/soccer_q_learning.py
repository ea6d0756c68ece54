"""Q-learning against minimax-Q in soccer: both beat random play, but only one survives a best response.

python examples/soccer_q_learning.py [--runs DIR] [--figure FILE]
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt

from cluster import evaluate, train
from league import read_history

LEARNERS = {"q_learning": "Q-learning", "minimax_q": "minimax-Q"}
SEEDS = range(3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=Path, default=Path("runs/soccer"))
    parser.add_argument("--figure", type=Path, default=Path(__file__).parents[1] / "docs/figures/soccer.png")
    arguments = parser.parse_args()

    figure, (curves, payoffs) = plt.subplots(
        1, 2, figsize=(8, 3.2), width_ratios=(3, 2), layout="constrained"
    )
    print("learner     seed  against random  against a best response")
    for index, (learner, label) in enumerate(LEARNERS.items()):
        for seed in SEEDS:
            run = train(
                "soccer-minimax-q",
                out=arguments.runs / f"{learner}-{seed}",
                seed=seed,
                learner=learner,
                league={"mix": {"self": 1}},  # both play only themselves, for the same number of games
                actors=0,
                mlflow={"enabled": False},
            )
            history = read_history(run)
            curves.plot(
                [row.games / 1e6 for row in history],
                [row.exploitability for row in history],
                color=f"C{index}",
                linewidth=1.2,
                label=label if seed == 0 else None,
            )
            last = evaluate(f"{run}@latest", against="random")
            # With seats averaged, a best response wins exactly the exploitability.
            won = last.matches[0].payoff, -last.exploitability
            places = [opponent + 0.4 * (index - 0.5) + 0.12 * (seed - 1) for opponent in (0, 1)]
            payoffs.bar(places, won, width=0.1, color=f"C{index}")
            print(f"{label:<11} {seed:>4}  {won[0]:>+14.3f}  {won[1]:>+23.3f}")

    curves.set(xlabel="million games", ylabel="exploitability", yscale="log", title="Each line is a seed")
    curves.legend(frameon=False)
    payoffs.axhline(0, color="black", linewidth=0.8)
    payoffs.set_xticks((0, 1), ("against\nrandom", "against a\nbest response"))
    payoffs.set(ylabel="payoff per game", title="The last members")
    for axes in (curves, payoffs):
        axes.spines[["top", "right"]].set_visible(False)
    arguments.figure.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(arguments.figure, dpi=110)


if __name__ == "__main__":
    main()
