"""YAML as people type it.

PyYAML follows YAML 1.1, where `1e-3` is text, `4:30` is 270, `010` is 8, `no` is false and a repeated
key silently wins. This loader reads numbers as a person means them and refuses repeated keys.
"""

import re
from pathlib import Path
from typing import Any

import yaml

from games.errors import UserError

MAX_BYTES = 1 << 20
_TAG = "tag:yaml.org,2002:"


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012 (PyYAML's own class attribute)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        lines: dict[str, int] = {}
        for key, _ in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if name in lines:
                raise UserError(
                    f"the key {name!r} is on line {lines[name]} and again on line {line}; keep one"
                )
            lines[name] = line
        return super().construct_mapping(node, deep)


for _kind, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?\d+(_\d+)*",
    "float": r"[-+]?(\d+(_\d+)*\.?(\d+(_\d+)*)?|\.\d+)([eE][-+]?\d+)?",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(_TAG + _kind, re.compile(f"(?:{_pattern})$"), None)
_Loader.add_constructor(_TAG + "int", lambda _, node: int(node.value))


def parse_yaml(text: str, origin: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        raise UserError(f"{origin}{line}: {error.problem}{hint}") from None
    except yaml.reader.ReaderError:
        raise UserError(f"{origin} is not plain text; a configuration is YAML") from None
    except (yaml.YAMLError, UserError, ValueError) as error:
        raise UserError(f"{origin}: {error}") from None


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise UserError(f"{path} is over {MAX_BYTES >> 20} MB, too large for a configuration")
    document = parse_yaml(_decode(data).replace("\N{NO-BREAK SPACE}", " "), str(path))
    if document is None:
        raise UserError(f"{path} is empty; give it `key: value` lines, or name a preset")
    if not isinstance(document, dict):
        raise UserError(f"{path} should hold `key: value` lines, with a space after each colon")
    return document


def _decode(data: bytes) -> str:
    try:
        return data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")
