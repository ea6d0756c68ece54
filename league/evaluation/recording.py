"""The games of sampled matches, as a file of recorded games holds them."""

from collections.abc import Callable, Iterable, Iterator

from games.game import Game
from games.parsing.recorded_games import RecordedGame
from league.evaluation.matches import Match, Sampling, opening_moves

SaveGames = Callable[[Iterable[RecordedGame]], None]


def recorded_games(
    game: Game, played: Iterable[tuple[str, str, Match]], sampling: Sampling
) -> Iterator[RecordedGame]:
    """From each match with the names of its player and its opponent."""
    opening = opening_moves(game, sampling)
    for player, opponent, match in played:
        sample = match.sample
        assert sample
        seatings = (player, opponent if game.players == 2 else ""), (opponent, player)
        for seat, payoff, line in zip(
            sample.seats.tolist(), sample.payoffs.tolist(), sample.lines, strict=True
        ):
            yield RecordedGame(seatings[seat], opening, payoff * (1 - 2 * seat) + 0.0, line)
