"""A lower bound on exploitability: what a fresh learner comes to win from a frozen member."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np

from actors.players.frozen import Storable
from actors.players.player import Player, Uniform
from actors.rollouts.jobs import Pool, Request, split
from actors.rollouts.recorders import RecordResults, RecordTrajectories, Results
from cluster.training.agent import Agent, Clock, RngStream
from cluster.training.context import RolloutContext
from cluster.training.host import Host
from configs.agents import check_start
from configs.plan import AgentPlan, Plan
from games.errors import UserError
from games.game import Array, Game
from league.matchmaking import Opponent
from league.players import with_search
from league.rating.intervals import bounded_interval, mean_interval, score_interval
from league.storage.records import LowerBound
from learners.catalogue import find_learner

_ROUNDS = 100  # that the budget is spent in
_LARGEST_JOB = 10_000
_PROBE = 2000  # random games, which show whether a table can hold the game
_NEW_TO_A_TABLE = 0.3  # the most that their second half may bring of states not seen in the first
# The member never changes, so steps may fade; and its faults may lie on rare lines.
_STEADY: dict[str, Any] = {"step_size": 2e-5, "step_decay": 0.95, "exploration": 0.5}


def lower_bound(
    plan: Plan,
    maker: AgentPlan,
    member: Player,
    pool: Pool,
    seed: tuple[int, ...],
    after_round: Callable[[], None],
    host: Host | None = None,
) -> LowerBound:
    """The bound is on the member as it is rated. It was frozen from `maker`, whose learner is on `host`."""
    settings = plan.config.lower_bound
    assert settings.games and settings.scoring_games
    scoring_games = settings.scoring_games
    agent_plan = _exploiter(plan, maker, member, settings.games)
    member = with_search(plan.game, member, maker.simulations)
    jobs, size = agent_plan.jobs, agent_plan.games_per_job
    exploiter, context = Agent(plan.game, agent_plan, seed, 0), RolloutContext(pool)
    with ExitStack() as stack:
        if host and agent_plan.settings is maker.settings:  # as costly to train, so it takes the same shards
            exploiter.host = stack.enter_context(host.sibling())
            exploiter.begin(Clock(), agent_plan.start)
        for _ in range(max(settings.games // (jobs * size), 1)):
            exploiter.start_round(lambda rng: Opponent("member", member), context)
            exploiter.finish_rounds(exploiter.lag, context)
            after_round()
        exploiter.finish_rounds(0, context)
        exploiter.wait_for_update()
        trained = exploiter.host.policy()
    # From the very start, with no random openings: only there is a payoff a bound on exploitability.
    game, seats = plan.game, plan.game.players

    def score(player: Player, stream: RngStream) -> list[Results]:
        request = Request(player, member, max(scoring_games // seats, 1) * seats, RecordResults())
        parts = split(game, request, repeat(member), size + -size % seats, (*seed, stream))
        return [batch.record for batch in pool.submit(parts).result()]

    if game.scalar:
        return _summarise(game, score(trained, RngStream.RATING), exploiter.games)
    return _summarise_gain(
        game, score(trained, RngStream.RATING), score(member, RngStream.TRIAL), exploiter.games
    )


def payoff_floor(game: Game, payoffs: Array) -> float:
    """The lower end of a 95% interval. Games 2n and 2n + 1 have the seats swapped.

    Repeats of one game do count here: the figure is the payoff of just these two players, which they show.
    """
    pairs = payoffs.reshape(-1, 2).mean(axis=1)
    if game.graded and (interval := mean_interval(pairs, len(pairs))):
        return interval[0]
    stake = float(np.abs(payoffs).max()) or 1.0
    return stake * (2 * score_interval((1 + pairs / stake) / 2, len(pairs))[0] - 1)


def _summarise(game: Game, results: list[Results], training_games: int) -> LowerBound:
    payoffs = np.concatenate([result.payoffs for result in results])
    best = max(results, key=lambda result: result.payoffs.max())
    won = np.lexsort((np.diff(best.first), -best.payoffs))[0]  # the largest win, and the shortest of those
    lost, seat = best.moves[best.first[won] : best.first[won + 1]].tolist(), 1 - int(best.seats[won])
    return LowerBound(
        payoff_floor(game, payoffs),
        float(payoffs.mean()),
        training_games,
        len(payoffs),
        *((lost, seat) if best.payoffs[won] > 0 else (None, None)),
    )


def _summarise_gain(
    game: Game, results: list[Results], alone: list[Results], training_games: int
) -> LowerBound:
    """What the exploiter wins, less what the member does at a table of itself `alone`."""
    payoffs = np.concatenate([result.payoffs for result in results])
    returns = np.concatenate([result.returns for result in alone])
    gains = (payoffs - returns.mean(axis=1)).reshape(-1, game.players).mean(axis=1)
    most = float(np.ptp(np.append(returns, payoffs))) or 1.0
    interval = game.graded and mean_interval(gains, len(gains))
    floor = (interval or bounded_interval(gains, len(gains), game.players, -most, most))[0]
    return LowerBound(floor, float(gains.mean()), training_games, len(payoffs), None, None)


def _exploiter(plan: Plan, maker: AgentPlan, member: Player, budget: int) -> AgentPlan:
    """The one named; else a table, where that can hold the game; else the member's own learner, or PPO."""
    jobs = plan.config.jobs
    rounds: dict[str, Any] = {
        "jobs": jobs,
        "games_per_job": min(max(budget // (_ROUNDS * jobs), 2), _LARGEST_JOB),
    }
    if plan.exploiter:
        return replace(plan.exploiter, **rounds)
    tabular = not plan.game.observation_size or _recurs(plan.game)
    if not tabular and isinstance(member, Storable) and not maker.learner.required_mix(maker.settings):
        # It starts as the member's equal: from scratch it may lose every game, and so learn nothing.
        with suppress(UserError):
            check_start(maker, plan.game, member, "its member")
            size = min(maker.games_per_job, -(-budget // maker.jobs))
            return replace(maker, start=member, games_per_job=size)
    learner = find_learner("q_learning" if tabular else "ppo")
    return AgentPlan("exploiter", learner, learner.Settings(**_STEADY if tabular else {}), **rounds)


def _recurs(game: Game) -> bool:
    """Whether random play keeps coming back to the same states."""
    player = Uniform()
    [probe] = split(game, Request(player, player, _PROBE, RecordTrajectories()), [player], _PROBE, (0,))
    seen = probe.run(game).record
    early = seen.games < _PROBE // 2
    return bool(np.isin(seen.keys[~early], seen.keys[early], invert=True).mean() <= _NEW_TO_A_TABLE)
