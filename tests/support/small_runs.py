"""Runs that take a moment: no Ray, and MLflow only if asked for."""

from cluster.driver import drive
from configs.plan import read_plan
from league.storage.run import Run

QUICK = ("actors=0", "rounds=2", "jobs=2", "games_per_job=100", "generations=3", "mlflow.enabled=false")


def quick(*overrides):
    """QUICK, but for the keys that `overrides` sets."""
    return list({item.partition("=")[0]: item for item in (*QUICK, *overrides)}.values())


def train(out, *overrides):
    drive(read_plan(None, quick(*overrides)), Run(out))
    return Run(out)


def history(run):
    """All that is recorded but the timings, and the play-off that depends on where a run ends."""
    return [
        (
            r.games,
            r.members,
            r.pairings,
            r.thinned,
            r.met,
            list(r.nash.items()),
            r.trials,
            r.mixture,
            r.replacements,
        )
        for r in run.generations()
    ]
