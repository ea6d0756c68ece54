"""`selfplay solve`, `analyze` and `evaluate --positions`."""

import math
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cluster.cli.output.terminal import print_json, print_table, progress
from games.errors import UserError
from games.game import Game, States
from games.loading import load_game
from games.parsing.moves import parse_moves
from games.parsing.text_files import decode
from league.evaluation import analysis
from league.evaluation.decisions import (
    choices_and_values,
    decision,
    has_probabilities,
    own_value,
    require_no_history,
)
from league.evaluation.positions import read_positions, score_positions
from league.players import Lineup, load_players
from league.reporting.formatting import SEATS, figure, percent, rows_of


def run_solve(game: str, moves: str, position: str | None, node_budget: int | None, json: bool) -> None:
    loaded = load_game(game, node_budget if position is None else 0)  # play need never reach a given position
    start = None if position is None else loaded.from_text(position)
    document = analysis.solve(loaded, parse_moves(moves, loaded, start), position, node_budget)
    if json:
        return print_json(document)
    if not loaded.hidden:
        state = loaded.replay(document["moves"], start)
        print(loaded.render(state)[0], end="\n\n")
        if loaded.spec.to_text:
            print(f"Position: {loaded.to_text(state)[0]}")
    value = _value(document["value"], document["gap"])
    value += f" of the {loaded.payoff_sum:g}" * bool(loaded.payoff_sum)
    print(f"Value for the {SEATS[document['seat']]} player: {value}")
    if loaded.hidden or loaded.simultaneous:
        print(f"Remaining gap (the exploitability of this equilibrium): {document['gap']:.2g}")
    values, strategy = document["action_values"] or {}, document["strategy"] or {}
    if actions := list(values or strategy):
        columns = {
            "Move": [document["action_names"][action] for action in actions],
            "Value": [_value(values[action], document["gap"]) if values else "" for action in actions],
            "Played": [percent(strategy.get(action)) for action in actions],
        }
        print()
        print_table(rows_of(columns), left=())
    return None


def _value(value: float, gap: float) -> str:
    """With no more decimals than the equilibrium's gap leaves, and one that is unsure."""
    decimals = min(math.ceil(-math.log10(gap)), 11) if gap else 11
    return f"{round(value, decimals) + 0.0:.10g}"


def run_analyze(
    player: str, game: str | None, given: list[str], seed: int, node_budget: int | None, json: bool
) -> None:
    loaded, _, [entrant] = load_players([player], game, node_budget)
    asked = [_from_text(loaded, text) for text in given] or _read_input(loaded)
    if any(each.position is not None for each in asked):
        require_no_history(entrant.name, loaded, entrant.player)
    batch, exact = np.concatenate([each.state for each in asked]), has_probabilities(entrant.player)
    chosen, values = choices_and_values(loaded, entrant.player, batch, seed, [tuple(a.moves) for a in asked])
    found: list[dict[str, Any]] = []
    for row, (position, moves, state) in enumerate(asked):
        names = loaded.legal_names(state)
        found.append(
            {
                "position": position,
                "moves": moves,
                "policy": {str(action): float(chosen[row, action]) for action in names},
                "value": own_value(loaded, values, row),
                "action_names": {str(action): name for action, name in names.items()},
            }
        )
    if json:
        return print_json({"game": loaded.name, "player": entrant.name, "exact": exact, "positions": found})
    columns = {
        "Position": [
            each.position or (loaded.format_line(each.moves) if each.moves else "-") for each in asked
        ],
        "Value": [figure(each["value"]) for each in found],
        "Moves" if exact else "Move (one seeded choice)": [_played(each, exact) for each in found],
    }
    rows = rows_of(columns)
    return print_table(rows, left=(0, len(rows[0]) - 1))


class _Asked(NamedTuple):
    position: str | None
    moves: list[int]
    state: States


def _from_text(game: Game, text: str) -> _Asked:
    return _Asked(text.strip(), [], decision(game, [], game.from_text(text)))


def _read_input(game: Game) -> list[_Asked]:
    if not (text := decode(sys.stdin.buffer.read(), "standard input", "UTF-8")):
        raise UserError(
            "give positions on standard input, one a line, as in `echo 4,0 | selfplay analyze ...`"
        )
    asked = []
    for number, line in enumerate(text.rstrip().split("\n"), 1):
        try:
            asked.append(_read_line(game, line))
        except UserError as error:
            raise UserError(f"line {number}: {error}") from None
    return asked


def _read_line(game: Game, line: str) -> _Asked:
    """Moves or, if it is no list of legal ones, the game's text form."""
    try:
        game.replay(moves := parse_moves(line, game))
    except UserError as as_moves:
        if not game.spec.from_text:
            raise
        try:
            start = game.from_text(line)
        except UserError as as_position:
            raise UserError(f"{as_moves}\nAlso, {as_position}") from None
        return _Asked(line.strip(), [], decision(game, [], start))
    return _Asked(None, moves, decision(game, moves))


def _played(found: dict[str, Any], exact: bool) -> str:
    policy, names = found["policy"], found["action_names"]
    played = sorted(filter(policy.__getitem__, policy), key=lambda action: -policy[action])
    shown = (f"{names[action]} ({percent(policy[action])})" if exact else names[action] for action in played)
    return ", ".join(shown) or "resign"


def score_file(lineup: Lineup, path: Path, seed: int) -> dict[str, Any]:
    positions = read_positions(path, lineup.game)
    with progress("scoring", len(positions.stages)) as advance:
        return score_positions(lineup.game, lineup.entrants[0], positions, seed, advance)
