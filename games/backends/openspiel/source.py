"""A game string, and the files that it names. Runs and members store those, and actors are sent them."""

import base64
import json
import re
import zlib
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from games.backends.openspiel import gambit
from games.errors import UserError
from games.parsing.text_files import read_text

MAX_DEPTH = 32
MAX_FILE_BYTES = 128 << 20

FILE_OPTION = re.compile(r"\b(?P<option>filename|\w+_file)\s*=\s*(?P<path>(?:[^,()]|\([^,()]*\))++)")
_PUNCTUATION = re.compile(rf"\s*+(?:{FILE_OPTION.pattern}|(?P<mark>[(),=])\s*)")


def canonical(text: str) -> str:
    """The game string without spaces, other than those within a path or a value."""
    if max(accumulate((mark == "(") - (mark == ")") for mark in text), default=0) > MAX_DEPTH:
        raise UserError(f"an OpenSpiel game is nested more than {MAX_DEPTH} levels deep; use fewer brackets")
    tidy = _PUNCTUATION.sub(lambda found: found["mark"] or f"{found['option']}={found['path'].strip()}", text)
    return tidy.strip().removesuffix("()")


class Source(NamedTuple):
    files: dict[str, str]  # each one's text, by its path in the game string
    former: bool = False  # as 0.1.0 read the game: files uncorrected, and OpenSpiel's strings trusted

    @classmethod
    def read(cls, name: str, former: bool = False) -> "Source":
        files = {}
        for path in (found["path"] for found in FILE_OPTION.finditer(name)):
            text = read_text(Path(path).expanduser(), "plain text", MAX_FILE_BYTES)
            try:
                files[path] = text if former else gambit.corrected(text)
            except ValueError as error:
                raise UserError(f"{path}: {error}") from None
        return cls(files, former)

    def pack(self) -> str | None:
        """Compressed, since every member holds a copy. None if the name says it all."""
        if not (self.files or self.former):
            return None
        return base64.b64encode(zlib.compress(json.dumps(self._asdict()).encode())).decode()

    @classmethod
    def unpack(cls, packed: str) -> "Source":
        try:
            data = zlib.decompressobj().decompress(base64.b64decode(packed), 4 * MAX_FILE_BYTES)
            return cls(**json.loads(data))
        except (zlib.error, ValueError, TypeError, RecursionError):
            raise UserError("the stored copy of the game's file is damaged; name it with --game") from None


def former_sources(text: str) -> list[str]:
    """What gives the game that 0.1.0 trained on. It stored no files, so they must still be in place."""
    with suppress(UserError):
        return [str(Source.read(canonical(text), former=True).pack())]
    return []
