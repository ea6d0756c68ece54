import csv
from pathlib import Path

import numpy as np
import pytest

from actors.opponents import bots
from actors.opponents.baselines import load_baseline
from actors.players.table import tabulate
from games import load_game
from games.exact.outcomes import payoff_distribution

with (Path(__file__).parents[2] / "data/tic_tac_toe_arena.csv").open() as file:
    ARENA = list(csv.DictReader(file))

SCRIPTED = [bots.opportunist, bots.spoiler, bots.opportunist_spoiler]

NIM = """
from games import TERMINAL

class Nim:
    "Take 1 to 3 stones; taking 3 earns another turn. The last stone wins, or in misere loses."
    actions = 4
    def __init__(self, stones=9, misere=False): self.stones, self.misere = stones, misere
    def start(self): return self.stones, 0, None
    def turn(self, state): return state[1] if state[0] else TERMINAL
    def legal(self, state, player): return range(1, min(state[0], 3) + 1)
    def play(self, state, take): return state[0] - take, state[1] ^ (take < 3), state[1]
    def payoffs(self, state): return (1, -1) if state[2] == self.misere else (-1, 1)
"""


def choices(bot, game, moves):
    [policy] = bot(game).probabilities(game, game.replay(moves))
    assert np.allclose(policy[policy > 0], 1 / np.count_nonzero(policy))
    return np.flatnonzero(policy).tolist()


@pytest.mark.parametrize("name", ["tic_tac_toe", "mnk"])
@pytest.mark.parametrize("row", ARENA, ids=lambda row: f"{row['player']} v {row['opponent']}")
def test_the_arena_equals_the_reference(name, row):
    game = load_game(name)
    player, opponent = (tabulate(game, load_baseline(row[side], game)[0]) for side in ("player", "opponent"))
    seated = payoff_distribution(game, player, opponent)[::-1] + payoff_distribution(game, opponent, player)
    assert seated / 2 == pytest.approx([float(row[result]) for result in ("win", "draw", "loss")], abs=1e-8)


@pytest.mark.parametrize("bot", SCRIPTED)
@pytest.mark.parametrize("name", ["tic_tac_toe", "mnk"])
def test_uncompiled_games_are_played_as_compiled_ones(bot, name):
    compiled, plain = load_game(name), load_game(name, budget=0)
    nodes = compiled.tree.node[::7]
    expected = bot(compiled).probabilities(compiled, nodes)
    assert np.array_equal(bot(plain).probabilities(plain, compiled.origins(nodes)), expected)


def test_connect_four_wins_and_blocks():
    game = load_game("connect_four", budget=0)
    both = [0, 6, 0, 6, 0, 6]
    assert [choices(bot, game, both) for bot in SCRIPTED] == [[0], [6], [0]]
    open_three = [2, 2, 3, 3, 4]
    assert [choices(bot, game, open_three) for bot in SCRIPTED] == [list(range(7)), [1, 5], [1, 5]]
    threats_in_the_air = [2, 4, 3, 2, 6, 3, 6, 4]
    assert choices(bots.spoiler, game, threats_in_the_air) == list(range(7))
    assert choices(bots.spoiler, game, [*threats_in_the_air, 0, 5]) == [5]


@pytest.mark.parametrize("budget", [0, None])
def test_games_without_cells(tmp_path, budget):
    (tmp_path / "nim.py").write_text(NIM)

    def played(bot, options):
        return choices(bot, load_game(f"{tmp_path}/nim.py:Nim:{options}", budget), [])

    assert played(bots.opportunist, "stones=2") == [2]
    assert played(bots.spoiler, "stones=4") == [3]  # the extra turn leaves the opponent no move
    assert played(bots.spoiler, "stones=5") == [1, 3]
    assert played(bots.opportunist, "stones=2,misere=true") == [1, 2]
    assert played(bots.spoiler, "stones=2,misere=true") == [1]


@pytest.mark.parametrize("bot", SCRIPTED)
@pytest.mark.parametrize(
    ("name", "reason"),
    [("kuhn_poker", "hidden information"), ("rock_paper_scissors", "simultaneous"), ("2048", "one player")],
)
def test_unsuitable_games_are_refused(bot, name, reason):
    with pytest.raises(ValueError, match=reason):
        bot(load_game(name, budget=0))


@pytest.mark.parametrize(
    ("name", "reason"),
    [("kuhn_poker", "mnk"), ("connect_four", "mnk"), ("mnk:rows=9,columns=9,k=5", "too large")],
)
def test_corners_needs_a_small_board(name, reason):
    with pytest.raises(ValueError, match=reason):
        bots.corners(load_game(name, budget=0))
