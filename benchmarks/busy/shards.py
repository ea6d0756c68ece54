"""Real arithmetic: a convolutional learner in two shards against one, on two cores.

Run `python -m benchmarks.busy.shards` on a quiet machine. Search is slight and reuse high, so that learning
is nearly all of the work. The figure is for whole generations, with playing, rating and saving.
"""

import tempfile
from pathlib import Path

from benchmarks.busy.runs import Script, follow
from benchmarks.measures import show

SETTINGS = (
    *("game=connect_four", "actors=1", "rounds=2", "jobs=1", "games_per_job=32", "mlflow.enabled=false"),
    *(
        "league={mix: {self: 1}, baselines: [random], rating_games: 2, rating_members: 1}",
        "learner=alphazero",
    ),
    *("learner.network={channels: 32, conv_blocks: 3, hidden: [32], blocks: 0}", "learner.simulations=2"),
    "learner.reuse=24",
)


def positions_a_second(shards: int) -> float:
    rates = []

    def measure() -> Script:
        first = yield
        marks = [(yield), (yield), (yield)]
        positions = sum(mark.record.members[0].metrics["searches_per_game"] for mark in marks) * 2 * 32
        rates.append(positions / (marks[-1].time - first.time))

    with tempfile.TemporaryDirectory() as folder:
        follow(measure(), [*SETTINGS, f"learner.shards={shards}"], Path(folder), None)
    show(f"in {shards} shard{'s' * (shards > 1)}", rates[0], "new positions/s")
    return rates[0]


if __name__ == "__main__":
    one = positions_a_second(1)
    show("two shards against one", positions_a_second(2) / one, "times", "1.5")
