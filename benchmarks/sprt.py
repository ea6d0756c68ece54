"""How often `evaluate --sprt` gives each answer, and after how many games, on simulated wins and losses.

Independent games without draws are the hardest case for two players of nearly equal strength.
"""

import argparse
from collections import Counter

import numpy as np

from games import load_game
from league.evaluation.sequential import batch_games, most_games
from league.rating.sprt import Decision, Sprt, expected_score


def simulate(test: Sprt, lead: float, most: int, rng: np.random.Generator) -> tuple[Decision, int]:
    payoffs = np.zeros((0, 2))
    while True:
        won = rng.random((batch_games(payoffs.size, most) // 2, 2)) < expected_score(lead)
        payoffs = np.concatenate([payoffs, 2.0 * won - 1])
        decision = test.decide(test.llr(payoffs, payoffs.size, graded=False))
        if decision != "undecided" or payoffs.size >= most:
            return decision, payoffs.size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    given, test = parser.parse_args(), Sprt()
    rng, most = np.random.default_rng(given.seed), most_games(load_game("connect_four"), test)
    print("| True lead in Elo | Pass | Fail | Undecided | Mean games |\n|--:|--:|--:|--:|--:|")
    for lead in (-50, 0, 10, 20, 50, 200):
        decisions, games = zip(*(simulate(test, lead, most, rng) for _ in range(given.trials)), strict=True)
        counts = Counter(decisions)
        shares = " | ".join(f"{counts[each] / given.trials:.1%}" for each in ("pass", "fail", "undecided"))
        print(f"| {lead} | {shares} | {np.mean(games):,.0f} |")


if __name__ == "__main__":
    main()
