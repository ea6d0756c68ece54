"""A network player as one ONNX file, checked against the player itself before it is handed over."""

import json
from importlib.util import find_spec
from typing import TYPE_CHECKING, TypeGuard

import numpy as np

from actors.networks.policy import NetworkPolicy
from actors.players.history import HistoryPlayer
from actors.players.player import Player, Policy
from actors.players.table import Table
from games.compilation.compiled import Compiled
from games.errors import UserError
from games.game import Array, Game
from league.export.encodings import describe_observation
from league.export.manual import TESTS, ExamplePositions, header, some_positions, vectors, without_noise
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
    player, (network, noise) = entrant.player, without_noise(entrant.player)
    if not (isinstance(player, Policy) and is_network(network)):
        listable = isinstance(game, Compiled) or isinstance(network, Table)
        instead = (
            "use --format json" if listable and isinstance(player, Policy | HistoryPlayer) else NEEDS_RULES
        )
        raise UserError(
            f"{entrant.name} is not one pass of a network, which is all that ONNX holds; {instead}"
        )
    if find_spec("onnx") is None:
        raise UserError("--format onnx needs ONNX: pip install onnx")
    from league.export.graph import trace

    positions = _clear_of_ties(game, network, some_positions(game, _CHECKED))
    observations, legal = game.observe(positions.states), game.legal(positions.states)
    expected = player.probabilities(game, positions.states)
    model = trace(entrant.name, network, noise, observations, legal)
    _check(model, entrant.name, observations, legal, expected)
    tested = ExamplePositions(positions.states[:TESTS], positions.lines[:TESTS])
    manual = {
        **header(game, entrant.name, _USAGE),
        "encoding": describe_observation(game),
        "tolerance": TOLERANCE,
        "tests": vectors(game, tested, expected[:TESTS], observation=observations[:TESTS].tolist()),
    }
    model.metadata_props.add(key=METADATA, value=json.dumps(manual))
    return bytes(model.SerializeToString())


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


def _check(model: "ModelProto", name: str, observations: Array, legal: Array, expected: Array) -> None:
    """A trace silently fixes whatever Python decided while it ran, such as a branch or the batch's size."""
    from onnx.reference import ReferenceEvaluator

    advice = "compute its output with tensor operations alone, with no `if`, `len` or numpy on its input"
    for rows in (slice(1), slice(None)):
        try:
            with np.errstate(all="ignore"):
                feeds = {"observation": observations[rows], "legal": legal[rows]}
                [found] = ReferenceEvaluator(model).run(None, feeds)
        except Exception as error:  # each operator raises what it likes
            raise UserError(f"{name} does not run as ONNX ({error}); {advice}") from None
        if np.shape(found) != expected[rows].shape or not np.allclose(found, expected[rows], 0, TOLERANCE):
            raise UserError(f"{name} would play differently as ONNX; {advice}")
