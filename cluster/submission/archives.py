"""Zip archives for Ray's `py_modules`, each small enough for the job server."""

import io
import zipfile
from collections.abc import Iterator, Mapping

from cluster.submission.supervisor import JOB_PACKAGE

LARGEST = 100 << 20  # bytes that the job server takes in one request
_PIECE = 32 << 20  # bytes; a broken upload loses no more than this


def archive(files: Mapping[str, bytes]) -> bytes:
    """The same files give the same bytes, so a cluster that has them is not sent them again."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as zipped:
        for name, data in sorted(files.items()):
            zipped.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def in_pieces(files: Mapping[str, bytes]) -> Iterator[bytes]:
    """Archives of files of any size, which `supervisor.read_upload` puts together again."""
    held: dict[str, bytes] = {}
    for name, data in files.items():
        for index, start in enumerate(range(0, len(data), _PIECE)):
            piece = data[start : start + _PIECE]
            if len(piece) + sum(map(len, held.values())) > _PIECE:
                yield archive(held)
                held = {}
            held[f"{JOB_PACKAGE}/{name}.{index:04}"] = piece
    yield archive(held)
