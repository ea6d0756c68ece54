import numpy as np
import pytest

from games import TERMINAL, load_game
from games.compilation.unmerged import lacks_recall, with_recall
from games.exact.outcomes import payoff_distribution
from games.exact.response import exploitability
from tests.support import random_games as plain


def test_tic_tac_toe_has_its_published_size():
    tree = with_recall(load_game("tic_tac_toe")).tree
    assert (len(tree.turn), (tree.turn == TERMINAL).sum(), len(tree.keys)) == (549_946, 255_168, 294_778)


@pytest.mark.parametrize("seed", range(6))
def test_a_policy_of_positions_measures_the_same_on_either_form(seed):
    game = plain.random_game("Open", seed=seed)
    unmerged, rng = with_recall(game), np.random.default_rng(seed)
    tables = [plain.random_table(game, rng, "sparse") for _ in range(2)]
    lifted = [table[game.tree.info[unmerged.nodes[unmerged.tree.node]]] for table in tables]
    assert exploitability(unmerged, lifted[0]) == pytest.approx(exploitability(game, tables[0]), abs=1e-12)
    np.testing.assert_allclose(payoff_distribution(unmerged, *lifted), payoff_distribution(game, *tables))


def test_the_second_half_of_a_simultaneous_move_sees_all_but_the_first():
    game = with_recall(load_game("oshi_zumo:coins=6,size=2"))
    states = np.concatenate(
        [game.replay(line) for line in ([1, 1, 2, 2, 1], [1, 1, 2, 2, 3], [2, 2, 1, 1, 1])]
    )
    assert game.information_state_strings(states) == ["1,1,2,2", "1,1,2,2", "2,2,1,1"]
    first, same, transposed = game.keys(states)
    assert first == same != transposed
    assert len(set(game.merged.keys(game.nodes[states]))) == 1


def test_history_keys_are_as_stored_members_have_them():
    def splitmix(line, move):
        line = (line + 0x9E3779B97F4A7C15 * (move + 1)) % 2**64
        line = (line ^ line >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        line = (line ^ line >> 27) * 0x94D049BB133111EB % 2**64
        return line ^ line >> 31

    assert splitmix(0, 0) == 0xE220A8397B1DCDAF  # the generator's published first output
    game = with_recall(load_game("tic_tac_toe"))
    assert int(game.keys(game.replay([0, 4, 8]))[0]) == splitmix(splitmix(splitmix(0, 0), 4), 8)


def test_a_game_without_transpositions_keeps_its_keys():
    game = load_game("rock_paper_scissors")
    np.testing.assert_array_equal(with_recall(game).tree.keys, game.tree.keys)


@pytest.mark.parametrize(
    ("name", "budget", "reason"),
    [
        ("soccer", None, "repeat"),
        ("oshi_zumo:coins=20", None, "4,000,000 nodes"),
        ("kuhn_poker", 0, "budget"),
    ],
)
def test_a_tree_out_of_reach_is_refused_with_the_reason(name, budget, reason):
    assert reason in lacks_recall(load_game(name, budget))
