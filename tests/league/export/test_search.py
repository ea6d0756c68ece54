"""Exports of AlphaZero members, and examples/play_with_search.py, against the players themselves."""

import json
import runpy
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import onnx
import pytest

from actors.alphazero.players import PolicyValue
from actors.networks.architecture import Board, InARow, Tuples
from games.backends.native import hash_rows
from games.loading import load_game
from league.export import graph
from league.players import load_players
from tests.league.export.test_export import ROOT, decisions, manual, member, mixture, network, probabilities

__all__ = ["member"]

SUPPORT = ROOT / "tests/support"
DROP = f"{SUPPORT}/board_games.py:DropThree"
OTHELLO = f"{ROOT}/examples/othello.py:PlainOthello:size=6"
RACE = """
class Race:  # to 12, by a die of two or four faces. A state is both places, the seat and the die
    actions = 2
    def start(self): return 0, 0, 0, 0
    def turn(self, state): return -3 if max(state[:2]) >= 12 else -1 if state[3] else state[2]
    def legal(self, state, player): return [0, 1]
    def chance_outcomes(self, state): return [(face + 1, 1 / state[3]) for face in range(state[3])]
    def payoffs(self, state): return (1, -1) if state[0] >= 12 else (-1, 1)
    def observe(self, state, player): return [state[player] / 12, state[1 - player] / 12]
    def play(self, state, move):
        first, second, seat, die = state
        if not die: return first, second, seat, 2 * move + 2
        return first + move * (1 - seat), second + move * seat, 1 - seat, 0
"""
GRAB = """
from games import GameSpec
class Grab:  # each in turn takes the coins at one end of a row. A state is the ends and both totals
    actions, payoff_sum, coins = 2, 31, (3, 1, 4, 1, 5, 9, 2, 6)
    spec = GameSpec(intermediate_rewards=True)
    def start(self): return 0, 7, 0, 0
    def turn(self, state): return -3 if state[0] > state[1] else (state[1] - state[0] + 1) % 2
    def legal(self, state, player): return [0, 1]
    def payoffs(self, state): return state[2:]
    def observe(self, state, player): return [state[0] / 7, state[1] / 7]
    def play(self, state, end):
        totals = list(state[2:])
        totals[self.turn(state)] += self.coins[state[end]]
        return state[0] + 1 - end, state[1] - end, *totals
"""
Player = runpy.run_path(ROOT / "examples/play_with_search.py")["Player"]


@pytest.fixture
def export(cli, member, tmp_path):
    def write(game, player, options="", *flags):
        """The player's name, and its file."""
        name = member(game, player, 0) + options
        file = str(tmp_path / f"{len(list(tmp_path.iterdir()))}.onnx")
        result = cli("export", name, "--out", file, *flags)
        assert result.status == 0 and "warning" not in result.err, result.err
        return name, file

    return write


def outputs(file):
    return [each.name for each in onnx.load(file).graph.output]


def played(player, states):
    return np.array([player.probabilities(each.state, len(each.moves)) for each in states])


@pytest.mark.parametrize(
    "shape",
    [
        {"board": Board(2, 3, 4, 4, 1, pooling=True)},
        {"lines": InARow(3, 4, 3, True), "tuples": Tuples(2, 3, 4, True, 3, (((8, 9, 4), (11, 10, 7)),))},
    ],
    ids=["convolutions", "lines and tuples"],
)
def test_the_logits_and_the_value_are_the_members(export, shape):
    game = load_game(f"{SUPPORT}/board_games.py:HighStakes", 0)
    own, states = replace(network(game, PolicyValue, **shape), unit=5.0), decisions(game)[0]
    own = replace(own, weights={name: array / 2 for name, array in own.weights.items()})
    _, file = export(game, own, ":simulations=4")
    inputs = {"observation": game.observe(states), "legal": game.legal(states)}
    greedy, logits, value = Player(file, game.rules).session.run(None, inputs)
    expected, values = own.probabilities_and_values(game, states)
    np.testing.assert_allclose(greedy, expected)
    np.testing.assert_allclose(logits, own.outputs(inputs["observation"])[:, :4], atol=1e-4)
    np.testing.assert_allclose(manual(file)["search"]["unit"] * value, values, atol=1e-4)
    assert np.ptp(values) > 0.01
    for test in manual(file)["tests"]:
        assert 5 * test["value"] == pytest.approx(
            own.probabilities_and_values(game, game.replay(test["moves"]))[1][0], abs=1e-4
        )


def test_a_plain_member_has_one_output_unless_it_is_asked_for_more(cli, export, member, tmp_path):
    game = load_game(DROP, 0)
    _, plain = export(game, network(game, PolicyValue))
    assert outputs(plain) == ["probabilities"] and "--value" in manual(plain)["usage"]
    name, valued = export(game, network(game, PolicyValue), "", "--value")
    assert outputs(valued) == ["probabilities", "logits", "value"]
    states = decisions(game)[0]
    for file in (plain, valued):
        np.testing.assert_allclose(played(Player(file, game.rules), states), probabilities(name, states))
    assert "name one" in cli("export", name, "--value").error
    other = member(game, network(game), 0)
    assert "needs an AlphaZero" in cli("export", other, "--value", "--out", tmp_path / "x.onnx").error


@pytest.mark.parametrize("temperature", [0, 0.001, 0.3, 4])
def test_the_graph_has_the_players_temperature(export, temperature):
    game = load_game(DROP, 0)
    name, file = export(game, network(game), f":temperature={temperature}")
    states = decisions(game)[0]
    found = played(Player(file, game.rules), states)
    np.testing.assert_allclose(found, probabilities(name, states), atol=1e-3)
    assert not np.allclose(found, network(game).probabilities(game, states), atol=0.01)


