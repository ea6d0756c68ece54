"""Short runs of Q-learning on tic-tac-toe and their exact results, for the scripts in this folder."""

from pathlib import Path

import numpy as np

from cluster import evaluate, train

ROUNDS = 50


def pupil(
    run: Path, games: int, opponents: list[str], seed: int, learner: dict, start: str | None = None
) -> str:
    """The member after `games` games against `opponents`, or with none against itself."""
    games_per_job = min(games // ROUNDS // 5, 200)  # few, since a job is all against one opponent
    return train(
        "tic-tac-toe",
        out=run,
        seed=seed,
        generations=1,
        rounds=ROUNDS,
        jobs=games // ROUNDS // games_per_job,
        games_per_job=games_per_job,
        learner=learner,
        start=start,
        league={"baselines": opponents, "mix": {"baselines" if opponents else "self": 1}},
        actors=0,
        mlflow={"enabled": False},
    )


def results(player: str, opponent: str) -> np.ndarray:
    """[the player's seat, 3]: its exact chances to win, draw and lose."""
    [match] = evaluate(player, opponent, game="tic_tac_toe").matches
    return np.array([(seat.win, seat.draw, seat.loss) for seat in match.seats])


def percentages(chances: np.ndarray) -> str:
    return " / ".join(f"{100 * chance:.0f}" for chance in chances)


def print_table(header: list[str], rows: list[list[str]]) -> None:
    """As Markdown."""
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
    print()
