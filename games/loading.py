"""From a game's name to the fastest form in which it can be played."""

import inspect
import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeGuard, cast

import numpy as np

from games.backends.fast.game import Fast
from games.backends.interpreted import Interpreted
from games.backends.openspiel.rules import open_game
from games.backends.openspiel.source import former_sources
from games.backends.pettingzoo.library import from_factory, is_environment, open_environment
from games.builtin import CATALOGUE
from games.builtin.matrix import read_matrix
from games.common.cache import cached
from games.common.hashing import digest
from games.compilation.compiled import Compiled
from games.compilation.compiler import compile_game
from games.compilation.tree import Tree
from games.compilation.tree_size import far_exceeds
from games.errors import ForgottenHistory, UserError, unknown
from games.factorisation.form import factorable_rules, factorisation_of, overall_size
from games.game import Array, Game
from games.identity import Identity
from games.parsing.stored_matrices import clean_readings
from games.plugins.guard import supervised
from games.plugins.options import build, parse_options
from games.plugins.user_code import UserCode
from games.rules import FastRules
from games.validation.audit import Audit
from games.validation.claims import verify_claims
from games.validation.effort import Effort
from games.validation.fast_rules import PlainView, compare_with_python
from games.validation.probe import probe

PYTHON_BUDGET = 1_000_000
NATIVE_BUDGET = 20_000_000
FAST_SURVEY = 50_000  # positions of fast rules that are audited, which is done one at a time
_MOST_NODES = 2**31 - 1  # they are numbered as int32
_QUICK_AUDIT = 1_000  # positions audited whenever rules from outside are loaded
_QUICK_COMPARISON = 300  # moves of fast rules that Python plays too, since only it sees an overflow
_FORGETS = (
    "it lacks perfect recall, without which a best response is not exact (`selfplay check` shows where)"
)
_QUICK_CLAIMS = Effort(share=0.05, length=25)

log = logging.getLogger("selfplay")


@supervised()
def load_game(name: str, budget: int | None = None) -> Game:
    """The game called `NAME[:key=value,...]`, `openspiel:GAME_STRING`, `PATH.py:Class` or `module:Class`.

    `pettingzoo:FAMILY.NAME` is one of PettingZoo's environments, and a user's class may be one too.
    It is compiled if it has at most `budget` nodes: by default a million for Python rules and
    twenty million for native ones. A larger game is factored if it offers that, unless the budget is 0.
    """
    game = load_rules(name)
    return _load(game.name, game.identity.source, budget)


def restore_game(identity: Identity, budget: int | None = None) -> Game:
    """The game that a run or a member was made for, from what was stored with it."""
    if identity.source is None and UserCode.is_reference(identity.name.strip()):
        raise UserError(f"the stored game {identity.name!r} lacks its source")  # any file here could be meant
    try:
        return _restore(identity, identity.source, budget)
    except UserError:
        for text in _former_sources(identity):
            with suppress(UserError):
                return _restore(identity, text, budget)
        raise


def load_rules(name: str, source: str | None = None) -> Game:
    """The game uncompiled and not yet probed, so without a fingerprint. `source` stands in for its file."""
    rules, name, source = _build(name.strip(), source)
    game = _backend(rules)
    game.identity = Identity(name, source, fingerprint="")
    return game


def describe_speed(game: Game) -> str:
    """One line on how the game is run, and so whether results are exact, and on how they are counted."""
    if not game.payoff_sum:
        return _describe_backend(game)
    return (
        f"{_describe_backend(game)}. Its payoffs sum to {game.payoff_sum:g}, so a win is more than "
        f"{game.payoff_sum / 2:g}, and players' results show what they get above or below that"
    )


def _describe_backend(game: Game) -> str:
    if isinstance(game, Compiled):
        size = f"{len(game.tree.turn):,} nodes, {len(game.tree.keys):,} information states"
        return f"{game.name}: compiled ({size}), so results are exact"
    kind = "interpreted" if isinstance(game, Interpreted) else "run natively"
    kind = "simulated" if game.forward_only else kind
    if game.inexact:
        return f"{game.name}: {kind}. Results are sampled and exact figures withheld, because {game.inexact}"
    if factorisation_of(game):
        return f"{game.name}: {kind} and factored{overall_size(game)}, so results are exact"
    if (rules := factorable_rules(game)) and not rules.factorise(game):
        return (
            f"{game.name}: {kind}, and too large to measure exactly{overall_size(game)}, so results are "
            "sampled and exploitability has only a lower bound"
        )
    return f"{game.name}: past the node budget and {kind}, so results are sampled"


def default_budget(game: Game) -> int:
    return PYTHON_BUDGET if isinstance(game, Interpreted) else NATIVE_BUDGET


def start_audit(game: Interpreted | Fast) -> Audit:
    """For a game as `load_rules` gives it."""
    twin = _build(game.name, game.identity.source)[0]
    if isinstance(game, Fast):
        return Audit(PlainView(game), PlainView(Fast(twin)))
    return Audit(game.rules, twin)


