"""Do four agents whose learning rates are up to 100 times off evolve to near the tuned preset?

Run `python examples/evolution.py`. It prints a row for each seed, and resumes.
"""

import argparse
from pathlib import Path

from cluster import exploitability, train
from league import read_history

LOCAL = {"actors": 0, "mlflow.enabled": False, "league.rating_members": 4}
FACTORS = {"main": 0.01, "slow": 0.1, "fast": 10, "faster": 100}


def rate(factor: float) -> dict:
    """The schedule of `leduc-mmd`, scaled."""
    return {"learning_rate": {"start": 2e-3 * factor, "end": 3e-5 * factor}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=[11, 12, 13])
    parser.add_argument("--out", type=Path, default=Path("runs/evolution"))
    options = parser.parse_args()
    agents = {name: {"role": "main", "learner": rate(factor)} for name, factor in FACTORS.items()}
    population = {"learner": agents.pop("main")["learner"], "agents": agents, "evolution.every": 1}
    print(f"| Seed | Tuned | {' | '.join(FACTORS)} |\n|---|--:|{'--:|' * len(FACTORS)}")
    for seed in options.seeds:
        tuned = read_history(train("leduc-mmd", out=options.out / f"tuned-{seed}", seed=seed, **LOCAL))[-1]
        run = train("leduc-mmd", out=options.out / f"evolved-{seed}", seed=seed, **population, **LOCAL)
        evolved = [exploitability(f"{run}@{name}-{tuned.generation}").value for name in FACTORS]
        print(f"| {seed} | {' | '.join(f'{value:.3f}' for value in (tuned.exploitability, *evolved))} |")


if __name__ == "__main__":
    main()
