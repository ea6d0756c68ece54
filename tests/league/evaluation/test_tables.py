"""Results, ratings and their intervals at tables of three or more, and between teams."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

import cluster
from actors.players.group import Group
from actors.rollouts.jobs import LocalPool
from games import load_game
from league.evaluation.contests import play_contests
from league.evaluation.evaluate import match_document
from league.evaluation.matches import Sampling, exact_match, play_matches
from league.rating.contests import contest_score
from tests.support import open_tables, table_games
from tests.support.finishing_order import ELO, elo_coverage, match_coverage, race, ratings_of
from tests.support.plain_walk import Arbitrary, endings

FILE = table_games.__file__
A, B, C, D = map(Arbitrary, range(4))
TABLES = {
    "Nim:stones=7": (A, Group((B, C)), [(A, B, C), (C, A, B), (B, C, A)]),
    "Unique": (A, B, [(A, B, B), (B, A, B), (B, B, A)]),
    "Signals": (Group((A, B)), Group((C, D)), [(A, C, B, D), (C, A, D, B)]),
    "Dilemma": (A, B, [(A, B), (B, A)]),
}


@pytest.mark.parametrize("name", TABLES)
def test_an_exact_result_is_that_of_plain_recursion(name):
    game, (player, opponent, seatings) = load_game(f"{FILE}:{name}"), TABLES[name]
    match, sides = exact_match(game, player, opponent), len(seatings)
    placings, totals = [], [Counter({0: 1.0})] * (sides - 1)
    for seat, seating in enumerate(seatings):
        probs, payoffs = map(np.array, zip(*endings(game.source.rules, seating), strict=True))
        own, others = payoffs[:, seat], payoffs[:, (seat + np.arange(1, sides)) % sides]
        best = others.max(axis=1)
        expected = [probs @ (own > best), probs @ (own == best), probs @ (own < best), probs @ own]
        assert match.seats[seat] == pytest.approx(expected, abs=1e-12)
        placings.append(probs @ ((own[:, None] > others) + (own[:, None] == others) / 2).mean(axis=1))
        for rival, theirs in enumerate(others.T):
            totals[rival] = after_hands(totals[rival], own - theirs, probs, -(-100 // sides))
    over_hands = [sum(chance * (1 + np.sign(lead)) / 2 for lead, chance in t.items()) for t in totals]
    assert game.graded == (name in ("Unique", "Signals"))
    assert match.score == pytest.approx(np.mean(over_hands if game.graded else placings), abs=1e-9)


def after_hands(total, leads, probs, hands):
    """The distribution of a total lead, once so many more hands have been added."""
    hand = {lead: probs[leads == lead].sum() for lead in set(leads)}
    for _ in range(hands):
        before, total = total, Counter()
        for so_far, chance in before.items():
            total.update({so_far + lead: chance * prob for lead, prob in hand.items()})
    return total


@pytest.mark.parametrize("name", ["kuhn_poker:players=3", f"{FILE}:Unique"], ids=["kuhn", "unique"])
def test_a_table_of_equals_is_level_however_skewed_the_payoffs(name):
    assert exact_match(load_game(name), A, A).score == pytest.approx(0.5, abs=1e-9)


def test_rounding_does_not_break_a_tie():
    leads = np.array([[[0.1 - 0.2]], [[0.2 - 0.7]], [[0.7 - 0.1 + 1e-16]]])
    assert leads.sum() and contest_score(leads, np.ones((3, 1)), graded=True) == 0.5


@pytest.mark.parametrize("name", ["Nim", "Unique"])
def test_two_players_scores_against_each_other_sum_to_one(name):
    game = load_game(f"{FILE}:{name}")
    one, other, alike = play_contests(game, [(A, B), (B, A), (A, A)], LocalPool(game), Sampling())
    assert one.score + other.score == pytest.approx(1) and alike.score == pytest.approx(0.5)
    assert abs(one.score - 0.5) > 0.01


@pytest.mark.parametrize("players", [2, 3, 4])
def test_elo_from_finishing_order_is_the_true_strength_at_any_table(players):
    elo = ratings_of(race(players), Sampling()).fit()
    assert sorted(elo.values()) == pytest.approx(ELO, rel=0.01)  # the prior draws them in a little


def test_elo_intervals_hold_the_exact_ratings_where_contests_are_many_hands():
    assert 0.88 <= elo_coverage(load_game("kuhn_poker:players=3"), range(30), player=Arbitrary) < 1


def test_elo_intervals_hold_the_truth():
    assert 0.9 <= elo_coverage(race(3), range(60), games=200) <= 0.995


@pytest.mark.parametrize("name", ["Nim", "Unique"])
def test_a_samples_intervals_hold_the_exact_result(name):
    shares = match_coverage(load_game(f"{FILE}:{name}"), A, B, range(100), games=300)
    assert (shares >= 0.9).all() and shares.min() < 1


def test_two_players_are_rated_alike_whether_or_not_their_payoffs_are_said_to_have_a_sum(tmp_path):
    (file := tmp_path / "general.py").write_text(
        "from games.builtin.poker import KuhnPoker\n\nclass General(KuhnPoker):\n    payoff_sum = None\n"
    )
    scalar, general = load_game("kuhn_poker"), load_game(f"{file}:General")
    assert not general.scalar
    one, other = (exact_match(game, A, B) for game in (scalar, general))
    assert [*other.tally, other.score] == pytest.approx([*one.tally, one.score], abs=1e-12)
    values = (cluster.exploitability("random", game=name) for name in ("kuhn_poker", f"{file}:General"))
    assert [each.value for each in values] == pytest.approx([11 / 24] * 2)


@pytest.fixture
def bots(tmp_path):
    source = "class {}:\n    def probabilities(self, view):\n        return {{{}(view.legal): 1}}\n\n"
    (file := tmp_path / "bots.py").write_text(source.format("Low", "min") + source.format("High", "max"))
    return f"{file}:Low", f"{file}:High"


def test_evaluate_seats_a_table_in_order(cli, bots):
    (low, high), game = bots, f"{FILE}:Nim:stones=5"
    found = cli("evaluate", high, "--table", low, "--table", high, "--game", game, "--json").json
    # With the player first, they take 3 1 1; with it second, 3 2; and with it third, 1 3 1.
    assert [seat["win"] for seat in found["opponents"][0]["seats"]] == [0, 1, 1]
    turned = cluster.evaluate(high, table=[high, low], game=game)
    assert [seat.win for seat in turned.matches[0].seats] == [0, 0, 1]
    assert turned.nash_conv == pytest.approx(3 * turned.exploitability)


def test_evaluate_sets_a_team_against_a_team(cli, bots):
    low, high = bots
    game = f"{FILE}:Nim:players=4,stones=7,teams=true"
    shown = cli("evaluate", high, "--partner", low, "--against", low, "--game", game)
    assert "first and third" in shown.out and "NashConv" not in shown.out
    # First, they take 3 1 1 1 1, and win; second, 1 3 1 1 1, and lose.
    [match] = cluster.evaluate(high, low, partners=low, game=game).matches
    assert [seat.win for seat in match.seats] == [1, 0]


@pytest.mark.parametrize(
    ("name", "flags", "cause"),
    [
        ("Nim", "--table random", "takes 2 opponents, not 1"),
        ("Nim", "--partner random", "has no teams"),
        ("Signals", "--partner random --partner random", "has 1 partner, not 2"),
        ("Cooperation", "--table random", "has no opponents"),
        ("Nim", "--against random --sprt", "an SPRT needs two players"),
        ("Dilemma", "--save-games games.csv", "a file of games needs payoffs with a constant sum"),
    ],
)
def test_what_a_table_cannot_do_is_refused(cli, name, flags, cause):
    assert cause in cli("evaluate", "random", "--game", f"{FILE}:{name}", *flags.split()).error


def test_a_contest_counts_the_games_at_both_kinds_of_table():
    game, played = load_game(f"{FILE}:Nim", 0), []
    pool = SimpleNamespace(submit=lambda jobs: played.extend(jobs) or LocalPool(game).submit(jobs))
    [match] = play_contests(game, [(A, B)], pool, Sampling(120))
    assert sum(job.games for job in played) == 120
    assert match.pairing("a", "b").games == match_document(match)["games"] == 120


def test_payoffs_that_never_vary_get_no_interval():
    game = load_game(f"{open_tables.__file__}:Maze:prizes=1", 0)
    [match] = play_matches(game, [(A, B)], LocalPool(game), Sampling(30))
    assert match.payoff_interval is None and match.tally == pytest.approx((0, 1, 0, 0))
