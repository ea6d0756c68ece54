"""An interface reduced to plain data, in the same way when it is recorded and when it is checked."""

import inspect
from typing import Literal, get_args, get_origin

from pydantic import BaseModel

JSON_TYPES = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
    type(None): "null",
}


def parameters(function):
    """As [name, kind, whether it has a default]."""
    return [
        [each.name, each.kind.name, each.default is not each.empty]
        for each in inspect.signature(function).parameters.values()
    ]


def json_types(document):
    """By key path, such as `.members[].elo`: the types found there."""
    found = {}

    def visit(value, path):
        found.setdefault(path, set()).add(JSON_TYPES[type(value)])
        if isinstance(value, dict):
            for key, inner in value.items():
                visit(inner, f"{path}.{key}")
        elif isinstance(value, list):
            for inner in value:
                visit(inner, f"{path}[]")

    visit(document, "")
    return {path: sorted(types) for path, types in found.items() if path}


def settings_keys(model):
    """By dotted key: the words that a setting chooses between, if it does."""
    found = {}

    def visit(annotation, key):
        if get_origin(annotation) is Literal:
            found[key].update(get_args(annotation))
        elif get_origin(annotation):
            for inner in get_args(annotation):
                visit(inner, key)
        elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
            for name, field in annotation.model_fields.items():
                found.setdefault(f"{key}.{name}", set())
                visit(field.annotation, f"{key}.{name}")

    visit(model, "")
    return {key.removeprefix("."): sorted(words) for key, words in found.items()}


def leaves(document, path=""):
    """A nested document's plain values, by dotted key."""
    if not isinstance(document, dict):
        return {path: document}
    return {key: leaf for name in document for key, leaf in leaves(document[name], f"{path}.{name}").items()}
