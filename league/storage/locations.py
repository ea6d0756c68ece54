"""From a path or an S3 address to its store."""

import posixpath
import re
from importlib.util import find_spec
from pathlib import Path

from games.errors import UserError
from league.secrets import redact
from league.storage.local import LocalStore
from league.storage.store import Store


def open_store(location: str | Path) -> Store:
    if (address := s3_address(str(location))) is None:
        return LocalStore(Path(location).expanduser())
    if find_spec("boto3") is None:
        raise UserError(f"{location} needs boto3: pip install boto3")
    from league.storage.s3 import S3Store  # boto3 is an extra

    return S3Store(*address)


def locate_file(path: str) -> tuple[Store, str]:
    """The folder that a file is in, and its name there."""
    folder, slash, name = path.rpartition("/")
    if not name:
        raise UserError(f"{path} is a folder; name a file")
    return open_store(folder or slash or "."), name


def s3_address(location: str) -> tuple[str, str] | None:
    """The bucket and prefix of `s3://BUCKET/PREFIX`, or None for a path."""
    if "://" not in location and not location.lower().startswith("s3:/"):
        return None
    if redact(location) != location:
        raise UserError(f"{redact(location)}: give credentials in the AWS variables, not in the address")
    parts = re.fullmatch(r"(?i:s3)://([\w.-]+)(/.*)?", location)
    if location.lower().startswith(("gs://", "gcs://")):
        raise UserError(
            f"{location}: Google Cloud Storage lacks the conditional writes of S3, which keep a second "
            "driver out; use a path on a shared disk, such as Filestore, or s3://BUCKET/PREFIX"
        )
    if parts is None:
        raise UserError(f"{location}: a run directory is a path or s3://BUCKET/PREFIX")
    return parts[1], posixpath.normpath(parts[2] or "/").strip("/")


def cluster_location(run: str | None) -> str:
    """A run directory as the cluster sees it, in one spelling. It need not exist on this machine."""
    if run and (address := s3_address(run)):
        return "s3://{}/{}".format(*address).rstrip("/")
    if run and run.startswith("/"):
        return "/" + posixpath.normpath(run).lstrip("/")
    problem = f"{run} is relative, and would" if run else "with no --out, the run would"
    raise UserError(
        f"{problem} lie in Ray's temporary folder; give an absolute path on the head or a shared disk, "
        "or s3://BUCKET/PREFIX"
    )
