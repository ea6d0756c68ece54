from collections import Counter

import numpy as np
import pytest

from actors.players.player import Uniform
from actors.players.table import Table
from actors.rollouts.jobs import Job
from actors.rollouts.recorders import RecordCounts, RecordResults, RecordTrajectories
from games import CHANCE, load_game
from tests.support.random_games import random_game, random_table

SEATINGS = [(False, (0, 1)), (False, (1,)), (True, (0, 1)), (True, (1,))]


def load(name, budget=None):
    return random_game(name, budget, seed=1) if name[0].isupper() else load_game(name, budget)


def record(game, player, recorder, itself, seats, games):
    return Job(player, player if itself else Uniform(), games, recorder, seats, (7,)).run(game).record


def decisions(game, player, moves, seat):
    """One seat's rows of one game, worked out by replaying it a move at a time."""
    states = [game.start(1)]
    for move in moves:
        states.append(game.step(states[-1], np.array([move])))
    steps = [step for step, state in enumerate(states) if game.turn(state)[0] == seat]
    for step, following in zip(steps, [*steps[1:], len(moves)], strict=False):
        other = step + 1 if game.joint(states[step])[0] else None
        other = step - 1 if step and game.joint(states[step - 1])[0] else other
        yield {
            "seats": seat,
            "keys": game.keys(states[step])[0],
            "legal": game.legal(states[step])[0],
            "actions": moves[step],
            "behaviour_probs": player.probabilities(game, states[step])[0, moves[step]],
            "others": -1 if other is None else moves[other],
            "rewards": (game.payoff(states[following]) - game.payoff(states[step]))[0] * (1 - 2 * seat),
            "last": following == len(moves),
        }


def check_trajectories(game, player, itself, seats, games):
    results = record(game, player, RecordResults(), itself, seats, games)
    found = record(game, player, RecordTrajectories(states=True), itself, seats, games)
    rows = [
        {"games": number, **row}
        for number, moves in enumerate(np.split(results.moves, results.first[1:-1]))
        for seat in (seats if itself else [results.seats[number]])
        for row in decisions(game, player, moves, seat)
    ]
    for column in rows[0]:
        assert np.allclose(getattr(found, column), [row[column] for row in rows], rtol=1e-12, atol=0), column
    assert np.array_equal(game.keys(found.states), found.keys)
    own = found.seats == results.seats[found.games]
    moved = np.unique(found.games[own])
    assert np.array_equal(np.bincount(found.games[own], found.rewards[own])[moved], results.payoffs[moved])
    return found


@pytest.mark.parametrize(("itself", "seats"), SEATINGS)
@pytest.mark.parametrize("budget", [None, 0])
@pytest.mark.parametrize("name", ["leduc_poker", "soccer", "Open", "Hidden"])
def test_trajectories_equal_a_replay(name, budget, itself, seats):
    player = Table(load(name).tree.keys, random_table(load(name), np.random.default_rng(0)))
    check_trajectories(load(name, budget), player, itself, seats, 12)


def test_rewards_come_as_they_are_won():
    found = check_trajectories(load_game("2048", budget=0), Uniform(), False, (0, 1), 2)
    assert np.count_nonzero(found.rewards[~found.last]) > 20


def test_observations_are_the_movers():
    game = load_game("leduc_poker")
    found = record(game, Uniform(), RecordTrajectories(observations=True, states=True), True, (0, 1), 20)
    assert np.array_equal(found.observations, game.source.observe(game.origins(found.states)))
    assert (game.turn(found.states) != CHANCE).all()


@pytest.mark.parametrize(("itself", "seats"), SEATINGS)
@pytest.mark.parametrize("name", ["leduc_poker", "tic_tac_toe", "soccer", "Open"])
def test_counts_equal_merged_trajectories(name, itself, seats):
    game = load(name)
    player = Table(game.tree.keys, random_table(game, np.random.default_rng(0), "sparse"))
    steps = record(game, player, RecordTrajectories(), itself, seats, 500)
    infos = np.searchsorted(game.tree.keys, steps.keys)
    counts, rewards = Counter(), Counter()
    successors = np.where(steps.last, -1, np.roll(infos, -1))
    for *transition, reward in zip(infos, steps.actions, successors, steps.rewards, strict=True):
        counts[tuple(transition)] += 1
        rewards[tuple(transition)] += reward
    merged = record(game, player, RecordCounts(), itself, seats, 500)
    transitions = list(zip(merged.infos, merged.actions, merged.successors, strict=True))
    assert sorted(zip(transitions, merged.counts, strict=True)) == sorted(counts.items())
    assert merged.rewards.tolist() == [rewards[transition] for transition in transitions]


def test_a_seat_that_never_moves_records_nothing():
    game = load_game("tic_tac_toe")
    starts = game.replay([0, 1, 2, 4, 3, 5, 7, 6])
    for recorder in RecordCounts(), RecordTrajectories(observations=True):
        assert not len(Job(Uniform(), Uniform(), 1, recorder, (1,), (0,), starts).run(game).record.actions)
