"""`selfplay play`."""

import numpy as np

from actors.players.history import unmerge_for
from actors.players.transcripts import Transcripts, resignations
from cluster.serving.seats import relation, require_seat, verdict
from games.errors import UserError, format_moves
from games.game import Game, States
from games.parsing.moves import parse_move
from games.rules import CHANCE, TERMINAL
from league.players import Entrant, load_players
from league.reporting.formatting import SEATS, figure


def run_play(player: str, game: str | None, seat: str, seed: int | None, node_budget: int | None) -> None:
    loaded, _, [entrant] = load_players([player], game, node_budget)
    if loaded.players == 1:
        raise UserError(f"{loaded.name} has one player, so there is nobody to play against")
    require_seat(loaded, own := SEATS.index(seat))
    if not loaded.scalar:
        print(f"Seats: {', '.join(_seat_name(loaded, own, each) for each in range(loaded.players))}.")
    loaded, [opponent] = unmerge_for(loaded, entrant.player)
    with Transcripts(loaded, [opponent], [()]) as transcript:
        _play(loaded, Entrant(entrant.name, opponent), own, transcript, seed)


def _play(loaded: Game, entrant: Entrant, own: int, transcript: Transcripts, seed: int | None) -> None:
    rng, state = np.random.default_rng(seed), loaded.start(1)
    moves: list[int] = []
    news, parts_left = "", 0  # others' moves are kept back until a simultaneous move has all its parts
    while (turn := loaded.turn(state)[0]) != TERMINAL:
        if turn == CHANCE:
            move = int(loaded.sample_outcomes(state, rng)[0])
        elif turn != own:
            choice = transcript.act(entrant.player, [0], state, rng)
            if resignations(choice)[0]:
                return print(f"\n{entrant.name} resigns, so you win. Moves: {loaded.format_line(moves)}")
            move = int(choice.actions[0])
            if not loaded.hidden:
                who = entrant.name if loaded.scalar else f"{_seat_name(loaded, own, turn)}: {entrant.name}"
                news += f"{who} plays {loaded.legal_names(state)[move]}\n"
        elif (answer := _ask(loaded, state)) is not None:
            move = answer
        else:
            return print(f"\nGame left unfinished after {len(moves)} moves.")
        parts_left = loaded.players - 1 if loaded.joint(state)[0] else max(parts_left - 1, 0)
        if not parts_left:
            print(news, end="")
            news = ""
        state = loaded.step(state, np.array([move]))
        moves.append(move)
        transcript.add([0], [move])
    return print((_duel_ending if loaded.scalar else _table_ending)(loaded, state, own, moves))


def _duel_ending(game: Game, final: States, own: int, moves: list[int]) -> str:
    payoff, capped = float(game.payoff_of(final, own)[0]), game.capped(final)[0]
    result = "You win" if payoff > 0 else "You lose" if payoff < 0 else "No winner" if capped else "A draw"
    result = f"The move limit is reached. {result}" if capped else result
    stake = f" {abs(payoff):g}" if game.graded and payoff else ""
    if game.payoff_sum:
        stake = f": you get {payoff + game.payoff_sum / 2:g} of the {game.payoff_sum:g}"
    return f"\n{game.render(final)[0]}\n\n{result}{stake}. Moves: {game.format_line(moves)}"


def _table_ending(game: Game, final: States, own: int, moves: list[int]) -> str:
    """What was hidden stays so, and the moves would give it away."""
    payoffs = (
        f"{_seat_name(game, own, seat)} {figure(won)}" for seat, won in enumerate(game.returns(final)[0])
    )
    shown, line = game.view(final, own), "" if game.hidden else f" Moves: {game.format_line(moves)}"
    return (
        f"\n{shown}\n" * bool(shown) + f"\nPayoffs: {', '.join(payoffs)}.\n{verdict(game, final, own)}{line}"
    )


def _seat_name(game: Game, own: int, seat: int) -> str:
    """As in `first (you)`, `second` or `third (partner)`."""
    who = relation(game, own, seat)
    return SEATS[seat] + f" ({who})" * (who != "opponent")


def _ask(game: Game, state: States) -> int | None:
    """The person's move, or None if they leave."""
    legal = game.legal_names(state)
    listed = format_moves(legal.values())
    print(f"\n{game.view(state, int(game.turn(state)[0]))}")
    while True:
        try:
            answer = input(f"Your move ({listed}; q to quit): ").strip()
        except EOFError:
            return None
        if (move := parse_move(answer, legal)) is not None or answer.lower() in ("q", "quit", "exit"):
            return move
        print(f"{answer!r} is illegal here; legal moves: {listed}")
