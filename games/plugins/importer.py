"""Imports a bundle from memory, as a package that is named by its contents.

Its modules get an `__import__` of their own, which sends `import board` into that package. So two versions
can be loaded at once, and neither sees nor hides a `board` of the program that loaded them.
"""

import builtins
import hashlib
import linecache
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from games.plugins.bundle import Bundle, dotted
from games.plugins.frames import MODULE_PREFIX
from games.plugins.seeding import seeded


def run_file(module: ModuleType, file: str, source: str, *seed: str) -> None:
    """Run source as a module's body. Tracebacks show its lines, whether or not the file exists."""
    module.__file__ = file
    linecache.cache[file] = (len(source), None, source.splitlines(True), file)
    with seeded("import", *seed):  # so that every actor draws the same constants
        exec(compile(source, file, "exec", dont_inherit=True), vars(module))


def content_hash(source: str) -> str:
    return hashlib.sha256(source.encode()).hexdigest()[:16]


class BundleImporter(MetaPathFinder, Loader):
    def __init__(self, bundle: Bundle, shared: Mapping[str, str]) -> None:
        """`shared` gives, by path, the name of a module to use in place of running that file again."""
        self._bundle = bundle
        self._hash = content_hash(replace(bundle, entry="").pack() + repr(sorted(shared.items())))
        self._root = MODULE_PREFIX + self._hash
        self.modules = {path: self._name(path) for path in bundle.files}
        self._paths = {name: path for path, name in self.modules.items()}
        self._links = {self.modules[path]: name for path, name in shared.items()}
        self._links |= {f"{self._root}.{name}": name for name in bundle.extensions}
        self._folders = {name.rsplit(".", up)[0] for name in self._paths | self._links for up in _ups(name)}
        self._folders |= {name for name, path in self._paths.items() if _is_init(path)}

    def load(self) -> ModuleType:
        """The entry's module. Each file is run once in a process."""
        if not any(getattr(finder, "_root", None) == self._root for finder in sys.meta_path):
            sys.meta_path.insert(0, self)
        return import_module(self.modules[self._bundle.entry])

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name in self._folders or name in self._paths or name in self._links:
            return ModuleSpec(name, self, is_package=name in self._folders)
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        if name in self._links and name in self._folders:  # a copy, to which other submodules can be added
            vars(module).update(vars(import_module(self._links[name])) | vars(module))
        elif name in self._links:
            sys.modules[name] = import_module(self._links[name])
        elif path := self._paths.get(name):
            vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
            # No real path: lines are cached by it, and a file beside it would be found on one machine only.
            run_file(module, f"<code {self._hash[:8]}>/{path}", self._bundle.files[path], dotted(path))

    def _name(self, path: str) -> str:
        hidden = f"{path[:-3]}/__init__.py" in self._bundle.files  # an entry beside a package of its name
        return f"{self._root}.{dotted(path)}{'_' * hidden}"

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level or top not in self._bundle.aliases:
            return __import__(name, globals, locals, fromlist, level)
        own = f"{self._root}.{self._bundle.aliases[top]}"
        module = __import__(own + name.removeprefix(top), fromlist=fromlist)
        return module if fromlist else sys.modules[own]


def _ups(name: str) -> range:
    return range(1, name.count(".") + 1)


def _is_init(path: str) -> bool:
    return path.rpartition("/")[2] == "__init__.py"
