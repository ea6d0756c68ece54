"""What `selfplay submit` sends to a cluster: our code, and a plan that carries the user's sources."""

import contextlib
import json
import logging
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

from cluster.submission.supervisor import JOB_PACKAGE
from configs.plan import Plan
from configs.run_config import actor_range
from games.errors import UserError
from games.installation import PACKAGES, SOURCE_ROOT
from league.secrets import redact
from league.tracking import SQLITE

log = logging.getLogger("selfplay")


def check_portable(plan: Plan) -> None:
    """Refuse settings that would mean something else on the cluster, or put a password on show there."""
    uri, problems = plan.config.mlflow.uri or "", []
    if actor_range(plan.config.actors)[0] == 0:
        problems.append("actors=0 would leave the cluster unused; ask for some, as in actors=4:64")
    if redact(uri) != uri:
        problems.append(
            f"mlflow.uri {redact(uri)} holds a password, which is never sent. Leave it out, and give the "
            "head MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_URI, "
            "in its own environment"
        )
    if uri.startswith(SQLITE) and not uri.startswith(f"{SQLITE}/"):
        problems.append(f"mlflow.uri {uri} would lie in Ray's temporary folder; write {SQLITE}/FOLDER/FILE")
    if problems:
        raise UserError("\n".join(problems))
    if plan.config.mlflow.enabled and not uri and os.environ.get("MLFLOW_TRACKING_URI"):
        log.warning("this machine's MLFLOW_TRACKING_URI is not sent: the job uses the head's, or mlflow.uri")


def entrypoint() -> str:
    """The head's `python` runs it: that of our virtual environment, if the head has one at the same path."""
    ours = f'PATH={shlex.quote(str(Path(sys.executable).parent))}:"$PATH" ' * (sys.prefix != sys.base_prefix)
    # The safe path leaves out the folder that Ray was started in, whose modules could hide ours.
    return f"{ours}PYTHONSAFEPATH=1 exec python -m cluster.submission.supervisor"


@contextlib.contextmanager
def runtime_env(plan: Plan, run: str, restarts: int) -> Iterator[dict[str, Any]]:
    """Folders to upload. The code's is the same from job to job, so nodes keep its compiled kernels."""
    job = {
        "run": run,
        "restarts": restarts,
        "requirements": _requirements(plan, run),
        "manifest": asdict(plan.manifest()),
    }
    with tempfile.TemporaryDirectory() as scratch:
        code, folder = Path(scratch, "code"), Path(scratch, JOB_PACKAGE)
        for package in PACKAGES:
            shutil.copytree(
                SOURCE_ROOT / package, code / package, ignore=shutil.ignore_patterns("__pycache__", ".*")
            )
        folder.mkdir()
        (folder / "__init__.py").touch()
        (folder / "job.json").write_text(json.dumps(job), encoding="utf-8")
        for hash, member in plan.borrowed.items():
            (folder / hash).write_bytes(member.pack())
        yield {"working_dir": str(code), "py_modules": [str(folder)]}


def _requirements(plan: Plan, run: str) -> dict[str, tuple[str, str]]:
    """By distribution: the versions that will do, and the one that is installed here, if any."""
    extras = ["", "s3" * run.startswith("s3://"), "openspiel" * plan.game.name.startswith("openspiel:")]
    needed = {}
    for requirement in map(Requirement, metadata.requires("selfplay-league") or ()):
        if not requirement.marker or any(requirement.marker.evaluate({"extra": extra}) for extra in extras):
            here = next((found.version for found in metadata.distributions(name=requirement.name)), "")
            needed[requirement.name] = str(requirement.specifier), here
    return needed
