"""The offered names with their signatures, and the code in the examples and the manual."""

import inspect
import re
from abc import ABCMeta
from dataclasses import fields, is_dataclass
from importlib import import_module

from tests.compatibility.outlines import parameters
from tests.support.store_version.writing import ROOT, keep, write

PACKAGES = ("actors", "cluster", "games", "league", "learners")
# Offered beside each package's `__all__`: by 0.1.0's manual and examples, or named in a stored model.
OTHERS = {
    "actors.baselines": "load_baseline",
    "actors.gymnasium_env": "GameEnv",
    "actors.jobs": "Job LocalPool",
    "actors.minimax": "Perfect",
    "cluster.driver": "drive",
    "configs.plan": "read_plan",
    "games.exact.response": "exploitability",
    "league.arena": "arena",
    "league.matches": "Sampling exact_match table_of",
    "league.model": "MEMBER Model _load_pyfunc save_model",
    "league.players": "Entrant load_entrant load_players",
    "league.run": "Run",
    "learners.catalogue": "find_learner",
    "learners.learner": "Round",
}
OPERATORS = ("__call__", "__getitem__", "__len__")


def store_examples(folder):
    keep(ROOT / "examples", folder / "examples")
    (folder / "manual").mkdir(exist_ok=True)
    for page in ROOT.glob("docs/*.md"):
        if blocks := re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text(encoding="utf-8")):
            # Not as .py, since the formatter is to leave them as they were printed.
            (folder / f"manual/{page.stem}.txt").write_text("\n".join(blocks), encoding="utf-8")


def store_imports(folder):
    names = {package: import_module(package).__all__ for package in PACKAGES}
    names |= {module: text.split() for module, text in OTHERS.items()}
    offered = {f"{home}.{name}": getattr(import_module(home), name) for home in names for name in names[home]}
    classes = {name: each for name, each in offered.items() if inspect.isclass(each)}
    classes |= {"builtins.Exception": Exception, "gymnasium.Env": import_module("gymnasium").Env}
    write(
        folder / "imports.json",
        {name: {"in_all": name.count(".") == 1, **outline(each, classes)} for name, each in offered.items()},
    )


def outline(offered, classes):
    if inspect.isclass(offered):
        bases = [name for name, base in classes.items() if base is not offered and issubclass(offered, base)]
        return {"bases": bases, **class_outline(offered)}
    if inspect.isfunction(offered):
        return {"parameters": parameters(offered)}
    return {"value": offered} if isinstance(offered, int | str) else {}


def class_outline(cls):
    """Its constructor, and the public members that it does not merely inherit from a library."""
    ours = [base for base in cls.__mro__ if base.__module__.partition(".")[0] in (*PACKAGES, "configs")]
    names = {name for base in ours for name in vars(base) if name in OPERATORS or not name.startswith("_")}
    names.discard("model_config")
    methods = {name for name in names if inspect.isroutine(getattr(cls, name))}
    held = [field.name for field in fields(cls)] if is_dataclass(cls) else getattr(cls, "model_fields", [])
    found = {
        "methods": {name: parameters(getattr(cls, name)) for name in sorted(methods)},
        "attributes": sorted({*names, *held} - methods),
    }
    if not issubclass(cls, Exception):
        found["parameters"] = parameters(cls)
    if issubclass(cls, tuple):
        found["tuple"] = cls._fields
    if isinstance(cls, ABCMeta):
        found["abstract"] = sorted(cls.__abstractmethods__)
    return found
