"""Figures computed by OpenSpiel, for our rules and for its own through the adapter."""

import json
from pathlib import Path

import pytest

from games import load_game
from games.exact.equilibrium import equilibrium
from games.exact.response import exploitability

REFERENCES = json.loads((Path(__file__).parent.parent / "data" / "games.json").read_text())
ADAPTED = [
    {**reference, "game": f"openspiel:{reference['openspiel']}"}
    for reference in REFERENCES
    if reference["game"] in ("kuhn_poker", "leduc_poker", "goofspiel:cards=4", "oshi_zumo:coins=6,size=2")
]
# OpenSpiel's simultaneous games must come out as their turn-based forms do.
SIMULTANEOUS = [
    {**reference, "game": reference["game"].replace("turn_based_simultaneous_game(game=", "")[:-1]}
    for reference in ADAPTED
    if "turn_based" in reference["game"]
]


def having(figure):
    return [
        pytest.param(reference["game"], reference[figure], id=reference["game"])
        for reference in REFERENCES + ADAPTED + SIMULTANEOUS
        if figure in reference
    ]


@pytest.mark.parametrize(("name", "expected"), having("information_states"))
def test_information_states(name, expected):
    assert len(load_game(name).tree.keys) == expected


@pytest.mark.parametrize(("name", "expected"), having("uniform_exploitability"))
def test_exploitability_of_uniform_play(name, expected):
    game = load_game(name)
    uniform = game.tree.legal / game.tree.legal.sum(axis=1, keepdims=True)
    assert exploitability(game, uniform) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("name", "expected"), having("value"))
def test_value(name, expected):
    solved = equilibrium(load_game(name))
    assert solved.value == pytest.approx(expected, abs=1e-9)
    assert solved.gap < 1e-9
