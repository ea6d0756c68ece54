"""The adapter from OpenSpiel's states to plain Python rules, and which form of it suits a game."""

import re
from collections.abc import Callable
from importlib import metadata
from itertools import islice
from typing import Any

from games.backends.openspiel import library
from games.backends.openspiel.source import Source, canonical
from games.backends.openspiel.tensors import observer_of
from games.common.hashing import hash_text
from games.errors import UserError
from games.rules import CHANCE, MAX_PLAYERS, SIMULTANEOUS, TERMINAL, Rules
from games.spec import GameSpec

# From OpenSpiel's player numbers.
_TURNS = {-1: CHANCE, -2: SIMULTANEOUS, -4: TERMINAL} | {seat: seat for seat in range(MAX_PLAYERS)}
# With four players, those who sit opposite are partners. OpenSpiel has no way to say so.
_PARTNERSHIPS = re.compile(r"\b(bridge|cribbage|euchre|python_team_dominoes|spades|tiny_bridge_4p)\b")

# Games of perfect recall whose information-state strings, with these options, drop what a player knew.
# They are named, not detected: in a game that is meant to forget, adding recall would make another game.
_FORGETFUL_STRINGS: dict[str, Callable[[dict[str, Any]], bool]] = {
    "dark_hex": lambda options: (
        (options["gameversion"], options["obstype"]) == ("cdh", "reveal-nothing")
        and options["num_rows"] * options["num_cols"] > 4
        # Larger boards keep the keys of 0.1.0's members. None compiles, so no exact figure is at stake.
        and min(options["num_rows"], options["num_cols"]) < 4
    ),
    "go_fish": lambda options: True,
    "repeated_leduc_poker": lambda options: options["num_hands"] > 1,
}


class State:
    """OpenSpiel's state. It pickles as its moves, which every game can replay."""

    __slots__ = ("game", "native", "seen")

    def __init__(self, game: str, native: Any, seen: tuple[tuple[int, int], ...] = ()) -> None:
        self.game, self.native = game, native
        self.seen = seen  # kept by `PerfectRecallWrapper`: hashes of each player's memory and last view

    def __eq__(self, other: object) -> bool:
        return isinstance(other, State) and self.native.history() == other.native.history()

    def __reduce__(self) -> tuple[Any, ...]:
        return _replay, (self.game, self.native.history(), self.seen)


class OpenSpiel(Rules):
    """Without `information`, so that states with one information-state string are merged."""

    def __init__(self, name: str, source: Source) -> None:
        self.name, self._source, self._key = name, source, library.register(name, source)
        self._game = library.load(self._key)
        self.actions, self.players = self._game.num_distinct_actions(), self._game.num_players()
        self._type = self._game.get_type()
        self.hidden = self._type.information.name == "IMPERFECT_INFORMATION"
        self.version = metadata.version("open-spiel")
        if self._type.utility.name != "ZERO_SUM":
            self.payoff_sum = self._game.utility_sum() if self._type.utility.name == "CONSTANT_SUM" else None
        # A lone player's simultaneous move, as in `pathfinding`, is an ordinary one.
        self._turns = _TURNS if self.players > 1 else _TURNS | {-2: 0}
        self.observer = observer_of(self._key)
        if self.observer:
            self.observe = self.observer.observe
        # Two players with a constant sum are paid only at the end, which their members' fingerprints record.
        paid_once = self.players == 2 and self.payoff_sum is not None
        self.spec = GameSpec(
            board=self.observer.board if self.observer else None,
            move_name=_move_name,
            teams=self._teams(),
            intermediate_rewards=self._type.reward_model.name == "REWARDS" and not paid_once,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, self._source)

    def start(self) -> State:
        return State(self._key, self._game.new_initial_state())

    def turn(self, state: State) -> int:
        return self._turns[state.native.current_player()]

    def legal(self, state: State, player: int) -> Any:
        return state.native.legal_actions(player)

    def chance_outcomes(self, state: State) -> Any:
        return state.native.chance_outcomes()

    def play(self, state: State, action: int | tuple[int, ...]) -> State:
        if isinstance(action, int):
            return State(self._key, state.native.child(action))
        native = state.native.clone()
        native.apply_actions(list(action))
        return State(self._key, native)

    def payoffs(self, state: State) -> Any:
        return state.native.returns()

    def describe(self, state: State) -> str:
        text, turn = str(state.native.information_state_string(0)), self.turn(state)
        return text if turn == SIMULTANEOUS else f"{turn}|{text}"

    def render(self, state: State) -> str:
        return str(state.native).rstrip()

    def _teams(self) -> list[tuple[int, ...]] | None:
        if self._type.utility.name == "IDENTICAL" and self.players > 1:
            return [tuple(range(self.players))]
        return [(0, 2), (1, 3)] if self.players == 4 and _PARTNERSHIPS.search(self._key) else None


