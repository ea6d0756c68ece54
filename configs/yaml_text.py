"""YAML as people type it.

PyYAML follows YAML 1.1, where `1e-3` is text, `4:30` is 270, `010` is 8, `no` is false and a repeated
key silently wins. This loader reads numbers as a person means them and refuses repeated keys.
"""

import re
from pathlib import Path
from typing import Any

import yaml

from games.errors import UserError
from games.text_files import read_text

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
    text = read_text(path, "YAML", MAX_BYTES)
    document = parse_yaml(text.replace("\N{NO-BREAK SPACE}", " "), str(path))
    if document is None:
        raise UserError(f"{path} is empty; give it `key: value` lines, or name a preset")
    if not isinstance(document, dict):
        raise UserError(f"{path} should hold `key: value` lines, with a space after each colon")
    return document
