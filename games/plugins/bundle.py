"""A user's code that spans several files, and the one text that stands for it wherever source is stored."""

import ast
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import PurePosixPath

from games.errors import UserError
from games.lazy import Deferred

msgspec = Deferred("msgspec")

_HEADER = "selfplay bundle 1\n"  # not Python, so no single file's source begins with it


@dataclass(frozen=True)
class Bundle:
    """Paths, and the module names made from them, are relative to a folder that holds all the files."""

    entry: str  # the path of the file in which the class is looked up
    files: dict[str, str]  # each one's source, by its path
    aliases: dict[str, str] = field(default_factory=dict)  # the module that each top-level `import` means
    extensions: list[str] = field(default_factory=list)  # compiled modules, which must be installed

    def pack(self) -> str:
        return _HEADER + json.dumps(asdict(self), sort_keys=True)

    @staticmethod
    def unpack(file: str, source: str) -> "Bundle":
        """A source that is not packed is that of the single `file`."""
        if not is_packed(source):
            return Bundle(file, {file: source})
        try:
            bundle: Bundle = msgspec.convert(json.loads(source.removeprefix(_HEADER)), Bundle)
        except (msgspec.ValidationError, ValueError, RecursionError):
            raise UserError(f"the stored source of {file!r} is damaged") from None
        return bundle

    def libraries(self) -> set[str]:
        """The top-level modules that it imports and does not hold."""
        named = {name for source in self.files.values() for name, level, _ in imports(source) if not level}
        outside = {name.partition(".")[0] for name in named} - self.aliases.keys()
        return outside | {name.partition(".")[0] for name in self.extensions}

    def listing(self) -> str:
        """All that would run, for a person to read."""
        notes = [f"# `import {name!r}` means {module!r}\n" for name, module in self.aliases.items()]
        notes += [f"# {name!r} is imported from this machine\n" for name in self.extensions]
        return "".join(notes + [f"\n# ==> {path!r} <==\n{source}\n" for path, source in self.files.items()])


def is_packed(source: str) -> bool:
    return source.startswith(_HEADER)


def dotted(path: str) -> str:
    """The module name of a file or a folder. A dot within a name must not count as a level."""
    parts = PurePosixPath(path[:-3] if path.lower().endswith(".py") else path).parts
    return ".".join(part.replace(".", "_") for part in parts if part != "__init__")


def imports(source: str) -> Iterator[tuple[str, int, list[str]]]:
    """Every import statement, at any depth: the module, how many dots lead it, and the names taken."""
    try:
        nodes = ast.walk(ast.parse(source))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return  # reported, with its line, when the file is run
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((alias.name, 0, []) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module or "", node.level, [alias.name for alias in node.names]
