import pickle
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from actors.opponents.baselines import default_baselines, is_baseline, load_baseline, strongest_baseline
from actors.opponents.minimax import action_values, can_solve
from actors.players.player import Uniform
from actors.players.table import tabulate
from actors.players.value_table import ValueTable
from actors.rollouts.jobs import Job
from actors.rollouts.recorders import RecordResults
from actors.search.alpha_beta import search
from actors.search.evaluation import WIN
from games import CHANCE, TERMINAL, UserError, load_game
from games.exact.response import exploitability

ROOT = Path(__file__).parents[3]
GAMES = ROOT / "tests/support/search_games.py"


def player(text, game, **options):
    return load_baseline(text, game, **options)[0]


def decisions(game, count, seed=0):
    """States with a player to move, from all stages of random games."""
    rng, states, found = np.random.default_rng(seed), game.start(count), []
    while len(states := states[game.turn(states) != TERMINAL]):
        found.append(states[game.turn(states) >= 0])
        states = game.step(states, game.random_moves(states, rng))
    return rng.permutation(np.concatenate(found))[:count]


def plain_minimax(rules, outranking):
    """The textbook recursion over the Python rules themselves, with no pruning."""

    @cache
    def value(state, depth):
        turn = rules.turn(state)
        if turn == TERMINAL:
            payoff = rules.payoffs(state)[0]
            return payoff * (WIN + depth) if outranking else payoff
        if depth == 0:
            return rules.evaluate(state)
        if turn == CHANCE:
            return sum(
                p * value(rules.play(state, outcome), depth) for outcome, p in rules.chance_outcomes(state)
            )
        return (max, min)[turn](value(rules.play(state, a), depth - 1) for a in rules.legal(state, turn))

    return value


@pytest.mark.parametrize("budget", [0, 10_000], ids=["interpreted", "compiled"])
@pytest.mark.parametrize("options", ["", "graded=true", "luck=true", "luck=true,players=1,graded=true"])
def test_alpha_beta_equals_plain_minimax(options, budget):
    game = load_game(f"{GAMES}:Tangle:{options}", budget)
    rules, states = (game.source if budget else game).rules, decisions(game, 40)
    positions, value = game.origins(states) if budget else states, plain_minimax(rules, not options)
    for depth in (1, 2, 3, 5):
        expected = np.full((len(states), 4), -np.inf)
        for row, position in zip(expected, positions, strict=True):
            for action in rules.legal(position.state, position.turn):
                row[action] = (1 - 2 * position.turn) * value(rules.play(position.state, action), depth - 1)
        np.testing.assert_allclose(search(game, states, depth), expected, rtol=0, atol=1e-12)
        np.testing.assert_allclose(search(game, states[:1], depth), expected[:1], rtol=0, atol=1e-12)


def test_alpha_beta_prunes():
    class Counting:
        leaves = 0

        def values(self, game, states):
            self.leaves += len(states)
            return game.evaluation(states)

    game, counting = load_game("connect_four", 0), Counting()
    search(game, game.start(300), 4, counting)
    assert 0 < counting.leaves < 0.7 * 300 * 7**4


@pytest.mark.parametrize(
    ("name", "depths"),
    [
        ("connect_four", (1, 2, 3, 4)),
        ("connect_four:rows=3,columns=4,k=4", (3, 8)),
        ("mnk:rows=4,columns=5,k=4", (1, 2, 3)),
        ("mnk:rows=9,columns=8,k=5", (1, 2)),
        ("mnk:k=1", (2,)),
    ],
)
def test_the_kernel_for_lines_finds_the_same_best_moves(name, depths):
    game = load_game(name, 0)
    states = decisions(game, 30)
    for depth in depths:
        quick, exact = game.search(states, depth), search(game, states, depth)
        assert np.array_equal(quick == quick.max(axis=1)[:, None], exact == exact.max(axis=1)[:, None])
        assert np.array_equal(quick.max(axis=1), exact.max(axis=1))
        assert (quick >= exact).all()


def test_the_default_evaluation_by_hand():
    game = load_game("connect_four", 0)
    assert game.evaluation(game.replay([3])) == [7 * 4]
    # The second stone lies in 10 windows, and shares the upright one at the bottom with the first.
    assert game.evaluation(game.replay([3, 3])) == [6 * 4 - 9 * 4]
    # x x . . in the corner, o above the first: x has a row of two, a row, a column and two diagonals of one.
    assert game.evaluation(game.replay([0, 0, 1])) == [16 + 4 * 4 - 3 * 4]


