"""A user's own classes, named `PATH.py:Class` or `package.module:Class`, and then `[:key=value,...]`."""

import logging
import re
import sys
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePath
from types import ModuleType
from typing import Any

from games.errors import UserError, unknown
from games.plugins.bundle import Bundle, is_packed
from games.plugins.discovery import source_of_file, source_of_module
from games.plugins.frames import MODULE_PREFIX
from games.plugins.guard import explain, guard
from games.plugins.importer import BundleImporter, content_hash, run_file
from games.plugins.options import build, parse_options
from games.plugins.trust import approve, check_approval
from games.plugins.watchdog import watchdog

_FILE = re.compile(r"(?P<path>.+?\.py)(?::(?P<name>[^:]*)(?::(?P<options>.*))?)?", re.IGNORECASE)
_MODULE = re.compile(r"(?P<path>(?!\d)\w+(\.\w+)*):(?P<name>\s*(?!\d)\w+\s*)(?::(?P<options>.*))?")
_SCHEMES = ("openspiel:", "pettingzoo:", "gtp:")  # what follows these is another program's to read

log = logging.getLogger("selfplay")


@dataclass(frozen=True)
class UserCode:
    """It carries its source, so it can be stored with a run and sent to machines that lack the files."""

    file: str  # without folders, unless it was read with them; or the module's name
    source: str  # the file's text, or a packed `Bundle`
    name: str
    options: str = ""

    @staticmethod
    def is_reference(text: str) -> bool:
        return _match(text) is not None

    @staticmethod
    def read(text: str, source: str | None = None, *, folders: bool = False) -> "UserCode":
        """Follow a reference. With `source`, no file is opened, and the code counts as stored."""
        match = _match(text)
        if match is None or not match["name"]:
            raise UserError(f"name the class too, as in {text.rstrip(':')}:MyClass")
        path = Path(match["path"]).expanduser()
        file, name = str(path) if folders else path.name, match["name"].strip()
        if source is None:
            source = source_of_file(path) if match.re is _FILE else source_of_module(file)
            approve(name, source)  # the user named it
        return UserCode(file, source, name, match["options"] or "").checked()

    @property
    def bundle(self) -> Bundle:
        return Bundle.unpack(self.file, self.source)

    def checked(self) -> "UserCode":
        """Itself, if it may run. Stored code is checked as it is read, since it may run only on actors."""
        check_approval(self.file, self.name, self.source)
        return self

    def load(self, beside: "UserCode | None" = None) -> type:
        """Run the code, once per process, and return the class.

        Files that it has in common with `beside` are not run again, so that both see the same classes.
        """
        classes = {
            name: value for name, value in vars(self.module(beside)).items() if isinstance(value, type)
        }
        if self.name not in classes:
            own = [name for name, cls in classes.items() if cls.__module__.startswith(MODULE_PREFIX)]
            raise UserError(f"{self.file}: {unknown('class', self.name, own)}")
        return classes[self.name]

    def module(self, beside: "UserCode | None" = None) -> ModuleType:
        """As for `load`, but the whole of the file that was named."""
        watchdog.start()
        try:
            return _importer(self, beside).load() if is_packed(self.source) else self._single_module()
        except BaseException as error:
            raise UserError(f"{self.file} could not be imported:\n{explain(error)}") from None

    def build(self, beside: "UserCode | None" = None) -> tuple[Any, str]:
        """An instance made with the options, and its canonical reference."""
        name = f"{self.file}:{self.name}"
        cls = self.load(beside)
        with guard(f"{name} could not be created"):
            return build(cls, name, parse_options(self.options, name))

    def class_source(self) -> str:
        """The text of the file that defines the class, or else of the one that was named."""
        bundle, module = self.bundle, self.load().__module__
        defining = (path for path, name in self._modules().items() if name == module)
        return bundle.files[next(defining, bundle.entry)]

    def _modules(self) -> dict[str, str]:
        """By path, the name that each file is loaded as."""
        if is_packed(self.source):
            return _importer(self, None).modules
        # Named by content: a user's `games.py` replaces nothing, and two versions can be loaded at once.
        return {self.file: MODULE_PREFIX + content_hash(self.source)}

    def _single_module(self) -> ModuleType:
        name = self._modules()[self.file]
        if name not in sys.modules:
            module = sys.modules[name] = ModuleType(name)
            try:
                run_file(module, self.file, self.source)
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]


def _match(text: str) -> re.Match[str] | None:
    if text.startswith(_SCHEMES):
        return None
    if (file := _FILE.fullmatch(text)) and "=" not in file["path"].partition(":")[2]:
        return file
    module = _MODULE.fullmatch(text)
    # `minimax:depth` is a mistaken option, and `minimax:Deep` is a class.
    return module if module and ("." in module["path"] or module["name"].strip()[0].isupper()) else None


@lru_cache(maxsize=32)
def _importer(code: UserCode, beside: UserCode | None) -> BundleImporter:
    return BundleImporter(code.bundle, _shared_modules(code, beside) if beside else {})


def _shared_modules(code: UserCode, other: UserCode) -> dict[str, str]:
    """By path in `code`, the modules of `other` that are the same file. None, if the two disagree on any."""
    ours, theirs = code.bundle.files, other.bundle.files
    pairs = {path: twin for path in ours if (twin := _same_path(path, list(theirs)))}
    changed = [path for path, twin in pairs.items() if ours[path] != theirs[twin]]
    if not changed:
        other.module()
        return {path: other._modules()[twin] for path, twin in pairs.items()}
    if both := set().union(*(_classes(ours[path]) & _classes(theirs[twin]) for path, twin in pairs.items())):
        log.warning(
            "%s and %s have different versions of %s, so each has its own %s, and those never compare equal",
            *(code.file, other.file, ", ".join(changed), ", ".join(sorted(both))),
        )
    return {}


def _same_path(path: str, among: list[str]) -> str | None:
    """Paths may start from different folders."""
    parts = PurePath(path).parts[::-1]
    alike = (each for each in among if all(map(str.__eq__, parts, PurePath(each).parts[::-1])))
    return path if path in among else next(alike, None)


def _classes(source: str) -> set[str]:
    return set(re.findall(r"(?m)^class (\w+)", source))
