"""Factored games, against published values and against the same games compiled."""

from dataclasses import dataclass

import numpy as np
import pytest

from actors.opponents.baselines import load_baseline
from actors.players.member_mixture import mixture_player
from actors.players.plans import plan_of
from actors.players.player import Noisy, Policy, Uniform, normalise
from actors.players.table import tabulate
from actors.rollouts.jobs import LocalPool
from games import TERMINAL, load_game
from games.backends.fast.game import Fast
from games.builtin.phantom import PhantomTicTacToe
from games.compilation.compiled import Compiled
from games.compilation.compiler import compile_game
from games.exact import factored
from games.exact.equilibrium import equilibrium
from games.exact.outcomes import losing_line
from games.exact.response import best_response
from games.factorisation.form import factorable_rules, factorisation_of
from league.evaluation.analysis import solve
from league.evaluation.factored import exploitability_of, measure, mixture_exploits
from league.evaluation.matches import exact_match

SMALL = [
    "phantom_tic_tac_toe:rows=2,columns=3",
    "dark_hex:rows=3,columns=2",
    "liars_dice:dice=2,sides=2",
    "liars_dice:sides=4",
]


@dataclass(frozen=True, eq=False)
class Erratic(Policy):
    """Random probabilities, some of them 0, in every information state."""

    seed: int

    def probabilities(self, game, states):
        factors = np.random.default_rng(self.seed).integers(2**63, size=game.actions, dtype=np.uint64) | 1
        draws = (game.keys(states)[:, None] * factors >> 40) / 2**24
        return normalise(np.maximum(draws - 0.2, 0) ** 3, game.legal(states))


@dataclass(frozen=True, eq=False)
class Linear(Policy):
    """It goes by the observation, as a network does."""

    def probabilities(self, game, states):
        weights = np.random.default_rng(0).normal(size=(game.observation_size, game.actions))
        return normalise(np.exp(game.observe(states) @ weights), game.legal(states))


@dataclass(frozen=True, eq=False)
class ByName(Policy):
    def probabilities(self, game, states):
        lengths = np.array([sum(map(ord, name)) for name in game.information_state_strings(states)])
        return normalise((lengths[:, None] + np.arange(game.actions)) % 3, game.legal(states))


@pytest.fixture(params=SMALL)
def forms(request):
    game, compiled = load_game(request.param, 1), load_game(request.param)
    assert factorisation_of(game) and isinstance(compiled, Compiled)
    return game, compiled


def measured(game, player):
    return measure(game, [player], LocalPool(game))[0]


def likelihood(game, first, second, moves):
    chance, state = 1.0, game.start(1)
    for move in moves:
        if (turn := game.turn(state)[0]) >= 0:
            chance *= (first, second)[turn][game.tree.info[state[0]], move]
        state = game.step(state, np.array([move]))
    return chance


def test_it_has_the_information_states_of_the_tree(forms):
    game, compiled = forms
    form, keys = factorisation_of(game), []
    for seat in (0, 1):
        infos = np.arange(len(form.seat(seat).treeplex.previous))
        view, states = form.states(seat, infos)
        keys.append(view.keys(states))
        nodes = compiled.tree.node[np.searchsorted(compiled.tree.keys, keys[-1])]
        np.testing.assert_array_equal(form.locate(seat, game, compiled.origins(nodes)), infos)
    np.testing.assert_array_equal(np.sort(np.concatenate(keys)), compiled.tree.keys)
    assert len(compiled.tree.keys) <= factorable_rules(game).count_information_states()


@pytest.mark.parametrize(("abrupt", "least"), [(False, 1), (True, 0.4)])
def test_the_count_is_close_where_nobody_can_win(abrupt, least):
    class Drawn(PhantomTicTacToe):
        def place(self, state, move, seat):
            state[move] = 1 - 2 * seat
            return False

    rules = Drawn(rows=2, columns=3, abrupt=abrupt)
    assert least <= len(compile_game(Fast(rules), 10**6).keys) / rules.count_information_states() <= 1


@pytest.mark.parametrize(
    "player",
    [Uniform(), Erratic(0), Erratic(1), Linear(), ByName()],
    ids=lambda policy: type(policy).__name__,
)
def test_best_responses_and_matches_are_those_of_the_tree(forms, player):
    game, compiled = forms
    found, expected = measured(game, player), best_response(compiled, tabulate(compiled, player))
    assert [exploit.payoff for exploit in found.exploits[::-1]] == pytest.approx(expected.payoffs, abs=1e-12)
    assert exploitability_of(found.exploits) == pytest.approx(expected.exploitability, abs=1e-12)
    ours, theirs = (exact_match(each, player, Erratic(2)) for each in forms)
    np.testing.assert_allclose(ours.seats, theirs.seats, rtol=0, atol=1e-12)
    assert ours.score == pytest.approx(theirs.score, abs=1e-12)


