"""`gtp:COMMAND` works wherever a player does."""

import shutil
import signal
from dataclasses import replace

import pytest
from mlflow.utils.validation import path_not_unique, validate_param_and_metric_name

import cluster
from games.plugins import trust
from league import load_player
from league.settings import LeagueSettings
from league.tracking.metrics import key
from tests.support import processes
from tests.support.commands import hashes, selfplay, start
from tests.support.engines import SCRIPT, fake, survivors
from tests.support.small_runs import quick, train
from tests.support.waiting import until

GAME = "othello:size=4"
HERE = "--game", GAME, "--games", 6, "--actors", 0
AWKWARD = fake("sound", 0, "", 'a,b=c: "d" | <script>e</script>', "f.py:G", "h,i")


def league_of(*engines):
    listed = ", ".join("'" + engine.replace("'", "''") + "'" for engine in engines)
    return f"game={GAME}", f"league.baselines=[{listed}]", "league.rating_games=4", "games_per_job=4"


def test_resignations_are_counted_and_named(cli):
    name = fake("resign")
    [result] = cli("evaluate", "random", "--against", name, *HERE, "--json").json["opponents"]
    assert (result["name"], result["win"], result["resigned"], result["opponent_resigned"]) == (name, 1, 0, 6)
    told = f"{name} resigned 6 of its 6 games against random"
    assert told in cli("evaluate", "random", "--against", name, *HERE).out
    assert told in cli("arena", name, "random", *HERE).out
    [match] = cluster.evaluate(name, against="random", game=GAME, games=6).matches
    assert (match.loss, match.resigned, match.opponent_resigned) == (1, 6, 0)


def test_a_fault_gives_no_result(cli):
    ended = cli("evaluate", "random", "--against", fake("illegal"), *HERE)
    assert "played the illegal move 'B2'" in ended.error and not ended.out


def test_an_engine_answers_about_single_positions(cli, tmp_path):
    found = cli("analyze", fake(), "--game", GAME, "--json", input="1\n1,0\n").json["positions"]
    assert [max(each["policy"], key=each["policy"].get) for each in found] == ["0", "4"]
    assert "resign" in cli("analyze", fake("resign"), "--game", GAME, input="1\n").out.splitlines()[-1]
    move = load_player(fake(), game=GAME).move([1, 0])
    assert (move.action, move.resigned) == (4, False)
    assert load_player(fake("resign"), game=GAME).move().resigned
    values = {0: "1", 2: "-1", 8: "-1"}
    rows = [["moves", *(f"action_{n}" for n in range(17))], ["1", *(values.get(n, "") for n in range(17))]]
    (file := tmp_path / "positions.csv").write_text("\n".join(map(",".join, rows)))
    for name, wrong in (fake(), 0), (fake("resign"), 1):
        assert (
            cli("evaluate", name, "--game", GAME, "--positions", file, "--json").json["wrong_moves"] == wrong
        )


def test_a_person_can_play_an_engine(cli):
    shown = cli("play", fake("resign", 7), "--game", GAME, "--seat", "first", input="1\n4\n").out
    assert "resigns, so you win" in shown and shown.endswith("Moves: b1,a1,a2\n")


@pytest.mark.parametrize(
    ("given", "players"),
    [
        ("random, gtp:a -l 1,gtp:a -l 2,minimax:depth=2,noise=0.1", 4),
        ("""gtp:a 'b,c' "d,e" f\\,g -o x=1,y=2,random""", 2),
        (["gtp:a b,c", "gtp:d", "minimax:depth=2", "noise=0.1", "random,spoiler"], 5),
    ],
)
def test_commas_in_a_command_do_not_part_players(given, players):
    assert len(LeagueSettings(baselines=given).baselines) == players


def test_every_engine_has_a_metric_key_of_its_own():
    keys = {key(name) for name in (AWKWARD, *(f"gtp:{'/folder' * 30}/engine -l {level}" for level in (1, 2)))}
    assert len(keys) == 3
    assert all(validate_param_and_metric_name(each) and not path_not_unique(each) for each in keys)