@pytest.mark.parametrize("options", ["", "ties=first", "depth=1", "depth=2,ties=first", "depth=4", "depth=9"])
def test_tic_tac_toe_and_mnk_play_alike(options):
    python, native = load_game("tic_tac_toe"), load_game("mnk")
    nodes = np.flatnonzero(python.tree.turn >= 0)
    ours, theirs = (player(f"minimax:{options}", g).probabilities(g, nodes) for g in (python, native))
    assert np.array_equal(ours, theirs)


def test_the_three_level_tree():
    for budget in (0, 100):
        game = load_game(f"{GAMES}:ThreeLevels", budget)
        assert search(game, game.start(1), 3).tolist() == [[-2, -4]]
        assert search(game, game.start(1), 2).tolist() == [[0, 0]]  # it has no evaluation
    assert action_values(game, game.start(1)).tolist() == [[-2, -4]]


def test_only_a_limited_search_hurries():
    game = load_game("tic_tac_toe")
    state = game.replay([0, 1, 4, 2])  # 8 wins at once; 3, 5 and 6 win later
    assert player("minimax:depth=9", game).probabilities(game, state).argmax() == 8
    assert player("minimax:depth=9", game).probabilities(game, state).max() == 1
    assert np.flatnonzero(player("minimax", game).probabilities(game, state)).tolist() == [3, 5, 6, 8]
    assert exploitability(game, tabulate(game, player("minimax:depth=9", game))) == 0
    assert exploitability(game, tabulate(game, player("minimax:depth=1,ties=first", game))) > 0


@pytest.mark.parametrize("depth", ["", ",depth=9"])
def test_first_ties_take_the_lowest_move_unless_all_lose(depth):
    game = load_game("tic_tac_toe")
    first = player(f"minimax:ties=first{depth}", game)
    assert first.probabilities(game, game.start(1))[0, 0] == 1
    lost = game.replay([0, 1, 4])
    assert np.array_equal(first.probabilities(game, lost), Uniform().probabilities(game, lost))


def test_perfect_connect_four_plays_the_reference_moves():
    pytest.importorskip("bitbully_databases")
    game = load_game("connect_four", 0)
    rows = [line.split(",") for line in (ROOT / "tests/data/connect_four_positions.csv").read_text().split()]
    rows = sorted(rows[1:], key=lambda row: -len(row[1]))[:20]
    states = np.concatenate([game.replay([int(move) for move in row[1]]) for row in rows])
    values = np.array([[float(cell or "-inf") for cell in row[-7:]] for row in rows])
    best = values == values.max(axis=1, keepdims=True)
    assert np.array_equal(action_values(game, states), values)
    np.testing.assert_allclose(
        player("minimax", game).probabilities(game, states), best / best.sum(1)[:, None]
    )
    first = player("minimax:ties=first", game).probabilities(game, states)
    assert np.array_equal(first, np.eye(7)[best.argmax(axis=1)])


@pytest.mark.parametrize("name", ["tic_tac_toe", f"{GAMES}:Tangle:luck=true,graded=true"])
def test_true_values_at_the_leaves_give_perfect_play(name):
    game = load_game(name)
    table = ValueTable.from_action_values(
        game.tree.keys, action_values(game, game.tree.node), game.tree.legal
    )
    members = {"runs/q@3": ValueTable.thaw(table.freeze())}
    searcher, canonical = load_baseline("minimax:value=runs/q@3, depth=1", game, values=members.get)
    assert canonical == "minimax:depth=1,value=runs/q@3"
    assert exploitability(game, tabulate(game, searcher)) < 1e-12
    assert exploitability(game, tabulate(game, player("minimax:depth=1", game))) > 0.01
    with pytest.raises(UserError, match="no values"):
        load_baseline("minimax:depth=1,value=policy", game, values=lambda _: Uniform())


@pytest.mark.parametrize(("name", "budget"), [("tic_tac_toe", 10_000), ("tic_tac_toe", 0), ("mnk", 0)])
def test_uct_wins_and_blocks_in_both_seats(name, budget):
    game = load_game(name, budget)
    answers = {(0, 3, 1, 4): 2, (0, 3, 1, 4, 8): 5, (0, 4, 1): 2, (0, 4, 8, 1): 7}
    states = np.concatenate([game.replay(moves) for moves in answers])
    choice = player("mcts:simulations=400", game).act(game, states, np.random.default_rng(0))
    assert choice.actions.tolist() == list(answers.values())


