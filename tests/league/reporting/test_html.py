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
from league import read_history
from league.evaluation.matches import Sample
from league.rating.standings import Standings
from league.reporting.html.charts import round_numbers
from league.reporting.html.report import report
from league.reporting.replays import _most_avoidable, _to_rivals
from league.reporting.tables import LOWER_BOUND, minimax_first
from league.storage.records import Fork, LowerBound, Replacement
from league.storage.run import Run
from tests.support.invented_league import evolve, invent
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
    assert header[:7] == ["Rank", "Player", "Role", "Generation", "Elo", "Exploitability", LOWER_BOUND]
    assert header[-3:] == ["vs random", "Nash average", "Nash weight"]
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
    lines = cli("standings", run.location).out.partition("\n\n")[2].splitlines()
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
    chart = (
        section(page_of(invent(run, 10), replay=False), "curves")
        .split("<figcaption>Elo")[1]
        .split("</svg>")[0]
    )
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


def test_red_above_the_heat_maps_diagonal_is_a_clear_loss_to_a_lower_rated_player(run):
    payoffs = section(page_of(invent(run, 6), replay=False), "payoffs")
    standings = Standings(run.generations())
    elo = {row.name: row.elo for rows in standings.table() for row in rows}
    (_, *columns), *rows = table(payoffs)
    assert columns == [name for name, *_ in rows] == sorted(elo, key=elo.get, reverse=True)
    cells = re.findall(r'title="[^"]*% \((\d+)–(\d+)\)[^"]*" (class="unclear"|style)', payoffs)
    assert {kind for low, high, kind in cells if int(low) < 49 and int(high) > 51} == {'class="unclear"'}
    assert {kind for low, high, kind in cells if int(low) > 50 or int(high) < 50} == {"style"}


def test_the_page_the_terminal_and_json_open_with_one_verdict(run, cli):
    page = page_of(invent(run, 10), replay=False)
    sentences = cli("standings", run.location, "--json").json["verdict"]["sentences"]
    assert sentences[0].startswith("Ship main-1 (exploitability") and len(sentences) == 4
    assert cli("standings", run.location).out.splitlines()[:4] == sentences
    assert list(map(unescape, re.findall("<p>(.*)</p>", page.partition("</header>")[0]))) == sentences


def test_each_baseline_has_a_chart_of_the_scores_against_it(run):
    curves = section(page_of(invent(run, 4), replay=False), "curves")
    for pairing in run.generations()[-1].pairings[:3]:
        chart = curves.split(f"<figcaption>Score against {pairing.opponent} ")[1].split("</svg>")[0]
        assert f"<title>main-4: {pairing.score:.1%} (" in chart


@pytest.mark.parametrize("score", [0.1, 0.9])
def test_it_is_explained_when_perfect_play_is_not_top_by_elo(run, cli, score):
    record = run.generations()[0]
    pairings = [replace(p, score=score if p.opponent == "minimax" else 0.95) for p in record.pairings]
    run.commit(replace(record, pairings=pairings), keep_states=9)
    for text in (page_of(run, replay=False), cli("standings", run.location).out):
        assert ("minimax plays perfectly, yet is not top by Elo" in text) == (score > 0.5)


def test_the_mixture_has_a_curve_and_its_members_by_seat(run, cli):
    page = page_of(evolve(invent(run, 3), {}, {2: 0.02, 3: 0.01}), replay=False)
    assert re.findall(r"Nash mixture at (\d): ([\d.]+)", page) == [("2", "0.02"), ("3", "0.01")]
    first, second = map(table, section(page, "mixture").split("As the second player"))
    assert (first, second) == ([["main-3", "75.0%", ""], ["main-1", "25.0%", ""]], [["main-1", "100.0%", ""]])
    assert [row.mixture_exploitability for row in read_history(run.location)] == [None, 0.02, 0.01]
    assert cli("standings", run.location, "--json").json["mixture"]["exploitability"] == 0.01


