import pytest

from configs.plan import read_plan
from games.errors import UserError
from league import read_standings
from league.rating.standings import Standings
from league.reporting.markdown import standings_markdown
from league.storage.run import Run
from tests.support.small_runs import quick, train

SMALL = (
    "game=connect_four:rows=3,columns=3,k=3",
    "learner=alphazero",
    "learner.network.hidden=16",
    "learner.simulations=4",
    "games_per_job=8",
    "generations=2",
)


def test_every_figure_is_that_of_the_searching_player_and_says_so(cli, tmp_path):
    run = tmp_path / "run"
    mixed = "league.simulations=32", "agents.table.role=main", "agents.table.learner=q_learning"
    trained = cli("train", *quick(*SMALL, *mixed), "--out", run)
    assert "members of table cannot use league.simulations" in trained.err
    rows = {row["name"]: row for row in cli("standings", run, "--json").json["members"]}
    assert (rows["main-2"]["simulations"], rows["table-2"]["simulations"]) == (32, None)

    def evaluate(player, against="random"):
        return cli("evaluate", player, "--against", against, "--actors", 0, "--json").json

    players = {row.name: row.player for row in read_standings(run)}
    assert players["main-2"] == f"{run}@main-2:simulations=32"
    searching, bare = evaluate(players["main-2"]), evaluate(f"{run}@main-2")
    assert rows["main-2"]["exploitability"] == searching["exploitability"] < bare["exploitability"]
    assert rows["main-2"]["against"]["random"] == pytest.approx(searching["opponents"][0]["score"])

    standings = Standings(Run(run).generations())
    between = standings.between(standings.members["table-2"].hash, standings.members["main-1"].hash)
    scores = [
        evaluate(players["table-2"], rival)["opponents"][0]["score"]
        for rival in (players["main-1"], f"{run}@main-1")
    ]
    assert between == pytest.approx(scores[0]) and between != pytest.approx(scores[1])

    assert "rated and measured with a search" in cli("standings", run, "--html", tmp_path / "r.html").out
    for text in (
        standings_markdown(standings, 10),
        (tmp_path / "r.html").read_text(),
        cli("status", run).out,
    ):
        assert "Simulations" in text and "rated and measured with a search" in text


def test_search_changes_ratings_and_the_lower_bound_but_not_the_members(tmp_path):
    sampled = (*SMALL, "node_budget=0", "league.rating_games=40", "lower_bound.every=2")
    bare, searching = (
        train(tmp_path / str(n), *sampled, f"league.simulations={n}").generations()[-1].members[0]
        for n in (0, 32)
    )
    assert searching.hash == bare.hash
    assert searching.elo > bare.elo and searching.lower_bound.payoff < bare.lower_bound.payoff


def test_no_search_keeps_the_default_folder():
    assert read_plan(None, ["league.simulations=0"]).default_out() == read_plan(None).default_out()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["league.simulations=8"], "league.simulations: members of q_learning cannot use a tree search"),
        ([*SMALL, "league.simulations=1e9"], r"league.simulations: .* would run for hours"),
    ],
)
def test_a_search_that_cannot_be_done_is_refused(settings, message):
    with pytest.raises(UserError, match=message):
        read_plan(None, settings)
