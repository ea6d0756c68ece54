"""The sizes that a first run gets, and its first generation's CPU seconds beside the estimate.

python -m benchmarks.first_run [--train] [--set KEY=VALUE] GAME@LEARNER ...
"""

import argparse
import tempfile
import time

from cluster.cli.process import as_command


def main() -> None:
    from cluster.driver import drive  # numpy reads the thread counts as it loads
    from configs.estimate import Estimate
    from configs.sizing import plan_run
    from league.storage.run import Run

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", metavar="GAME@LEARNER")
    parser.add_argument("--train", action="store_true", help="train a generation too, in this process")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="such as rounds=1")
    arguments = parser.parse_args()
    print("| Game | Learner | Rounds × jobs × games | Rating games, members | Estimate, s | CPU s |")
    for game, learner in (case.rsplit("@", 1) for case in arguments.cases):
        settings = [f"game={game}", f"learner={learner}", "generations=1", "actors=0", "mlflow.enabled=false"]
        with tempfile.TemporaryDirectory() as folder:
            plan, out = plan_run(None, settings + arguments.set, folder)
            began = time.process_time()
            if arguments.train:
                drive(plan, Run(out))
            measured = f"{time.process_time() - began:.0f}" * arguments.train
        config, league = plan.config, plan.config.league
        sizes = f"{config.rounds} × {config.jobs} × {config.games_per_job}"
        rating, seconds = f"{league.rating_games}, {league.rating_members}", Estimate(plan, 1).seconds(1, 1)
        print(f"| `{game}` | `{learner}` | {sizes} | {rating} | {seconds:.0f} | {measured} |", flush=True)


if __name__ == "__main__":
    as_command(main)
