"""A player as a table, in JSON."""

from typing import Any

import numpy as np

from actors.players.history import HistoryPlayer, unmerge_for
from actors.players.member_mixture import Members
from actors.players.plans import PlanPolicy
from actors.players.player import Policy, normalise
from actors.players.table import Table
from games.compilation.compiled import Compiled
from games.errors import UserError
from games.game import Array, Game
from league.evaluation.matches import measurable, table_of
from league.export.encodings import describe_hash, describe_key, describe_observation, seats_and_keys
from league.export.manual import DRAW, TESTS, header, some_positions, vectors, without_noise
from league.export.networks import NEEDS_RULES, is_network
from league.export.quoting import unquoted
from league.export.searches import searches, without_search
from league.players import Entrant

MAX_STATES = 2_000_000

_BY_KEY = "policy[seat][key] gives each legal action's probability."
_BY_HASH = (
    "hashed_policy[hash] gives actions' weights. Play the legal ones in proportion, or uniformly if none has "
    "weight or the hash is not listed. With probability `noise`, play any legal action instead."
)
_OF_A_MEMBER = ("policy", "hashed_policy", "noise")  # the other fields are the same for all
_HISTORY = "the moves so far, joined by commas, without the first half of a simultaneous move under way"


def table_document(game: Game, entrant: Entrant) -> dict[str, Any]:
    """Every information state by name or, where there are too many, those that a table holds, by hash."""
    game, [player] = unmerge_for(game, entrant.player)
    listable = isinstance(game, Compiled) and len(game.tree.keys) <= MAX_STATES and measurable(game, player)
    if isinstance(player, Members) and not listable:
        return _by_member(game, entrant.name, player)
    if not isinstance(player, Policy):
        portable = searches(player) and game.scalar
        instead = "use --format onnx" if portable else "export a member, with no option but `noise`"
        raise UserError(
            f"{entrant.name} works its moves out as it plays, by search or code that no file of "
            f"probabilities can hold; {instead}"
        )
    if listable and isinstance(game, Compiled):
        return _by_key(game, entrant.name, player, isinstance(entrant.player, HistoryPlayer))
    inner, noise = without_noise(player)
    if isinstance(inner, Table) and not isinstance(entrant.player, HistoryPlayer):
        return _by_hash(game, entrant.name, player, inner, noise)
    instead = "use --format onnx" if is_network(without_search(inner)) else NEEDS_RULES
    if isinstance(inner, PlanPolicy):
        instead = "an equilibrium of a factored game cannot be exported, so load it with the Python API"
    if isinstance(entrant.player, HistoryPlayer):
        instead = "a Nash mixture can be exported member by member, with --node-budget 0"
    if searches(inner) and not game.scalar:
        instead = "export it without search, with --format onnx"
    why = f"{game.name} has too many information states to list for {entrant.name}"
    if game.inexact:
        why = f"the information states of {game.name} cannot be listed, because {game.inexact}"
    raise UserError(f"{why}; {instead}")


def _by_member(game: Game, name: str, mixture: Members) -> dict[str, Any]:
    tables = [table_document(game, Entrant(name, member)) for member in mixture.members]
    return {
        **{key: value for key, value in tables[0].items() if key not in _OF_A_MEMBER},
        "usage": f"{DRAW} Its table is in members[member]. {tables[0]['usage']}",
        "weights": mixture.weights.tolist(),
        "tests": [
            {**test, "member": index}
            for index, table in enumerate(tables)
            for test in table["tests"][index :: len(tables)]
        ],
        "members": [{key: table[key] for key in _OF_A_MEMBER if key in table} for table in tables],
    }


def _by_key(game: Compiled, name: str, player: Policy, by_history: bool) -> dict[str, Any]:
    table, nodes = table_of(game, player)[1], game.tree.node
    policy: list[dict[str, dict[str, float]]] = [{} for _ in range(game.players)]
    seats, names = zip(*seats_and_keys(game), strict=True)
    for info in np.argsort(nodes):
        policy[seats[info]][names[info]] = _listed(table[info], game.tree.legal[info])
    positions = some_positions(game, TESTS)
    infos = game.tree.info[positions.states]
    encoding = {"key": _HISTORY, **unquoted("the key needs no code")} if by_history else describe_key(game)
    return {
        **header(game, name, _BY_KEY),
        "by_history": by_history,
        "encoding": encoding,
        "tests": vectors(game, positions, table[infos], key=[names[info] for info in infos]),
        "policy": policy,
    }


def _by_hash(game: Game, name: str, player: Policy, table: Table, noise: float) -> dict[str, Any]:
    """A table keeps only its states' hashes, from which their names cannot be had."""
    rows = np.flatnonzero(table.weights.any(axis=1))
    if len(rows) > MAX_STATES:
        raise UserError(
            f"{name} holds {len(rows):,} information states, and JSON takes at most {MAX_STATES:,}; "
            "export an earlier member, or train a network and use --format onnx"
        )
    positions = some_positions(game, 100 * TESTS)
    keys = game.keys(positions.states)
    # Half from the table, where random games reach so many: a wrong hash passes all the other tests.
    known = np.isin(keys, table.keys[rows])
    chosen = np.concatenate([np.flatnonzero(part)[: TESTS // 2] for part in (known, ~known)])
    positions = positions._replace(
        states=positions.states[chosen], lines=[positions.lines[n] for n in chosen]
    )
    inputs = {"key": game.information_state_strings(positions.states), "hash": _hexadecimal(keys[chosen])}
    encoding = {**describe_key(game), "hash": describe_hash(game)}
    if game.forward_only:  # whose keys are made of a network's input
        encoding |= describe_observation(game)
    listed = (_listed(row, row > 0) for row in normalise(table.weights[rows]))
    return {
        **header(game, name, _BY_HASH),
        "noise": noise,
        "encoding": encoding,
        "tests": vectors(game, positions, player.probabilities(game, positions.states), **inputs),
        "hashed_policy": dict(zip(_hexadecimal(table.keys[rows]), listed, strict=True)),
    }


def _listed(row: Array, wanted: Array) -> dict[str, float]:
    return dict(zip(map(str, np.flatnonzero(wanted)), row[wanted].tolist(), strict=True))


def _hexadecimal(keys: Array) -> list[str]:
    return [f"{key:016x}" for key in keys.tolist()]
