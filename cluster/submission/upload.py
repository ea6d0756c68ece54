"""What `selfplay submit` sends to a cluster: our code, and a plan that carries the user's sources."""

import itertools
import json
import logging
import os
import shlex
import sys
from collections.abc import Iterator
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from cluster.submission.archives import LARGEST, archive, in_pieces
from configs.plan import Plan
from configs.run_config import actor_range
from games.errors import UserError
from games.installation import PACKAGES, SOURCE_ROOT
from league.secrets import redact
from league.tracking import SQLITE

log = logging.getLogger("selfplay")

_MOST_SENT = 2 << 30  # bytes; the head keeps them in memory, and every node fetches them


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


def supported_ray() -> SpecifierSet:
    return next(requirement.specifier for requirement in _declared() if requirement.name == "ray")


def uploads(plan: Plan, run: str, restarts: int) -> Iterator[bytes]:
    """Archives to upload. The code's is the same from job to job, so nodes keep its compiled kernels."""
    job = {
        "run": run,
        "restarts": restarts,
        "requirements": _requirements(plan, run),
        "manifest": asdict(plan.manifest()),
        "chosen": plan.chosen,
    }
    files = {hash: member.pack() for hash, member in plan.borrowed.items()}
    files["job.json"] = json.dumps(job).encode()
    if (size := sum(map(len, files.values()))) > _MOST_SENT:
        raise UserError(
            f"the run's files and its {len(plan.borrowed)} members of other runs take {_mib(size)}, and "
            f"`submit` sends at most {_mib(_MOST_SENT)}. Name fewer members, or put them where the head "
            "can read them and run `selfplay train --address auto` there"
        )
    return itertools.chain([_code()], in_pieces(files))


def _code() -> bytes:
    """In one archive, since our packages must lie side by side."""
    paths = (path.relative_to(SOURCE_ROOT) for name in PACKAGES for path in (SOURCE_ROOT / name).rglob("*"))
    sizes = {
        path: (SOURCE_ROOT / path).stat().st_size
        for path in paths
        if (SOURCE_ROOT / path).is_file()
        and not any(part.startswith((".", "__pycache__")) for part in path.parts)
    }
    if (size := sum(sizes.values())) > 0.99 * LARGEST:  # the archive's own records take some room
        largest = max(sizes, key=sizes.__getitem__)
        raise UserError(
            f"this package's folders hold {_mib(size)}, and Ray's job server takes {_mib(LARGEST)}. Move out "
            f"what is not code, such as {SOURCE_ROOT / largest} ({_mib(sizes[largest])})"
        )
    return archive({path.as_posix(): (SOURCE_ROOT / path).read_bytes() for path in sizes})


def _mib(size: int) -> str:
    return f"{size / 2**20:,.0f} MiB"


def _declared() -> Iterator[Requirement]:
    return map(Requirement, metadata.requires("selfplay-league") or ())


def _requirements(plan: Plan, run: str) -> dict[str, tuple[str, str]]:
    """By distribution: the versions that will do, and the one that is installed here, if any."""
    extras = ["", "s3" * run.startswith("s3://"), "openspiel" * plan.game.name.startswith("openspiel:")]
    extras.append("pettingzoo" * plan.game.forward_only)
    needed = {}
    for requirement in _declared():
        if not requirement.marker or any(requirement.marker.evaluate({"extra": extra}) for extra in extras):
            here = next((found.version for found in metadata.distributions(name=requirement.name)), "")
            needed[requirement.name] = str(requirement.specifier), here
    return needed
