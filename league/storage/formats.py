"""The two kinds of stored file: JSON, and safetensors with a JSON header. Both have a checksum."""

import json
import struct
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from games.common.hashing import digest
from games.errors import UserError
from games.game import Array

T = TypeVar("T")

FORMAT = 2
_TENSORS_FORMAT = 1  # they are as 0.1.0 wrote them, so it can still load our members
_OPENING = b'{"format": %d,' % FORMAT
_SEAL = b', "checksum": "%08x"}'  # ends a JSON file from format 2 on, and covers all before it


class Damaged(UserError):
    def __init__(self, path: str, why: str) -> None:
        super().__init__(f"{path} is damaged: {why}")


def pack_json(fields: Mapping[str, Any]) -> bytes:
    body = json.dumps({"format": FORMAT, **fields}, allow_nan=False).encode()[:-1]
    return body + _SEAL % zlib.crc32(body)


def unpack_json(data: bytes, path: str) -> dict[str, Any]:
    try:
        fields: dict[str, Any] = json.loads(data)
        version = fields.pop("format")
        newer = version > FORMAT
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise Damaged(path, "it is not the JSON that was written") from None
    if newer:
        raise UserError(f"{path} was written by a newer selfplay-league; upgrade to read it")
    if (fields.pop("checksum", None) is not None or version > 1) and not _is_sealed(data):
        raise Damaged(path, "its contents do not match their checksum")
    return fields


def unpack_record(data: bytes, kind: type[T], path: str) -> T:
    """`unpack_json` and `as_record`. An undamaged file in today's format takes one much quicker step."""
    if data.startswith(_OPENING) and _is_sealed(data):
        with suppress(msgspec.DecodeError):  # the two steps say what is wrong
            return msgspec.json.decode(data, type=kind)
    return as_record(unpack_json(data, path), kind, path)


def _is_sealed(data: bytes) -> bool:
    data, size = data.rstrip(), len(_SEAL % 0)
    return data[-size:] == _SEAL % zlib.crc32(data[:-size])


def as_record(fields: Any, kind: type[T], path: str) -> T:
    """The dataclass of these fields, whose types are checked: format 1 has no checksum to vouch for them."""
    try:
        return msgspec.convert(fields, kind)
    except msgspec.ValidationError as error:
        raise Damaged(path, f"its fields are not those that were written ({error})") from None


def pack_tensors(header: Mapping[str, Any], tensors: Mapping[str, Array]) -> bytes:
    arrays = {name: np.asarray(array, order="C") for name, array in tensors.items()}
    text = json.dumps({"format": _TENSORS_FORMAT, **header}, allow_nan=False)
    # One metadata entry, since safetensors writes several in no fixed order.
    return save(arrays, {"selfplay": f"{digest(arrays, text)} {text}"})


def unpack_tensors(data: bytes, path: str) -> tuple[dict[str, Any], dict[str, Array]]:
    try:
        tensors = load(data)
        (size,) = struct.unpack_from("<Q", data)
        checksum, _, text = json.loads(data[8 : 8 + size])["__metadata__"]["selfplay"].partition(" ")
    except (SafetensorError, ValueError, KeyError):
        raise Damaged(path, "it is cut short, or is no file of selfplay-league's") from None
    if digest(tensors, text) != checksum:
        raise Damaged(path, "its contents do not match their checksum")
    return unpack_json(text.encode(), path), tensors
