"""`selfplay solve`, `analyze` and `evaluate --positions`."""

import math
import sys
from pathlib import Path
from typing import Any

import numpy as np

from cluster.cli.output.terminal import SEATS, print_json, print_table, progress
from games.errors import UserError
from games.loading import load_game
from games.parsing.moves import parse_moves
from games.parsing.text_files import decode
from league.evaluation import analysis
from league.evaluation.analysis import choices, decision, has_probabilities
from league.evaluation.positions import read_positions, score_positions
from league.players import Lineup, load_players
from league.reporting.formatting import percent, rows_of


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


def run_analyze(player: str, game: str | None, seed: int, node_budget: int | None, json: bool) -> None:
    loaded, _, [entrant] = load_players([player], game, node_budget)
    text = decode(sys.stdin.buffer.read(), "standard input", "UTF-8")
    if not text:
        raise UserError(
            "give positions on standard input, one a line, as in `echo 4,0 | selfplay analyze ...`"
        )
    lines, states = [], []
    for number, line in enumerate(text.rstrip().split("\n"), 1):
        try:
            lines.append(parse_moves(line, loaded))
            states.append(decision(loaded, lines[-1]))
        except UserError as error:
            raise UserError(f"line {number}: {error}") from None
    batch, exact = np.concatenate(states), has_probabilities(entrant.player)
    chosen = choices(loaded, entrant.player, batch, seed, list(map(tuple, lines)))
    policies = [
        {str(action): float(row[action]) for action in np.flatnonzero(legal)}
        for row, legal in zip(chosen, loaded.legal(batch), strict=True)
    ]
    found: list[dict[str, Any]] = [
        {
            "moves": moves,
            "policy": policy,
            "action_names": {str(action): name for action, name in loaded.legal_names(state).items()},
        }
        for moves, policy, state in zip(lines, policies, states, strict=True)
    ]
    if json:
        return print_json({"game": loaded.name, "player": entrant.name, "exact": exact, "positions": found})
    rows = [["Position", "Moves" if exact else "Move (one seeded choice)"]]
    for moves, policy, names in (each.values() for each in found):
        played = sorted(filter(policy.__getitem__, policy), key=lambda action: -policy[action])
        shown = (
            f"{names[action]} ({percent(policy[action])})" if exact else names[action] for action in played
        )
        rows.append([loaded.format_line(moves) if moves else "-", ", ".join(shown) or "resign"])
    return print_table(rows, left=(0, 1))


def score_file(lineup: Lineup, path: Path, seed: int) -> dict[str, Any]:
    positions = read_positions(path, lineup.game)
    with progress("scoring", len(positions.stages)) as advance:
        return score_positions(lineup.game, lineup.entrants[0], positions, seed, advance)
