"""Trains a plan's network to imitate a player or a file of games, as the work behind `selfplay imitate`."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np

from actors.alphazero.players import PolicyValue
from actors.networks.policy import NetworkPolicy
from actors.players.history import unmerge_for
from actors.players.table import to_tabular
from actors.rollouts.jobs import Job
from actors.search.cost import game_shape, typical_moves
from cluster.evaluation import Progress, Workers, match_pool, sampling_for
from configs.plan import Plan
from games.errors import UserError
from games.game import Game, States, Symmetries
from league.evaluation.openings import Line, random_openings
from league.players import Entrant, Lineup
from learners.common.network import Device
from learners.imitation import cloning
from learners.imitation.demonstrations import (
    Demonstrations,
    RecordDemonstrations,
    check_size,
    concatenate,
    demonstrating,
)

log = logging.getLogger("selfplay")

_WEIGHTS, _OPENINGS, _GAMES, _TRAINING = range(1, 5)  # streams of the plan's seed


@dataclass(frozen=True)
class FitSettings:
    epochs: int | None  # by default, to suit the number of positions
    learning_rate: float
    symmetries: bool


def build_student(plan: Plan) -> NetworkPolicy:
    """The main agent's network, with new weights or those of the plan's `start`."""
    agent = plan.agents[0].on_cpu()
    learner = agent.learner(plan.game, agent.settings, np.random.default_rng((plan.config.seed, _WEIGHTS)))
    if agent.start:
        learner.start_from(agent.start)
    try:
        return cloning.student_of(learner)
    except UserError as error:
        raise UserError(
            f"{agent.learner_name} cannot start by imitating: {error}. Use a learner such as ppo or alphazero"
        ) from None


def demonstrate(
    plan: Plan, teacher: Entrant, games: int, opening_moves: int | None, workers: Workers
) -> Demonstrations:
    """The teacher's games against itself, from random openings of every length up to `opening_moves`."""
    game, seed = plan.game, plan.config.seed
    sampling = sampling_for(game, games, opening_moves, seed)
    check_size(game, games, games * game_shape(game)[0])
    if opening_moves is None:
        opening_moves = typical_moves(game) // 2
    lineup = Lineup(game, plan.config.node_budget, [teacher])
    with match_pool(lineup, [(teacher.player, teacher.player)], sampling, workers) as pool:
        player, size = demonstrating(to_tabular(game, teacher.player)), sampling.games_per_job
        starts, lines = _openings(unmerge_for(game, player)[0], games, opening_moves, seed)
        parts = [
            (starts[first : first + size], lines[first : first + size]) for first in range(0, games, size)
        ]
        jobs = [
            Job(player, player, len(part[1]), RecordDemonstrations(), (0, 1), (seed, _GAMES, number), *part)
            for number, part in enumerate(parts)
        ]
        batches = pool.submit(jobs).result()
    return concatenate([batch.record for batch in batches], [batch.games for batch in batches])


def imitate(
    plan: Plan, student: NetworkPolicy, shown: Demonstrations, settings: FitSettings, progress: Progress
) -> tuple[NetworkPolicy, dict[str, Any]]:
    """The trained network, and a document of how well it does on held-out games."""
    game, rng = plan.game, np.random.default_rng((plan.config.seed, _TRAINING))
    learned, held = cloning.hold_out(shown, rng)
    if isinstance(student, PolicyValue) and np.isnan(learned.returns).all():
        log.warning("no game is finished or has a payoff, so the network learns no values")
    symmetries = Symmetries(*(each[: None if settings.symmetries else 1] for each in game.symmetries()))
    epochs = settings.epochs or cloning.default_epochs(len(learned.games))
    device: Device = getattr(plan.agents[0].settings, "device", "cpu")
    with progress("learning", epochs * len(learned.games)) as advance:
        student = cloning.fit(
            game, student, learned, symmetries, epochs, settings.learning_rate, device, rng, advance
        )
    unseen = held.take(~np.isin(game.keys(held.states), game.keys(learned.states)))
    tests = {"held_out": held, "unseen": unseen}
    agreements = {name: cloning.agreement(game, student, part) for name, part in tests.items()}
    return student, {
        "game": game.name,
        "learner": plan.agents[0].learner_name,
        "games": len(np.unique(learned.games)),
        "positions": len(learned.games),
        "epochs": epochs,
        "symmetries": len(symmetries.actions),
        "held_out_games": len(np.unique(held.games)),
        **{name: found and found._asdict() for name, found in agreements.items()},
    }


def _openings(game: Game, games: int, longest: int, seed: int) -> tuple[States, list[Line]]:
    """Short ones show the teacher's own openings, and long ones positions that it would never get into."""
    rng = np.random.default_rng((seed, _OPENINGS))
    lengths, counts = np.unique(np.linspace(0, longest + 1, games, False, dtype=int), return_counts=True)
    parts = [random_openings(game, count, length, rng) for length, count in zip(lengths, counts, strict=True)]
    return np.concatenate([starts for starts, _ in parts]), [line for _, lines in parts for line in lines]
