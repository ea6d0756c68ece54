"""A user's own bot, a plain Python class named `PATH.py:Class[:key=value,...]`.

It has one of two methods, each given a `View`:

- `act(view, rng)` returns an action. `rng` is a numpy generator, seeded so that games repeat.
- `probabilities(view)` returns a dict from action to probability, or one probability per action.
  Such a bot is measured exactly wherever the game is compiled, and its `act` is not used.

One instance plays many games at once, so it must remember nothing from one move to the next.
The global generators are seeded around its calls, and now and then it is asked twice, to see that it repeats.
"""

import copy
import logging
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from actors.players.player import Choice, Player, Policy
from games.backends.fast.game import Fast
from games.backends.interpreted import Interpreted
from games.compilation.compiled import Compiled, source_of
from games.compilation.tree import path_to
from games.errors import UserError, format_moves
from games.game import Array, Game, States
from games.plugins.guard import explain
from games.plugins.seeding import seeded
from games.plugins.user_code import UserCode
from games.plugins.watchdog import QUICK, timed

_ASKED_TWICE = 16  # positions of a batch, at most

log = logging.getLogger("selfplay")


class View:
    """What the seat to move may see."""

    def __init__(self, game: Game, state: States, origin: States, seat: int, legal: list[int]) -> None:
        self.seat = seat
        self.legal = legal  # ascending
        self._game, self._state = game, state
        self._source, self._origin = source_of(game), origin

    @cached_property
    def information(self) -> str:
        """The information state as text."""
        return self._source.information_state_strings(self._origin)[0]

    @cached_property
    def observation(self) -> Array:
        """float32 [observation_size]: what a network would be given."""
        if not self._game.observation_size:
            raise UserError(f"{self._game.name} defines no observations; use view.information")
        row: Array = self._game.observe(self._state)[0]
        return row

    @cached_property
    def state(self) -> Any:
        """A copy of the rules' own state, in a game that hides nothing."""
        if self._game.forward_only:
            raise UserError(f"{self._game.name} cannot copy a state; use view.observation")
        if self._game.hidden:
            raise UserError(f"{self._game.name} hides part of its state from bots; use view.information")
        [origin] = (
            self._source.without_pending(self._origin) if isinstance(self._source, Fast) else self._origin
        )
        return copy.deepcopy(origin.state if isinstance(self._source, Interpreted) else origin)

    @property
    def rules(self) -> Any:
        """The game's Python class, for looking ahead from `state`; None where the rules are native."""
        return self._source.rules if isinstance(self._source, Interpreted) else None


