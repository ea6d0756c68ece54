"""`selfplay export`, judged by a process that has nothing but the file."""

import hashlib
import json
import random
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

from actors.alphazero.players import PolicyValue
from actors.networks.architecture import Architecture, Board, Tuples
from actors.networks.layers import build_module
from actors.networks.policy import NetworkPolicy
from actors.networks.weights import read_weights
from actors.players.member_mixture import MemberMixture
from actors.players.player import Noisy
from actors.players.table import Table
from games.loading import load_game
from games.plugins.user_code import UserCode
from league.players import load_players
from league.storage.members import MemberFile
from tests.support.small_runs import train

ROOT = Path(__file__).parents[3]
DOTS = f"{ROOT}/examples/dots_and_boxes.py:DotsAndBoxes:rows=3,columns=3"
OWN = """
import torch
class Net(torch.nn.Linear):
    def __init__(self, inputs, outputs):
        super().__init__(inputs, outputs)
    def forward(self, x):
        return {}
"""


@pytest.fixture
def member(tmp_path):
    def save(game, player, budget=None):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.safetensors"
        path.write_bytes(MemberFile("main-1", player.freeze(), game.identity, budget).pack())
        return str(path)

    return save


def network(game, kind=NetworkPolicy, *options, **shape):
    architecture = Architecture(game.observation_size, game.actions + 1, (16,), **shape)
    weights = {name: 3 * array for name, array in read_weights(build_module(architecture, seed=1)).items()}
    return kind(architecture, weights, *options)


def decisions(game, games=6):
    """States and their moves, from other games than the test vectors'."""
    rng, states, lines = np.random.default_rng(99), [], []
    for _ in range(games):
        state, line = game.start(1), []
        while len(game.moves(state).moves) and len(line) < 60:
            if game.turn(state)[0] >= 0:
                states.append(state)
                lines.append(line)
            move = game.random_moves(state, rng)
            state, line = game.step(state, move), [*line, int(move[0])]
    return np.concatenate(states), lines


def table(game, states):
    """With weight on illegal actions too, which play must ignore."""
    keys = np.unique(game.keys(states))
    return Table(keys, np.random.default_rng(0).integers(3, size=(len(keys), game.actions)))