@pytest.mark.parametrize("loser", [0, 1])
def test_the_losing_line_is_the_likeliest(forms, loser):
    (game, compiled), players = forms, (Noisy(Erratic(3), 0.1), Linear())
    form, tables = factorisation_of(game), [tabulate(compiled, player) for player in players]
    plans = [plan_of(form, player, seat) for seat, player in enumerate(players)]
    ours, theirs = factored.losing_line(game, form, *plans, loser), losing_line(compiled, *tables, loser)
    if game.name.startswith("phantom") and not loser:  # the first seat would fill the other row sooner
        assert ours is theirs is None
        return
    end = game.replay(ours)
    assert game.turn(end)[0] == TERMINAL and game.payoff(end)[0] == 2 * loser - 1
    assert likelihood(compiled, *tables, ours) == pytest.approx(likelihood(compiled, *tables, theirs))


def test_a_mixture_is_measured_as_a_draw_made_once_a_game(forms):
    game, compiled = forms
    members, weights = [Erratic(4), Erratic(5), Linear()], np.array([[0.2, 0.8, 0], [0.5, 0.2, 0.3]])
    expected = best_response(compiled, tabulate(compiled, mixture_player(compiled, members, weights)))
    whole = measured(game, mixture_player(game, members, weights)).exploits
    from_parts = mixture_exploits([measured(game, member) for member in members], weights, LocalPool(game))
    for exploits in (whole, from_parts):
        assert [exploit.payoff for exploit in exploits[::-1]] == pytest.approx(expected.payoffs, abs=1e-12)


def test_minimax_is_as_exploitable_as_its_reported_gap(forms):
    game, compiled = forms
    solved, player = solve(game, []), load_baseline("minimax", game)[0]
    assert (
        abs(solved["value"] - equilibrium(compiled).value) <= solved["gap"] + 1e-12 and solved["gap"] < 1e-4
    )
    # As it plays real states, and with nothing but its probabilities to go by.
    table = player.probabilities(game, compiled.origins(compiled.tree.node))
    assert best_response(compiled, table).exploitability == pytest.approx(solved["gap"], abs=1e-9)
    assert exploitability_of(measured(game, Noisy(player, 0)).exploits) == pytest.approx(
        solved["gap"], abs=1e-9
    )


@pytest.mark.parametrize("fault", [np.nan, 0.0, 1.0])
def test_what_is_no_policy_is_never_measured(forms, fault):
    class Broken(Policy):
        def probabilities(self, game, states):
            return np.full((len(states), game.actions), fault)

    with pytest.raises(ValueError, match="no distribution over the legal actions"):
        measured(forms[0], Broken())


def test_a_budget_of_zero_leaves_results_sampled():
    assert factorisation_of(load_game("dark_hex", 0)) is None


@pytest.mark.parametrize(
    ("name", "information_states", "value", "responses"),
    [
        ("phantom_tic_tac_toe", [3_683_314, 2_307_355], 0.296825397, [0.953125, 0.624338624]),
        pytest.param("dark_hex", [3_720_850, 2_352_067], 1 / 3, [1, 0.832804233], marks=pytest.mark.slow),
    ],
)
def test_uniform_play_has_the_published_figures(name, information_states, value, responses):
    game = load_game(name)
    found = measured(game, Uniform())
    assert [len(factorisation_of(game).seat(s).treeplex.previous) for s in (0, 1)] == information_states
    assert [exploit.payoff for exploit in found.exploits[::-1]] == pytest.approx(responses, abs=1e-9)
    assert exact_match(game, found, found).seats[0].payoff == pytest.approx(value, abs=1e-9)
    factorisation_of(game).seat.cache_clear()  # a gigabyte, which the other tests can use


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "value", "margin"),
    [("phantom_tic_tac_toe", 0.66665, 0.00026), ("liars_dice:dice=2,sides=5", 0.0177, 0.00018)],
)
def test_the_large_games_have_their_published_values(name, value, margin):
    solved = solve(load_game(name), [])
    assert solved["gap"] <= 0.001 and abs(solved["value"] - value) <= solved["gap"] + margin
