"""Reports of games with several seats, teams or a general sum, and of games without exact figures."""

import re
from dataclasses import replace
from functools import cache
from html import unescape

import pytest

from actors.players.player import Uniform
from games.loading import load_game
from league import read_history, read_standings
from league.players import Entrant
from league.rating.standings import Standings
from league.rating.trend import has_plateaued, trend
from league.reporting.formatting import NO_GUARANTEE
from league.reporting.html.report import report
from league.reporting.markdown import standings_markdown
from league.reporting.replays import losses_to
from league.reporting.verdict import outcome, verdict
from league.storage.records import Member, Pairing
from league.tracking.metrics import Metrics
from tests.support.small_runs import train

GAMES = "tests/support/table_games.py"
ZERO_SUM_CLAIMS = (
    r"cannot be exploited|nothing left to gain|exploitable|minimax|@nash|both seats|best response"
)


@pytest.fixture(scope="module")
def run_of(tmp_path_factory):
    @cache
    def trained(game, *overrides):
        out = tmp_path_factory.mktemp("tables") / "run"
        return train(out, f"game={GAMES}:{game}", "generations=2", "league.rating_games=40", *overrides)

    return trained


def standings_of(run):
    return Standings(run.generations(), run.manifest())


def page_of(run):
    return unescape(report(run, run.generations(), standings_of(run)))


def course(nash_convs, elos):
    standings = Standings()
    for number, (value, elo) in enumerate(zip(nash_convs, elos, strict=True), 1):
        member = Member(f"main-{number}", "main", str(number), elo, value / 3, None, nash_conv=value)
        standings.add_members(number, [member])
    return standings


@pytest.mark.parametrize("game", ["Unique", "Dilemma", "Cooperation"])
def test_each_view_shows_nash_conv_and_warns_once(run_of, cli, game):
    run = run_of(game)
    views = [cli(command, run.location).out for command in ("standings", "status")] + [page_of(run)]
    for view in views:
        assert "NashConv" in view and view.count(NO_GUARANTEE) == 1
        assert not re.search(ZERO_SUM_CLAIMS, view)
    assert "NashConv" in standings_markdown(standings_of(run), 10).partition("\n")[0]


def test_every_export_has_the_recorded_nash_conv(run_of, cli):
    run = run_of("Unique")
    last = run.generations()[-1]
    [compared] = cli("compare", run.location, "--json").json["comparisons"]
    members = {member["name"]: member for member in cli("standings", run.location, "--json").json["members"]}
    found = [
        members["main-2"]["nash_conv"],
        cli("status", run.location, "--json").json["generations"][-1]["nash_conv"],
        read_history(run.location)[-1].nash_conv,
        next(row.nash_conv for row in read_standings(run.location) if row.name == "main-2"),
        Metrics().of(last, standings_of(run))["nash_conv/main"],
        compared["groups"][0]["final"]["mean"],
    ]
    assert found == pytest.approx([3 * last.members[0].exploitability] * 6) and found[0] > 0
    assert NO_GUARANTEE in compared["notes"]
    assert "has no Nash mixture" in cli("compare", run.location, "--mixture", run.location).err


def test_a_defector_makes_3_from_random_play_which_does_not_lose_3(run_of):
    run = run_of("Dilemma")
    assert "It beats random at 75.0% with a mean payoff of 3." in verdict(standings_of(run)).sentences
    assert re.search(r"random against (main-\d): 25.0% exactly, mean payoff 3 for \1", page_of(run))


def test_finishing_ahead_counts_even_where_all_payoffs_are_negative():
    ahead = Pairing("one", "random", 0.8, 400, 0.0, 0.7, 0.0, 0.3, -4.0)
    assert (outcome(ahead, scalar=False), outcome(ahead)) == ("beats", "level")


def test_an_equilibrium_is_no_plateau_while_the_ratings_rise():
    rising, level = course([0.0] * 30, range(0, 600, 20)), course([0.0] * 30, [100] * 30)
    assert (trend(rising).direction, trend(rising).measure) == ("improving", "elo")
    assert not has_plateaued(rising) and not has_plateaued(course([0.0], [100])) and has_plateaued(level)


def test_the_trend_follows_nash_conv_until_it_is_0():
    found = trend(course([0.5**n for n in range(10)], [100] * 10))
    assert (found.measure, found.change) == ("nash_conv", pytest.approx(0.5**4 - 1))


def test_partners_go_by_their_score_and_not_by_a_poor_equilibrium(run_of, cli):
    run, standings = run_of("Cooperation"), Standings()
    member = run.generations()[0].members[0]
    for number, (score, gain) in enumerate([(2.0, 0.0), (3.5, 0.25)], 1):
        figures = {"score": score, "nash_conv": gain, "exploitability": gain / 4}
        standings.add_members(number, [replace(member, name=f"main-{number}", hash=str(number), **figures)])
    found = verdict(standings)
    assert (found.champion, found.trend.measure) == ("main-2", "score") and not has_plateaued(standings)
    assert cli("compare", run.location, "--json").json["comparisons"][0]["metric"] == "score"


def test_withheld_figures_come_with_the_reason(run_of, cli):
    run = run_of("Forgetful")
    views = [cli(command, run.location).out for command in ("standings", "status", "compare")]
    assert all("because it lacks perfect recall" in view for view in [*views, page_of(run)])
    assert "no lower bound" in cli("standings", run_of("Signals", "node_budget=0").location).out


def test_who_played_whom_counts_each_game_once(run_of):
    run = run_of("Unique")
    assert f"in its {run.generations()[-1].games:,} training games" in page_of(run)


@pytest.mark.parametrize(
    ("options", "titles"),
    [
        ("players=3", ["first player", "second player", "third player"]),
        ("players=4,teams=true", ["first and third players", "second and fourth players"]),
    ],
    ids=["three", "teams"],
)
def test_a_replay_is_a_game_that_the_member_lost_on_that_side(options, titles):
    game = load_game(f"{GAMES}:Nim:{options}")
    replays = losses_to(game, Entrant("member", Uniform()), Entrant("rival", Uniform()))
    assert [replay.title.removeprefix("As the ") for replay in replays] == titles
    for side, replay in enumerate(replays):
        moves = [int(re.search(r"plays (\d)", step.caption)[1]) for step in replay.steps[1:-1]]
        winner = (len(moves) - 1) % len(titles)
        assert sum(moves) + len(moves) == 10 and winner != side and replay.board is None
        assert re.findall(r"(\w+) \(\w+\) gets (\d)", replay.steps[-1].caption) == [
            ("member" if seat % len(titles) == side else "rival", str(int(seat % len(titles) == winner)))
            for seat in range(game.players)
        ]
