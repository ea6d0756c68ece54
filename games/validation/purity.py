"""Whether Python rules are pure functions: they change no state, and always give the same answer."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from games.backends.describe import describe
from games.backends.interpreted import Interpreted, Position
from games.errors import RulesError
from games.plugins.guard import explain
from games.rules import CHANCE, SIMULTANEOUS, TERMINAL, chance_method

_FOR_A_PLAYER = ("legal", "information", "observe")
_OF_CHANCE = ("chance_outcomes", "chances")
_ON_A_STATE = ("turn", *_OF_CHANCE, "payoffs", "evaluate", "render", "describe", "play", *_FOR_A_PLAYER)


class CopyingRules:
    """Rules whose methods get a copy of each state, and so cannot harm it."""

    def __init__(self, rules: Any) -> None:
        self._rules = rules

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._rules, name)
        return (lambda state, *rest: found(copy.deepcopy(state), *rest)) if name in _ON_A_STATE else found


def changed_answers(
    rules: Any, others: Sequence[Any], position: Position, thorough: bool
) -> Iterator[RulesError]:
    """Ask `others` what `rules` say here. The answers must be the same."""
    for method, arguments in _questions(rules, position, thorough):
        first, *again = (
            _settled(method, getattr(asked, method)(position.state, *arguments)) for asked in (rules, *others)
        )
        if method != "evaluate" and not all(_same(first, answer) for answer in again):
            yield varies(method, position.moves)


def plays_alike(rules: Any, position: Position, child: Position) -> bool:
    """Whether the move that led to `child` leads there again."""
    return _same(child.state, rules.play(position.state, position.action(child.moves[-1])))


def varies(method: str, moves: Sequence[int]) -> RulesError:
    return RulesError(
        f"non-deterministic rules: {method}() gave two answers to one question. Leave luck to CHANCE "
        "turns, and keep all that changes in the state, not in self",
        moves,
    )


def find_mutation(rules: Any, position: Position, changed: bool) -> RulesError | None:
    """Name the method that changes this position's state, or a child's, by trying each on a copy.

    `changed` says that some method is known to have.
    """
    if isinstance(rules, CopyingRules):
        return None
    try:
        for method, arguments, state, moves in _calls(rules, position.moves):
            getattr(rules, method)(scratch := copy.deepcopy(state), *arguments)
            if describe(scratch) != describe(state):
                return _mutated(f"{method}()", moves)
    except BaseException as error:  # other bugs can get in the way of naming the method
        explain(error)  # lets a stop through
    return _mutated("a method", position.moves) if changed else None


def _pays_along_the_way(rules: Any) -> bool:
    """As `spec_of` would say, without validating the spec at every position."""
    return bool(getattr(getattr(rules, "spec", None), "intermediate_rewards", False))


def _mutated(culprit: str, moves: Sequence[int]) -> RulesError:
    return RulesError(f"mutated state: {culprit} changed the state that it was given; change a copy", moves)


def _calls(rules: Any, moves: Sequence[int]) -> Iterator[tuple[str, tuple[Any, ...], Any, Sequence[int]]]:
    """Each method called after these moves, its other arguments, an unspoilt state, and moves to report."""
    safe = Interpreted(CopyingRules(rules))
    [position] = here = safe.replay(moves)
    for method, arguments in _questions(rules, position, thorough=True):
        yield method, arguments, position.state, moves
    if position.turn != SIMULTANEOUS or position.mover == safe.players - 1:
        for move in safe.moves(here).moves.tolist():
            child = safe.after(position, move)
            yield "play", (position.action(move),), position.state, child.moves
            yield "turn", (), child.state, child.moves


def _questions(rules: Any, position: Position, thorough: bool) -> list[tuple[str, tuple[int, ...]]]:
    if position.capped:
        methods = ["turn"]
    elif position.turn in (CHANCE, TERMINAL):
        methods = ["turn", chance_method(rules) if position.turn == CHANCE else "payoffs"]
    else:
        methods = ["turn", "legal", "information", *(("observe", "evaluate") if thorough else ())]
    if "payoffs" not in methods and _pays_along_the_way(rules):
        methods.append("payoffs")
    methods += ("render", "describe") if thorough else ()
    return [
        (method, (position.mover,) if method in _FOR_A_PLAYER else ())
        for method in methods
        if hasattr(rules, method)
    ]


def _settled(method: str, answer: Any) -> Any:
    """An answer without the order that does not matter, and as a value if it was a generator."""
    if method in ("legal", *_OF_CHANCE):
        return sorted(answer.items() if isinstance(answer, dict) and method in _OF_CHANCE else answer)
    return list(answer) if isinstance(answer, Iterator) else answer


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray) and first.dtype != object and np.array_equal(first, second):
        return True
    with suppress(ValueError):  # arrays have no one truth value
        if (first == second) is True:
            return True
    return describe(first) == describe(second)
