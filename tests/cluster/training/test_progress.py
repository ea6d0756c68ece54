from types import SimpleNamespace

import pytest

from actors.players.player import Uniform
from actors.progress import Played, listening
from actors.rollouts.jobs import Job
from actors.rollouts.recorders import RecordResults
from cluster.training.progress import RunProgress
from configs.estimate import Stage
from configs.plan import read_plan
from games import load_game
from league.reporting.formatting import duration


class Watched:
    """A generation is estimated at 30 s for 1,000 games of 10 moves, and 10 s for 100 rating games."""

    def __init__(self, *settings):
        estimate = SimpleNamespace(
            moves=10,
            training=lambda generation: Stage(1000, 30),
            rating=lambda generation: Stage(100, 10),
            seconds=lambda first, last: 40 * (last - first + 1),
        )
        plan, self.now, self.shown = read_plan(None, ["rounds=2", *settings]), 0, []
        self.progress = RunProgress(
            plan, estimate, None, lambda *shown: self.shown.append(shown), lambda: self.now
        )
        self.progress.round_done()  # as soon as its jobs are sent, if the learner lags
        self.at(0, Played(1e-6))

    def at(self, now, played):
        self.now = now
        self.progress.played(played)
        return self.shown[-1][1] if self.shown else None


def test_speed_and_time_left_are_measured_before_any_job_ends():
    run = Watched("generations=2")  # at half the estimated speed, so 160 s in all
    assert run.at(1, Played(100)) is None
    assert (
        run.at(6, Played(1000))
        == "generation 1 has played 100 of 1,000 games, 17 games/s, about 3 minutes left"
    )
    run.at(60, Played(0, 1000, 10_000))
    run.progress.round_done()
    assert run.at(70, Played(0, 50, 500)) == "generation 1 is 50% rated, 14 games/s, about 2 minutes left"
    run.now = 80
    run.progress.generation_done(SimpleNamespace(generation=1, seconds=80))
    assert (
        run.at(110, Played(5000)) == "generation 2 has played 500 of 1,000 games, 14 games/s, about 50 s left"
    )
    assert [share for share, _ in run.shown] == pytest.approx([6 / 160, 60 / 160, 70 / 160, 110 / 160])


@pytest.mark.parametrize(("time", "left"), [("66s", "63 s"), ("5s", "37 s")])
def test_a_time_limit_counts_down_but_the_generation_is_finished(time, left):
    assert Watched(f"time={time}").at(3, Played(1000)).endswith(f"about {left} left")


def test_a_job_reports_every_move_as_it_goes():
    heard, player = [], Uniform()
    with listening(heard.append):
        batch = Job(player, player, 20, RecordResults(), (0, 1), (0,)).run(load_game("tic_tac_toe", 0))
    assert heard[:2] == [Played(20), Played(40)]
    assert heard[-2:] == [Played(batch.moves), Played(0, 20, batch.moves)]


def test_durations_are_round():
    assert list(map(duration, (0.01, 47.3, 125, 29_000, 4e7))) == [
        "1 s",
        "47 s",
        "2 minutes",
        "8 hours",
        "460 days",
    ]
