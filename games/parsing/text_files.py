"""Text files as people save them: in any common encoding, with any line ends."""

import re
from pathlib import Path

from games.errors import UserError

MAX_BYTES = 8 << 20

_NOT_TEXT = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF", b"\x1f\x8b")


def read_text(path: Path, format: str = "CSV", max_bytes: int = MAX_BYTES) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > max_bytes:
        raise UserError(f"{path} is too large: past the limit of {max_bytes >> 20} MB")
    if data.startswith(_NOT_TEXT):
        raise UserError(f"{path} is not a text file; save it as {format}")
    return decode(data)


def decode(data: bytes) -> str:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        encoding = "utf-32" if data[2:4] == b"\0\0" else "utf-16"
    elif b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    else:
        encoding = "utf-8-sig"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    return re.sub(r"\r+\n|\r", "\n", text).rstrip("\x1a\0")
