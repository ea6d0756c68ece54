"""Finds a user's own source by following import statements. None of it is run."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path

from games.errors import UserError
from games.installation import PACKAGES
from games.parsing.text_files import decode
from games.plugins.bundle import Bundle, dotted, imports

MAX_BYTES = 2 << 20  # of a bundle's source, of which every member holds a copy
_INIT = "__init__.py"
_NEVER_OWN = sys.stdlib_module_names | {*PACKAGES, "__main__"}


def source_of_file(path: Path) -> str:
    """Its text, or a packed bundle if it imports any other file of the user's."""
    source, entry = _read(path), Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its name)
    search = _Search(
        entry, [entry.parent, *(package.parent for package in _packages(entry)[-1:])], by_path=True
    )
    search.follow(entry, source)
    return search.bundle().pack() if search.files.keys() - {entry} or search.extensions else source


def source_of_module(name: str) -> str:
    """The packed bundle of a module in the current folder, on Python's path or installed."""
    top, *rest = name.split(".")
    for place in [Path.cwd() / top, *_places(_installed(top))]:
        if (entry := _file(place.joinpath(*rest))) is not None:
            search = _Search(entry, [place.parent])
            if top not in PACKAGES:
                search.aliases[top] = place
            search.descend(place, rest)
            return search.bundle().pack()
    raise UserError(
        f"cannot find the source of a module {name} in the current folder, on PYTHONPATH or installed"
    )


class _Search:
    """A module's place is its folder, or its file without the suffix."""

    def __init__(self, entry: Path, folders: list[Path], by_path: bool = False) -> None:
        """`folders` are where `import name` is looked up."""
        self._by_path = by_path
        self.entry, self._folders = entry, [folder for folder in folders if not _is_site_packages(folder)]
        self.files: dict[Path, str] = {}
        self.aliases: dict[str, Path] = {}
        self.extensions: set[Path] = set()
        self._bases: set[Path] = set()  # the folders that relative imports start from

    def bundle(self) -> Bundle:
        self._add(self.entry)
        tops = [*self.aliases.values(), *(_place(file) for file in self.files)]
        root = Path(os.path.commonpath([*self._bases, *(top.parent for top in tops)]))

        def relative(path: Path) -> str:
            return path.relative_to(root).as_posix()

        return Bundle(
            relative(self.entry),
            {relative(file): source for file, source in self.files.items()},
            {name: dotted(relative(place)) for name, place in self.aliases.items()},
            sorted(dotted(relative(place)) for place in self.extensions),
        )

    def follow(self, file: Path, source: str) -> None:
        for module, level, names in imports(source):
            parts = module.split(".") if module else []
            if 0 < level <= len(file.parents):
                self._bases.add(base := file.parents[level - 1])
                self.descend(base, parts, names)
            elif not level and (place := self._own(parts, file)) and self.descend(place, parts[1:], names):
                self.aliases[parts[0]] = place

    def descend(self, place: Path, parts: Iterable[str], names: Iterable[str] = ()) -> bool:
        """Add the modules on the way down, and those among `names`. Whether there were any."""
        places = [place]
        for part in parts:
            places.append(places[-1] / part)
        places += [places[-1] / name for name in names]
        files = [file for file in map(_file, places) if file]
        for file in files:
            self._add(file)
        compiled = [each for each in places[1:] if not _file(each) and _is_extension(each)]
        self.extensions.update(compiled)
        return bool(files or compiled)

    def _add(self, file: Path) -> None:
        if file in self.files:
            return
        self.files[file] = _read(file)
        if sum(len(source.encode()) for source in self.files.values()) > MAX_BYTES:
            raise UserError(
                f"{self.entry.name} and the files that it imports pass the limit of {MAX_BYTES >> 20} MB at "
                f"{file}. Move the bulk into a library, and install that on every node"
            )
        for package in _packages(file):
            self._add(package / _INIT)
        self.follow(file, self.files[file])

    def _own(self, parts: list[str], importer: Path) -> Path | None:
        """The place of this absolute import's first name, unless that is a library's."""
        top = parts[0]
        if top in self.aliases or top in _NEVER_OWN:
            return self.aliases.get(top)
        around = [folder for folder in self.entry.parents if folder.name == top]
        beside = [folder / top for folder in self._folders]
        # In othello/othello.py, `othello.board` can only mean the folder.
        packages = [each for each in around if (each / _INIT).is_file() or len(parts) > 1]
        for place in packages + beside + around:
            if (place.is_dir() or _file(place) not in (None, importer)) and not self._is_library(top, place):
                return place
        return None

    def _is_library(self, name: str, place: Path) -> bool:
        """Whether what Python would import by this name comes before the user's module at `place`."""
        if not (spec := _installed(name)):
            return False
        if spec.origin and not _file(place):  # any module comes before a folder without __init__.py
            return True
        homes = [found.parent for found in _places(spec)]
        if self._by_path:  # a file has always been able to use an installed package, data files and all
            script, *rest = (Path(folder).absolute() for folder in sys.path)
            return bool(spec.origin) and any(home != script or home in rest for home in homes)
        within = os.path.relpath(self.entry, place.parent)  # an installed copy of the same project has it too
        return any(_is_site_packages(home) and not (home / within).is_file() for home in homes)


def _read(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    return decode(data, str(path), "UTF-8", among=None) if data else ""  # it may declare any encoding


def _file(place: Path) -> Path | None:
    return next(filter(os.path.isfile, (place / _INIT, place.parent / f"{place.name}.py")), None)


def _place(file: Path) -> Path:
    return file.parent if file.name == _INIT else file.with_suffix("")


def _packages(file: Path) -> list[Path]:
    """The packages that it is in, from the innermost."""
    return list(takewhile(lambda folder: (folder / _INIT).is_file(), file.parents))


def _installed(name: str) -> ModuleSpec | None:
    with suppress(ImportError, ValueError):  # a module that a program made itself has no spec
        return find_spec(name)
    return None


def _places(spec: ModuleSpec | None) -> Iterator[Path]:
    if spec and spec.submodule_search_locations:
        yield from (Path(folder).absolute() for folder in spec.submodule_search_locations)
    elif spec and spec.has_location and spec.origin:
        yield _place(Path(spec.origin).absolute())


def _is_extension(place: Path) -> bool:
    return any(os.path.isfile(f"{place}{suffix}") for suffix in EXTENSION_SUFFIXES)  # noqa: PTH113


def _is_site_packages(folder: Path) -> bool:
    return any(folder.glob("*.dist-info"))