@pytest.mark.parametrize("budget", [0, 100])
@pytest.mark.parametrize(("chance", "action"), [(0.3, 1), (0.02, 0)])
def test_search_weighs_chance(chance, action, budget):
    game = load_game(f"{GAMES}:Gamble:chance={chance}", budget)
    for text in ("mcts:simulations=600", "minimax:depth=2"):
        assert (player(text, game).act(game, game.start(5), np.random.default_rng(0)).actions == action).all()


def test_uct_finds_good_moves_through_extra_turns_and_chance():
    game = load_game(f"{GAMES}:Tangle:luck=true")
    states = np.unique(decisions(game, 300))
    values = action_values(game, states)

    def regret(text):
        actions = player(text, game).act(game, states, np.random.default_rng(0)).actions
        return (values.max(axis=1) - values[np.arange(len(states)), actions]).mean()

    assert regret("mcts:simulations=1000") < 0.1 * regret("random")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("connect_four", "mcts:simulations=20"),
        ("connect_four", "minimax:depth=3,noise=0.1"),
        ("2048", "minimax:depth=1"),
        pytest.param("2048", "mcts:simulations=20", marks=pytest.mark.slow),
    ],
)
def test_searchers_travel_small_repeat_themselves_and_beat_random(name, text):
    game = load_game(name, 0)
    sent = pickle.dumps(searcher := player(text, game))
    assert len(sent) < 500
    here, there, random = (
        Job(who, Uniform(), 20, RecordResults(), (0, 1), (1,)).run(game)
        for who in (searcher, pickle.loads(sent), Uniform())
    )
    assert np.array_equal(here.record.moves, there.record.moves)
    assert here.payoff > random.payoff


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("kuhn_poker", "minimax:depth=2", "hidden information"),
        ("kuhn_poker", "mcts", "hidden information"),
        ("kuhn_poker", "minimax:ties=first", "must mix"),
        ("rock_paper_scissors", "minimax:depth=1", "would reveal"),
        ("soccer", "mcts", "simultaneous moves"),
        ("mnk:rows=15,columns=15,k=5", "minimax", "too large for perfect play; use minimax:depth="),
        ("mnk:rows=15,columns=15,k=5", "minimax:depth=8", r"hours.*depth=\d or less"),
        ("connect_four", "minimax:depth=30", "hours"),
        ("2048", "minimax:depth=8", "hours"),
        ("connect_four", "mcts:simulations=1e9", r"hours.*simulations=\d+ or fewer"),
        ("connect_four", "mcts:simulations=0", "at least 1"),
        ("connect_four", "minimax:depth=0", "from 1 to"),
        ("connect_four", "minimax:depth=2,ties=frist", "did you mean 'first'"),
        ("connect_four", "minimax:depth=2,noise=2", "probability"),
    ],
)
def test_refusals(name, text, message):
    game = load_game(name, 10_000)
    with pytest.raises(UserError, match=message):
        load_baseline(text, game)


def test_chance_without_end_is_named():
    game = load_game(f"{GAMES}:Gamble:again=true")
    with pytest.raises(UserError, match="use mcts"):
        search(game, game.start(1), 2)


@pytest.mark.parametrize(
    ("name", "budget", "strongest", "solvable"),
    [
        ("tic_tac_toe", 10_000, "minimax", True),
        ("tic_tac_toe", 0, "minimax:depth=", False),
        ("kuhn_poker", 10_000, "minimax", False),
        ("kuhn_poker", 0, "random", False),
        ("mnk:rows=15,columns=15,k=5", 0, "minimax:depth=", False),
        ("2048", 0, "minimax:depth=", False),
        (f"{GAMES}:ThreeLevels", 0, "mcts:simulations=", False),
    ],
)
def test_defaults_suit_the_game(name, budget, strongest, solvable):
    game = load_game(name, budget)
    assert strongest_baseline(game).rstrip("0123456789") == strongest
    assert can_solve(game) == solvable == (action_values(game, game.start(1)) is not None)
    for text in [*default_baselines(game), strongest_baseline(game)]:
        assert load_baseline(text, game)[1] == text


def test_a_users_bot_is_a_baseline_but_a_folder_is_not(tmp_path):
    (tmp_path / "bot.py").write_text(
        "class Last:\n    def act(self, view, rng):\n        return view.legal[-1]\n"
    )
    game, text = load_game("tic_tac_toe"), f"{tmp_path}/bot.py:Last"
    assert is_baseline(text)
    assert not is_baseline("./random")
    assert player(text, game).act(game, game.start(1), np.random.default_rng(0)).actions == [8]
