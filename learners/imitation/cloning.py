"""Behavioural cloning (Pomerleau 1989): fitting a network to demonstrations, and checking it on others."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from actors.alphazero.players import PolicyValue
from actors.networks.policy import NetworkPolicy, softmax
from actors.networks.weights import read_weights, write_weights
from actors.players.player import greedy, normalise
from games.errors import UserError
from games.game import Array, Game, Symmetries
from learners.common.losses import cross_entropy, squared_error
from learners.common.network import Device, Network
from learners.imitation.demonstrations import Demonstrations
from learners.learner import Learner

BATCH_SIZE = 256
_EPOCHS, _FEWEST_STEPS, _MOST_EPOCHS = 8, 1000, 200  # by default
_HELD_OUT = 0.1  # of the games
_AT_ONCE = 4096  # positions


class Agreement(NamedTuple):
    """Means over decisions. A move agrees if the teacher gives no other a higher probability."""

    positions: int
    agreement: float  # of the network's likeliest move
    random_agreement: float  # of a uniformly random move
    divergence: float  # KL(teacher, the softmax of the network), in nats


def student_of(learner: Learner) -> NetworkPolicy:
    """The learner's network as it stands, if one that has imitated can serve as its start."""
    member = learner.policy()
    if not isinstance(member, NetworkPolicy):
        raise UserError(f"its member is a {member.freeze().kind}, not a policy network")
    if member.greedy and not isinstance(member, PolicyValue):
        raise UserError("its network holds action values, and a teacher's moves do not say what they are")
    learner.start_from(member)
    return member


def hold_out(shown: Demonstrations, rng: np.random.Generator) -> tuple[Demonstrations, Demonstrations]:
    """Those to learn from, and those to test on. The split is by game, since its positions are alike."""
    games = np.unique(shown.games)
    if len(games) < 2:
        raise UserError(
            f"imitation needs 2 games with moves to learn from, so as to hold one out, and has {len(games)}"
        )
    held = np.isin(shown.games, rng.choice(games, math.ceil(_HELD_OUT * len(games)), replace=False))
    return shown.take(~held), shown.take(held)


def default_epochs(positions: int) -> int:
    """More for few positions, which would otherwise get too few steps to be learned."""
    return int(np.clip(_FEWEST_STEPS // math.ceil(positions / BATCH_SIZE), _EPOCHS, _MOST_EPOCHS))


def fit(
    game: Game,
    student: NetworkPolicy,
    shown: Demonstrations,
    symmetries: Symmetries,
    epochs: int,
    learning_rate: float,
    device: Device,
    rng: np.random.Generator,
    advance: Callable[[float], None] = lambda positions: None,
) -> NetworkPolicy:
    """The student after training, with a rate that falls linearly to 0. A value is learned from results."""
    network = Network(student.architecture, device, rng, muon=True)
    write_weights(network.module, student.weights)
    known = ~np.isnan(shown.returns)
    if isinstance(student, PolicyValue):
        student = replace(student, unit=float(np.abs(shown.returns[known]).max(initial=0)) or student.unit)
    batches = math.ceil(len(known) / BATCH_SIZE)
    for epoch in range(epochs):
        for step, rows in enumerate(np.array_split(rng.permutation(len(known)), batches), epoch * batches):
            inputs, legal, policies = map(network.tensor, _turned(game, shown.take(rows), symmetries, rng))
            outputs = network(inputs)
            loss = cross_entropy(outputs[:, : game.actions], policies, legal)
            if isinstance(student, PolicyValue):
                values, weights = map(network.tensor, (shown.returns[rows] / student.unit, 1.0 * known[rows]))
                loss = loss + squared_error(outputs[:, -1].tanh(), values, weights)
            network.optimizer_step(loss / len(rows), learning_rate * (1 - step / (epochs * batches)))
            advance(len(rows))
        if not all(parameter.isfinite().all() for parameter in network.module.parameters()):
            raise UserError("the network's weights are no longer finite; use a smaller --learning-rate")
    return replace(student, weights=read_weights(network.module))


def agreement(game: Game, student: NetworkPolicy, shown: Demonstrations) -> Agreement | None:
    """Over the decisions that offer a choice. None if there is none."""
    rows = []
    for first in range(0, len(shown.games), _AT_ONCE):
        states, wanted = shown.states[first : first + _AT_ONCE], shown.policies[first : first + _AT_ONCE]
        scores, legal = student.outputs(game.observe(states))[:, : game.actions], game.legal(states)
        best = wanted >= wanted.max(axis=1, keepdims=True) - 1e-6
        ratios = np.where(wanted > 0, wanted / np.maximum(softmax(scores, legal), 1e-300), 1)
        columns = normalise(greedy(scores, legal)) * best, normalise(legal) * best, wanted * np.log(ratios)
        rows.append(np.sum(columns, axis=2).T[legal.sum(axis=1) > 1])
    count = sum(map(len, rows))
    return Agreement(count, *np.concatenate(rows).mean(axis=0).tolist()) if count else None


def _turned(
    game: Game, batch: Demonstrations, symmetries: Symmetries, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Observations, legal actions and the teacher's policies, each row under a random symmetry."""
    drawn = rng.integers(len(symmetries.actions), size=len(batch.games))
    observed, actions = symmetries.observations[drawn], symmetries.actions[drawn]
    return (
        np.take_along_axis(game.observe(batch.states), observed, 1),
        np.take_along_axis(game.legal(batch.states), actions, 1),
        np.take_along_axis(batch.policies, actions, 1),
    )
