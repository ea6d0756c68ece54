"""Walks through plain Python rules, looking for the bugs that would make results wrong."""

import logging
import random
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from games.backends.describe import describe
from games.backends.interpreted import Interpreted, Position, raised
from games.errors import ForgottenHistory, RepeatedAction, RulesError, format_moves
from games.game import endless
from games.plugins.watchdog import QUICK, timed
from games.rules import CHANCE, MAX_PLAYERS, TERMINAL
from games.validation.purity import CopyingRules, changed_answers, find_mutation, plays_alike, varies

DETERMINISTIC_GAMES = 8
_BETWEEN_NOTICES = 100_000  # positions
_QUIET_SECONDS = 5

log = logging.getLogger("selfplay")

Line = tuple[int, ...]
Choose = Callable[[Position, list[int], list[float] | None], list[int]]
"""Which of a position's moves to follow. Chance outcomes come with their probabilities."""


def kind(problem: RulesError) -> str:
    """A problem's first two words, which say what kind it is."""
    return " ".join(problem.problem.split()[:2]).rstrip(":")


class _Visit(NamedTuple):
    position: Position
    text: str  # the state as it was when made
    recall: tuple[int, ...] = (0,) * MAX_PLAYERS  # a hash of each player's last information state and action


class _Known(NamedTuple):
    """What was first seen of an information state, and must hold wherever it comes up again."""

    moves: Line
    legal: int  # these are hashes
    recall: int
    observation: int


