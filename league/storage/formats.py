"""The two kinds of stored file: JSON, and safetensors with a JSON header. Both carry a format version."""

import json
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from games.common.hashing import digest
from games.errors import UserError
from games.game import Array

FORMAT = 1


class Damaged(UserError):
    def __init__(self, path: str, why: str) -> None:
        super().__init__(f"{path} is damaged: {why}")


def pack_json(fields: Mapping[str, Any]) -> bytes:
    return json.dumps({"format": FORMAT, **fields}, allow_nan=False).encode()


def unpack_json(data: bytes | str, path: str) -> dict[str, Any]:
    try:
        fields: dict[str, Any] = json.loads(data)
        newer = fields.pop("format") > FORMAT
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Damaged(path, "it is not the JSON that was written") from None
    if newer:
        raise UserError(f"{path} was written by a newer selfplay-league; upgrade to read it")
    return fields


def pack_tensors(header: Mapping[str, Any], tensors: Mapping[str, Array]) -> bytes:
    arrays = {name: np.asarray(array, order="C") for name, array in tensors.items()}
    text = pack_json(header).decode()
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
    return unpack_json(text, path), tensors
