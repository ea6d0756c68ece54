"""The HTTP API of a real `selfplay serve`."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from cluster.serving.web import limits
from cluster.serving.web.limits import Refusal
from cluster.serving.web.open_games import OpenGame, OpenGames
from league import load_player
from tests.support.served import served
from tests.support.small_runs import train

FOUR = "game=connect_four", "learner=alphazero", "learner.network.hidden=[16]", "games_per_job=16"
FOUR += "league.baselines=[random,opportunist-spoiler]", "league.rating_games=2"
TOKEN = "sixteen letters or more"


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    run = train(tmp_path_factory.mktemp("four") / "run", *FOUR, "generations=2")
    with served(run.location) as server:
        server.run = run.location
        yield server


@pytest.mark.parametrize("player", ["champion", "1", "nash", "latest:temperature=1", "main-1:simulations=30"])
def test_a_move_is_that_of_the_python_api(four, player):
    own = load_player(f"{four.run}@{player}")
    for asked in {"moves": [3, "c4"]}, {"moves": "c1,c2"}, {"position": "......./" * 5 + "xo....."}:
        found, expected = (
            four.ok("POST", "/v1/move", player=player, seed=5, **asked),
            own.move(**asked, seed=5),
        )
        assert (found["action"], found["name"], found["value"]) == (
            expected.action,
            expected.name,
            expected.value,
        )
        assert tuple(found["probabilities"]) == expected.probabilities


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ({"moves": [0] * 7}, 422, "legal moves: c2,c3,c4,c5,c6,c7"),
        ({"moves": [0] * 7, "player": "champion:seconds=5"}, 422, "legal moves: c2,"),
        ({"moves": [-1]}, 422, "legal moves"),
        ({"moves": [10**30]}, 422, "legal moves"),
        ({"moves": ["\ud800"]}, 422, ""),
        ({"moves": [0, 1] * 3 + [0]}, 422, "the game is over"),
        ({"moves": [True]}, 422, "moves: "),
        ({"move": [1]}, 422, "move: Extra inputs"),
        ({"position": "xo"}, 422, "not a position"),
        ({"seed": -1}, 422, "seed: "),
        ({"player": "champion:simulations=2001"}, 422, "at most 2000"),
        ({"player": "champion:simulations=nan"}, 422, "whole number"),
        ({"player": "champion:seconds=6"}, 422, "at most 5"),
        ({"player": "champion:depth=9"}, 422, "unknown option 'depth'"),
        ({"player": "main-3"}, 404, "unknown player"),
        ({"player": "minimax:depth=2"}, 404, "unknown player"),
        ({"player": "gtp:true"}, 404, "unknown player"),
        ({"player": "bot.py:Bot"}, 404, "unknown player"),
        ({"player": "models:/name@champion"}, 404, "unknown player"),
        ({"moves": "0" * limits.BODY_BYTES}, 413, "65,536 bytes"),
    ],
)
def test_a_bad_request_is_a_4xx_with_the_cause(four, body, status, said):
    response = four.post("/v1/move", json=body)
    assert response.status_code == status and said in response.json()["detail"]


def test_not_even_the_runs_own_path_names_a_player(four):
    for player in four.run, f"{four.run}/members/main-1.safetensors":
        assert four.post("/v1/move", json={"player": player}).status_code == 404
        assert four.get("/v1/losses", params={"baseline": player}).status_code == 404


def test_bodies_that_are_no_json_object_are_refused(four):
    as_json = {"Content-Type": "application/json"}
    assert "Content-Type: application/json" in four.post("/v1/move", data={"a": 1}).json()["detail"]
    assert four.post("/v1/move", data=iter([b" " * 40_000] * 2), headers=as_json).status_code == 413
    for body in b"{", b"[" * 60_000, b"\xff", b"3":
        assert four.post("/v1/move", data=body, headers=as_json).status_code in (400, 422)


def test_a_search_keeps_neither_health_nor_other_moves_waiting(four):
    four.ok("POST", "/v1/move", player="champion:simulations=2")
    with ThreadPoolExecutor(1) as thread:
        searching = thread.submit(four.ok, "POST", "/v1/move", player="champion:seconds=4")
        time.sleep(0.3)
        assert four.ok("GET", "/healthz")["status"] == "ok" and four.ok("POST", "/v1/move")["name"]
        assert not searching.done() and searching.result()["probabilities"] is None


def test_searches_go_on_after_their_process_is_lost(four):
    four.ok("POST", "/v1/move", player="champion:simulations=2")
    for child in psutil.Process(four.process.pid).children():
        if "spawn_main" in " ".join(child.cmdline()):
            child.kill()
    asked = [four.post("/v1/move", json={"player": "champion:simulations=2"}) for _ in range(2)]
    assert [response.status_code for response in asked] == [503, 200]


def test_an_open_game_is_played_undone_and_closed(four):
    game = four.ok("POST", "/v1/games", player="random", seat=1)
    path = f"/v1/games/{game['id']}"
    assert four.post(f"{path}/undo").status_code == 409 and game["stones"].count("x") == 1
    after = four.ok("POST", f"{path}/moves", move="c4")
    assert [each["by"] for each in after["log"]] == ["opponent", "you", "opponent"]
    assert four.ok("GET", path) == after and four.ok("POST", f"{path}/undo") == game
    assert four.ok("POST", f"{path}/moves", move=3) == after
    assert "legal moves: c1, c2" in four.post(f"{path}/moves", json={"move": "c9"}).json()["detail"]
    assert sum(four.ok("GET", f"{path}/hint")["probabilities"]) == pytest.approx(1)
    assert four.delete(path).status_code == 204 and four.get(path).status_code == 404


def test_the_champions_losses_to_a_baseline_are_reviewed(four):
    replays = four.ok("GET", "/v1/losses?baseline=opportunist-spoiler")
    assert replays and all(replay["steps"][-1]["value"] == -1 for replay in replays)
    assert all("solved exactly" in replay["method"] for replay in replays)


def test_the_openapi_page_lists_every_route_and_loads_nothing_from_elsewhere(four):
    page = four.get("/docs").text
    assert all(path in page for path in four.ok("GET", "/openapi.json")["paths"]) and "://" not in page


def test_without_a_token_it_is_for_this_machine_alone(four, cli):
    assert four.get("/v1/players", headers={"Host": "elsewhere.invalid"}).status_code == 403
    assert four.get("/v1/players", headers={"Host": "localhost:1"}).ok
    assert "set a token" in cli("serve", four.run, "--host", "0.0.0.0").error
    assert "at least 16 characters" in cli("serve", four.run, "--token", "short").error
    assert "choose another" in cli("serve", four.run, "--port", four.url.rpartition(":")[2]).error


def test_it_needs_its_token_follows_the_run_measures_levels_and_leaves_no_process(tmp_path):
    run = train(tmp_path / "run", "generations=1", "games_per_job=2000").location
    with served(run, "--levels", 3, SELFPLAY_TOKEN=TOKEN) as server:
        assert server.get("/healthz").ok and server.get("/v1/players").status_code == 401
        assert server.post("/v1/move", headers={"Authorization": "Bearer é"}).status_code == 401
        server.headers["Authorization"] = f"Bearer {TOKEN}"
        levels = server.wait_for(lambda listed: listed["levels"] is not None)["levels"]
        assert server.ok("POST", "/v1/move", player="level-1")["player"] == levels[0]["note"]
        train(run, "generations=3", "games_per_job=2000")
        listed = server.wait_for(lambda listed: len(listed["members"]) == 4)
        assert server.ok("POST", "/v1/move", player="latest")["player"] == "main-3"
        assert load_player(run).name.endswith(f"@{listed['champion']}")
        server.ok("POST", "/v1/review", moves=[0])
        children = psutil.Process(server.process.pid).children()
        server.process.kill()
    assert children
    for _ in range(300):
        if not any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children):
            return
        time.sleep(0.1)
    raise AssertionError("a child outlived the server")


def test_open_games_are_limited_and_only_an_idle_one_makes_room(monkeypatch):
    monkeypatch.setattr(limits, "OPEN_GAMES", 2)
    games, (first, second, third) = OpenGames(), (OpenGame("random", 0) for _ in range(3))
    games.add(first), games.add(second), games.get(first.id)
    with pytest.raises(Refusal, match="429"):
        games.add(third)
    monkeypatch.setattr(limits, "IDLE_SECONDS", 0)
    games.add(third)
    assert games.get(first.id) == first
    with pytest.raises(Refusal, match="404"):
        games.get(second.id)

    async def twice():
        async with games.changing(first.id), games.changing(first.id):
            pass

    with pytest.raises(Refusal, match="409"):
        asyncio.run(twice())