class UserBot(Player):
    """It travels as source code, and is built again where it arrives."""

    def __init__(self, code: UserCode, rules: UserCode | None = None) -> None:
        """`rules` is the code of a user's game, whose classes the bot may import."""
        self.code, self._rules = code, rules
        with seeded("build"):  # so that it is the same bot on every actor
            self.bot, self.name = code.build(beside=rules)
        self._batches, self._repeats = 0, True

    @property
    def costly(self) -> bool:
        return True

    def __reduce__(self) -> tuple[type, tuple[UserCode, UserCode | None]]:
        return type(self), (self.code, self._rules)

    def act(self, game: Game, states: States, rng: np.random.Generator) -> Choice:
        positions = game.state_hashes(states)  # since `rng` stands still while nobody draws from it
        twin = copy.deepcopy(rng) if self._is_due(states) else None
        with seeded(rng, positions):
            actions = self._actions(game, states, rng)
        if twin:
            with seeded(twin, positions):
                self._compare(actions, lambda rows: self._actions(game, states[:rows], twin))
        return Choice(actions, np.full(len(states), np.nan))

    def _actions(self, game: Game, states: States, rng: np.random.Generator) -> Array:
        actions, legal = np.empty(len(states), np.int64), game.legal(states)
        for row, action in enumerate(self._answers(game, states, "act", rng)):
            if not (_is_action(action, game) and legal[row, action]):
                raise self._error(game, states[row : row + 1], f"played the illegal move {_show(action)}")
            actions[row] = action
        return actions

    def _is_due(self, states: States) -> bool:
        """Batches 1, 2, 4, 8 and so on are checked. A single move is not: somebody is waiting for it."""
        if len(states) < 2 or not self._repeats:
            return False
        self._batches += 1
        return self._batches.bit_count() == 1

    def _compare(self, answers: Array, ask_again: Callable[[int], Array]) -> None:
        rows = min(len(answers) // 2, _ASKED_TWICE)
        if not np.allclose(answers[:rows], ask_again(rows), rtol=0, atol=1e-9):
            self._repeats = False
            log.warning(
                "%s gave two answers in one position, so its results may not repeat. It should draw only "
                "from the `rng` of act(), and use neither the clock nor a memory of earlier moves",
                self.name,
            )

    @timed(QUICK)
    def _answers(self, game: Game, states: States, method: str, *arguments: Any) -> Iterator[Any]:
        origins = game.origins(states) if isinstance(game, Compiled) else states
        for row, (seat, legal) in enumerate(zip(game.turn(states).tolist(), game.legal(states), strict=True)):
            one = slice(row, row + 1)
            view = View(game, states[one], origins[one], seat, np.flatnonzero(legal).tolist())
            try:
                answer = getattr(self.bot, method)(view, *arguments)
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                position = _position(game, states[one])
                raise UserError(f"{self.name} raised:\n{explain(error, position)}\n{position}") from None
            yield answer

    def _error(self, game: Game, state: States, problem: str) -> UserError:
        return UserError(f"{self.name} {problem}\n{_position(game, state)}")


class UserPolicy(UserBot, Policy):
    def act(self, game: Game, states: States, rng: np.random.Generator) -> Choice:
        return Policy.act(self, game, states, rng)

    def probabilities(self, game: Game, states: States) -> Array:
        with seeded(game.keys(states)):
            table = self._table(game, states)
            if self._is_due(states):  # with no new seed: a table that is a random draw is not exact
                self._compare(table, lambda rows: self._table(game, states[:rows]))
        return table

    def _table(self, game: Game, states: States) -> Array:
        table, legal = np.zeros((len(states), game.actions)), game.legal(states)
        for row, given in enumerate(self._answers(game, states, "probabilities")):
            try:
                table[row] = _distribution(given, legal[row], game)
            except ValueError as problem:
                raise self._error(game, states[row : row + 1], str(problem)) from None
        return table


def load_bot(text: str, game: Game, source: str | None = None) -> tuple[UserBot, str]:
    """The bot and its canonical name. `source` stands in for its file, and is kept as `bot.code.source`."""
    bot = build_bot(UserCode.read(text, source), game)
    return bot, bot.name


def build_bot(code: UserCode, game: Game) -> UserBot:
    rules = UserCode.read(game.name, game.identity.source) if UserCode.is_reference(game.name) else None
    cls = code.load(beside=rules)
    if not (hasattr(cls, "act") or hasattr(cls, "probabilities")):
        needs = "act(self, view, rng) or probabilities(self, view)"
        raise UserError(f"{code.file}:{code.name} is not a bot: to play {game.name} it needs {needs}")
    return (UserPolicy if hasattr(cls, "probabilities") else UserBot)(code, rules)


def _position(game: Game, state: States) -> str:
    lines = [f"Legal moves: {format_moves(game.moves(state).moves)}"]
    if isinstance(game, Compiled):
        lines.append(f"Moves: {format_moves(path_to(game.tree, state[0]))}")
    elif isinstance(game, Interpreted):
        lines.append(f"Moves: {format_moves(state[0].moves)}")
    return "\n".join([*lines, f"Position, seat {game.turn(state)[0]} to move:", *game.render(state)])


def _distribution(given: Any, legal: Array, game: Game) -> Array:
    """[actions] from what `probabilities` returned; a ValueError says what is wrong with it."""
    try:
        actions = list(given) if isinstance(given, Mapping) else range(game.actions)
        shares = np.array(list(given.values() if isinstance(given, Mapping) else given), np.float64)
    except (TypeError, ValueError):
        shares = None
    if shares is None or shares.shape != (len(actions),):
        raise ValueError(f"gave {given!r}, not a dict from action to probability or {game.actions} numbers")
    if not (shares >= 0).all() or not abs(shares.sum() - 1) < 1e-5:
        raise ValueError(f"gave {given!r}; probabilities must be 0 or more and sum to 1")
    row = np.zeros(game.actions)
    for action, share in zip(actions, shares / shares.sum(), strict=True):
        if share:
            if not (_is_action(action, game) and legal[action]):
                raise ValueError(f"gave probability {share:g} to the illegal move {_show(action)}")
            row[action] = share
    return row


def _is_action(value: Any, game: Game) -> bool:
    return (
        isinstance(value, int | np.integer) and not isinstance(value, bool) and 0 <= int(value) < game.actions
    )


def _show(value: Any) -> str:
    return repr(value.item() if isinstance(value, np.generic) else value)
