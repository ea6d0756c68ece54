"""`train`, `status`, `standings`, `export`, `list` and `check`."""

import json
import shlex
import subprocess
import sys
from types import SimpleNamespace

import pyspiel
import pytest
from open_spiel.python.algorithms.exploitability import exploitability
from open_spiel.python.policy import TabularPolicy

from tests.support.commands import SELFPLAY, selfplay
from tests.support.small_runs import quick, train


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(tmp_path_factory.mktemp("runs") / "run").location


def test_train_shows_progress_and_ends_with_standings_and_commands_that_work(cli, tmp_path):
    result = cli("train", *quick(), "--out", tmp_path / "my [bold] run")
    assert result.status == 0 and "\x1b" not in result.out + result.err
    assert "generation 3/3" in result.err and "my [bold] run" in result.err and "(champion)" in result.out
    assert all(len(line) <= 80 for line in result.err.splitlines() if line.startswith("generation"))
    commands = [shlex.split(line, comments=True) for line in result.out.partition("Next:\n")[2].splitlines()]
    assert [command[1] for command in commands] == ["evaluate", "ui", "train"]
    assert cli(*commands[0][1:]).status == 0
    assert len(cli(*commands[2][1:], "--json").json["generations"]) == 6


def test_status(cli, run):
    status = cli("status", run, "--json").json
    assert (status["state"], status["mlflow_run_id"]) == ("finished", None)
    assert [(g["generation"], g["games"], g["member"]) for g in status["generations"]] == [
        (n, 400 * n, f"main-{n}") for n in (1, 2, 3)
    ]
    seconds = [g["seconds"] for g in status["generations"]]
    assert seconds == sorted(seconds) and sum(status["seconds_split"].values()) <= seconds[-1]
    assert "learned from sampled games" in cli("status", run).out


def test_standings_agree_with_status_and_evaluate(cli, run):
    members = {member["name"]: member for member in cli("standings", run, "--json").json["members"]}
    logged = {row["member"]: row["elo"] for row in cli("status", run, "--json").json["generations"]}
    assert sorted(logged, key=logged.get) == sorted(members, key=lambda name: members[name]["elo"])
    for name, member in members.items():
        evaluation = cli("evaluate", f"{run}@{name}", "--json").json
        assert evaluation["exploitability"] == member["exploitability"]
        assert evaluation["score"] == member["against"]["minimax"]
        assert member["elo_low"] is member["elo_high"] is None
    champion = cli("evaluate", run, "--json").json
    assert champion["exploitability"] == min(member["exploitability"] for member in members.values())
    assert cli("evaluate", f"{run}@latest", "--json").json["player"] == f"{run}@main-3"


def test_standings_fit_an_ordinary_terminal_and_are_whole_elsewhere(cli, run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert "vs minimax:noise=0.25" in cli("standings", run).out.partition("\n\n")[2].splitlines()[0]
    monkeypatch.setattr(
        "cluster.cli.output.runs.sys", SimpleNamespace(stdout=SimpleNamespace(isatty=lambda: True))
    )
    shown = cli("standings", run).out
    header = shown.partition("\n\n")[2].splitlines()[0]
    assert max(map(len, shown.splitlines())) <= 80 and header.endswith(
        "Exploitability  vs minimax  vs random"
    )
    assert "vs minimax:noise=0.25" in " ".join(shown.partition("Too wide for this terminal: ")[2].split())


def test_top_applies_to_json_too(cli, run):
    members = cli("standings", run, "--json").json["members"]
    assert cli("standings", run, "--top", 2, "--json").json["members"] == members[:2]


@pytest.mark.parametrize("arguments", [["--help"], ["status"], ["standings"]])
def test_quick_commands_import_nothing_heavy(run, arguments):
    command = [sys.executable, "-X", "importtime", "-m", "cluster", *arguments, run]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in result.stderr.splitlines()}
    assert "typer" in imported and not imported & {"torch", "ray", "mlflow", "numba", "scipy", "matplotlib"}
    assert "--help" not in arguments or "numpy" not in imported


