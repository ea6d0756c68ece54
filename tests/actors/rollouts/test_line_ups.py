"""Jobs with more than two seats: who sits where, and what each is recorded to have won."""

from collections import Counter
from itertools import repeat
from types import SimpleNamespace

import numpy as np
import pytest

from actors.players.group import Group, line_up
from actors.rollouts.jobs import Job, Request, split
from actors.rollouts.recorders import RecordCounts, RecordResults, RecordTrajectories
from games import load_game
from tests.support import open_tables, table_games
from tests.support.finishing_order import Runner, race
from tests.support.plain_walk import Arbitrary

A, B, C, D = map(Runner, range(4))


def load(name, budget=None):
    return load_game(f"{table_games.__file__}:{name}", budget)


def seatings(game, *arguments):
    seated = line_up(game, *arguments)
    return ["".join("ABCD"[seated.players[n].action] for n in row) for row in seated.seating]


def test_everybody_goes_round_the_table():
    assert seatings(race(4), A, Group((B, C, D))) == ["ABCD", "DABC", "CDAB", "BCDA"]
    teams = load("Signals")
    assert seatings(teams, Group((A, B)), Group((C, D)))[:2] == ["ACBD", "CADB"]
    assert seatings(teams, A, B)[:2] == ["ABAB", "BABA"]
    assert seatings(teams, A, B, True) == ["ABBB", "BABB", "BBAB", "BBBA"]


def test_one_player_fills_a_team_of_any_size():
    uneven = SimpleNamespace(players=4, scalar=False, teams=((0, 1), (2,), (3,)))
    assert seatings(uneven, A, Group((B, C))) == ["AABC", "AABC", "CCAB", "BBCA"]


@pytest.mark.parametrize("compiled", [True, False])
def test_each_player_moves_in_its_own_seats(compiled):
    game = race(3) if compiled else race(3).source
    results = Job(A, Group((B, C)), 7, RecordResults(), (2, 0, 1), (0,)).run(game).record
    entered = [results.moves[first : first + 3].tolist() for first in results.first[:-1]]
    assert entered == ([[1, 2, 0], [0, 1, 2], [2, 0, 1]] * 3)[:7]
    for index, (first, end) in enumerate(zip(results.first, results.first[1:], strict=False)):
        [returns] = game.returns(game.replay(results.moves[first:end].tolist()))
        assert results.returns[index].tolist() == returns.tolist()
        assert results.payoffs[index] == returns[results.seats[index]]


def test_no_seat_is_favoured_even_by_rounds_of_one_game():
    game, request = race(3), Request(A, None, 1, RecordResults())
    jobs = [split(game, request, repeat(B), 10, (0, index))[0] for index in range(30)]
    assert Counter(int(job.run(game).record.seats[0]) for job in jobs) == {0: 10, 1: 10, 2: 10}


@pytest.mark.parametrize(("named", "seats"), [(False, [[0, 2], [1, 3]] * 2), (True, [[0], [1], [2], [3]])])
def test_a_player_takes_its_team_only_against_the_league(named, seats):
    game, opponent = load("Signals"), Arbitrary(1)
    request = Request(Arbitrary(0), opponent if named else None, 4, RecordTrajectories())
    seen = split(game, request, [opponent], 4, (0,))[0].run(game).record
    assert [seen.seats[seen.games == index].tolist() for index in range(4)] == seats


def test_every_seat_that_the_player_has_is_recorded():
    game = race(3)
    seen = Job(A, Group((B, A)), 3, RecordTrajectories(), (0, 1, 2), (0,)).run(game).record
    assert seen.seats.tolist() == [0, 2, 0, 1, 1, 2] and not seen.actions.any()


@pytest.mark.parametrize("budget", [None, 0])
def test_a_seats_rewards_are_what_it_won_in_each_round(budget):
    game, player = load("Unique", budget), Arbitrary(0)
    seen = Job(player, player, 30, RecordTrajectories(), (0, 1, 2), (0,)).run(game).record
    actions = seen.actions.reshape(30, 3, 2)  # games, seats, rounds
    alone = (actions[:, :, None] == actions[:, None]).sum(axis=2) == 1
    assert seen.rewards.tolist() == (alone * (actions + 1)).ravel().tolist()
    assert (seen.others == -1).all()


def test_counts_are_the_same_games_merged():
    game, players = load("Unique"), (Arbitrary(0), Arbitrary(1))
    counts, seen = (
        Job(*players, 200, recorder, (0, 1, 2), (0,)).run(game).record
        for recorder in (RecordCounts(), RecordTrajectories())
    )
    size, infos = game.tree.legal.size, game.tree.keys.searchsorted(seen.keys)
    merged = np.bincount(counts.infos * 3 + counts.actions, counts.rewards, size)
    assert merged.tolist() == np.bincount(infos * 3 + seen.actions, seen.rewards, size).tolist()


@pytest.mark.parametrize(("side", "seats"), [(0, {0, 1}), (1, {2, 3})])
def test_one_seat_names_a_team_even_where_partners_are_neighbours(side, seats):
    game = load_game(f"{open_tables.__file__}:Maze:players=4,sides=2")
    request = Request(Arbitrary(0), None, 50, RecordTrajectories(), (side,))
    assert set(split(game, request, [Arbitrary(1)], 50, (0,))[0].run(game).record.seats) == seats
