import heapq
import math
from dataclasses import replace

import numpy as np
import pytest

from cluster.distributed.playing import scheduler
from cluster.planning import projection
from cluster.planning.choice import choose
from cluster.planning.costs import AgentCosts, Costs, Linear, Rating
from cluster.planning.projection import AgentLayout, Layout, project, update_seconds
from games.errors import UserError


def costs(job, serial=0.0, network=0.0, fixed=0.0, rating=Rating(), **more):  # noqa: B008
    """`job`, `serial` and `network` are seconds a game."""
    shards = {"most_shards": 1024} if network else {}
    own = AgentCosts(Linear(fixed, job), Linear(0, serial), Linear(0, network), **shards | more)
    return Costs({"main": own}, (rating, rating))


def layout(jobs, size, actors=2, shards=1, rounds=10, generations=100, **more):
    return Layout({"main": AgentLayout(jobs, size, shards)}, actors, rounds, generations=generations, **more)


# 25 positions a game, each searched with 25 rows of 3 ms and learned from with 4 rows of 9 ms.
ALPHAZERO = costs(25 * 25 * 0.003, 0.002, 25 * 4 * 0.009, 0.3, passes=Linear(0, 0.1), weight_bytes=10**6)


def test_saturated_actors_set_the_pace():
    use = project(costs(0.1, 0.01), layout(8, 10, actors=4, lag=3))
    # A round is 8 s of play on 4 actors, and 0.8 s of learning.
    assert use.bottleneck == "actors" and use.games_in_flight == 320
    assert (use.generation_seconds, use.games_per_second) == pytest.approx((20, 40))
    assert use.busy == pytest.approx({"actors": 1, "learners": 0.4})
    assert use.busy_cpus == pytest.approx(4.4, abs=0.01)
    assert use.seconds == pytest.approx(2000, abs=2)


def test_without_actors_all_the_parts_add_up():
    use = project(costs(0.1, 0.01, 0.02, rating=Rating(6, 4), driver=0.1), layout(8, 10, actors=0, shards=4))
    assert (use.generation_seconds, use.busy_cpus) == pytest.approx((10 * (8 + 0.8 + 1.6 + 0.1) + 6, 1))


def test_short_jobs_share_calls_and_wait_for_the_driver():
    use = project(costs(1e-6), layout(100, 1, actors=10, lag=4))
    calls = 10 * projection.CALL_SECONDS + 90 * projection.FURTHER_JOB_SECONDS
    assert use.bottleneck == "driver" and use.generation_seconds == pytest.approx(10 * calls)
    assert projection.PACKED_SECONDS == scheduler._CALL


def test_shards_divide_the_passes_and_pay_for_messages():
    own = costs(1, 0.01, 0.08, passes=Linear(5), weight_bytes=10**7, threaded=0.25).agents["main"]
    assert update_seconds(own, 100, 1) == pytest.approx(1 + 6)
    hop = projection.MESSAGE_SECONDS + 10**7 / projection.BYTES_PER_SECOND
    assert update_seconds(own, 100, 8) == pytest.approx(2 + 5 * (6 * hop + 21 * projection.MESSAGE_SECONDS))


def test_rating_waits_or_shares_the_actors():
    slow, settings = costs(0.1, rating=Rating(16, 2)), layout(8, 10, actors=4, lag=3)
    assert project(slow, settings).generation_seconds == pytest.approx(20 + 16 / 2)
    assert project(slow, replace(settings, rating_lag=1)).generation_seconds == pytest.approx(20 + 16 / 4)


def test_a_time_limit_ends_the_run():
    use = project(costs(0.1), layout(8, 10, actors=4, lag=3, generations=None, time=200))
    assert use.games == pytest.approx(8000)


