import numpy as np
import pytest

from actors.players.player import Choice, Player, Uniform
from actors.players.table import Table
from actors.rollouts.episodes import play
from games import CHANCE, TERMINAL, load_game
from games.exact.outcomes import payoff_distribution
from tests.support.random_games import random_game, random_table


class Sampler(Player):
    """Keeps a policy's probabilities to itself, so that its games are played in step."""

    def __init__(self, policy):
        self.policy = policy

    def act(self, game, states, rng):
        actions, behaviour_probs, _ = self.policy.act(game, states, rng)
        return Choice(actions, behaviour_probs, {"key": game.keys(states)})


def played(name, path, games):
    """Random sparse tables, and games between them with the player in alternate seats."""

    def load(budget):
        return random_game(name, budget, seed=1) if name[0].isupper() else load_game(name, budget)

    compiled, rng = load(None), np.random.default_rng(0)
    tables = [random_table(compiled, rng, "sparse") for _ in range(2)]
    players = [Table(compiled.tree.keys, table) for table in tables]
    game = load(0) if path == "uncompiled" else compiled
    players = players if path == "tables" else map(Sampler, players)
    return compiled, tables, game, play(game, *players, game.start(games), np.arange(games) % 2, rng)


@pytest.mark.parametrize(("path", "games"), [("tables", 100_000), ("in step", 20_000), ("uncompiled", 1000)])
@pytest.mark.parametrize("name", ["leduc_poker", "tic_tac_toe", "soccer", "Open", "Hidden"])
def test_sampled_results_agree_with_exact_ones(name, path, games):
    compiled, tables, game, episodes = played(name, path, games)
    for seat, order in enumerate((tables, tables[::-1])):
        exact = payoff_distribution(compiled, *order)
        sampled = (game.payoff(episodes.finals)[seat::2, None] == compiled.payoffs).mean(axis=0)
        assert (np.abs(sampled - exact) <= 4.5 * np.sqrt(exact * (1 - exact) / (games / 2)) + 4 / games).all()


@pytest.mark.parametrize("path", ["tables", "in step"])
@pytest.mark.parametrize("name", ["leduc_poker", "soccer", "Open"])
def test_episodes_follow_the_rules_and_the_tables(name, path):
    """Soccer's games are long enough to outgrow the room first set aside for them."""
    game, tables, _, e = played(name, path, 500)
    after, ends = game.step(e.states, e.moves), e.first[1:] - 1
    assert not e.states[e.first[:-1]].any()
    assert np.array_equal(np.delete(after, ends), np.delete(e.states, e.first[:-1]))
    assert np.array_equal(after[ends], e.finals) and (game.turn(e.finals) == TERMINAL).all()
    assert np.array_equal(e.turns, game.turn(e.states))
    decided, movers = e.turns != CHANCE, e.turns ^ np.repeat(e.seats, np.diff(e.first))
    behaviour_probs = np.stack(tables)[movers[decided], game.tree.info[e.states[decided]], e.moves[decided]]
    assert e.behaviour_probs[decided] == pytest.approx(behaviour_probs) and behaviour_probs.min() > 0
    if path == "in step":
        assert np.array_equal(e.notes["key"], np.where(decided, game.keys(e.states), 0))


@pytest.mark.parametrize("player", [Uniform(), Sampler(Uniform())])
def test_games_may_start_anywhere_or_not_at_all(player):
    game, rng = load_game("tic_tac_toe"), np.random.default_rng(0)
    starts = np.concatenate([game.replay([0, 3, 1, 4, 2]), game.replay([0, 1, 2, 4, 3, 5, 7, 6])])
    starts.flags.writeable = False
    episodes = play(game, player, player, starts, np.zeros(2, np.int8), rng)
    assert (episodes.first.tolist(), episodes.moves.tolist()) == ([0, 0, 1], [8])
    assert game.payoff(episodes.finals).tolist() == [1, 0]
    assert play(game, player, player, starts[:0], np.zeros(0, np.int8), rng).first.tolist() == [0]


@pytest.mark.parametrize("alone", [True, False])
@pytest.mark.parametrize("name", ["connect_four", "2048", "othello:size=4"])
def test_random_numbers_are_drawn_ply_by_ply_for_chance_then_the_player_then_the_opponent(name, alone):
    """Stored runs resume to the same members only while this order holds."""
    game, player, seats = load_game(name, 0), Uniform(), np.arange(12, dtype=np.int8) % 2
    opponent = player if alone else Uniform()
    e = play(game, player, opponent, game.start(12), seats, np.random.default_rng(0))
    states, lines, rng = game.start(12), [[] for _ in seats], np.random.default_rng(0)
    while ((turns := game.turn(states)) != TERMINAL).any():
        own = (turns >= 0) & (alone | (turns == seats))
        for rows in map(np.flatnonzero, (turns == CHANCE, own, (turns >= 0) & ~own)):
            if len(rows):
                some, rolling = states[rows], turns[rows[0]] == CHANCE
                moves = game.sample_outcomes(some, rng) if rolling else player.act(game, some, rng).actions
                states[rows] = game.step(some, moves)
                for row, move in zip(rows, moves, strict=True):
                    lines[row].append(move)
    assert [line.tolist() for line in np.split(e.moves, e.first[1:-1])] == lines
    assert np.array_equal(e.finals, states)
