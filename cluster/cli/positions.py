"""Commands about single positions: `solve`, `analyze` and `play`."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from cluster.cli.terminal import (
    SEATS,
    BudgetOption,
    GameOption,
    Json,
    PlayerArgument,
    SeedOption,
    print_json,
    print_table,
)
from games.errors import UserError, format_moves

if TYPE_CHECKING:
    from games.game import Game, States


def solve(
    game: Annotated[str, typer.Option("--game", show_default=False)],
    moves: Annotated[str, typer.Option(help="The position: 3,3,4, or 334 with at most ten actions.")] = "",
    node_budget: BudgetOption = None,
    json: Json = False,
) -> None:
    """The exact value of a game or a position, and of each move."""
    from games.loading import load_game
    from games.moves import parse_moves
    from league import analysis
    from league.reports import percent, rows_of

    loaded = load_game(game, node_budget)
    document = analysis.solve(loaded, parse_moves(moves, loaded))
    if json:
        return print_json(document)
    if not loaded.hidden:
        print(loaded.render(loaded.replay(document["moves"]))[0], end="\n\n")
    print(f"Value for the {SEATS[document['seat']]} player: {round(document['value'], 11) + 0.0:.10g}")
    if loaded.hidden or loaded.simultaneous:
        print(f"Remaining gap (the exploitability of this equilibrium): {document['gap']:.2g}")
    values, strategy = document["action_values"] or {}, document["strategy"] or {}
    if actions := list(values or strategy):
        columns = {
            "Move": actions,
            "Value": [f"{round(values[action], 11) + 0.0:.10g}" if values else "" for action in actions],
            "Played": [percent(strategy.get(action)) for action in actions],
        }
        print()
        print_table(rows_of(columns), left=())
    return None


def analyze(
    player: PlayerArgument,
    game: GameOption = None,
    seed: SeedOption = 0,
    node_budget: BudgetOption = None,
    json: Json = False,
) -> None:
    """A player's moves in the positions on standard input: one a line, with - for the start."""
    import numpy as np

    from actors.history import meeting
    from actors.player import Policy
    from games.moves import parse_moves
    from games.text_files import decode
    from league.analysis import choices, decision
    from league.players import load_players
    from league.reports import percent

    loaded, _, [entrant] = load_players([player], game, node_budget)
    loaded, [analysed] = meeting(loaded, entrant.player)
    text = decode(sys.stdin.buffer.read())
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
    batch, exact = np.concatenate(states), isinstance(analysed, Policy)
    policies = [
        {str(action): float(row[action]) for action in np.flatnonzero(legal)}
        for row, legal in zip(choices(loaded, analysed, batch, seed), loaded.legal(batch), strict=True)
    ]
    if json:
        found = [{"moves": moves, "policy": policy} for moves, policy in zip(lines, policies, strict=True)]
        return print_json({"game": loaded.name, "player": entrant.name, "exact": exact, "positions": found})
    rows = [["Position", "Moves" if exact else "Move (one seeded choice)"]]
    for moves, policy in zip(lines, policies, strict=True):
        played = sorted(filter(policy.__getitem__, policy), key=lambda action: -policy[action])
        shown = (f"{action} ({percent(policy[action])})" if exact else action for action in played)
        rows.append([format_moves(moves) if moves else "-", ", ".join(shown)])
    return print_table(rows, left=(0, 1))


class Seat(StrEnum):
    FIRST = "first"
    SECOND = "second"


def play(
    player: PlayerArgument,
    game: GameOption = None,
    seat: Annotated[Seat, typer.Option(help="Yours.")] = Seat.FIRST,
    seed: Annotated[int | None, typer.Option(min=0, help="Default: a new game each time.")] = None,
    node_budget: BudgetOption = None,
) -> None:
    """Play one game against a player, at the terminal."""
    import numpy as np

    from actors.history import meeting
    from games.rules import CHANCE, TERMINAL
    from league.players import load_players

    loaded, _, [entrant] = load_players([player], game, node_budget)
    if loaded.players == 1:
        raise UserError(f"{loaded.name} has one player, so there is nobody to play against")
    loaded, [opponent] = meeting(loaded, entrant.player)
    own, rng, state = SEATS.index(seat), np.random.default_rng(seed), loaded.start(1)
    moves: list[int] = []
    news = ""  # of the opponent's move, kept back while the person must not see it
    while (turn := loaded.turn(state)[0]) != TERMINAL:
        if turn == CHANCE:
            move = int(loaded.roll(state, rng)[0])
        elif turn != own:
            move = int(opponent.act(loaded, state, rng).actions[0])
            news = "" if loaded.hidden else f"{entrant.name} plays {move}\n"
        elif (answer := _ask(loaded, state)) is not None:
            move = answer
        else:
            return print(f"\nGame left unfinished after {len(moves)} moves.")
        if not loaded.joint(state)[0]:
            print(news, end="")
            news = ""
        state = loaded.step(state, np.array([move]))
        moves.append(move)
    payoff = float(loaded.payoff(state)[0]) * (1 - 2 * own)
    verdict = "You win" if payoff > 0 else "You lose" if payoff < 0 else "A draw"
    stake = f" {abs(payoff):g}" if loaded.graded and payoff else ""
    return print(f"\n{loaded.render(state)[0]}\n\n{verdict}{stake}. Moves: {format_moves(moves)}")


def _ask(game: "Game", state: "States") -> int | None:
    """The person's move, or None if they leave."""
    legal = game.moves(state).moves.tolist()
    print("\n" + (f"You know: {game.names(state)[0]}" if game.hidden else game.render(state)[0]))
    while True:
        try:
            answer = input(f"Your move ({format_moves(legal)}; q to quit): ").strip()
        except EOFError:
            return None
        if answer.lower() in ("q", "quit", "exit"):
            return None
        if answer.isdecimal() and len(answer) < 10 and int(answer) in legal:
            return int(answer)
        print(f"{answer!r} is illegal here; legal moves: {format_moves(legal)}")
