import numpy as np
import pytest

from actors.opponents.baselines import load_baseline
from actors.players.player import normalise
from actors.players.table import Table
from actors.rollouts.jobs import LocalPool
from cluster.training.lower_bound import lower_bound, payoff_floor
from configs.plan import read_plan
from games import load_game
from games.exact.response import exploitability
from league.evaluation.matches import table_of
from tests.support.small_runs import train


def bound_of(game, player, games, scoring_games, seed=0):
    settings = f"game={game.name}", f"lower_bound.games={games}", f"lower_bound.scoring_games={scoring_games}"
    plan = read_plan(None, settings)
    return lower_bound(plan, plan.agents[0], player, LocalPool(game), (seed,), lambda: None)


@pytest.mark.parametrize(
    ("name", "player", "games"),
    [
        ("tic_tac_toe", "random", 100_000),
        ("tic_tac_toe", "minimax:noise=0.1", 400_000),
        ("tic_tac_toe", "minimax:depth=1,ties=first", 100_000),
        ("leduc_poker", "random", 200_000),
        ("leduc_poker", "minimax:noise=0.2", 1_000_000),
    ],
)
def test_it_recovers_most_of_the_exact_figure_and_no_more(name, player, games):
    game = load_game(name)
    member = load_baseline(player, game)[0]
    bound, exact = bound_of(game, member, games, games // 4), exploitability(*table_of(game, member))
    assert 0.8 * exact <= bound.value <= exact
    assert (bound.training_games, bound.scoring_games) == (games, games // 4)
    assert game.payoff(game.replay(bound.lost))[0] * (1 - 2 * bound.seat) < 0


def test_a_perfect_player_has_no_positive_bound_and_no_lost_game():
    game = load_game("tic_tac_toe")
    bound = bound_of(game, load_baseline("minimax", game)[0], 20_000, 1000)
    assert bound.value < 0 and bound.lost is None


def test_a_member_that_never_varies_still_gets_a_tight_bound():
    game = load_game("tic_tac_toe")
    legal = game.tree.legal
    lowest = Table(game.tree.keys, normalise(legal & (legal.cumsum(axis=1) == 1)))
    assert 0.98 < bound_of(game, lowest, 20_000, 1000).value < 1


@pytest.mark.parametrize(
    ("name", "payoffs", "chances"),
    [("tic_tac_toe", [-1, 0, 1], [0.01, 0.9, 0.09]), ("leduc_poker", [-13, -1, 3, 9], [0.1, 0.5, 0.3, 0.1])],
)
def test_the_floor_lies_above_the_truth_one_time_in_forty_at_most(name, payoffs, chances):
    game, rng = load_game(name), np.random.default_rng(0)
    floors = np.array([payoff_floor(game, rng.choice(payoffs, 2000, p=chances)) for _ in range(2000)])
    assert 0.01 < (floors > np.dot(payoffs, chances)).mean() < 0.035


def test_a_run_bounds_on_schedule_only_what_it_cannot_measure_and_trains_the_same(tmp_path):
    def members(name, *settings):
        run = train(tmp_path / name, "game=kuhn_poker", "generations=4", "league.rating_games=10", *settings)
        return [record.members[0] for record in run.generations()]

    due = "lower_bound={every: 2, scoring_games: 100}"
    exact, sampled = members("exact", due), members("sampled", due, "node_budget=0")
    assert [bool(member.lower_bound) for member in exact + sampled] == [0, 0, 0, 0, 0, 1, 0, 1]
    assert sampled[1].lower_bound.training_games == 800 and sampled[1].exploitability is None
    both = members("both", due, "lower_bound.always=true")
    assert both[3].lower_bound and [m.hash for m in both] == [m.hash for m in exact]


def test_in_a_large_game_the_exploiter_starts_as_the_members_equal(tmp_path):
    settings = "game=connect_four", "learner=td", "league.baselines=[]", "league.rating_games=2", "rounds=10"
    run = train(tmp_path / "run", *settings, "generations=1", "lower_bound={every: 1, games: 2000}")
    bound = run.generations()[0].members[0].lower_bound
    assert bound.training_games == 2000 and bound.payoff >= 0