class Audit:
    """Keeps the shortest example of each kind of problem. `twin` is a second instance of the rules."""

    def __init__(self, rules: Any, twin: Any) -> None:
        self.game, self._twin = Interpreted(rules), twin
        self.complete = False  # every position has been examined
        self.positions = 0  # found by the last survey
        self.depth = 0  # in moves, of the last position that it examined
        self.examined = 0  # in all, with repeats
        self.games = 0  # played
        self.forgotten: ForgottenHistory | None = None  # no bug, but the end of exact figures
        self._problems: dict[str, RulesError] = {}
        self._known: dict[int, _Known] = {}
        self._futures: dict[str, tuple[Line, int]] = {}
        self._compared: set[tuple[Line, str]] = set()

    @property
    def problems(self) -> list[RulesError]:
        return sorted(self._problems.values(), key=lambda problem: len(problem.moves))

    @property
    def forgets(self) -> bool:
        """Whether it has found that the game lacks perfect recall."""
        return self.forgotten is not None

    def note(self, problem: RulesError) -> None:
        known = self.forgotten if isinstance(problem, ForgottenHistory) else self._problems.get(kind(problem))
        if known is not None and len(known.moves) <= len(problem.moves):
            return
        if isinstance(problem, ForgottenHistory):
            self.forgotten = problem
        else:
            self._problems[kind(problem)] = problem

    def refuse(self) -> None:
        for problem in self.problems:
            if not isinstance(problem, RepeatedAction):
                raise problem

    def survey(self, limit: int) -> None:
        """Examine positions breadth first, until there are none left or over `limit` have been found."""
        while not self.complete:
            game, waiting = self.game, deque(self._start())
            seen = {self._key(visit) for visit in waiting} if game.markov else set()
            self.positions = len(waiting)
            while waiting and self.positions <= limit and game is self.game:
                self.depth = len(waiting[0].position.moves)
                for child in self._examine(waiting.popleft(), lambda _, moves, __: moves):
                    if game.markov:
                        if (key := self._key(child)) in seen:
                            continue
                        seen.add(key)
                    waiting.append(child)
                    self.positions += 1
                    if not self.positions % _BETWEEN_NOTICES:
                        log.info("%s positions found so far", f"{self.positions:,}")
            if game is self.game:  # or else a mutation has spoilt the waiting states
                self.complete = not waiting
                return

    def sample(self, moves: int, deterministic: int = DETERMINISTIC_GAMES) -> None:
        """Play random games for about this many moves, then some between deterministic players."""
        rng, said = random.Random(0), time.monotonic()
        while moves > 0:
            if time.monotonic() > said + _QUIET_SECONDS:
                log.info("checking the rules by random games, which is slow here: %d so far", self.games)
                said = time.monotonic()
            if not (played := self._play(lambda _, options, probs: rng.choices(options, probs))):
                return  # no game can be started
            moves -= max(played, 4)  # starting one costs as much as a few moves
        for _ in range(deterministic):
            if "endless play" not in self._problems:
                self._play(_fixed_preferences(rng, self.game.actions))

    def _play(self, choose: Choose) -> int:
        game, played, self.games = self.game, 0, self.games + 1
        visits, since_chance = self._start(), set[int]()
        while visits and game is self.game:
            position, played = visits[0].position, played + 1
            if position.turn == CHANCE:
                since_chance.clear()
            elif (key := self._key(visits[0])) in since_chance:
                self.note(endless(position.moves))
                break
            else:
                since_chance.add(key)
            visits = self._examine(visits[0], choose, thorough=True)
        return played

    @timed(QUICK)
    def _start(self) -> list[_Visit]:
        try:
            text = describe(self.game.rules.start())
            if any(describe(rules.start()) != text for rules in (self.game.rules, self._twin)):
                self.note(varies("start", ()))
            return [_Visit(position, describe(position.state)) for position in self.game.start(1)]
        except BaseException as error:
            self.note(raised(error, ()))
            return []

    def _key(self, visit: _Visit) -> int:
        position, own = visit.position, self.game.describe is not describe
        text = self._describe(position) if own else visit.text
        return hash((position.pending, self.game.clock(position), text))

    @timed(QUICK)
    def _describe(self, position: Position) -> str:
        try:
            return self.game.describe(position.state)
        except BaseException as error:
            self.note(raised(error, position.moves))
            return str(position.moves)

    @timed(QUICK)
    def _examine(self, visit: _Visit, choose: Choose, thorough: bool = False) -> list[_Visit]:
        """Note what is wrong at one position, and return those of the chosen children that can be reached."""
        position, found, children = visit.position, [], []
        self.examined += 1
        try:
            for result in self._results(visit, choose, thorough):
                if isinstance(result, RulesError):
                    found.append(result)
                else:
                    children.append(result)
        except BaseException as error:
            found.append(raised(error, position.moves))
        changed = describe(position.state) != visit.text
        suspect = changed or any(kind(problem) == "non-deterministic rules" for problem in found)
        if suspect and (mutation := find_mutation(self.game.rules, position, changed)):
            # It explains whatever else went wrong here. From now on, the rules get copies.
            self.note(mutation)
            self.game, self._twin = Interpreted(CopyingRules(self.game.rules)), CopyingRules(self._twin)
            return []
        for problem in found:
            self.note(problem)
        return children

    def _results(self, visit: _Visit, choose: Choose, thorough: bool) -> Iterator[_Visit | RulesError]:
        game, position = self.game, visit.position
        others = (game.rules, self._twin) if thorough else (game.rules,)
        if game.spec.intermediate_rewards and position.turn != TERMINAL:
            self._ask_for_totals(position)
        yield from changed_answers(game.rules, others, position, thorough)
        probs, name = None, 0
        game.payoff_at(position)
        if position.turn == TERMINAL:
            moves = []
        elif position.turn == CHANCE:
            moves, probs = map(list, zip(*game.chance_outcomes_at(position), strict=True))
        else:
            listed = game.actions_at(position)
            if len(moves := sorted(set(map(int, listed)))) < len(listed):
                yield RepeatedAction.among(listed, position.moves)
            if thorough and hasattr(game.rules, "evaluate"):
                game.evaluation_at(position)
            observed = (thorough or not game.markov) and hasattr(game.rules, "observe")
            observation = hash((game.observation_at(position) + 0.0).tobytes()) if observed else 0
            if not game.markov:
                name = hash(
                    (position.mover, describe(game.rules.information(position.state, position.mover)))
                )
                here = _Known(position.moves, hash(str(moves)), visit.recall[position.mover], observation)
                yield from self._compare(position, here, self._known.setdefault(name, here))
        if (
            thorough
            and game.markov
            and game.describe is not describe
            and (position.pending, visit.text) not in self._compared
        ):
            self._compared.add((position.pending, visit.text))
            yield from self._compare_futures(position, moves, probs)
        for move in choose(position, moves, probs) if moves else ():
            try:
                child = game.after(position, move)
            except RulesError as problem:
                yield problem
                continue
            recall, text = visit.recall, visit.text
            if name:
                recall = (*recall[: position.mover], hash((name, move)), *recall[position.mover + 1 :])
            if not child.pending:
                text = describe(child.state)
                if not all(plays_alike(rules, position, child) for rules in others):
                    yield varies("play", child.moves)
            yield _Visit(child, text, recall)

    def _ask_for_totals(self, position: Position) -> None:
        """Authors tend to write `payoffs` for finished games, so a failure says why it was asked."""
        try:
            self.game.payoff_at(position)
        except Exception as error:
            found = raised(error, position.moves).problem
            why = "With `intermediate_rewards`, payoffs() must give the totals so far in every state"
            raise RulesError(f"{found}\n{why}", position.moves) from None

    def _compare(self, position: Position, here: _Known, first: _Known) -> Iterator[RulesError]:
        if here[1:] == first[1:] and (self.game.hidden or here is first):
            return
        same = f"player {position.mover} has the same information here as after {format_moves(first.moves)}"
        if here.legal != first.legal:
            yield RulesError(f"one information state has different legal moves: {same}", here.moves)
        if here.recall != first.recall:
            yield ForgottenHistory.of(position.mover, here.moves, first.moves)
        if here.observation != first.observation:
            problem = f"leaking observation: {same}, but observe() tells the two apart"
            yield RulesError(problem, here.moves)
        seen = len(here.moves) - len(position.pending)
        if not self.game.hidden and here.moves[:seen] != first.moves[:seen]:
            yield RulesError(f"hidden information: {same}, though the rules say `hidden = False`", here.moves)

    def _compare_futures(
        self, position: Position, moves: list[int], probs: list[float] | None
    ) -> Iterator[RulesError]:
        """States that the rules' own `describe` merges must go on alike."""
        game = self.game
        children = [self._describe(game.after(position, move)) for move in moves]
        future = hash(str((position.turn, game.payoff_at(position), moves, probs, children)))
        key = f"{position.pending}|{game.clock(position)}|{self._describe(position)}"
        other, expected = self._futures.setdefault(key, (position.moves, future))
        if future != expected:
            yield RulesError(
                f"merged states: describe() gives the same text here as after {format_moves(other)}, but "
                "the game goes on differently",
                position.moves,
            )


def _fixed_preferences(rng: random.Random, actions: int) -> Choose:
    """Players with fixed preferences: if a game can be dragged out for ever, they tend to."""
    liking = [rng.random() for _ in range(actions)]
    return lambda _, moves, probs: (
        rng.choices(moves, probs) if probs else [max(moves, key=liking.__getitem__)]
    )
