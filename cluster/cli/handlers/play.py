"""`selfplay play`."""

import numpy as np

from actors.players.history import unmerge_for
from actors.players.transcripts import Transcripts, resignations
from cluster.cli.output.terminal import SEATS
from games.errors import UserError, format_moves
from games.game import Game, States
from games.parsing.moves import parse_move
from games.rules import CHANCE, TERMINAL
from league.players import Entrant, load_players


def run_play(player: str, game: str | None, seat: str, seed: int | None, node_budget: int | None) -> None:
    loaded, _, [entrant] = load_players([player], game, node_budget)
    if loaded.players == 1:
        raise UserError(f"{loaded.name} has one player, so there is nobody to play against")
    loaded, [opponent] = unmerge_for(loaded, entrant.player)
    with Transcripts(loaded, [opponent], [()]) as transcript:
        _play(loaded, Entrant(entrant.name, opponent), SEATS.index(seat), transcript, seed)


def _play(loaded: Game, entrant: Entrant, own: int, transcript: Transcripts, seed: int | None) -> None:
    rng, state = np.random.default_rng(seed), loaded.start(1)
    moves: list[int] = []
    news = ""  # of the opponent's move, kept back while the person must not see it
    while (turn := loaded.turn(state)[0]) != TERMINAL:
        if turn == CHANCE:
            move = int(loaded.sample_outcomes(state, rng)[0])
        elif turn != own:
            choice = transcript.act(entrant.player, [0], state, rng)
            if resignations(choice)[0]:
                return print(f"\n{entrant.name} resigns, so you win. Moves: {loaded.format_line(moves)}")
            move = int(choice.actions[0])
            news = "" if loaded.hidden else f"{entrant.name} plays {loaded.legal_names(state)[move]}\n"
        elif (answer := _ask(loaded, state)) is not None:
            move = answer
        else:
            return print(f"\nGame left unfinished after {len(moves)} moves.")
        if not loaded.joint(state)[0]:
            print(news, end="")
            news = ""
        state = loaded.step(state, np.array([move]))
        moves.append(move)
        transcript.add([0], [move])
    payoff = float(loaded.payoff(state)[0]) * (1 - 2 * own)
    capped = loaded.capped(state)[0]
    verdict = "You win" if payoff > 0 else "You lose" if payoff < 0 else "No winner" if capped else "A draw"
    verdict = f"The move limit is reached. {verdict}" if capped else verdict
    stake = f" {abs(payoff):g}" if loaded.graded and payoff else ""
    if loaded.payoff_sum:
        stake = f": you get {payoff + loaded.payoff_sum / 2:g} of the {loaded.payoff_sum:g}"
    return print(f"\n{loaded.render(state)[0]}\n\n{verdict}{stake}. Moves: {loaded.format_line(moves)}")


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
