"""YAML as people type it.

PyYAML follows YAML 1.1, where `1e-3` is text, `4:30` is 270, `010` is 8, `no` is false and a repeated
key silently wins. `{start:1}` and `{start: 0,5}` hold a key with no value, which would pass for a default.
This loader reads numbers as a person means them, and refuses both kinds of key. It also bounds what aliases
expand to, since everything that reads a document walks it whole.
"""

import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from games.errors import UserError
from games.parsing.text_files import read_text

MAX_BYTES = 1 << 20
MAX_DEPTH = 32
MAX_KEYS = 5_000
MAX_EXPANDED = 2 * MAX_BYTES
TOO_DEEP = f"settings are nested more than {MAX_DEPTH} levels deep"
_TAG = "tag:yaml.org,2002:"
_HINTS = {
    "'\\t'": "; indent with spaces, not tabs",
    "mapping values": "; check its indentation, and write a name's options with no space, as in mnk:rows=4",
}
_FENCE = re.compile(r"(?m)^```\w* *$")  # comes along when a page is copied


class _Extent(NamedTuple):
    """Of a node with its aliases written out."""

    depth: int
    keys: int
    characters: int


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012 (PyYAML's own class attribute)

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._depth = 0
        self._extents: dict[yaml.Node, _Extent] = {}  # of the nodes that are complete

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        event: Any = self.peek_event()  # type: ignore[no-untyped-call]

        def refuse_if(wrong: bool, problem: str) -> None:
            if wrong:
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)

        refuse_if(self._depth > MAX_DEPTH, TOO_DEEP)
        self._depth += 1
        node: Any = super().compose_node(parent, index)
        self._depth -= 1
        if isinstance(event, yaml.AliasEvent):
            refuse_if(node not in self._extents, f"the alias *{event.anchor} is inside what it stands for")
            return node
        self._extents[node] = extent = self._measure(node)
        refuse_if(extent.depth > MAX_DEPTH, TOO_DEEP)
        refuse_if(extent.keys > MAX_KEYS, f"there are more than {MAX_KEYS:,} keys, counting those in aliases")
        refuse_if(extent.characters > MAX_EXPANDED, f"aliases expand to more than {MAX_EXPANDED >> 20} MB")
        return node

    def _measure(self, node: yaml.Node) -> _Extent:
        if isinstance(node, yaml.ScalarNode):
            return _Extent(0, 0, len(node.value) or 1)
        if isinstance(node, yaml.SequenceNode):
            parts, keys = [self._extents[item] for item in node.value], 0
        else:
            parts, keys = [], len(node.value)
            for key, value in node.value:
                dots = key.value.count(".") if isinstance(key, yaml.ScalarNode) else 0  # each is a level
                below = self._extents[value]
                parts += [self._extents[key], below._replace(depth=below.depth + dots)]
        return _Extent(
            1 + max((part.depth for part in parts), default=0),
            keys + sum(part.keys for part in parts),
            1 + sum(part.characters for part in parts),
        )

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
