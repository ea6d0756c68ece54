import logging
from pathlib import Path

import numpy as np
import pytest

from actors.opponents.baselines import load_baseline
from actors.rollouts.jobs import LocalPool
from configs.plan import read_plan
from games import UserError, load_game
from league.evaluation.matches import Sampling, play_matches
from league.evaluation.openings import default_length
from league.rating.standings import Standings
from league.reporting.tables import standings_document, standings_rows
from tests.support.small_runs import train

UNTRAINED = "game=connect_four", "learner=td", "generations=2", "rounds=1", "games_per_job=4"
RATED = *UNTRAINED, "lower_bound.every=0"


@pytest.fixture
def leftmost(tmp_path):
    """A bot that never varies its play."""
    (tmp_path / "bot.py").write_text("class Leftmost:\n    act = lambda self, view, rng: view.legal[0]\n")
    return f"{tmp_path}/bot.py:Leftmost"


@pytest.mark.parametrize("name", ["connect_four", "openspiel:othello", "mnk:rows=5,columns=5,k=4"])
def test_nearly_every_pair_of_games_starts_from_its_own_position(name):
    game, player = load_game(name, budget=0), load_baseline("random", load_game(name, budget=0))[0]
    [match] = play_matches(game, [(player, player)], LocalPool(game), Sampling(400, seed=(7,)))
    openings = (line[:length] for line, length in zip(match.sample.lines, match.sample.openings, strict=True))
    assert len({game.render(game.replay(opening))[0] for opening in set(openings)}) >= 180


@pytest.mark.parametrize(
    ("name", "moves"),
    [("tic_tac_toe", 2), ("mnk:rows=15,columns=15,k=5", 2), ("leduc_poker", 0), ("soccer", 0), ("2048", 0)],
)
def test_openings_stay_short_where_longer_ones_would_not_help(name, moves):
    assert default_length(load_game(name, budget=0), 400) == moves


def test_openings_that_transpose_count_as_one(leftmost):
    # Connect Four has 238 positions after three moves, by 343 routes (OEIS A212693).
    game = load_game("connect_four")
    bot = load_baseline(leftmost, game)[0]
    [match] = play_matches(game, [(bot, bot)], LocalPool(game), Sampling(6000, 3, games_per_job=6000))
    assert len(set(match.sample.games())) == 2 * 238
    assert match.contests < 2 * 238


def test_evaluate_warns_when_few_games_are_distinct(cli, leftmost):
    command = (
        "evaluate",
        leftmost,
        "--against",
        leftmost,
        "--game",
        "connect_four",
        "--actors",
        0,
        "--no-grade",
    )
    short, default = cli(*command, "--opening-moves", 1, "--json"), cli(*command, "--json")
    assert "only 14 of a match's 400 games were distinct" in short.err
    assert "distinct" not in default.err and default.json["opponents"][0]["distinct_games"] > 360


def test_the_league_has_a_setting_and_warns_once(tmp_path, caplog, leftmost):
    with caplog.at_level(logging.WARNING, "selfplay"):
        run = train(tmp_path / "run", *RATED, "league.opening_moves=1", f"league.baselines=[{leftmost}]")
    assert run.manifest().opening_moves == 1
    assert ["league.opening_moves" in message for message in caplog.messages] == [True]
    with pytest.raises(UserError, match=r"league\.opening_moves: random games of connect_four last"):
        read_plan(None, ["game=connect_four", "league.opening_moves=40"])


def test_scores_against_baselines_come_with_their_intervals(tmp_path):
    standings = Standings(train(tmp_path / "run", *RATED, "league.baselines=random").generations())
    (header, *rows), [best, *_] = standings_rows(standings), standings_document(standings)["members"]
    cell = next(row for row in rows if row[0] == "1")[header.index("vs random")]
    score, (low, high) = best["against"]["random"], best["against_intervals"]["random"]
    assert low < score < high and high - low == pytest.approx(4 * (score * (1 - score) / 400) ** 0.5, rel=0.4)
    assert cell == f"{score:.1%} ({int(100 * low)}–{int(np.ceil(100 * high))})"


def test_a_run_of_the_first_release_keeps_its_default_folder():
    # As 0.1.0 named them.
    assert read_plan("leduc-fsp").default_out() == "runs/leduc-fsp-e3ef7a15"
    preset = Path(__file__).parents[2] / "data/stored/0.1.0/connect-four-league.yaml"
    assert read_plan(str(preset)).default_out() == "runs/connect-four-league-d49c5045"


@pytest.mark.parametrize(("tosses", "longer"), [(1, True), (14, False)])
def test_a_little_luck_does_not_shorten_openings_but_much_does(tmp_path, tosses, longer):
    (tmp_path / "digits.py").write_text(f"""
from games import CHANCE, TERMINAL
class Digits:
    actions = 3
    start = lambda self: ()
    turn = lambda self, s: CHANCE if len(s) < {tosses} else TERMINAL if len(s) == 40 else len(s) % 2
    chance_outcomes = lambda self, s: [(0, 0.5), (1, 0.5)]
    legal = lambda self, s, player: [0, 1, 2]
    play = lambda self, s, action: (*s, action)
    payoffs = lambda self, s: (1, -1) if sum(s) % 2 else (-1, 1)
""")
    length = default_length(load_game(f"{tmp_path}/digits.py:Digits", budget=0), 400)
    assert length >= 6 if longer else length == 2
