"""`league.read_history`, and the CPU time that runs record."""

import json
from itertools import count

import pytest

from games import UserError
from league import load_player, read_history
from tests.support.small_runs import train

GAME = "game=kuhn_poker"


def test_it_gives_the_figures_of_status_and_names_the_players_that_remain(cli, tmp_path):
    thinned = "generations=6", "league.thinning.latest=1", "agents.hunter.role=main_exploiter"
    bounded = "lower_bound={every: 6, always: true, games: 200}"
    run = train(tmp_path / "run", GAME, bounded, *thinned).location
    history, shown = read_history(run), cli("status", run, "--json").json["generations"]
    for name in ("generation", "games", "seconds", "exploitability", "exploitability_lower_bound", "score"):
        assert [getattr(row, name) for row in history] == [row[name] for row in shown]
    assert history[-1].exploitability_lower_bound is not None
    assert None in [row.player for row in history] and history[-1].player
    for row in history:
        assert row.player is None or load_player(row.player).name == f"{run}@main-{row.generation}"


def test_cpu_time_is_by_the_process_clock_and_adds_up_over_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr("time.process_time", count(1000, 100).__next__)
    train(tmp_path / "run", GAME, "generations=2")
    train(tmp_path / "run", GAME, "generations=3")
    assert [row.cpu_seconds for row in read_history(tmp_path / "run")] == [100, 200, 300]


def test_a_run_that_began_without_cpu_time_never_gives_a_partial_sum(tmp_path):
    train(tmp_path / "run", GAME, "generations=1")
    file = tmp_path / "run/generations/000001.json"
    record = json.loads(file.read_text())
    del record["cpu_seconds"], record["checksum"]
    file.write_text(json.dumps(record | {"format": 1}))
    train(tmp_path / "run", GAME, "generations=2")
    assert [row.cpu_seconds for row in read_history(tmp_path / "run")] == [None, None]


def test_a_folder_that_is_no_run_is_a_user_error(tmp_path):
    with pytest.raises(UserError):
        read_history(tmp_path)
