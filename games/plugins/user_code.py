"""Classes from a user's own file, named `PATH.py:Class[:key=value,...]`."""

import ast
import hashlib
import linecache
import re
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from games.errors import UserError, unknown
from games.installation import PACKAGES
from games.parsing.text_files import decode
from games.plugins.frames import MODULE_PREFIX
from games.plugins.guard import explain, guard
from games.plugins.options import build, parse_options
from games.plugins.seeding import seeded
from games.plugins.trust import approve, check_approval
from games.plugins.watchdog import watchdog

_REFERENCE = re.compile(r"(?P<path>.+?\.py)(?::(?P<name>[^:]*)(?::(?P<options>.*))?)?", re.IGNORECASE)


@dataclass(frozen=True)
class UserCode:
    """It carries its source, so it can be stored with a run and sent to machines that lack the file."""

    file: str  # without folders, unless it was read with them
    source: str
    name: str
    options: str = ""

    @staticmethod
    def is_reference(text: str) -> bool:
        match = _REFERENCE.fullmatch(text)
        return match is not None and "=" not in match["path"].partition(":")[2]

    @staticmethod
    def read(text: str, source: str | None = None, *, folders: bool = False) -> "UserCode":
        """Follow a reference. With `source`, the file is not opened, and the code counts as stored."""
        match = _REFERENCE.fullmatch(text)
        if match is None or not match["name"]:
            raise UserError(f"name the class too, as in {text.rstrip(':')}:MyClass")
        path = Path(match["path"]).expanduser()
        file, name = str(path) if folders else path.name, match["name"].strip()
        if source is None:
            source = _read(path)
            _refuse_siblings(path, source)
            approve(name, source)  # the user named it
        return UserCode(file, source, name, match["options"] or "").checked()

    def checked(self) -> "UserCode":
        """Itself, if it may run. Stored code is checked as it is read, since it may run only on actors."""
        check_approval(self.file, self.name, self.source)
        return self

    def load(self) -> type:
        """Run the file, once per process, and return the class."""
        module = self._module()
        classes = {name: value for name, value in vars(module).items() if isinstance(value, type)}
        if self.name not in classes:
            own = [name for name, cls in classes.items() if cls.__module__ == module.__name__]
            raise UserError(f"{self.file}: {unknown('class', self.name, own)}")
        return classes[self.name]

    def build(self) -> tuple[Any, str]:
        """An instance made with the options, and its canonical reference."""
        name = f"{self.file}:{self.name}"
        cls = self.load()
        with guard(f"{name} could not be created"):
            return build(cls, name, parse_options(self.options, name))

    def _module(self) -> ModuleType:
        # Named by content: a user's `games.py` replaces nothing, and two versions can be loaded at once.
        name = f"{MODULE_PREFIX}{hashlib.sha256(self.source.encode()).hexdigest()[:16]}"
        watchdog.start()
        if name not in sys.modules:
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = self.file
            linecache.cache[self.file] = (len(self.source), None, self.source.splitlines(True), self.file)
            try:
                with seeded("import"):  # so that every actor draws the same constants
                    exec(compile(self.source, self.file, "exec", dont_inherit=True), vars(module))
            except BaseException as error:
                del sys.modules[name]
                raise UserError(f"{self.file} could not be imported:\n{explain(error)}") from None
        return sys.modules[name]


def _read(path: Path) -> str:
    try:
        return decode(path.read_bytes(), str(path), "UTF-8", among=None)  # it may declare any encoding
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None


def _refuse_siblings(path: Path, source: str) -> None:
    """Only this one file is stored and watched for changes, so it cannot lean on those beside it."""
    try:
        nodes = ast.walk(ast.parse(source))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return  # reported, with its line, when the file is run
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            modules = ["." * node.level + (node.module or "")]
        elif isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        else:
            continue
        for module in modules:
            if module.startswith(".") or _is_sibling(module.partition(".")[0], path.parent):
                raise UserError(
                    f"{path.name}, line {node.lineno}, imports {module} from beside it. Only {path.name} is "
                    "stored with a run and sent to actors: copy that code into it, or install it as a package"
                )


def _is_sibling(module: str, folder: Path) -> bool:
    beside = [(folder / name).resolve() for name in (f"{module}.py", module)]
    if module in PACKAGES or not (beside[0].is_file() or any(beside[1].glob("*.py"))):
        return False
    spec = find_spec(module)
    if spec is None:
        return True
    places = spec.submodule_search_locations or [spec.origin or ""]
    return any(Path(place).resolve() in beside for place in places)
