"""A run's state and history, as the document behind `selfplay status`."""

from typing import Any

from league.rating.logged import with_comparable_elo
from league.storage.records import Member
from league.storage.run import Run


def status_document(run: Run) -> dict[str, Any]:
    manifest, state = run.manifest(), run.state()
    driver, mlflow, generations = (
        run.note("status"),
        run.note("mlflow"),
        with_comparable_elo(run.generations()),
    )
    if state == "finished" and len(generations) < run.count():  # its newest record is damaged
        state = "stopped"
    last = generations[-1] if generations else None
    split = {part: sum(record.split[part] for record in generations) for part in (last.split if last else ())}
    tracked = manifest.config["mlflow"]["enabled"]
    return {
        "state": state,
        "error": driver.get("error") if state == "failed" else None,
        "game": manifest.game.name,
        "teams": manifest.teams,
        "inexact": manifest.inexact,
        "measured": manifest.measured,
        "forks": [vars(fork) for fork in manifest.forks],
        "mlflow_run_id": mlflow.get("run_id"),
        "mlflow_model": mlflow.get("model"),
        "mlflow_backlog": max(0, len(generations) - mlflow.get("published", 0)) if tracked else None,
        "mlflow_error": mlflow.get("error"),
        "mlflow_missing": _missing(mlflow, state),
        "games_per_second": last and last.games_per_second,
        "seconds_split": split,
        "busy": last.busy if last else {},
        "bottleneck": last and last.bottleneck,
        "actors": driver.get("actors", 0) if state == "running" else 0,
        "redone_jobs": last.redone_jobs if last else 0,
        "generations": [
            {
                "generation": record.generation,
                "games": record.games,
                "seconds": record.seconds,
                **_progress(record.members[0]),
                "mixture_exploitability": record.mixture and record.mixture.exploitability,
                "members": [_progress(member) for member in record.members],
            }
            for record in generations
        ],
    }


def _missing(mlflow: dict[str, Any], state: str) -> dict[str, str]:
    """What MLflow lacks besides metrics, and why. While a driver is at work, only what has failed."""
    missing = mlflow.get("missing", {})
    if state == "running":
        return {name: why for name, why in missing.items() if why}
    # Version 0.1.0 noted no state, and published every one but `killed`.
    told = mlflow.get("state", "running" if state == "killed" and "run_id" in mlflow else state)
    untold = {} if told == state else {"the driver's final state": f"it last reported `{told}`"}
    why_not = "the driver ended before its last upload"
    return untold | {name: why or why_not for name, why in missing.items()}


def _progress(member: Member) -> dict[str, Any]:
    return {
        "member": member.name,
        "role": member.role,
        "hash": member.hash,
        "simulations": member.simulations,
        "elo": member.elo,
        "exploitability": member.exploitability,
        "nash_conv": member.nash_conv,
        "exploitability_lower_bound": member.lower_bound.value if member.lower_bound else None,
        "score": member.score,
        "measures": member.measures,
    }
