"""The settings for a cluster, for a person."""

from cluster.cli.output.terminal import print_table
from cluster.planning.choice import IN_FLIGHT
from cluster.planning.recommendation import Recommendation
from league.reporting.formatting import duration

_WHY_NO_MORE = {
    "actors": "its `actors`, or the jobs that it has for them, are too few",
    "learner": "its learner could not keep up with more actors",
    "driver": "the driver could not prepare and send the jobs for more actors",
    "jobs": "the games that may be in flight at once do not make enough jobs of a useful size",
    "rating": "a generation's rating takes longer than its training",
}


def print_recommendation(found: Recommendation, command: str) -> None:
    use = found.projection
    _print_costs(found)
    print(f"\nFor {found.cpus} CPU{'s' * (found.cpus > 1)} (on a cluster, add --address):\n  {command}")
    if found.trained is None and use.games:
        print(
            f"Games in flight ({use.games_in_flight:,}) stay within {IN_FLIGHT:.0%} of the run's, "
            "or within what its own settings have."
        )
    if found.trained is not None:
        print(f"The run has {found.trained} generations already, so only `actors` is planned.")
        if found.trained >= (found.layout.generations or found.trained + 1):
            print("It is finished; a larger `generations` extends it.")
    print("\nProjected from this machine's CPU and a run's first rounds, without starting and saving:")
    rows = {
        "busy CPUs": f"{use.busy_cpus:.1f} of {found.cpus}",
        **{f"{part} busy": f"{share:.0%}" for part, share in use.busy.items()},
        **({"games a second": f"{float(f'{use.games_per_second:.2g}'):,.10g}"} if use.games else {}),
        "whole run": f"{duration(use.seconds)} ({_seconds(use.generation_seconds)} a generation)",
        "bottleneck": f"{use.bottleneck}: {found.remedy}",
    }
    for title, text in rows.items():
        print(f"  {title:<14}  {text}")
    if found.usable_cpus < 0.9 * found.cpus:
        why = _WHY_NO_MORE[use.bottleneck] if use.games else "it plays no games"
        subject = "preset" if found.trained is None else "run"
        print(f"\nThis {subject} can use only {found.usable_cpus} of the {found.cpus} CPUs: {why}.")


def _print_costs(found: Recommendation) -> None:
    print("Measured with untrained learners, and scaled to a round of the settings below:")
    rows = [["Agent", "Games timed", "A job", "Update, divisible", "Update, serial", "Driver"]]
    for name, own in found.costs.agents.items():
        games = found.layout.agents[name].games
        job = f"{_seconds(own.job.fixed)} + {_seconds(own.job.per_game)} a game" if own.job else "none"
        seconds = own.network.at(games), own.serial.at(games), own.driver
        rows.append([name, f"{own.games_timed:,}", job, *map(_seconds, seconds)])
    print_table(rows)
    rating, bounds = found.costs.rating[found.layout.rating_lag], found.costs.lower_bounds
    print(
        f"Estimated, not timed: rating takes {_seconds(rating.seconds)} of CPU a generation"
        + f", and lower bounds add {bounds:.0%} to training" * bool(bounds)
        + "."
    )


def _seconds(seconds: float) -> str:
    """To two figures."""
    units = ("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)
    name, size = next((unit for unit in units if seconds >= unit[1]), units[-1])
    return f"{float(f'{seconds / size:.2g}'):,.10g} {name}" if seconds >= 1e-9 else "0 s"