def _backend(rules: Any) -> Game:
    if isinstance(rules, Game):
        return rules
    return Fast(rules) if isinstance(rules, FastRules) else Interpreted(rules)


def _restore(identity: Identity, source: str | None, budget: int | None) -> Game:
    game = _load(identity.name, source, budget)
    if not game.identity.same_rules(identity):
        raise UserError(f"the rules have changed: {identity} now loads as {game.identity}")
    return game


def _former_sources(identity: Identity) -> Iterable[str]:
    """Sources that give the game as an earlier release read it."""
    family, _, options = identity.name.partition(":")
    if family == "openspiel" and identity.source is None:
        return former_sources(options)
    return clean_readings(identity.source or "") if family == "matrix" else ()


def _needs_audit(game: Game) -> TypeGuard[Interpreted | Fast]:
    """Whether the rules are not ours, and could be wrong in ways that playing them does not show."""
    return isinstance(game, Interpreted | Fast) and (
        UserCode.is_reference(game.name) or (game.name.startswith("openspiel:") and game.hidden)
    )


def _build(name: str, source: str | None) -> tuple[Any, str, str | None]:
    """The rules, their canonical name, and the text of the file that they came from."""
    if UserCode.is_reference(name):
        code = UserCode.read(name, source)
        named = vars(code.module()).get(code.name)
        if callable(named) and is_environment(named):
            return *from_factory(named, f"{code.file}:{code.name}", code.options), code.source
        return *code.build(), code.source
    family, _, options = name.partition(":")
    family = family.strip()
    if family == "openspiel":
        return open_game(options, source)
    if family == "pettingzoo":
        return *open_environment(options), None
    if family == "matrix":
        return read_matrix(options, source)
    if family not in CATALOGUE:
        raise UserError(unknown("game", family, [*CATALOGUE, "openspiel", "pettingzoo"]))
    module, _, factory = CATALOGUE[family].factory.partition(":")
    create = getattr(import_module(f"games.builtin.{module}"), factory)
    return *build(create, family, parse_options(options, family)), None


def _fingerprint(game: Game) -> str:
    if not game.forward_only:
        return probe(game)
    from games.backends.pettingzoo.trial import try_out  # it needs the extra

    return probe(game, try_out(cast(Any, game)))


@lru_cache(maxsize=8)
def _load(name: str, source: str | None, budget: int | None) -> Game:
    game = load_rules(name, source)
    audit = start_audit(game) if _needs_audit(game) else None
    if audit:
        audit.survey(_QUICK_AUDIT)
        audit.sample(3 * _QUICK_AUDIT)
        audit.refuse()
        game.inexact = _FORGETS if audit.forgets else game.inexact
        if isinstance(game, Fast) and (problem := compare_with_python(game, _QUICK_COMPARISON, stride=25)):
            raise problem
    game.identity = replace(game.identity, fingerprint=_fingerprint(game))
    if audit and UserCode.is_reference(name):
        for claim in verify_claims(game, _QUICK_CLAIMS).problems:  # the rules are sound, and can be played
            log.warning("%s: %s", name, claim)
    budget = default_budget(game) if budget is None else min(budget, _MOST_NODES)
    if budget < 1 or game.inexact:
        return game
    offered = factorable_rules(game)

    def enumerate_once() -> dict[str, Array]:
        if offered and offered.count_information_states() > budget:
            return {}
        if not game.markov and far_exceeds(game, budget):
            return {}
        log.info("%s: enumerating up to %s nodes, once", name, f"{budget:,}")
        try:
            tree = compile_game(game, budget)
        except ForgottenHistory:
            return {"forgets": np.ones(1, bool)}
        if tree is not None and audit and UserCode.is_reference(name):
            # The compiler cannot see a mutated state or a random rule.
            audit.survey(budget if isinstance(game, Interpreted) else min(budget, FAST_SURVEY))
            audit.refuse()
        if tree is None:
            return {}
        # A scalar game's are stored as earlier releases read them, since the cache may be shared.
        return {k: np.asarray(v) for k, v in tree._asdict().items() if k != "returns" or not game.scalar}

    # The fingerprint only samples behaviour, so the code itself is part of the key too.
    rules = game.rules if isinstance(game, Interpreted) else game
    own_file = None if UserCode.is_reference(name) else Path(inspect.getfile(type(rules)))
    code = own_file.read_text(encoding="utf-8") if own_file else ""
    code += str(getattr(rules, "version", ""))
    arrays = cached("game", f"{game.identity!r}|{budget}|{code}", enumerate_once)
    if "forgets" in arrays:
        game.inexact = _FORGETS
        return game
    if not arrays:
        game._factorisation = offered.factorise(game) if offered else None
        return game
    fields: dict[str, Any] = {**arrays, "cyclic": bool(arrays["cyclic"])}
    compiled = Compiled(game, Tree(**fields))
    compiled.identity = replace(game.identity, digest=digest(compiled.tree.behaviour())[:32])
    return compiled
