"""The HTML report and the tables, read back and compared with the records."""

import re
import shutil
from collections import Counter
from dataclasses import replace
from html import unescape
from html.parser import HTMLParser

import numpy as np
import pytest

from games.loading import load_game
from games.parsing.moves import parse_moves
from games.rules import TERMINAL
from league.rating.standings import Standings
from league.reporting.html.charts import round_numbers
from league.reporting.html.report import report
from league.reporting.tables import minimax_first
from league.storage.records import LowerBound
from league.storage.run import Run
from tests.support.invented_league import invent
from tests.support.small_runs import quick, train


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return train(tmp_path_factory.mktemp("page") / "run", "generations=1")


@pytest.fixture
def run(trained, tmp_path):
    return Run(shutil.copytree(trained.location, tmp_path / "run"))


def page_of(run, **options):
    return report(run, run.generations(), Standings(run.generations()), **options)


def section(page, name):
    return re.search(rf'<section id="{name}">(.*?)</section>', page, re.S)[1]


def table(html):
    rows = re.findall(r"<tr.*?</tr>", html, re.S)
    return [[unescape(re.sub("<.*?>", "", c)) for c in re.findall(r"<t[dh]\b.*?</t[dh]>", r)] for r in rows]


def change_member(run, **fields):
    record = run.generations()[-1]
    run.commit(replace(record, members=[replace(record.members[0], **fields)]), keep_states=9)


def lost_games(page):
    """The champion's seat, and the moves, of each replay."""
    for replay in section(page, "replay").split('class="replay"')[1:]:
        moves = re.findall(r"<p[^>]*>[^<]* (?:plays|draws) (\w+)", replay)
        yield int("As the second player" in replay), ",".join(moves)


def assert_lost(game, seat, moves):
    end = game.replay(parse_moves(moves, game))
    assert game.turn(end)[0] == TERMINAL and game.payoff(end)[0] * (1 - 2 * seat) < 0


def test_the_standings_agree_in_the_page_the_terminal_and_json(run, cli):
    header, *rows = table(section(page_of(invent(run, 10)), "standings"))
    assert header[:7] == ["Rank", "Player", "Role", "Generation", "Elo", "Nash average", "Nash weight"]
    shown = {row[1].removesuffix(" (champion)"): dict(zip(header, row, strict=True)) for row in rows}
    members = cli("standings", run.location, "--json").json["members"]
    for rank, member in enumerate(members, 1):
        row = shown[member["name"]]
        assert (row["Rank"], row["Generation"]) == (str(rank), str(member["generation"]))
        assert row["Role"] == member["role"].replace("_", " ")
        assert row["Elo"] == f"{member['elo']:.0f} ± {member['elo_high'] - member['elo']:.0f}"
        assert row["vs minimax"].partition(" (")[0] == f"{member['against']['minimax']:.1%}"
        assert bool(row["Nash weight"]) == (member["nash_weight"] is not None)
    bound = run.generations()[-1].members[0].lower_bound.value
    assert shown["main-10"]["Exploitability lower bound"] == f"{bound:.4g}"
    assert shown["hunter-9"]["Wrong moves"] == "10.0%"
    lines = cli("standings", run.location).out.splitlines()
    assert [line.split() for line in lines[: len(rows) + 1]] == [" ".join(r).split() for r in [header, *rows]]


def test_cycles_are_named_everywhere(run, cli, monkeypatch):
    monkeypatch.setattr(Standings, "cycles", lambda self: [["a", "b", "c"]])
    assert cli("standings", run.location, "--json").json["cycles"] == [["a", "b", "c"]]
    assert all(
        "a beats b beats c beats a" in text for text in (cli("standings", run.location).out, page_of(run))
    )


def test_progress_has_a_line_for_each_agent(cli, tmp_path):
    shown = cli("train", *quick("generations=1", "agents.rival.role=main"), "--out", tmp_path / "run").err
    assert re.search(r"\ngeneration 1/1  main   Elo .* games/s\n {16}rival  Elo ", shown)


def test_status_has_a_row_for_each_agents_member(run, cli):
    lines = cli("status", invent(run, 3).location).out.splitlines()
    assert lines[-6].endswith("Wrong moves") and lines[-1].split()[::3] == ["raider-3", "25.0%"]
    last = cli("status", run.location, "--json").json["generations"][-1]
    assert last["member"] == "main-3" and len(last["members"]) == 3


def test_the_elo_curve_is_the_current_fit_where_the_axis_says(run):
    chart = section(page_of(invent(run, 10), replay=False), "curves").split("</svg>")[0]
    grid = re.findall(r'class="grid"[^>]*y1="([\d.]+)"[^>]*><text[^>]*>([-\d,]+)<', chart)
    heights, values = np.array([(float(y), float(label.replace(",", ""))) for y, label in grid][::-1]).T
    drawn = {
        name: np.interp(float(y), heights, values)
        for y, name in re.findall(r'cy="([\d.]+)".*?<title>(.*?):', chart)
    }
    fitted = {member.name: member.elo for member in Standings(run.generations()).table()[0]}
    assert drawn == pytest.approx(fitted, abs=1) and chart.count("<polygon") == 3