def test_a_league_trains_and_rates_against_engines_with_awkward_names(cli, tmp_path):
    mix = "league.mix={baselines: 1}"
    run = train(tmp_path / "run", *league_of(AWKWARD, fake("resign")), mix, "generations=1")
    resumed = cli("train", run.location, "generations=2")
    assert resumed.status == 0 and f"{fake('resign')} resigned 4 rating games against main-2" in resumed.err
    for member in cli("standings", run.location, "--json").json["members"]:
        assert member["against"][fake("resign")] == 1 and AWKWARD in member["against"]
    assert cli("standings", run.location, "--html", page := tmp_path / "page.html").status == 0
    assert "&lt;script&gt;e" in page.read_text() and "<script>e" not in page.read_text()


def test_a_missing_engine_is_found_before_training(cli, tmp_path):
    ended = cli("train", *quick(*league_of("gtp:no-such-engine")), "--out", tmp_path / "run")
    assert "could not be started" in ended.error and not (tmp_path / "run").exists()


def test_a_command_in_a_strangers_run_is_stored_code(cli, tmp_path, monkeypatch):
    (started := tmp_path / "started").mkdir()
    monkeypatch.setenv("SELFPLAY_CACHE", str(tmp_path / "theirs"))
    run = train(tmp_path / "run", *league_of(fake("sound", 0, started)), "generations=1")
    monkeypatch.setattr(trust, "_allowed", set())
    monkeypatch.setenv(trust.VARIABLE, "refuse")
    assert cli("check", run.location).status == 0
    monkeypatch.setattr(trust, "_allowed", set())
    monkeypatch.setenv("SELFPLAY_CACHE", str(tmp_path / "mine"))
    before = set(started.iterdir())
    assert "stored engine command" in cli("train", run.location, "generations=2").error
    assert cli("standings", run.location, "--html", tmp_path / "page.html").status == 0
    manifest = run.manifest()
    for hidden in f"random,{fake('sound', 0, started)}", [f"random, {fake('sound', 0, started)}"]:
        league = manifest.config["league"] | {"baselines": [], "guests": hidden}
        run.save_manifest(replace(manifest, config=manifest.config | {"league": league}))
        assert cli("train", run.location, "generations=2").error
    assert set(started.iterdir()) == before
    run.save_manifest(manifest)
    monkeypatch.delenv(trust.VARIABLE)
    assert "running stored engine command" in cli("train", run.location, "generations=2").err
    monkeypatch.setattr(trust, "_allowed", set())
    assert "stored engine command" not in cli("check", run.location).err  # training approved it


@pytest.mark.parametrize(
    ("number", "actors"),
    [
        (signal.SIGKILL, 0),
        pytest.param(signal.SIGINT, 0, marks=pytest.mark.slow),
        pytest.param(signal.SIGINT, 1, marks=pytest.mark.slow),
        pytest.param(signal.SIGKILL, 1, marks=pytest.mark.slow),
    ],
)
def test_no_engine_outlives_its_owner(tmp_path, number, actors):
    """This engine ignores SIGTERM and the end of its input, and so does its child."""
    arguments = "random", "--against", fake("stall", 0, tmp_path), "--game", GAME, "--actors", actors
    with start("evaluate", *arguments, start_new_session=True) as owner:
        try:
            until(lambda: len(survivors(tmp_path)) == 2)
            owner.send_signal(number)
            owner.wait(60)
            until(lambda: not survivors(tmp_path), 45)
        finally:
            processes.kill_family(owner.pid)
            processes.send(survivors(tmp_path), signal.SIGKILL)


@pytest.mark.slow
def test_actors_train_the_same_members_against_an_engine(tmp_path):
    shutil.copy(SCRIPT, tmp_path)
    name = fake("resign", 14).replace(str(SCRIPT), f"./{SCRIPT.name}")
    for actors in 0, 1:
        settings = quick(*league_of(name), "league.mix={baselines: 1}", f"actors={actors}")
        ended = selfplay("train", *settings, "--out", f"run{actors}", cwd=tmp_path)
        assert ended.returncode == 0, ended.stderr
    assert hashes(tmp_path / "run0") == hashes(tmp_path / "run1")
