"""A configuration before it is checked: a preset or a file, with `key=value` overrides on top."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from configs.yaml_text import MAX_DEPTH, TOO_DEEP, parse_yaml, read_yaml
from games.errors import UserError, unknown

Document = dict[str, Any]

DEFAULT_PRESET = "tic-tac-toe"
_PRESETS = Path(__file__).parent / "presets"
_FILE = re.compile(r"^[^:=]+?\.(?i:py)(?=:)|(?<=^matrix:file=).+")  # the path in a reference to a user's file
_MEMBER = re.compile(r"(?:^|(?<=,)|(?<=, ))[^@:,= ][^@:,=]*")  # and in each of a list of members


def presets() -> dict[str, str]:
    """Each preset's summary, which is its first line."""
    files = sorted(_PRESETS.glob("[!.]*.yaml"))
    return {file.stem: file.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ") for file in files}


def read_document(source: str) -> tuple[str, Document]:
    """The name and contents of a preset or a file. Paths in a file may be relative to it."""
    if source in presets():
        return source, tidy(read_yaml(_PRESETS / f"{source}.yaml"))
    path = Path(source).expanduser()
    if not path.is_file() and not path.suffix and len(path.parts) == 1:
        raise UserError(unknown("preset", source, presets()))
    document = read_yaml(path)
    if isinstance(agents := document.get("agents"), dict):  # one with no settings must not go unnoticed
        document["agents"] = {name: agent or {"role": "main"} for name, agent in agents.items()}
    return path.stem, _beside(tidy(document), path.parent)


def override(document: Document, assignments: Sequence[str]) -> tuple[Document, list[str]]:
    """The document with `key=value` assignments applied, and what was wrong with any of them."""
    changes: Document = {}
    problems, seen = [], set()
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        try:
            if not equals and (key in presets() or key.lower().endswith((".yaml", ".yml"))):
                raise UserError(f"{key}: name one preset or file, before the key=value settings")
            if not (key and equals and text):
                raise UserError(f"settings are written key=value, with no spaces, but one is {assignment!r}")
            if key.count(".") >= MAX_DEPTH:
                raise UserError(f"{key[:40]}...: {TOO_DEEP}")
            if key in seen:
                raise UserError(f"{key}: given twice; keep one")
            seen.add(key)
            last = key.rpartition(".")[2]
            value = text if key == "game" or last == "learner" else parse_yaml(text, key)
            changes = merge(changes, _nest(key, {"name": value} if last == "learner" else value))
        except UserError as error:
            problems.append(str(error))
    document = _without_replaced_learners(document, changes)
    if changes.get("time") is not None and "generations" not in changes:
        document = {**document, "generations": None}  # else a preset's own length would end the run first
    for key in seen:
        if key.endswith(".mix"):  # given whole, so a share that it leaves out is 0 and not the preset's
            document = merge(document, _nest(key, None))
    return tidy(merge(_spell_constants(document, changes), changes)), problems


def _without_replaced_learners(document: Document, changes: Document) -> Document:
    """One learner's settings mean nothing to another."""
    kept = dict(document)
    for key, change in changes.items():
        if isinstance(change, dict) and isinstance(old := document.get(key), dict):
            replaced = key == "learner" and change.get("name") not in (None, old.get("name"))
            kept[key] = {} if replaced else _without_replaced_learners(old, change)
    return kept


def _spell_constants(document: Document, changes: Document) -> Document:
    """Where `changes` set one end of a schedule that is a bare number, the other end stays that number."""
    spelt = dict(document)
    for key, change in changes.items():
        old = document.get(key)
        if isinstance(change, dict) and isinstance(old, dict):
            spelt[key] = _spell_constants(old, change)
        elif isinstance(change, dict) and isinstance(old, int | float) and change.keys() & {"start", "end"}:
            spelt[key] = {"start": old, "end": old}
    return spelt


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Document:
    merged = dict(base)
    for key, value in changes.items():
        old = merged.get(key)
        merged[key] = merge(old, value) if isinstance(old, dict) and isinstance(value, dict) else value
    return merged


def tidy(document: Mapping[Any, Any]) -> Document:
    """Drop what is empty, nest dotted keys, and spell out `learner: NAME`."""
    tidied: Document = {}
    for key, value in document.items():
        if key == "agents" and isinstance(value, dict):
            value = {name: {"role": "main"} if agent == {} else agent for name, agent in value.items()}
        if isinstance(value, dict):
            value = tidy(value)
        elif key == "learner" and isinstance(value, str):
            value = {"name": value}
        if value is not None and value != {}:
            change = _nest(str(key), value)
            if merge(tidied, change) != merge(change, tidied):
                raise UserError(f"{key}: set twice, to different values; keep one")
            tidied = merge(tidied, change)
    return tidied


def _nest(key: str, value: Any) -> Document:
    outer, _, inner = key.partition(".")
    return {outer: _nest(inner, value) if inner else value}


def _beside(value: Any, folder: Path, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _beside(item, folder, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_beside(item, folder, key) for item in value]
    if not isinstance(value, str):
        return value

    def moved(found: re.Match[str]) -> str:
        path = folder / found[0]
        return str(path) if path.is_file() or (path / "run.json").is_file() else found[0]

    return (_MEMBER if key in ("guests", "start") else _FILE).sub(moved, value)
