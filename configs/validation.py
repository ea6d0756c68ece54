"""Pydantic's findings as messages for a person."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError

from games.errors import unknown

M = TypeVar("M", bound=BaseModel)


def validate(
    model: type[M], given: Mapping[str, Any], problems: list[str], prefix: str = "", context: Any = None
) -> M | None:
    """The settings, or None with every mistake added to `problems`."""
    try:
        return model.model_validate(given, context=context)
    except ValidationError as failure:
        for error in failure.errors():
            key = (prefix + ".".join(map(str, error["loc"]))).rstrip(".")
            if error["type"] == "extra_forbidden":
                problems.append(
                    unknown("key", key, [prefix + near for near in _keys(model, error["loc"][:-1])])
                )
            elif error["type"] == "missing":
                problems.append(f"{key}: is needed")
            else:
                problems.append(f"{key}: {_message(error)}")
        return None


def _message(error: Mapping[str, Any]) -> str:
    if error["type"] in ("model_type", "dict_type"):
        return f"should be a section of settings, not {_shown(error['input'])}"
    text = str(error["msg"]).removeprefix("Value error, ").removeprefix("Input ")
    text = (
        text.partition(", unable to parse")[0]
        .partition(", got a")[0]
        .replace("valid integer", "whole number")
    )
    return text if isinstance(error["input"], dict | bool) else f"{text}, not {_shown(error['input'])}"


def _shown(value: Any) -> str:
    return text if len(text := repr(value)) <= 200 else f"{text[:200]}..."


def _keys(model: type[BaseModel], path: Sequence[str | int]) -> list[str]:
    """The dotted keys in the section at `path`, and in the sections within it."""
    keys = []
    for name, field in model.model_fields.items():
        if path and name != path[0]:
            continue
        keys += [] if path else [name]
        if get_origin(field.annotation) is dict and len(path) > 1:  # sections that the user names
            return [f"{name}.{path[1]}.{key}" for key in _keys(get_args(field.annotation)[1], path[2:])]
        for kind in (field.annotation, *get_args(field.annotation)):
            if (
                get_origin(field.annotation) is not dict
                and isinstance(kind, type)
                and issubclass(kind, BaseModel)
            ):
                keys += [f"{name}.{key}" for key in _keys(kind, path[1:])]
    return keys