def test_the_heat_map_reads_from_row_to_column(run):
    (_, *columns), *rows = table(section(page_of(invent(run, 6), replay=False), "payoffs"))
    cells = {(name, column): cell for name, *row in rows for column, cell in zip(columns, row, strict=True)}
    records = run.generations()
    names = {member.hash: member.name for record in records for member in record.members}
    for pairing in (pairing for record in records[1:] for pairing in record.pairings):
        player, opponent = names[pairing.player], names.get(pairing.opponent, pairing.opponent)
        assert int(cells[player, opponent]) == pytest.approx(100 * pairing.score, abs=0.75)
        if pairing.opponent in names:
            assert int(cells[opponent, player]) == pytest.approx(100 - 100 * pairing.score, abs=0.75)


def test_who_played_whom_adds_up(run):
    meetings = section(
        page_of(invent(run, 9, {"main": "main", "hunter": "main_exploiter"}), replay=False), "meetings"
    )
    games = sum((Counter(record.met.get("hunter", {})) for record in run.generations()), Counter())
    shown = re.findall(r'title="([\d,]+) games">(.*?) [\d.]+%', meetings.split("<figcaption>hunter")[1])
    assert {kind: int(count.replace(",", "")) for count, kind in shown} == {
        "itself": games["hunter"],
        "live main": games["main"],
        **{
            f"past {a}": sum(n for name, n in games.items() if name.startswith(f"{a}-"))
            for a in ("main", "hunter")
        },
        **{name: games[name] for name in ("random", "minimax:noise=0.25", "minimax")},
    }


def test_users_names_stay_text_and_nothing_is_requested(run, tmp_path):
    name = """<img src=x onerror="alert(1)">'&amp;</script>{{7*7}}"""
    moved = Run(shutil.move(run.location, tmp_path / "<img src=y>"))
    page = page_of(invent(moved, 5, {"main": "main", name: "main"}, ["random", f"{name}.py:Bot"]))
    tags, attributes, texts = Counter(), set(), []

    class Reader(HTMLParser):
        handle_data = texts.append

        def handle_starttag(self, tag, pairs):
            tags[tag] += 1
            attributes.update(dict(pairs))

    Reader().feed(page)
    assert f"{name}-5" in texts and f"vs {name}.py:Bot" in texts
    assert tags["script"] == 1 and not tags["img"] and not attributes & {"src", "href", "onerror"}
    assert "url(" not in page and "://" not in page


@pytest.mark.parametrize("game", ["tic_tac_toe", "kuhn_poker", "rock_paper_scissors", "connect_four"])
def test_replays_are_legal_games_that_the_champion_loses(tmp_path, game):
    sampled = ["league.rating_games=20", "league.baselines=[opportunist]"] * (game == "connect_four")
    page = page_of(train(tmp_path / "run", f"game={game}", "generations=1", *sampled))
    lost = list(lost_games(page))
    assert lost and ("An exact best response" in page) != bool(sampled)
    for seat, moves in lost:
        assert_lost(load_game(game), seat, moves)


def test_a_loss_too_rare_to_be_sampled_is_still_found(run, monkeypatch):
    monkeypatch.setattr("league.reporting.replays._costliest", lambda sample, seat: None)
    lost = list(lost_games(page_of(run)))
    assert len(lost) == 2
    for seat, moves in lost:
        assert_lost(load_game("tic_tac_toe"), seat, moves)


def test_a_trained_exploiters_win_is_replayed_where_nothing_is_exact(tmp_path):
    run = train(
        tmp_path / "run",
        "node_budget=0",
        "generations=1",
        "league.rating_games=20",
        "league.baselines=[random]",
    )
    change_member(run, lower_bound=LowerBound(0.5, 0.6, 5000, 400, [0, 3, 1, 4, 2], 1))
    page = page_of(run)
    assert list(lost_games(page)) == [(1, "0,3,1,4,2")] and "exploitability lower bound 0.5" in page


def test_the_report_says_why_there_is_no_replay(run):
    assert "added when the run finishes" in page_of(run, replay=False)
    run.store.delete("members/main-1.safetensors")
    assert "main-1.safetensors is damaged" in section(page_of(run), "replay")
    change_member(run, exploitability=0.0)
    assert "main-1 cannot be exploited" in page_of(run)


def test_a_single_player_run_has_scores_and_tile_rates(tmp_path):
    run = train(tmp_path / "run", "game=2048", "games_per_job=2", "generations=1", "league.rating_games=10")
    change_member(run, measures={"tile_2048": 0.25, "tile_2048_random": 0.0, "score_random": 1000.0})
    page = page_of(run)
    header, row = table(section(page, "standings"))
    assert header[-2:] == ["Score", "Tile 2048"] and row[-1] == "25.0%"
    assert section(page, "curves").count(">random</text>") == 2 and "Elo" not in page


@pytest.mark.parametrize(
    ("path", "complaint"), [("{}/run.json", "belongs to a run"), ("{}/", "is a folder"), ("", "is empty")]
)
def test_a_bad_place_for_the_report_is_refused(run, cli, path, complaint):
    assert complaint in cli("standings", run.location, "--html", path.format(run.location)).error


def test_axes_cover_any_range_in_a_few_steps():
    rng = np.random.default_rng(0)
    for low, high in [(0, 0), *np.sort(rng.normal(size=(200, 2)) * 10.0 ** rng.integers(-9, 9, (200, 1)))]:
        ticks = round_numbers(low, high)
        assert ticks[0] <= low <= high <= ticks[-1] and 2 <= len(ticks) <= 8


def test_the_deepest_search_stands_in_for_minimax():
    names = ["random", "minimax:depth=2", "minimax:depth=10", "minimax:noise=0.1"]
    assert (minimax_first(names)[0], minimax_first([*names, "minimax"])[0]) == ("minimax:depth=10", "minimax")
