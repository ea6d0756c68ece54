"""Short runs of Q-learning on tic-tac-toe and their exact results, for the scripts in this folder."""

import json
from pathlib import Path

import numpy as np

from cluster.driver import drive
from configs.plan import read_plan
from games.exact.response import exploitability
from league.matches import exact_match, table_of
from league.players import load_players
from league.run import Run

ROUNDS = 50


class Silent:
    def round_done(self):
        pass

    def generation_done(self, record):
        pass


def train(folder: Path, games: int, opponents: list[str], seed: int, learner: dict, **more: str) -> str:
    """The member after `games` games against `opponents`, or with none against itself.

    The runs are too short to be worth a process each.
    """
    games_per_job = min(games // ROUNDS // 5, 200)  # few, since a job is all against one opponent
    settings = {
        "seed": seed,
        "generations": 1,
        "rounds": ROUNDS,
        "jobs": games // ROUNDS // games_per_job,
        "games_per_job": games_per_job,
        "actors": 0,
        "mlflow.enabled": False,
        "league.baselines": opponents,
        "league.mix": {"baselines" if opponents else "self": 1},
        **{f"learner.{key}": value for key, value in learner.items()},
        **more,
    }
    plan = read_plan("tic-tac-toe", [f"{key}={json.dumps(value)}" for key, value in settings.items()])
    run = str(folder / Path(plan.default_out()).name)
    drive(plan, Run(run), None, Silent())
    return f"{run}@1"


def results(player: str, opponent: str) -> np.ndarray:
    """[the player's seat, 3]: its exact chances to win, draw and lose."""
    loaded = load_players([player, opponent], "tic_tac_toe")
    match = exact_match(loaded.game, *(entrant.player for entrant in loaded.entrants))
    return np.array([(seat.win, seat.draw, seat.loss) for seat in match.seats])


def exploitability_of(player: str) -> float:
    loaded = load_players([player], "tic_tac_toe")
    return exploitability(*table_of(loaded.game, loaded.entrants[0].player))


def percentages(chances: np.ndarray) -> str:
    return " / ".join(f"{100 * chance:.0f}" for chance in chances)


def print_table(header: list[str], rows: list[list[str]]) -> None:
    """As Markdown."""
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
    print()