def test_a_graph_with_a_wrong_value_is_refused(cli, member, tmp_path, monkeypatch):
    forward = graph._PolicyGraph.forward

    def negated(self, observation, legal):
        probs, logits, value = forward(self, observation, legal)
        return probs, logits, -value

    monkeypatch.setattr(graph._PolicyGraph, "forward", negated)
    game = load_game(DROP, 0)
    name = member(game, network(game, PolicyValue), 0) + ":simulations=4"
    assert "would play differently" in cli("export", name, "--out", tmp_path / "x.onnx").error


@pytest.mark.parametrize(
    ("rules", "options"),
    [
        (OTHELLO, ":simulations=24"),
        (DROP, ":simulations=60,temperature=2,noise=0.1"),
        (f"{SUPPORT}/declared_games.py:Race:symmetries=mirror", ":simulations=30"),
        (f"{SUPPORT}/board_games.py:PickADie", ":simulations=40"),
    ],
    ids=["othello", "temperature and noise", "move limit", "one player with dice"],
)
def test_the_example_moves_as_the_real_search_does(export, rules, options):
    game = load_game(rules, 0)
    own = replace(network(game, PolicyValue), value_scale=0.7, unit=6.0 if game.graded else 1.0)
    own.weights["2.bias"][0] += 9 * game.graded  # the worst die, so that only the search finds the best
    name, file = export(game, own, options)
    states, player = decisions(game, 3)[0], Player(file, game.rules, seed=0)
    if game.spec.max_moves:  # the limit comes into the search's sight
        states[:] = [replace(each, moves=(0,) * (game.spec.max_moves - 2)) for each in states]
    real = probabilities(name, states)
    assert np.isclose(played(player, states), real, atol=1e-3).all(axis=1).mean() >= 0.95
    assert np.isclose(own.probabilities(game, states), real, atol=1e-3).all(axis=1).mean() < 0.9
    for test in player.manual["tests"][:4]:
        assert test["searched"] == pytest.approx(probabilities(name, game.replay(test["moves"]))[0], abs=1e-3)


def test_the_example_tries_for_wins_where_the_real_search_does(export):
    game, plain = load_game("connect_four:rows=3,columns=4,k=3", 0), load_game(DROP, 0)
    name, file = export(game, network(game, PolicyValue), ":simulations=6")
    (states, lines), player = decisions(game, 10), Player(file, plain.rules)
    own, real = np.concatenate([plain.replay(line) for line in lines]), probabilities(name, states)
    assert (played(player, own) == real).all(axis=1).mean() >= 0.98
    player.settings["tries_wins"] = False
    assert (played(player, own) == real).all(axis=1).mean() < 0.98


def test_with_the_same_dice_the_example_finds_the_same_policy(export, tmp_path):
    (tmp_path / "race.py").write_text(RACE)
    game = load_game(f"{tmp_path}/race.py:Race", 0)
    name, file = export(game, network(game, PolicyValue), ":simulations=30,temperature=20")
    states, player = decisions(game, 2)[0], Player(file, game.rules)
    seeds = hash_rows(np.column_stack([game.state_hashes(states), np.zeros(len(states), np.uint32)])) >> 32
    left = iter(seeds)
    player.rng = SimpleNamespace(integers=lambda _: next(left))
    real = probabilities(name, states)
    np.testing.assert_allclose(played(player, states), real, atol=1e-3)
    assert not np.allclose(played(Player(file, game.rules, seed=0), states), real, atol=1e-3)


def test_the_example_counts_rewards_along_the_way(export, tmp_path):
    (tmp_path / "grab.py").write_text(GRAB)
    game = load_game(f"{tmp_path}/grab.py:Grab", 0)
    name, file = export(game, replace(network(game, PolicyValue), unit=4.0), ":simulations=6,temperature=5")
    states, player = decisions(game, 2)[0], Player(file, game.rules)
    np.testing.assert_allclose(played(player, states), probabilities(name, states), atol=1e-3)
    player.settings["intermediate_rewards"] = False
    assert not np.allclose(played(player, states), probabilities(name, states), atol=1e-3)


def test_each_member_of_a_mixture_has_its_own_search(export):
    game = load_game(DROP, 0)
    members = [network(game, PolicyValue), replace(network(game, PolicyValue, blocks=1), value_scale=0.01)]
    name, file = export(game, mixture(*members), ":simulations=12,temperature=1")
    states = decisions(game, 3)[0]
    for index, real in enumerate(load_players([name]).entrants[0].player.members):
        found = played(Player(file, game.rules, member=index), states)
        np.testing.assert_allclose(found, real.probabilities(game, states), atol=1e-3)


def test_a_timed_search_is_played_with_nothing_but_the_file_and_the_rules(export):
    game = load_game(DROP, 0)
    _, file = export(game, network(game, PolicyValue), ":seconds=30")
    assert manual(file)["search"]["seconds"] == 30
    rules = (SUPPORT / "board_games.py").read_text().split("\n\n\n")[1]
    script = f"""
import runpy, sys
sys.meta_path.insert(0, runpy.run_path({str(SUPPORT / "shipped_product.py")!r})["Absent"]())
TERMINAL, GameSpec = -3, dict
{rules}
player = runpy.run_path({str(ROOT / "examples/play_with_search.py")!r})["Player"]({file!r}, DropThree())
print([player.move(state) for state in [("00", "1", "", "1"), ("", "0", "1", "00")]])
"""
    done = subprocess.run([sys.executable, "-I", "-c", script], capture_output=True, text=True)
    assert json.loads(done.stdout or "null") == [0, 3], done.stderr  # a win, and a forced block
