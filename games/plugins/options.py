"""The `key=value,key=value` that trails the name of a game or a player."""

import inspect
import math
from collections.abc import Callable
from typing import Any, TypeVar

from games.errors import UserError, unknown

T = TypeVar("T")


def parse_options(text: str, owner: str) -> dict[str, str]:
    options: dict[str, str] = {}
    for item in filter(str.strip, text.split(",")):
        key, equals, value = (part.strip() for part in item.partition("="))
        if not (key and equals and value):
            raise UserError(f"{owner}: options are written key=value, but one is {item.strip()!r}")
        if key in options:
            raise UserError(f"{owner}: option {key!r} is given twice")
        options[key] = value
    return options


def build(factory: Callable[..., T], name: str, options: dict[str, str]) -> tuple[T, str]:
    """Call `factory` with options converted to its parameters' types.

    Also returns the canonical name: options in the factory's order, those at their default left out.
    A factory refuses a value by raising ValueError.
    """
    parameters = inspect.signature(factory).parameters
    for key in options.keys() - parameters.keys():
        raise UserError(f"{name}: {unknown('option', key, parameters)}")
    arguments = {}
    for key, parameter in parameters.items():
        if key in options:
            arguments[key] = _convert(options[key], parameter, name)
        elif parameter.default is parameter.empty and parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            raise UserError(f"{name} needs the option {key}, as in {name}:{key}=...")
    try:
        built = factory(**arguments)
    except ValueError as error:
        raise UserError(f"{name}: {error}") from None
    changed = [f"{key}={value}" for key, value in arguments.items() if value != parameters[key].default]
    return built, f"{name}:{','.join(changed)}" if changed else name


def require_range(option: str, value: int, least: int, most: int) -> None:
    """For a factory's use."""
    if not least <= value <= most:
        raise ValueError(f"{option} must be from {least} to {most}, not {value}")


def _convert(text: str, parameter: inspect.Parameter, owner: str) -> Any:
    hint = parameter.annotation if parameter.annotation is not parameter.empty else type(parameter.default)
    kind = getattr(hint, "__name__", str(hint)).removesuffix(" | None")
    if kind == "bool":
        if text.lower() not in ("true", "false"):
            raise UserError(f"{owner}: {parameter.name} must be true or false, not {text!r}")
        return text.lower() == "true"
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if kind in ("_empty", "NoneType") and math.isfinite(number):  # a parameter that names no type
        return int(number) if number.is_integer() else number
    if kind not in ("int", "float"):
        return text
    if not math.isfinite(number) or (kind == "int" and not number.is_integer()):
        wanted = "a whole number" if kind == "int" else "a number"
        raise UserError(f"{owner}: {parameter.name} must be {wanted}, not {text!r}")
    return int(number) if kind == "int" else number