def test_the_family_tree_leads_from_a_first_agent_to_the_champion(run):
    invent(run, 6, dict.fromkeys(["main", "b", "c"], "main"))
    assert 'id="family"' not in page_of(run, replay=False)
    replacements = {2: [Replacement("main", "b", {"lr": 0.5})], 4: [Replacement("b", "c", {"lr": 0.25})]}
    replacements[6] = [Replacement("main", "c", {"lr": 2})]  # after the champion was frozen
    change_member(evolve(run, replacements), exploitability=0.0)
    family = section(page_of(run, replay=False), "family")
    assert re.findall(r'<g class="(.*?)"><title>(.*?)<', family) == [
        ("c0", "main"),
        ("c1", "b"),
        ("c2", "c"),
        ("c1", "main copied b after generation 2: lr 0.5"),
        ("c2", "b copied c after generation 4: lr 0.25"),
        ("c2", "main copied c after generation 6: lr 2"),
    ]
    # The lanes of b and main, across generations 1 to 2 and 2 to 6, of which each takes 76.
    thick = re.findall(r'class="ancestry" points="(.*?)"', family)
    assert thick == ["128.0,57.8 204.0,57.8", "204.0,57.8 213.0,23.8 508.0,23.8"]
    assert table(family)[1] == ["2", "main", "b", "lr 0.5"]


def test_a_fork_names_its_parent_and_marks_its_generation(run, cli):
    fork = Fork("id", "runs/old", 2, {"learner.lr": (0.1, 0.01)})
    invent(run, 4).save_manifest(replace(run.manifest(), forks=[fork]))
    page, status = page_of(run, replay=False), cli("status", run.location).out
    assert all(
        "old after generation 2, changing learner.lr from 0.1 to 0.01." in each for each in (page, status)
    )
    assert "(fork) 2" in status and 'class="fork" x1="280.0"' in page  # halfway from 52 to 508
    assert cli("status", run.location, "--json").json["forks"][0]["changes"] == {"learner.lr": [0.1, 0.01]}


def test_a_replay_counts_only_the_games_in_its_own_seat(monkeypatch):
    payoffs = np.array([-1, 1, -1, -1, -1, 0])
    sample = Sample(np.arange(6) % 2, payoffs, [(n,) for n in range(6)], [0] * 6, [0] * 6)
    monkeypatch.setattr("league.reporting.replays._sample", lambda *_: sample)
    losses = _to_rivals(None, None, iter([("rival", None)]))
    assert [(loss.seat, loss.description[:16]) for loss in losses] == [
        (0, "rival won 3 of 3"),
        (1, "rival won 1 of 3"),
    ]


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
    invent(moved, 5, {"main": "main", name: "main"}, ["random", f"{name}.py:Bot"])
    moved.save_manifest(replace(moved.manifest(), forks=[Fork("id", name, 1, {name: (1, name)})]))
    page = page_of(evolve(moved, {3: [Replacement(name, "main", {name: 1})]}))
    tags, attributes, texts = Counter(), set(), []

    class Reader(HTMLParser):
        handle_data = texts.append

        def handle_starttag(self, tag, pairs):
            tags[tag] += 1
            attributes.update(dict(pairs))

    Reader().feed(page)
    assert f"{name}-5" in texts and f"vs {name}.py:Bot" in "".join(texts)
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


def test_the_opponent_that_wins_most_is_replayed_even_if_it_is_a_users_bot(tmp_path):
    (tmp_path / "bot.py").write_text(
        "class Low:\n def act(self, view, _): return min(view.legal, key=[4, 0, 8, 2, 6, 1, 3, 5, 7].index)"
    )
    for baseline, named in ("minimax:depth=4", "minimax:depth=4 won"), (f"{tmp_path}/bot.py:Low", "Low won"):
        settings = "node_budget=0", "generations=1", "games_per_job=2", f"league.baselines=['{baseline}']"
        run = train(tmp_path / named, *settings, "league.mix={self: 1}", "league.opening_moves=0")
        change_member(run, lower_bound=LowerBound(-0.1, 0.0, 5000, 400, [0, 3, 1, 4, 2], 1))
        assert named in section(page_of(run), "replay")


def test_after_random_openings_the_loss_shown_is_one_that_could_have_been_avoided():
    lines = [
        (0, 1, 3, 6, 4, 5, 8),
        (0, 4, 1, 3, 2),
        (4, 1, 0, 8, 3, 5, 6),
    ]  # only the second starts as a draw
    sample = Sample(np.ones(3, int), -np.ones(3), lines, [2] * 3, [0] * 3)
    assert _most_avoidable(load_game("tic_tac_toe"), None, sample, 1) == 1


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
