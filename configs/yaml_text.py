"""YAML as people type it.

PyYAML follows YAML 1.1, where `1e-3` is text, `4:30` is 270, `010` is 8, `no` is false and a repeated
key silently wins. `{start:1}` and `{start: 0,5}` hold a key with no value, which would pass for a default.
This loader reads numbers as a person means them, and refuses both kinds of key.
"""

import re
from pathlib import Path
from typing import Any

import yaml

from games.errors import UserError
from games.parsing.text_files import read_text

MAX_BYTES = 1 << 20
_TAG = "tag:yaml.org,2002:"
_HINTS = {
    "'\\t'": "; indent with spaces, not tabs",
    "mapping values": "; check its indentation, and write a name's options with no space, as in mnk:rows=4",
}
_FENCE = re.compile(r"(?m)^```\w* *$")  # comes along when a page is copied


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012 (PyYAML's own class attribute)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        lines: dict[str, int] = {}
        for key, value in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if node.flow_style and value.tag == _TAG + "null" and not value.value:
                raise yaml.MarkedYAMLError(problem=_without_value(name), problem_mark=key.start_mark)
            if name in lines:
                raise UserError(
                    f"the key {name!r} is on line {lines[name]} and again on line {line}; keep one"
                )
            lines[name] = line
        return super().construct_mapping(node, deep)

    def construct_scalar(self, node: Any) -> Any:
        if not node.style and str(node.value).startswith(("\u201c", "\u2018")):
            problem = f"{node.value} has curly quotes; retype them as straight ones"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
        return super().construct_scalar(node)


def _without_value(key: str) -> str:
    if ":" in key:
        return f"{key!r} needs a space after its colon"
    if key[:1].isdigit():
        return f"the comma before {key!r} ends a value; write numbers as 0.5 and 1_000"
    return f"{key!r} has no value; give it one, or put quotes around a value that holds a comma"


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
        hint = next((hint for sign, hint in _HINTS.items() if sign in str(error.problem)), "")
        raise UserError(f"{origin}{line}: {error.problem}{hint}") from None
    except yaml.reader.ReaderError:
        raise UserError(f"{origin} is not plain text; a configuration is YAML") from None
    except (yaml.YAMLError, UserError, ValueError) as error:
        raise UserError(f"{origin}: {error}") from None


def read_yaml(path: Path) -> dict[str, Any]:
    text = read_text(path, "YAML", MAX_BYTES)
    text = _FENCE.sub("", text.replace("\N{NO-BREAK SPACE}", " "))
    document = parse_yaml(text, str(path))
    if document is None:
        raise UserError(f"{path} is empty; give it `key: value` lines, or name a preset")
    if not isinstance(document, dict):
        raise UserError(f"{path} should hold `key: value` lines, with a space after each colon")
    return document