def shipped(*requests):
    command = [sys.executable, "-I", ROOT / "tests/support/shipped_product.py"]
    done = subprocess.run(command, input=json.dumps(requests), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def probabilities(text, states):
    game, _, [entrant] = load_players([text])
    return entrant.player.probabilities(game, states)


def manual(path):
    [entry] = onnx.load(path).metadata_props
    return json.loads(entry.value)


def test_connect_four_is_played_alike_from_the_description_alone(cli, member, tmp_path):
    game = load_game("connect_four", 0)
    states, lines = decisions(game, 12)
    own = UserCode.read(f"{ROOT}/examples/my_network.py:Residual:width=8")
    tied = network(game, NetworkPolicy, True)
    tied.weights["2.weight"][:] = 0
    tied.weights["2.bias"][:] = [0, 1, 0, 1, 1, -1, 0, 9]
    players = [
        (network(game, layer_norm=True), "", "onnx"),
        (network(game, NetworkPolicy, True), ":noise=0.1", "onnx"),
        (tied, "", "onnx"),
        (network(game, module=own), ":noise=0.5", "onnx"),
        (network(game, PolicyValue, blocks=1, board=Board(2, 6, 7, 4, 1)), "", "onnx"),
        (network(game, tuples=Tuples(2, 6, 7, True, 3, (((35, 36, 28), (41, 40, 34)),))), "", "onnx"),
        (table(game, states[::2]), ":noise=0.2", "json"),
    ]
    names = [member(game, player, 0) + options for player, options, _ in players]
    files = [str(tmp_path / f"{number}.{suffix}") for number, (*_, suffix) in enumerate(players)]
    for name, file in zip(names, files, strict=True):
        result = cli("export", name, "--out", file)
        assert result.status == 0 and "warning" not in result.err, result.err
    assert not game.legal(states).all()
    for name, found in zip(names, shipped(*([file, lines] for file in files)), strict=True):
        np.testing.assert_allclose(found, probabilities(name, states), atol=1e-5)
        assert not np.array(found)[~game.legal(states)].any()
    assert probabilities(names[2], game.start(1)).max() == pytest.approx(1 / 3)


def test_other_games_are_played_alike(cli, member, tmp_path):
    leduc, puzzle, dots = load_game("leduc_poker"), load_game("2048", 0), load_game(DOTS, 0)
    requests, expected = [], []
    for game, budget, suffix in [
        (leduc, None, "onnx"),
        (leduc, None, "json"),
        (puzzle, 0, "onnx"),
        (dots, 0, "json"),
    ]:
        states, file = decisions(game)[0], str(tmp_path / f"{len(requests)}.{suffix}")
        name = (
            member(game, table(game, states[::2]) if game is dots else network(game), budget) + ":noise=0.1"
        )
        assert cli("export", name, "--out", file).status == 0
        requests.append([file, encoded(game, states)])
        expected.append(probabilities(name, states))
    for found, wanted in zip(shipped(*requests), expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-5)


def mixture(*members, weights=None):
    weights = np.full((2, len(members)), 1 / len(members)) if weights is None else np.array(weights)
    return MemberMixture(tuple(member.freeze() for member in members), weights)


@pytest.mark.parametrize("weights", [[[0.25, 0.75, 0], [0, 0.5, 0.5]], [[1, 0], [0, 1]]])
@pytest.mark.parametrize(
    ("name", "budget", "suffix"), [("connect_four", 0, "onnx"), (DOTS, 0, "json"), ("soccer", None, "json")]
)
def test_a_mixture_that_is_no_table_holds_its_members(cli, member, tmp_path, name, budget, suffix, weights):
    game, file = load_game(name, budget), tmp_path / f"nash.{suffix}"
    states = decisions(game, 2)[0]
    if suffix == "onnx":
        members = [network(game), network(game, NetworkPolicy, True), network(game, layer_norm=True)]
    else:
        members = [table(game, states[first::3]) for first in range(3)]
    members = members[: len(weights[0])]
    exported = cli(
        "export", member(game, mixture(*members, weights=weights), budget) + ":noise=0.1", "--out", file
    )
    assert exported.status == 0 and "warning" not in exported.err, exported.err

    example = runpy.run_path(ROOT / "examples/load_export.py")
    player, rng = example["load"](file), random.Random(0)
    if "policy" in player.manual:  # a member for each seat is one table, in a compiled game
        assert (name, len(members)) == ("soccer", 2)
        return
    for seat in (0, 1):
        drawn = [example["draw_member"](player, seat, rng) for _ in range(2000)]
        assert np.bincount(drawn, minlength=len(members)) / 2000 == pytest.approx(weights[seat], abs=0.04)
    for index, own in enumerate(members):
        found = [player.probabilities({**position, "member": index}) for position in encoded(game, states)]
        np.testing.assert_allclose(found, Noisy(own, 0.1).probabilities(game, states), atol=1e-5)
    assert {test["member"] for test in player.manual["tests"]} == set(range(len(members)))
    for test in player.manual["tests"]:
        assert player.probabilities(test) == pytest.approx(test["probabilities"], abs=1e-5)


def test_every_member_of_a_mixture_is_checked_and_must_suit_the_format(cli, member, tmp_path):
    game = load_game("connect_four", 0)
    branching = UserCode("net.py", OWN.format("super().forward(x) * (1 if x.sum() > 100 else 5)"), "Net")
    for second, options, complaint in [
        (network(game, module=branching), "", "would play differently"),
        (table(game, game.start(1)), "", "mixes networks with tables"),
        (network(game, PolicyValue), ":simulations=8", "without search"),
    ]:
        name = member(game, mixture(network(game), second), 0) + options
        assert complaint in cli("export", name, "--out", tmp_path / "x.onnx").error


def encoded(game, states):
    columns = (
        game.turn(states).tolist(),
        game.information_state_strings(states),
        game.legal(states).tolist(),
        game.observe(states).tolist(),
    )
    return [
        {"seat": seat, "key": key, "hash": blake(seat, key), "legal": legal, "observation": seen}
        for seat, key, legal, seen in zip(*columns, strict=True)
    ]


def blake(seat, key):
    return hashlib.blake2b(f"{seat}|{key}".encode(), digest_size=8).digest()[::-1].hex()


@pytest.mark.parametrize("suffix", ["onnx", "json"])
def test_the_test_vectors_are_true_and_the_example_checks_them(cli, member, tmp_path, suffix):
    game, file = load_game("tic_tac_toe"), tmp_path / f"player.{suffix}"
    name = member(game, network(game))
    assert cli("export", name, "--out", file).status == 0
    document = manual(file) if suffix == "onnx" else json.loads(file.read_text())
    lines = "\n".join(",".join(map(str, test["moves"])) or "-" for test in document["tests"])
    analysed = cli("analyze", name, "--json", input=lines).json["positions"]
    assert len(analysed) == 32
    for test, position in zip(document["tests"], analysed, strict=True):
        listed = {str(a): p for a, p in enumerate(test["probabilities"]) if test["legal"][a]}
        assert listed == pytest.approx(position["policy"], abs=1e-6)
    command = [sys.executable, ROOT / "examples/load_export.py", file]
    assert subprocess.run(command, capture_output=True).returncode == 0
    if suffix == "json":
        document["tests"][3]["probabilities"][0] += 0.01
        file.write_text(json.dumps(document))
        assert subprocess.run(command, capture_output=True).returncode == 1


def test_a_hashed_table_is_tested_on_states_that_it_holds(cli, member):
    game = load_game("connect_four", 0)
    document = cli("export", member(game, table(game, decisions(game, 30)[0]), 0)).json
    assert {test["hash"] in document["hashed_policy"] for test in document["tests"]} == {True, False}


@pytest.mark.parametrize(
    ("output", "complaint"),
    [
        ("super().forward(x) * (1 if x.sum() > 100 else 5)", "would play differently"),
        ("super().forward(x.reshape(len(x), -1))", "does not run as ONNX"),
        ("torch.special.erfcx(super().forward(x))", "cannot be written as ONNX"),
    ],
)
def test_a_module_that_onnx_would_change_is_refused(cli, member, tmp_path, output, complaint):
    game = load_game("tic_tac_toe")
    name = member(game, network(game, module=UserCode("net.py", OWN.format(output), "Net")))
    said = cli("export", name, "--out", tmp_path / "x.onnx").error
    assert complaint in said and ("keeps as constants" in said) == ("erfcx" not in output)
    assert not (tmp_path / "x.onnx").exists()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("minimax:depth=2 --game connect_four --node-budget 0 --out {out}.onnx", "without search"),
        ("{net}:simulations=50,noise=0.1 --out {out}.json", "use --format onnx"),
        ("{net}:seconds=1 --out {out}.json", "use --format onnx"),
        ("mcts --game tic_tac_toe", "by search"),
        ("{net} --out {out}.json", "use --format onnx"),
        ("{table} --out {out}.onnx", "--format json"),
        ("{net} --format onnx", "name a file"),
        ("{net} --format json --out {out}.ONNX", "does not go with"),
    ],
)
def test_what_cannot_be_exported_is_refused(cli, member, tmp_path, arguments, complaint):
    game = load_game("connect_four", 0)
    names = {
        "net": member(game, network(game, PolicyValue), 0),
        "table": member(game, table(game, game.start(1)), 0),
    }
    words = (word.format(out=tmp_path / "out", **names) for word in arguments.split())
    assert complaint in cli("export", *words).error
    assert not list(tmp_path.glob("out*"))


def test_a_player_of_afterstates_is_a_table_in_a_small_game_and_refused_in_a_large_one(cli, tmp_path):
    settings = (
        "learner=td",
        "game=mnk",
        "generations=1",
        "league.baselines=[random]",
        "league.rating_games=20",
    )
    run = train(tmp_path / "run", *settings).location
    [position] = cli("analyze", run, "--json", input="4,0").json["positions"]
    assert cli("export", run).json["policy"][0]["o../.x./..."] == position["policy"]
    assert "--format json" in cli("export", run, "--out", tmp_path / "x.onnx").error
    for file in ("x.onnx", "x.json"):
        assert "afterstates" in cli("export", run, "--node-budget", 0, "--out", tmp_path / file).error


def test_a_torch_without_the_tracing_exporter_is_blamed_and_not_the_network(
    cli, member, tmp_path, monkeypatch
):
    monkeypatch.setattr("torch.onnx.export", lambda model, args, f, *, input_names, output_names: None)
    game = load_game("kuhn_poker")
    error = cli("export", member(game, network(game)), "--out", tmp_path / "player.onnx").error
    assert "tracing ONNX exporter of torch" in error and "pip install 'torch==" in error
