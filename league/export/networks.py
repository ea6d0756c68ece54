"""A network player as one ONNX file, checked against the player itself before it is handed over."""

import json
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from actors.alphazero.players import PolicyValue, SearchPolicy
from actors.networks.policy import NetworkPolicy
from actors.players.history import HistoryPlayer
from actors.players.member_mixture import Members
from actors.players.player import Noisy, Player, Policy
from actors.players.table import Table
from games.compilation.compiled import Compiled
from games.errors import UserError
from games.game import Array, Game, States, two_player_zero_sum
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
from league.export.searches import (
    SEARCHES,
    VALUE_OUTPUTS,
    describe_search,
    no_value_outputs,
    searches,
    without_search,
)
from league.players import Entrant

if TYPE_CHECKING:
    from onnx import ModelProto

METADATA = "selfplay"
TOLERANCE = 1e-4  # between runtimes, whose float32 sums round differently
NEEDS_RULES = (
    "a search other than AlphaZero's, or a player of afterstates, needs the rules to look ahead. Export a "
    "policy without search, or load this one with the Python API"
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


def onnx_file(game: Game, entrant: Entrant, value: bool = False) -> bytes:
    """Masking, ties, temperature and noise are part of the graph, and its manual is JSON in the metadata.

    The logits and the value are outputs only if the player searches or `value` asks for them, since
    programs written for a plain member unpack exactly one output.
    """
    players, noise = _players(game, entrant)
    if searches(players[0]) and not game.scalar:
        raise UserError(
            f"the search that an export describes needs {two_player_zero_sum(game)}; export the member "
            "without search, or load it with the Python API"
        )
    networks = [network for network in map(without_search, players) if is_network(network)]
    has_value, valued = all(isinstance(each, PolicyValue) for each in networks), value or searches(players[0])
    if valued and not has_value:
        raise UserError(f"--value needs an AlphaZero member, and {entrant.name} is not one; leave it out")
    if find_spec("onnx") is None:
        raise UserError("--format onnx needs ONNX: pip install onnx")
    from league.export.graph import trace

    positions, drawn, expected = _examples(game, networks, noise, valued)
    inputs = {"observation": game.observe(positions.states), "legal": game.legal(positions.states)}
    usage = [SEARCHES] * searches(players[0]) + [_USAGE]
    usage += [VALUE_OUTPUTS if valued else no_value_outputs(game)] * has_value
    settings = [{"search": describe_search(game, player, noise)} for player in players if valued]
    own: dict[str, Any] = settings[0] if valued else {}
    if isinstance(entrant.player, Members):
        inputs["member"] = drawn
        usage.insert(0, f"{DRAW} Give it as a third input, int64 [batch].")
        usage += ["Each member's `search` is in members[member]."] * valued
        own = {"weights": entrant.player.weights.tolist()} | ({"members": settings} if valued else {})
    model = trace(entrant.name, networks, noise, inputs, list(expected))
    _check(model, entrant.name, inputs, expected)
    tested = ExamplePositions(positions.states[:TESTS], positions.lines[:TESTS])
    given = {key: column[:TESTS].tolist() for key, column in (inputs | expected).items()}
    if isinstance(players[0], SearchPolicy):
        given["searched"] = _searched(game, players, noise, tested.states, drawn[:TESTS]).tolist()
        usage.append("A test's `searched` is each action's probability after the search.")
    manual = header(game, entrant.name, " ".join(usage)) | own
    manual |= {
        "encoding": describe_observation(game),
        "tolerance": TOLERANCE,
        "tests": vectors(game, tested, np.array(given.pop("probabilities")), **given),
    }
    model.metadata_props.add(key=METADATA, value=json.dumps(manual))
    return bytes(model.SerializeToString())


def _players(game: Game, entrant: Entrant) -> tuple[list[Player], float]:
    """The player, or a mixture's members, without the noise that they share; and that noise."""
    members = members_of(entrant.player)
    inner, noises = zip(*map(without_noise, members), strict=True)
    if all(map(is_network, inner)) or all(map(searches, inner)):
        return list(inner), noises[0]
    listable = isinstance(game, Compiled) or all(isinstance(each, Table) for each in inner)
    if listable and all(isinstance(member, Policy | HistoryPlayer) for member in members):
        instead = "use --format json"
    elif all(is_network(each) or isinstance(each, Table) for each in inner):
        instead = "it mixes networks with tables, so export its members one by one"
    elif any(map(searches, inner)):
        instead = "only some of its members search, so export them one by one, or all without search"
    else:
        instead = NEEDS_RULES
    raise UserError(f"{entrant.name} is not one pass of a network, which is all that ONNX holds; {instead}")


def _examples(
    game: Game, networks: list[NetworkPolicy], noise: float, valued: bool
) -> tuple[ExamplePositions, Array, dict[str, Array]]:
    """Positions that go to the networks in turn, which one each goes to, and that one's outputs by name."""
    found, share = some_positions(game, _CHECKED), max(_CHECKED // len(networks), TESTS)
    states, lines, outputs = [], [], []
    for network in networks:
        own = _clear_of_ties(game, network, found)
        states.append(own.states[:share])
        lines += own.lines[:share]
        outputs.append(_outputs(game, network, noise, states[-1], valued))
    order = np.argsort(np.concatenate([np.arange(len(own)) for own in states]), kind="stable")
    drawn = np.repeat(np.arange(len(networks)), [len(own) for own in states])
    positions = ExamplePositions(np.concatenate(states)[order], [lines[row] for row in order])
    expected = {key: np.concatenate([own[key] for own in outputs])[order] for key in outputs[0]}
    return positions, drawn[order], expected


def _outputs(
    game: Game, network: NetworkPolicy, noise: float, states: States, valued: bool
) -> dict[str, Array]:
    outputs = {"probabilities": Noisy(network, noise).probabilities(game, states)}
    if valued:
        raw = network.outputs(game.observe(states))
        outputs |= {"logits": raw[:, : game.actions], "value": np.tanh(raw[:, -1])}
    return outputs


def _searched(game: Game, players: list[Player], noise: float, states: States, drawn: Array) -> Array:
    """[batch, actions]: the probabilities of the player `drawn` for each state, with its search."""
    found = np.empty((len(states), game.actions))
    for index in np.unique(drawn):
        player = players[index]
        assert isinstance(player, Policy)
        found[drawn == index] = Noisy(player, noise).probabilities(game, states[drawn == index])
    return found


def _clear_of_ties(game: Game, network: NetworkPolicy, positions: ExamplePositions) -> ExamplePositions:
    """Without those where rounding could change a greedy or cold player's choice, unless that is all."""
    if not network.greedy and network.temperature >= 1:
        return positions
    scores = network.outputs(game.observe(positions.states))[:, : game.actions]
    rounding = 1e-5 * np.abs(scores).max()
    if network.greedy:
        behind = np.where(game.legal(positions.states), scores, -np.inf)
        clear = (behind.max(axis=1, keepdims=True) - behind <= rounding).sum(axis=1) == 1
    else:  # a softmax moves by at most its doubt times the change in its input
        doubt = 1 - network.probabilities(game, positions.states).max(axis=1)
        clear = doubt * rounding / network.temperature <= 10 * TOLERANCE
    rows = np.flatnonzero(clear)
    return (
        ExamplePositions(positions.states[rows], [positions.lines[row] for row in rows])
        if len(rows)
        else positions
    )


def _check(model: "ModelProto", name: str, inputs: dict[str, Array], expected: dict[str, Array]) -> None:
    """A trace silently fixes whatever Python decided while it ran, such as a branch or the batch's size."""
    from onnx.reference import ReferenceEvaluator

    advice = "compute its output with tensor operations alone, with no `if`, `len` or numpy on its input"
    for rows in (slice(1), slice(None)):
        try:
            with np.errstate(all="ignore"):
                feeds = {key: column[rows] for key, column in inputs.items()}
                outputs = ReferenceEvaluator(model).run(None, feeds)
        except Exception as error:  # each operator raises what it likes
            raise UserError(f"{name} does not run as ONNX ({error}); {advice}") from None
        for found, (key, wanted) in zip(outputs, expected.items(), strict=True):
            scale = max(np.abs(wanted).max(), 1) if key == "logits" else 1  # which have no bound
            same_shape = np.shape(found) == wanted[rows].shape
            if not (same_shape and np.allclose(found, wanted[rows], 0, TOLERANCE * scale)):
                raise UserError(f"{name} would play differently as ONNX; {advice}")