def test_openspiel_finds_the_same_exploitability_in_an_exported_policy(cli, tmp_path):
    run = train(tmp_path / "run", "game=openspiel:kuhn_poker", "learner=fsp").location
    assert cli("export", run, "--format", "json", "--out", tmp_path / "policy.json").status == 0
    game = pyspiel.load_game("kuhn_poker")
    policy, seats = TabularPolicy(game), json.loads((tmp_path / "policy.json").read_text())["policy"]
    for seat, states in enumerate(seats):
        assert set(states) == set(policy.states_per_player[seat])
        for key, probabilities in states.items():
            policy.policy_for_key(key)[:] = [probabilities["0"], probabilities["1"]]
    ours = cli("evaluate", run, "--json").json["exploitability"]
    assert exploitability(game, policy) == pytest.approx(ours, abs=1e-12)


@pytest.mark.parametrize(
    ("game", "exact"),
    [("oshi_zumo:coins=4,size=1", True), ("connect_four", False), ("openspiel:phantom_ttt", False)],
)
def test_compiled_native_and_interpreted_games_train(cli, tmp_path, game, exact):
    settings = quick(f"game={game}", "generations=2", "league.rating_games=40")
    result = cli("train", *settings, "--out", tmp_path / "run")
    assert ("results are exact" if exact else "results are sampled") in result.err
    for member in cli("standings", tmp_path / "run", "--json").json["members"]:
        assert (member["exploitability"] is not None) == (member["elo_low"] is None) == exact
        assert exact or member["elo_low"] < member["elo"] < member["elo_high"]


def test_a_single_player_game_has_scores_and_no_ratings(cli, tmp_path):
    run = train(tmp_path / "run", "game=2048", "games_per_job=4", "league.rating_games=50").location
    for generation in cli("status", run, "--json").json["generations"]:
        assert generation["elo"] is generation["exploitability"] is None and 500 < generation["score"] < 2000
    assert "Mean score" in cli("evaluate", run, "--actors", 0).out
    assert "Score" in cli("standings", run).out


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("status {run}/members", "is not a run"),
        ("standings {run}/nothing", "is not a run"),
        ("evaluate {run}@9", "a generation from 1 to 3"),
        ("evaluate {run} --game kuhn_poker", "trained on tic_tac_toe"),
        ("evaluate {run} --against minimux", "did you mean 'minimax'"),
        ("evaluate {run} --against minimax:nois=1", "did you mean 'noise'"),
        ("evaluate {run}:noise=2", "from 0 to 1"),
        ("evaluate random", "--game"),
        ("export random --game connect_four", "too many"),
        ("export {run} --out {run}/run.json", "belongs to a run"),
        ("export {run} --out {run}/members/main-1.safetensors", "belongs to a run"),
        ("export {run} --out {run}/members/../generations/000004.json", "belongs to a run"),
        ("train --out=", "--out is empty"),
        ("train actors=999", "too many for this machine"),
        ("check leduc", "did you mean 'leduc"),
        ("check kuhn-nfsp sed=1", "did you mean 'seed'"),
    ],
)
def test_mistakes_get_one_message(cli, run, arguments, complaint):
    assert complaint in cli(*(word.format(run=run) for word in arguments.split())).error


def test_list_and_check(cli):
    listed = {kind: [row["name"] for row in rows] for kind, rows in cli("list", "--json").json.items()}
    assert (
        "tic-tac-toe" in listed["presets"] and "nfsp" in listed["learners"] and "mcts" in listed["baselines"]
    )
    assert cli("check", "kuhn_poker", "--json").json["perfect_payoff"] == pytest.approx(-1 / 18)
    assert cli("check", "kuhn-nfsp", "seed=3", "--json").json["config"]["seed"] == 3


def test_the_next_commands_can_be_typed_without_activating_the_environment(tmp_path):
    result = selfplay("train", *quick(), "--out", tmp_path / "run", env={"PATH": "/usr/bin:/bin"})
    assert f"{shlex.quote(SELFPLAY)} evaluate" in result.stdout
