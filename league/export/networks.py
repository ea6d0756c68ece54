"""A network player as one ONNX file, checked against the player itself before it is handed over."""

import json
from importlib.util import find_spec
from typing import TYPE_CHECKING, TypeGuard

import numpy as np

from actors.networks.policy import NetworkPolicy
from actors.players.history import HistoryPlayer
from actors.players.member_mixture import Members
from actors.players.player import Noisy, Player, Policy
from actors.players.table import Table
from games.compilation.compiled import Compiled
from games.errors import UserError
from games.game import Array, Game
from league.export.encodings import describe_observation
from league.export.manual import (
    DRAW,
    TESTS,
    ExamplePositions,
    header,
    members_of,
    some_positions,
    vectors,
    without_noise,
)
from league.players import Entrant

if TYPE_CHECKING:
    from onnx import ModelProto

METADATA = "selfplay"
TOLERANCE = 1e-4  # between runtimes, whose float32 sums round differently
NEEDS_RULES = (
    "a search, or a player of afterstates, needs the rules to look ahead. Export a policy without search, "
    "or load this one with the Python API"
)
_CHECKED = 256  # positions
_USAGE = (
    "The inputs are `observation`, float32 [batch, size], and `legal`, bool [batch, actions], true where an "
    "action may be played. The output is `probabilities`, float32 [batch, actions]; draw the move from it. "
    "Numbers of the observation that `encoding` does not set are 0."
)


def is_network(player: Player) -> TypeGuard[NetworkPolicy]:
    """Whether one pass of a network over the position is all that it does."""
    return isinstance(player, NetworkPolicy)


def onnx_file(game: Game, entrant: Entrant) -> bytes:
    """Masking, ties and noise are part of the graph, and its manual is JSON in the metadata."""
    networks, noise = _networks(game, entrant)
    if find_spec("onnx") is None:
        raise UserError("--format onnx needs ONNX: pip install onnx")
    from league.export.graph import trace

    positions, drawn, expected = _examples(game, networks, noise)
    inputs = {"observation": game.observe(positions.states), "legal": game.legal(positions.states)}
    manual = header(game, entrant.name, _USAGE)
    if isinstance(entrant.player, Members):
        inputs["member"] = drawn
        manual = header(game, entrant.name, f"{DRAW} Give it as a third input, int64 [batch]. {_USAGE}")
        manual["weights"] = entrant.player.weights.tolist()
    model = trace(entrant.name, networks, noise, inputs)
    _check(model, entrant.name, inputs, expected)
    tested = ExamplePositions(positions.states[:TESTS], positions.lines[:TESTS])
    given = {key: column[:TESTS].tolist() for key, column in inputs.items()}
    manual |= {
        "encoding": describe_observation(game),
        "tolerance": TOLERANCE,
        "tests": vectors(game, tested, expected[:TESTS], **given),
    }
    model.metadata_props.add(key=METADATA, value=json.dumps(manual))
    return bytes(model.SerializeToString())


def _networks(game: Game, entrant: Entrant) -> tuple[list[NetworkPolicy], float]:
    """The player's network, or a mixture's, and the noise that they share."""
    members = members_of(entrant.player)
    inner, noises = zip(*map(without_noise, members), strict=True)
    if all(map(is_network, inner)):
        return list(inner), noises[0]
    listable = isinstance(game, Compiled) or all(isinstance(each, Table) for each in inner)
    if listable and all(isinstance(member, Policy | HistoryPlayer) for member in members):
        instead = "use --format json"
    elif all(is_network(each) or isinstance(each, Table) for each in inner):
        instead = "it mixes networks with tables, so export its members one by one"
    else:
        instead = NEEDS_RULES
    raise UserError(f"{entrant.name} is not one pass of a network, which is all that ONNX holds; {instead}")


def _examples(
    game: Game, networks: list[NetworkPolicy], noise: float
) -> tuple[ExamplePositions, Array, Array]:
    """Positions that go to the networks in turn, which one each goes to, and that one's probabilities."""
    found, share = some_positions(game, _CHECKED), max(_CHECKED // len(networks), TESTS)
    states, lines, probabilities = [], [], []
    for network in networks:
        own = _clear_of_ties(game, network, found)
        states.append(own.states[:share])
        lines += own.lines[:share]
        probabilities.append(Noisy(network, noise).probabilities(game, states[-1]))
    order = np.argsort(np.concatenate([np.arange(len(own)) for own in states]), kind="stable")
    drawn = np.repeat(np.arange(len(networks)), [len(own) for own in states])
    positions = ExamplePositions(np.concatenate(states)[order], [lines[row] for row in order])
    return positions, drawn[order], np.concatenate(probabilities)[order]


def _clear_of_ties(game: Game, network: NetworkPolicy, positions: ExamplePositions) -> ExamplePositions:
    """Without those where rounding could change a greedy player's choice, unless that is all of them."""
    if not network.greedy:
        return positions
    scores = network.outputs(game.observe(positions.states))[:, : game.actions]
    behind = np.where(game.legal(positions.states), scores, -np.inf)
    behind = behind.max(axis=1, keepdims=True) - behind
    rows = np.flatnonzero((behind <= 1e-5 * np.abs(scores).max()).sum(axis=1) == 1)
    return (
        ExamplePositions(positions.states[rows], [positions.lines[row] for row in rows])
        if len(rows)
        else positions
    )


def _check(model: "ModelProto", name: str, inputs: dict[str, Array], expected: Array) -> None:
    """A trace silently fixes whatever Python decided while it ran, such as a branch or the batch's size."""
    from onnx.reference import ReferenceEvaluator

    advice = "compute its output with tensor operations alone, with no `if`, `len` or numpy on its input"
    for rows in (slice(1), slice(None)):
        try:
            with np.errstate(all="ignore"):
                feeds = {key: column[rows] for key, column in inputs.items()}
                [found] = ReferenceEvaluator(model).run(None, feeds)
        except Exception as error:  # each operator raises what it likes
            raise UserError(f"{name} does not run as ONNX ({error}); {advice}") from None
        if np.shape(found) != expected[rows].shape or not np.allclose(found, expected[rows], 0, TOLERANCE):
            raise UserError(f"{name} would play differently as ONNX; {advice}")
