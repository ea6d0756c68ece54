"""Tests what a game's spec claims, along random games. The rules themselves must be sound."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from games.backends.interpreted import Interpreted
from games.errors import RulesError, StateError, UserError, format_moves
from games.game import Game, States, two_player_zero_sum
from games.in_a_row import completing_moves
from games.plugins.watchdog import Stuck
from games.rules import TERMINAL
from games.validation.effort import Effort
from games.validation.random_games import Played, random_games
from games.validation.symmetries import SymmetryTest

# For trivial rules:
_MOVES = 2_000  # of the random games
_POSITIONS = 300  # that each claim is tested in
_IMAGES = 15_000  # of those games under symmetries

Test = Callable[[Game, States, int], str | None]
"""What is wrong in a state [1], given the move that was played there, or -1 at the end."""


class Claims(NamedTuple):
    problems: list[RulesError]
    verified: list[str]  # by their names in the spec
    unverified: list[str]  # each with the reason


def verify_claims(game: Game, effort: Effort) -> Claims:
    spec, found = game.spec, Claims([], [], [])
    declared = {name: test for name, test in _TESTS.items() if getattr(spec, name)}
    if not (declared or spec.symmetries):
        return found
    games = random_games(game, effort.games(_MOVES, least=1, most=100))
    if isinstance(game, Interpreted) and hasattr(game.rules, "observe"):  # which tells it their size
        game.observe(np.concatenate([played.states[game.turn(played.states) >= 0][:1] for played in games]))
    for name, test in declared.items():
        positions = _positions(games, effort.of(_POSITIONS, least=20))
        if name == "to_text":  # which writes the rules' state, and so no pending actions
            positions = [(played, ply) for played, ply in positions if not _is_pending(game, played, ply)]
        if problem := _first_problem(game, name, test, positions):
            found.problems.append(problem)
            if name == "board":  # the others would fail because of it
                return found
        else:
            found.verified.append(name)
    if spec.symmetries and not found.problems:
        _verify_symmetries(game, games, effort.of(_IMAGES), found)
    return found


def _verify_symmetries(game: Game, games: list[Played], budget: int, found: Claims) -> None:
    try:
        if not game.observation_size:
            raise UserError("they move an observation, and the rules have no observe()")
        test = SymmetryTest(game, budget)
        test.run(games)
    except UserError as error:
        found.problems.append(RulesError(f"false symmetries: {_cause(error)}", getattr(error, "moves", ())))
        return
    if untested := sorted(set(range(len(game.symmetries().actions))) - test.tested):
        found.unverified.append(
            f"symmetries ({', '.join(map(game.spec.symmetry_name, untested))}), since no image of the start "
            "was found. Unless chance moves first, a text form with one character for each cell gives one"
        )
    else:
        found.verified.append("symmetries")


def _positions(games: list[Played], count: int) -> list[tuple[Played, int]]:
    """Every game's end, and about so many other positions spread over the games. The earliest come first."""
    stride = (sum(len(played.moves) for played in games) // count) | 1  # odd, to meet both seats
    plies = [
        (played, ply)
        for number, played in enumerate(games)
        for ply in (*range(number % stride, len(played.moves), stride), len(played.moves))
    ]
    return sorted(plies, key=lambda position: position[1])


def _is_pending(game: Game, played: Played, ply: int) -> bool:
    """Whether some seats, but not all, have made their part of a simultaneous move."""
    return bool(game.joint(played.states[max(ply - game.players + 1, 0) : ply]).any())


def _first_problem(
    game: Game, name: str, test: Test, positions: list[tuple[Played, int]]
) -> RulesError | None:
    for (states, moves), ply in positions:
        try:
            wrong = test(game, states[ply : ply + 1], int(moves[ply]) if ply < len(moves) else -1)
        except UserError as error:
            wrong = _cause(error)
        if wrong:
            return RulesError(f"false {name}: {wrong}", moves[:ply])
    return None


def _cause(error: UserError) -> str:
    if isinstance(error, Stuck):
        raise error
    return error.problem if isinstance(error, RulesError | StateError) else str(error)


def _board(game: Game, state: States, move: int) -> str | None:
    assert game.spec.board
    if math.prod(game.spec.board) <= game.observation_size:
        return None
    return f"{game.spec.board} is more than the {game.observation_size} numbers that observe() gives"


def _names(game: Game, state: States, move: int) -> None:
    game.legal_names(state)


def _limit(game: Game, state: States, move: int) -> None:
    """The backends enforce it, so all that can go wrong is the payoff of a capped game."""
    game.returns(state)


def _text(game: Game, state: States, move: int) -> str | None:
    """A text may leave out history, and so how a game ended, but nothing that the next move depends on."""
    [text] = game.to_text(state)
    if not text.strip() or len(text.splitlines()) > 1:
        return f"it gave {text!r}, not one line"
    if game.turn(state)[0] == TERMINAL:
        return None
    read = game.from_text(text)
    differences = (name for name, (ours, theirs) in _comparisons(game, state, read, move) if ours != theirs)
    return (name := next(differences, None)) and f"from_text({text!r}) gives a position with {name}"


def _comparisons(game: Game, state: States, read: States, move: int) -> Iterator[tuple[str, list[object]]]:
    """Each makes sense only if those before it agreed."""
    pair = np.concatenate([state, read])
    yield "another text", [*game.to_text(pair)]
    yield "another player to move", game.turn(pair).tolist()
    yield "another player to move", game.joint(pair).tolist()
    line: list[int] = []
    for _ in range(game.players if game.joint(state)[0] else 1):
        options = [game.moves(pair[row : row + 1]) for row in range(2)]
        yield "other legal moves", [[part.tolist() for part in each] for each in options]
        if game.turn(pair)[0] >= 0 and game.observation_size:
            yield "another observation", game.observe(pair).tolist()
        line.append(int(options[0].moves[(move + len(line)) % len(options[0].moves)]) if line else move)
        pair = game.step(pair, np.full(2, line[-1]))
    moved = f"the move {format_moves(line)}"
    if not (over := game.turn(pair) == TERMINAL)[0]:
        yield f"another outcome of {moved}", [*zip(game.to_text(pair), over.tolist(), strict=True)]
    if over[1] or (game.spec.intermediate_rewards and not over[0]):
        yield f"another payoff after {moved}", game.returns(pair).tolist()


def _ownership(game: Game, state: States, move: int) -> str | None:
    if game.players > 2:
        return f"it tells the cells of two players apart, and there are {game.players}"
    if game.turn(state)[0] == TERMINAL:
        game.ownership(state)
    return None


def _stones(game: Game, state: States, move: int) -> None:
    game.stones_of(state)


def _view(game: Game, state: States, move: int) -> None:
    turn = int(game.turn(state)[0])
    for seat in range(game.players):
        if turn in (seat, TERMINAL):
            game.view(state, seat)


def _measures(game: Game, state: States, move: int) -> None:
    if game.turn(state)[0] == TERMINAL:
        game.measures(state)


def _in_a_row(game: Game, state: States, move: int) -> str | None:
    if not game.scalar:
        return f"it needs {two_player_zero_sum(game)}"
    if (turn := int(game.turn(state)[0])) < 0:
        return None
    moves = game.moves(state).moves
    after = game.step(np.repeat(state, len(moves), axis=0), moves)
    wins = (game.payoff_of(after, turn) > 0) & ~game.capped(after)
    for wrong in np.flatnonzero(wins != completing_moves(game, state, 0)[0, moves]):
        verdict = "wins, but makes no" if wins[wrong] else "does not win, though it makes a"
        return f"the move {moves[wrong]} {verdict} line of {game.spec.in_a_row} in the board's first plane"
    return None


def _afterstates(game: Game, state: States, move: int) -> str | None:
    if game.turn(state)[0] < 0:
        return None
    after = game.step(state, np.array([move]))
    if game.turn(after)[0] >= 0:
        return f"the player moves again after the move {move}, with no chance move between"
    game.observe(after[game.turn(after) != TERMINAL])
    return None


_TESTS: dict[str, Test] = {
    "board": _board,
    "action_names": _names,
    "move_name": _names,
    "to_text": _text,
    "max_moves": _limit,
    "ownership": _ownership,
    "stones": _stones,
    "view": _view,
    "in_a_row": _in_a_row,
    "afterstates": _afterstates,
    "measures": _measures,
}
