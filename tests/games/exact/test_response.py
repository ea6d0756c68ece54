import numpy as np
import pyspiel
import pytest
from scipy import sparse
from scipy.sparse.linalg import spsolve

from games import SIMULTANEOUS, TERMINAL, load_game
from games.exact.response import best_response, exploitability
from tests.support import random_games as plain

KINDS = ["dense", "sparse", "pure"]
TURN_BASED = "turn_based_simultaneous_game(game={})"


def as_openspiel(game, table, theirs):
    """The table by OpenSpiel's information states, found by playing both games side by side."""
    policy, waiting = {}, [(theirs.new_initial_state(), 0)]
    while waiting:
        state, node = waiting.pop()
        edges = slice(game.tree.first[node], game.tree.first[node + 1])
        children = dict(zip(game.tree.move[edges].tolist(), game.tree.child[edges], strict=True))
        if not children:
            continue
        if not state.is_chance_node():
            row = [(action, table[game.tree.info[node], action]) for action in state.legal_actions()]
            assert policy.setdefault(state.information_state_string(), row) == row
        waiting += [(state.child(action), children[action]) for action in state.legal_actions()]
    return policy


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("kuhn_poker", "kuhn_poker"),
        ("leduc_poker", "leduc_poker"),
        ("liars_dice:sides=3", "liars_dice(dice_sides=3)"),
        (
            "goofspiel:cards=4",
            TURN_BASED.format("goofspiel(num_cards=4,imp_info=True,points_order=descending)"),
        ),
        ("oshi_zumo:coins=5,size=2", TURN_BASED.format("oshi_zumo(coins=5,size=2,min_bid=1)")),
    ],
)
def test_exploitability_equals_openspiels(ours, theirs, kind):
    game, theirs, rng = load_game(ours), pyspiel.load_game(theirs), np.random.default_rng(0)
    for _ in range(2):
        table = plain.random_table(game, rng, kind)
        truth = pyspiel.exploitability(theirs, as_openspiel(game, table, theirs))
        assert exploitability(game, table) == pytest.approx(truth, abs=1e-12)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("Open", {"depth": 4}),
        ("Open", {"depth": 5, "together": False}),
        ("Open", {"depth": 5, "players": 1}),
        ("Hidden", {"depth": 4}),
        ("Hidden", {"depth": 4, "players": 1}),
    ],
)
def test_no_pure_strategy_beats_the_best_response(kind, options):
    rng = np.random.default_rng(0)
    for number, game in enumerate(plain.small_games(kind, 9, 64, **options)):
        table = plain.random_table(game, rng, KINDS[number % 3])
        rules, policy, response = game.source.rules, plain.by_name(game, table), best_response(game, table)
        chosen = plain.by_name(game, response.table(game.actions))
        for seat, sign in list(enumerate((1, -1)))[: game.players]:
            best = max(
                sign * plain.expected(rules, policy | own) for own in plain.pure_strategies(game, seat)
            )
            own = {key: row for key, row in chosen.items() if key[0] == seat}
            assert response.payoffs[seat] == pytest.approx(best, abs=1e-12)
            assert sign * plain.expected(rules, policy | own) == pytest.approx(best, abs=1e-12)


def policy_iteration(game, policy, seat):
    """What `seat` wins at best, from the rules alone, with each strategy valued by a linear solve."""
    rules = game.source.rules
    states, numbers, entries, owners = [rules.start()], {rules.start(): 0}, [], []
    for number, state in enumerate(states):
        if (turn := rules.turn(state)) == TERMINAL:
            continue
        own = plain.name(rules, state, seat)
        for action in rules.legal(state, seat) if turn in (seat, SIMULTANEOUS) else [0]:
            other = plain.name(rules, state, 1 - seat)
            stage = {own: np.eye(game.actions)[action], other: policy.get(other)}
            for share, child in plain.branches(rules, state, stage):
                if numbers.setdefault(child, len(states)) == len(states):
                    states.append(child)
                entries.append((share, len(owners), numbers[child]))
            owners.append(number)
    shares, rows, columns = zip(*entries, strict=True)
    options = sparse.csr_array((shares, (rows, columns)), (len(owners), len(states)))
    rewards = [float(rules.payoffs(state)[seat]) if rules.turn(state) == TERMINAL else 0 for state in states]
    live, firsts = np.unique(owners, return_index=True)
    chosen = firsts
    while True:
        choosing = sparse.csr_array((np.ones(len(live)), (live, chosen)), (len(states), len(owners)))
        values = spsolve(sparse.eye_array(len(states), format="csr") - choosing @ options, np.array(rewards))
        worth = options @ values
        chosen = np.lexsort((-worth, owners))[firsts]
        if (worth[chosen] < values[live] + 1e-13).all():
            return values[0]


@pytest.mark.parametrize("seed", range(6))
def test_random_cyclic_graphs_equal_policy_iteration(seed):
    game = plain.random_game("Cyclic", seed=seed)
    table = plain.random_table(game, np.random.default_rng(seed), KINDS[seed % 3])
    truth = [policy_iteration(game, plain.by_name(game, table), seat) for seat in (0, 1)]
    assert game.tree.cyclic
    assert best_response(game, table).payoffs == pytest.approx(truth, abs=1e-11)


def test_soccer_equals_policy_iteration():
    game = load_game("soccer")
    table = plain.random_table(game, np.random.default_rng(0), "sparse")
    truth = [policy_iteration(game, plain.by_name(game, table), seat) for seat in (0, 1)]
    assert best_response(game, table).payoffs == pytest.approx(truth, abs=1e-11)


@pytest.mark.parametrize("name", ["leduc_poker", "tic_tac_toe"])
@pytest.mark.parametrize("fault", ["nan", "inf", "empty", "doubled", "illegal", "short"])
def test_what_is_no_policy_never_reads_as_unexploitable(name, fault):
    game = load_game(name)
    table = plain.random_table(game, np.random.default_rng(0))
    row = np.argmin(game.tree.legal.sum(axis=1))
    faults = {
        "nan": np.nan,
        "inf": np.inf,
        "empty": 0,
        "doubled": 2 * table[row],
        "illegal": 1 / game.actions,
    }
    table[row] = faults.get(fault, table[row])
    with pytest.raises(ValueError, match=r"no distribution|shape"):
        exploitability(game, table[1:] if fault == "short" else table)
