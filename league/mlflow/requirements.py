"""What must be installed to play one member: our own packages, and libraries from an index."""

import logging
import sys
from collections.abc import Iterator
from importlib import metadata
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from games.installation import PACKAGES
from games.plugins.bundle import Bundle
from games.plugins.user_code import UserCode
from league.storage.members import MemberFile

log = logging.getLogger("selfplay")

_PLAYING = ("actors", "games", "league")
_LIBRARIES = (
    "mlflow",
    "msgspec",
    "numba",
    "numpy",
    "packaging",
    "platformdirs",
    "pydantic",
    "safetensors",
    "scipy",
)
_TRAINING_LIBRARIES = ("chardet", "psutil", "pytimeparse2", "rich", "typer")


def own_packages(member: MemberFile) -> tuple[str, ...]:
    """A user's file may hold a learner or a training script beside its game."""
    return PACKAGES if _user_imports(member) & (set(PACKAGES) - set(_PLAYING)) else _PLAYING


def requirements(member: MemberFile) -> list[str]:
    """Pinned to what is installed here, without a local suffix such as +cpu, which an index lacks."""
    names = set(_LIBRARIES)
    if own_packages(member) != _PLAYING:
        names.update(_TRAINING_LIBRARIES)
    if any("architecture" in part for part in _mappings(member.frozen.settings)):
        names.add("torch")
    if member.game.name.startswith("openspiel:"):
        names.add("open-spiel")
    if member.game.name.startswith("pettingzoo:"):
        names.update(_pettingzoo_libraries(member.game.name))
    if modules := _user_imports(member) - {*PACKAGES, *sys.stdlib_module_names, *names}:
        providers = metadata.packages_distributions()
        for module in sorted(modules):
            indexed = [name for name in providers.get(module, ()) if _from_an_index(name)]
            names.update(indexed)
            if indexed:  # pip does not record which index a package came from
                log.warning(
                    "the model requires %s; if that comes from a private index, serve the model only where "
                    "pip uses that index",
                    ", ".join(indexed),
                )
            else:
                log.warning(
                    "the model's requirements leave out %s, which was not installed from an index; "
                    "install it where the model is served",
                    module,
                )
    return sorted(f"{name}=={Version(metadata.version(name)).public}" for name in names)


def _pettingzoo_libraries(game: str) -> set[str]:
    """PettingZoo, the package that has the environment, and whatever is installed of its family's extra."""
    family = game.removeprefix("pettingzoo:").partition(".")[0]
    declared = map(Requirement, metadata.requires("pettingzoo") or ())
    names = {each.name for each in declared if not each.marker or each.marker.evaluate({"extra": family})}
    names.update(["pettingzoo"], metadata.packages_distributions().get(family, ()))
    installed = (name for name in names if any(metadata.distributions(name=name)))
    return {canonicalize_name(name) for name in installed if _from_an_index(name)}


def _from_an_index(name: str) -> bool:
    """Anyone could claim the name of a private package. pip records the origin of those (PEP 610)."""
    installed = metadata.distribution(name)
    return not installed.read_text("direct_url.json") or "conda" in (installed.read_text("INSTALLER") or "")


def _user_imports(member: MemberFile) -> set[str]:
    """The top-level modules that a user's game, network or reward imports and does not hold."""
    sources = [part.get("source") for part in _mappings(member.frozen.settings)]
    if UserCode.is_reference(member.game.name):
        sources.append(member.game.source)
    return {name for source in sources if source for name in Bundle.unpack(member.name, source).libraries()}


def _mappings(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _mappings(inner)