def simulate(own, settings):
    """Seconds of a generation, by the training loop's order of events. Jobs take 50% to 150% of the mean."""
    agent, rng = settings.agents["main"], np.random.default_rng(0)
    lag = own.lag if settings.lag is None else settings.lag
    update = own.serial.at(agent.games) + own.network.at(agent.games) / agent.shards
    free, played, now = [0.0] * settings.actors, [], 0.0
    total = settings.rounds * settings.generations
    for index in range(total):
        end = (index // settings.rounds + 1) * settings.rounds if settings.lag is None else total
        while len(played) < min(index + lag + 1, end):
            now, ends = now + own.driver, []
            for seconds in own.job.at(agent.games_per_job) * rng.uniform(0.5, 1.5, agent.jobs):
                ends.append(max(heapq.heappop(free), now) + seconds)
                heapq.heappush(free, ends[-1])
            played.append(max(ends))
        now = max(now, played[index]) + update
    return now / settings.generations


@pytest.mark.parametrize("lag", [None, 0, 1, 2, 4])
@pytest.mark.parametrize(("jobs", "actors", "shards"), [(32, 32, 16), (32, 8, 16), (16, 64, 64), (64, 32, 4)])
def test_the_projection_agrees_with_a_simulation(lag, jobs, actors, shards):
    settings = layout(jobs, 1024 // jobs, actors, shards, generations=20, lag=lag)
    simulated = simulate(ALPHAZERO.agents["main"], settings)
    assert project(ALPHAZERO, settings).seconds / 20 == pytest.approx(simulated, rel=0.12)


def test_alphazero_on_48_cpus_splits_them_as_its_work_is_split():
    best, use = choose(ALPHAZERO, layout(2, 512, rounds=8, generations=10), 48)
    agent = best.agents["main"]
    assert 31 <= best.actors <= 33 and 15 <= agent.shards <= 17 and best.actors + agent.shards <= 48
    assert (best.lag, best.rounds, agent.games) == (2, 8, 1024) and use.busy_cpus > 44
    whole = 80 * 1024 * (1.875 + 0.9) / 48  # with no CPU ever idle
    assert simulate(ALPHAZERO.agents["main"], best) * 10 < 1.1 * whole


def test_no_more_actors_are_chosen_than_a_serial_learner_can_keep_up_with():
    best, use = choose(costs(0.1, 0.01), layout(4, 250), 256)
    assert 10 <= best.actors <= 13 and use.bottleneck == "learner" and best.agents["main"].shards == 1


def test_a_small_network_gets_no_shards():
    small = costs(0.01, 0.001, 0.0001, passes=Linear(0, 1), weight_bytes=10**5)
    assert choose(small, layout(4, 250), 256)[0].agents["main"].shards == 1


def test_jobs_stay_large_where_small_ones_would_waste_the_actors():
    given, kept = layout(2, 512, lag=0), ["lag"]
    assert choose(costs(0.001, 0.001, fixed=5), given, 64, kept)[0].agents["main"].jobs <= 16
    assert choose(costs(0.1, 0.001), given, 64, kept)[0].agents["main"].jobs == 64


def test_jobs_never_grow_so_that_as_many_opponents_are_met():
    assert choose(costs(0.001, fixed=5), layout(16, 64), 2)[0].agents["main"].jobs == 16


def test_a_learner_that_takes_no_lag_gets_none():
    best, use = choose(costs(0.1, 0.001, lag=0), layout(4, 256), 64)
    assert best.lag is None and best.actors == 64 and use.games_in_flight == 1024


def test_games_in_flight_stay_a_small_part_of_the_run():
    given, kept = layout(4, 8, rounds=20, generations=4), ["games_per_job"]
    best, use = choose(costs(1, 0.0001), given, 256, kept)
    assert use.games_in_flight == 0.05 * 20 * 4 * 32 and use.bottleneck == "jobs" and best.actors <= 16


def test_settings_that_are_kept_do_not_change():
    given = layout(2, 512, actors=5, shards=3, lag=1)
    kept = ["actors", "jobs", "rounds", "lag", "league.rating_lag", "learner.shards"]
    assert choose(ALPHAZERO, given, 48, kept)[0] == given
    with pytest.raises(UserError, match="--cpus 7 is too few"):
        choose(ALPHAZERO, given, 7, kept)


def test_agents_get_shards_in_proportion_to_their_work():
    own, agents = ALPHAZERO.agents["main"], {"main": AgentLayout(3, 256), "hunter": AgentLayout(1, 256)}
    best, _ = choose(Costs({"main": own, "hunter": own}), replace(layout(1, 1), agents=agents), 48)
    assert math.isclose(best.agents["main"].shards, 12, abs_tol=1) and best.agents["hunter"].shards == 4


@pytest.mark.parametrize("cpus", [1, 256])
def test_a_learner_that_plays_no_games_gets_no_actors(cpus):
    best, use = choose(Costs({"main": AgentCosts(None, Linear(0.1), lag=0)}), layout(4, 500), cpus)
    assert best == layout(4, 500, actors=0) and use.seconds == pytest.approx(100) and not use.games