class InformationStateRules(OpenSpiel):
    """Keyed by OpenSpiel's information-state strings, or where it has none, by the moves."""

    def information(self, state: State, player: int) -> Any:
        if self._type.provides_information_state_string:
            return state.native.information_state_string(player)
        return state.native.history_str()

    def describe(self, state: State) -> str:
        return str(state.native.history_str())


class PerfectRecallWrapper(InformationStateRules):
    """Where such strings are missing or forget: a player recalls its actions and each new observation."""

    def start(self) -> State:
        return self._with_observations(super().start(), ((0, 0),) * self.players)

    def play(self, state: State, action: int | tuple[int, ...]) -> State:
        own = dict(enumerate(action)) if isinstance(action, tuple) else {self.turn(state): action}
        seen = tuple(
            (hash_text(f"{memory} did {own[player]}") if player in own else memory, last)
            for player, (memory, last) in enumerate(state.seen)
        )
        return self._with_observations(super().play(state, action), seen)

    def information(self, state: State, player: int) -> str:
        return f"{state.native.observation_string(player)}\nmemory {state.seen[player][0]:016x}"

    def _with_observations(self, state: State, seen: tuple[tuple[int, int], ...]) -> State:
        views = (hash_text(state.native.observation_string(player)) for player in range(self.players))
        state.seen = tuple(
            (memory if view == last else hash_text(f"{memory} saw {view}"), view)
            for view, (memory, last) in zip(views, seen, strict=True)
        )
        return state


def open_game(text: str, stored: str | None = None) -> tuple[Rules, str, str | None]:
    """The rules that OpenSpiel calls `text`, their canonical name, and what is `stored` for their files."""
    name = canonical(text)
    source = Source.read(name) if stored is None else Source.unpack(stored)
    with library.guard(name):
        key = library.register(name, source)
        game = library.load(key)
        if why := _unsuitable(game):
            raise UserError(f"openspiel:{name} {why}")
        kind, form = game.get_type(), InformationStateRules
        if kind.information.name == "IMPERFECT_INFORMATION":
            if not kind.provides_information_state_string or (not source.former and _strings_forget(key)):
                form = PerfectRecallWrapper
        elif kind.short_name == "goofspiel":
            # Its strings hold all that matters but not the order of the bids: a Markov game.
            return OpenSpiel(name, source), f"openspiel:{name}", stored
        return form(name, source), f"openspiel:{name}", stored or source.pack()


def _unsuitable(game: Any) -> str | None:
    kind = game.get_type()
    if kind.dynamics.name == "MEAN_FIELD":
        return "is a mean-field game, whose players are a distribution and not seats"
    if not 1 <= game.num_players() <= MAX_PLAYERS:
        return f"is a {game.num_players()}-player game, and games may have from 1 to {MAX_PLAYERS} players"
    if kind.chance_mode.name == "SAMPLED_STOCHASTIC":
        return "draws its own random numbers, so its games could be neither replayed nor enumerated"
    if "morpion_solitaire" in str(game):
        return "cannot be used, because OpenSpiel crashes on copies of its states"
    if game.num_distinct_actions() < 1:
        return "has no actions; check its options"
    return None


def _strings_forget(key: str) -> bool:
    """Whether those of the game do, or those of the game inside a transform."""
    found = re.search(rf"\b({'|'.join(_FORGETFUL_STRINGS)})\b(\([^()]*\))?", key)
    return found is not None and _FORGETFUL_STRINGS[found[1]](library.load(found[0]).get_parameters())


def _move_name(state: State, mover: int, move: int) -> str:
    return str(state.native.action_to_string(mover, move))  # chance is -1 there too


def _replay(game: str, history: list[int], seen: tuple[tuple[int, int], ...]) -> State:
    with library.guard(game):
        native, moves = library.load(game).new_initial_state(), iter(history)
        for move in moves:
            if native.is_simultaneous_node():
                native.apply_actions([move, *islice(moves, native.num_players() - 1)])
            else:
                native.apply_action(move)
    return State(game, native, seen)
