"""The manual's Python, run as it was written, and what the offered functions return."""

import dataclasses
import runpy
import shutil
from operator import attrgetter

import gymnasium
import numpy as np
import pytest
from actors.jobs import Job
from league.matches import exact_match
from league.run import Run

from actors import RecordCounts, RecordTrajectories, Uniform
from cluster import train
from games import UserError, load_game
from league import LoadedPlayer, Move, StandingsRow, load_player, read_standings
from league.players import load_players
from learners import Network, NetworkSettings
from learners.catalogue import find_learner


def test_the_python_page(version, capsys):
    page = runpy.run_path(version / "manual/python.txt")
    assert page["run"] == "runs/api" and capsys.readouterr().out.count("champion") == 1

    rows = read_standings(page["run"])
    assert isinstance(rows, tuple) and all(isinstance(row, StandingsRow) for row in rows)
    assert sorted(row.generation for row in rows) == [1, 2, 3, 4]
    assert [row.elo for row in rows] == sorted((row.elo for row in rows), reverse=True)
    assert isinstance(load_player(rows[0].player), LoadedPlayer)

    move = page["move"]
    assert isinstance(move, Move) and move == page["player"].move("0,4,1", seed=0)
    with pytest.raises(dataclasses.FrozenInstanceError):
        move.action = 3
    assert page["easier"].move([0, 4, 1]).probabilities[3] == pytest.approx(0.3 / 6)
    assert page["perfect"].move([0, 4, 1]).probabilities[2] == 1
    assert (page["perfect"].name, page["perfect"].game) == ("minimax", "tic_tac_toe")


def test_train_resumes_a_stored_run_and_takes_sections_as_dictionaries(bring):
    bring("trained/q-learning")
    assert train("trained/q-learning", generations=3, learner={"name": "q_learning"}) == "trained/q-learning"
    assert len(read_standings("trained/q-learning")) == 3


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: train("no-such-preset"),
        lambda: read_standings("no/such/run"),
        lambda: load_player("minimax"),
        lambda: load_player("random", game="tic_tac_toe").move([4, 4]),
    ],
    ids=["train", "read_standings", "load_player", "move"],
)
def test_a_mistake_raises_user_error(mistake):
    with pytest.raises(UserError):
        mistake()


def test_the_gymnasium_page(version):
    page = runpy.run_path(version / "manual/games.txt")
    assert page["reward"] in (-1, 0, 1) and not page["observation"].any()
    assert {"action_mask", "seat", "illegal_action"} <= set(page["info"])

    env = gymnasium.make("actors.gymnasium_env:SelfplayLeague-v0", game="tic_tac_toe", seat=1, strict=True)
    _, info = env.reset(seed=0)
    with pytest.raises(ValueError):
        env.step(int(info["action_mask"].argmin()))


def test_the_tutorials_game_and_bot(cli, version):
    shutil.copy(version / "manual/your-game.txt", "bluff.py")
    shutil.copy(version / "manual/opponents.txt", "bot.py")
    assert cli("check", "bluff.py:Bluff", "--json").json["perfect_payoff"] == pytest.approx(-1 / 9)
    assert load_player("bot.py:Middle", game="tic_tac_toe").move([]).action == 4


def test_results_have_the_attributes_that_the_manual_and_examples_use(bring):
    """Those that belong to instances, or to classes with no offered name, which no signature shows."""
    bring("trained/td-table")
    game, rng, run = load_game("kuhn_poker"), np.random.default_rng(0), Run("trained/td-table")
    loaded, learner = load_players(["trained/td-table"]), find_learner("q_learning")
    match = exact_match(game, Uniform(), Uniform())

    def record(recorder):
        return Job(Uniform(), Uniform(), 4, recorder, (0, 1), (0,)).run(game).record

    for result, names in [
        (game, "identity actions name"),
        (run, "location"),
        (run.generations()[0], "generation games seconds members"),
        (run.generations()[0].members[0], "name hash elo exploitability score"),
        (loaded, "game entrants"),
        (loaded.entrants[0], "name player.function.keys player.varied"),
        (match, "score tally.win tally.draw tally.loss tally.payoff"),
        (match.seats[1], "win draw loss payoff"),
        (record(RecordTrajectories()), "keys legal actions chances rewards last observations"),
        (record(RecordTrajectories()), "games seats others states notes"),
        (record(RecordCounts()), "infos actions successors counts rewards"),
        (learner(game, learner.Settings(), rng), "game settings"),
        (Network(NetworkSettings().architecture(3, 2), "cpu", rng), "module device architecture betas"),
    ]:
        attrgetter(*names.split())(result)
    _game, _node_budget, [(_name, _player)] = loaded
