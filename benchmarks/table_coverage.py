"""How often 95% intervals hold the truth at tables. Run `python -m benchmarks.table_coverage`."""

from games import load_game
from tests.support import table_games
from tests.support.finishing_order import elo_coverage, match_coverage, race
from tests.support.plain_walk import Arbitrary

SEEDS = range(10_000, 11_000)  # that no test uses
GAMES = (
    f"{table_games.__file__}:Nim",
    f"{table_games.__file__}:Signals",
    "kuhn_poker",
    "kuhn_poker:players=3",
    "kuhn_poker:players=4",
    "goofspiel:cards=3,players=3",
)

if __name__ == "__main__":
    for players in (2, 3, 5):
        print(f"Elo, {players} seats: {elo_coverage(race(players), SEEDS):.1%}", flush=True)
    for game in map(load_game, GAMES):
        shares = match_coverage(game, Arbitrary(1), Arbitrary(2), SEEDS)
        elo = elo_coverage(game, SEEDS[::4], player=Arbitrary)
        figures = "score {:.1%}, payoff {:.1%}, both ways {:.1%}, Elo {:.1%}".format(*shares, elo)
        print(f"{game.name}: {figures}", flush=True)
