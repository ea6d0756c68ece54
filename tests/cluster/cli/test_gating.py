"""`evaluate --sprt`."""

import json

import pytest

import cluster
from actors.players.player import Uniform
from actors.rollouts.jobs import LocalPool
from games import UserError, load_game
from games.parsing.recorded_games import read_games
from league.evaluation.matches import Sampling
from league.evaluation.sequential import play_until_decided
from tests.support.commands import selfplay
from tests.support.engines import fake

FOUR = "--game", "connect_four"


@pytest.fixture
def gate(cli):
    def run(player, opponent, *options):
        ended = cli("evaluate", player, "--against", opponent, "--sprt", "--actors", 0, "--json", *options)
        assert ended.out, ended.err
        document = json.loads(ended.out)
        return ended.status, document["sprt"], document["opponents"][0]

    return run


def test_each_decision_has_a_status_of_its_own(gate):
    status, test, match = gate("minimax:depth=2", "random", *FOUR)
    assert (status, test["decision"]) == (0, "pass") and test["llr"] >= test["llr_upper"] > 2.94
    assert test["games"] == match["games"] <= 300 < test["max_games"]
    status, test, _ = gate("random", "minimax:depth=2", *FOUR)
    assert (status, test["decision"]) == (3, "fail") and test["llr"] <= test["llr_lower"] < -2.94
    status, test, _ = gate("random", "random", *FOUR, "--max-games", 131)
    assert (status, test["decision"], test["games"]) == (4, "undecided", 130)


def test_the_terminal_says_what_was_shown(cli):
    arguments = "evaluate", "minimax:depth=2", "--against", "random", *FOUR, "--actors", 0, "--no-grade"
    assert (
        "the lead of minimax:depth=2 over random is over 5 Elo" in cli(*arguments, "--sprt", "--elo0", 5).out
    )
    assert "SPRT" not in cli(*arguments).out and cli(*arguments, "--json").json["sprt"] is None


def test_an_exact_result_needs_no_games(gate):
    """Against `random`, `minimax` scores 93.6%, which is a lead of 467 Elo."""
    status, test, match = gate("minimax", "random", "--game", "tic_tac_toe", "--elo0", 455, "--elo1", 465)
    assert (status, test["games"], test["llr"], match["exact"]) == (0, 0, None, True)
    assert gate("minimax", "random", "--game", "tic_tac_toe", "--elo0", 470, "--elo1", 480)[0] == 3
    assert gate("minimax", "minimax", "--game", "kuhn_poker")[0] == 3
    assert gate("minimax", "minimax", "--game", "kuhn_poker", "--elo0", -20, "--elo1", 0)[0] == 0


def test_repeating_a_pair_of_games_is_no_evidence(gate):
    options = "--game", "othello:size=4", "--opening-moves", 0
    status, test, match = gate(fake(), fake("resign"), *options)
    assert (status, match["win"], match["distinct_games"], test["games"]) == (4, 1, 2, 200)
    assert match["opponent_resigned"] == 200 and 0 < test["llr"] < 0.1


def test_graded_payoffs_are_judged_by_chips_and_not_by_hands_won(gate):
    status, test, match = gate("minimax", "random", "--game", "leduc_poker", "--opening-moves", 0)
    assert status == 0 and match["win"] < match["loss"] and test["max_games"] == 1_000_000


def test_the_decision_does_not_depend_on_the_actors(cli):
    arguments = "evaluate", "opportunist", "--against", "random", *FOUR, "--sprt", "--json"
    assert json.loads(selfplay(*arguments, "--actors", 1).stdout) == cli(*arguments, "--actors", 0).json


def test_python_gives_the_same_decision_and_saves_every_game(gate, tmp_path):
    _, test, _ = gate("spoiler", "random", *FOUR, "--elo1", 10)
    options = {"game": "connect_four", "sprt": cluster.Sprt(elo1=10), "save_games": tmp_path / "games.csv"}
    found = cluster.evaluate("spoiler", "random", **options).sprt
    assert (found.decision, found.games, found.llr) == ("pass", test["games"], test["llr"])
    games = read_games(tmp_path / "games.csv", load_game("connect_four")).values()
    assert len(games) == found.games > 200 and len(set(games)) > 0.95 * found.games
    assert cluster.evaluate("minimax", "random", game="tic_tac_toe", sprt=True).sprt.decision == "pass"
    with pytest.raises(UserError, match="max_games"):
        cluster.evaluate("minimax", "random", game="tic_tac_toe", sprt=True, games=100)


@pytest.mark.slow
@pytest.mark.parametrize(("elo0", "elo1", "wrong"), [(0, 60, "pass"), (-60, 0, "fail")])
def test_equal_players_are_seldom_misjudged_in_real_games(elo0, elo1, wrong):
    game, test = load_game("connect_four"), cluster.Sprt(elo0=elo0, elo1=elo1, alpha=0.1, beta=0.1)
    found = [
        play_until_decided(
            game, Uniform(), Uniform(), LocalPool(game), Sampling(20_000, 2, (seed,)), test
        ).decision
        for seed in range(300)
    ]
    assert 0.02 < found.count(wrong) / 300 < 0.12 and "undecided" not in found


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--sprt"], "one opponent, and none are named"),
        (["--sprt", "--against", "random", "--against", "spoiler"], "one opponent, and 2 are named"),
        (["--against", "random", "--max-games", 100], "--max-games is an option of --sprt"),
        (["--sprt", "--against", "random", "--games", 100], "use --max-games"),
        (["--sprt", "--against", "random", "--fail-below", 0.4], "in place of --fail-below"),
        (["--sprt", "--against", "random", "--max-games", 10**7], "at most 1,000,000"),
        (["--sprt", "--against", "random", "--elo0", 30], "elo0 must be below elo1"),
        (["--sprt", "--against", "random", "--game", "2048"], "2048 has one"),
        (["--sprt", "--against", "mcts:simulations=50000", "--actors", 0], "use --max-games"),
    ],
)
def test_mistakes(cli, options, message):
    assert message in cli("evaluate", "random", *FOUR, *options).error


def test_saving_games_cannot_turn_an_exact_decision_into_a_sampled_one(cli, tmp_path):
    command = "evaluate", "minimax", "--against", "minimax:depth=2", "--game", "tic_tac_toe", "--sprt"
    refused = cli(*command, "--save-games", tmp_path / "games.csv")
    assert (cli(*command).status, refused.status) == (3, 2) and "--opening-moves" in refused.err
