"""A user's own learner, named `PATH.py:Class`, behind checks that turn its mistakes into messages."""

import pickle
import re
import reprlib
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np

from actors.networks.policy import NetworkPolicy
from actors.players.frozen import Storable
from actors.players.player import Noisy, Player, Policy
from actors.players.table import Table
from actors.rollouts.jobs import Batch, Request
from actors.rollouts.pickled import Pickled, PickledPlayer, PickledPolicy, PickledRecorder
from actors.rollouts.recorders import RecordCounts
from games.compilation.compiled import Compiled
from games.errors import UserError
from games.game import Array, Game
from games.plugins.frames import home_of
from games.plugins.guard import guard
from games.plugins.seeding import seeded
from games.plugins.user_code import UserCode
from games.plugins.watchdog import OPEN_ENDED, timed
from learners.common.network_settings import NetworkSettings
from learners.footprint import Footprint, MoveCost
from learners.learner import Learner, RequiredMix, Round, Settings

_METRIC = re.compile(r"\w+([ ./-]\w+)*")  # names that MLflow takes


def load_learner(code: UserCode) -> type[Learner]:
    cls, name = code.load(), f"{code.file}:{code.name}"
    if code.options:
        raise UserError(f"{name} takes no trailing options; give each setting as learner.KEY=VALUE")
    if not issubclass(cls, Learner):
        raise UserError(f"{name} is not a learner: it must subclass learners.Learner")
    if cls.__abstractmethods__:
        raise UserError(
            f"{name} lacks {', '.join(f'{method}()' for method in sorted(cls.__abstractmethods__))}"
        )
    if not (isinstance(cls.Settings, type) and issubclass(cls.Settings, Settings)):
        raise UserError(f"{name}.Settings must be a subclass of learners.Settings")
    declared = {"Settings": cls.Settings, "multiplayer": cls.multiplayer}
    return type(code.name, (UserLearner,), {"code": code, "cls": cls, "name": name, **declared})


class UserLearner(Learner):
    code: ClassVar[UserCode]
    cls: ClassVar[type[Learner]]
    name: ClassVar[str]

    @timed(OPEN_ENDED)
    def __init__(self, game: Game, settings: Any, rng: np.random.Generator) -> None:
        super().__init__(game, settings, rng)
        with guard(f"{self.name} could not be created from (game, settings, rng)"), seeded(rng):
            self.own = own = self.cls(game, settings, rng)
            self.lag, self.measured, self.exact = own.lag, str(own.measured), bool(own.exact)
            self.update_only = (own.update_only,) if isinstance(own.update_only, str) else (*own.update_only,)
        if self.lag not in (0, 1):
            raise UserError(f"{self.name}.lag must be 0 or 1, not {self.lag!r}")

    @classmethod
    def refusal(cls, game: Game, settings: Any) -> str | None:
        with guard(f"{cls.name}.refusal, a classmethod, raised"):
            return cls.cls.refusal(game, settings)

    @classmethod
    def required_mix(cls, settings: Any) -> RequiredMix | None:
        with guard(f"{cls.name}.required_mix, a classmethod, raised"):
            mix = cls.cls.required_mix(settings)
        if mix is None or (isinstance(mix, RequiredMix) and mix.opponents in ("self", "past", "baselines")):
            return mix
        raise cls._wrong("required_mix", "None, or a RequiredMix of self, past or baselines", mix)

    @classmethod
    def footprint(cls, game: Game, settings: Any) -> Footprint:
        """All that can be told from outside is that each network in its settings is trained."""
        networks = {key: value for key, value in settings if isinstance(value, NetworkSettings)}
        sizes = {
            key: sum(network.training_bytes(game, copies=2).values()) for key, network in networks.items()
        }
        return Footprint({f"{key}.hidden": size for key, size in sizes.items()}, plays=not cls.cls.exact)

    @classmethod
    def move_cost(cls, game: Game, settings: Any) -> MoveCost:
        """As for `footprint`."""
        networks = [value for _, value in settings if isinstance(value, NetworkSettings)]
        return MoveCost(sum(network.multiplications(game) for network in networks), 2 * bool(networks))

    def requests(self, round: Round) -> list[Request]:
        requests = self._call("requests", round)
        if not isinstance(requests, list | tuple) or not all(isinstance(r, Request) for r in requests):
            raise self._wrong("requests", "a list of actors.Request", requests)
        for request in requests:
            self._check_request(request)
        # Copies: players are cached by identity, so one that is changed and sent again would be stale.
        parts = {id(part): part for r in requests for part in (r.player, r.opponent, r.recorder)}
        copies = {key: self._copy(part) for key, part in parts.items()}
        return [
            replace(
                r, **{field: copies[id(getattr(r, field))] for field in ("player", "opponent", "recorder")}
            )
            for r in requests
        ]

    def update(self, batches: list[list[Batch]], round: Round) -> dict[str, float]:
        metrics = self._call("update", batches, round)
        if not isinstance(metrics, dict) or not all(
            isinstance(name, str) and _METRIC.fullmatch(name) and isinstance(value, Real)
            for name, value in metrics.items()
        ):
            raise self._wrong(
                "update", "a dict from plain names to numbers, such as {'loss': 0.5} or {}", metrics
            )
        return metrics

    def policy(self) -> Storable:
        policy = self._call("policy")
        if not isinstance(policy, Storable) or home_of(type(policy)) == home_of(self.cls):
            wanted = (
                "an actors.Table or a Network's policy(), since a member loads without the learner's file"
            )
            raise self._wrong("policy", wanted, policy)
        self._check_player("policy", policy)
        return policy

    def state(self) -> dict[str, Array]:
        state, wanted = self._call("state"), "a flat dict from names to numpy arrays of numbers"
        if not isinstance(state, dict):
            raise self._wrong("state", wanted, state)
        for name, array in state.items():
            numeric = isinstance(array, np.ndarray | np.generic) and array.dtype.kind in "biuf"
            if not (isinstance(name, str) and numeric):
                raise self._wrong("state", wanted, {name: array})
        return state

    def restore(self, state: dict[str, Array]) -> None:
        self._call("restore", {name: array.copy() for name, array in state.items()})

    @timed(OPEN_ENDED)
    def _call(self, method: str, *arguments: Any) -> Any:
        of_round = [each.rng for each in arguments if isinstance(each, Round)]
        with guard(f"{self.name}.{method} raised"), seeded(method, *of_round):
            return getattr(self.own, method)(*arguments)

    def _check_request(self, request: Request) -> None:
        for player in (request.player, *([] if request.opponent is None else [request.opponent])):
            if not isinstance(player, Player):
                raise self._wrong("requests", "players that are instances of actors.Player", player)
            self._check_player("requests", player)
        games, recorder, seats = request.games, request.recorder, request.seats
        if not isinstance(games, Integral) or games < 0:
            raise self._wrong("requests", "whole numbers of games", games)
        if isinstance(recorder, type) or not hasattr(recorder, "record"):
            raise self._wrong("requests", "recorders such as RecordTrajectories()", recorder)
        if isinstance(recorder, RecordCounts) and not isinstance(self.game, Compiled):
            raise UserError(f"{self.name}: RecordCounts needs a compiled game; use RecordTrajectories")
        if not isinstance(seats, tuple) or seats not in ((0, 1), (1, 0), (0,), (1,)):
            raise self._wrong("requests", "seats (0, 1), (1, 0), (0,) or (1,)", seats)

    def _check_player(self, method: str, player: Player) -> None:
        """A table that is out of order, for one, would quietly play uniformly."""
        actions = self.game.actions
        if isinstance(player, Noisy):
            if not isinstance(player.policy, Policy) or not 0 <= player.noise <= 1:
                raise self._wrong(method, "Noisy(a Policy, a probability)", player)
            self._check_player(method, player.policy)
        elif isinstance(player, Table):
            keys, weights = player.keys, player.weights
            ordered = isinstance(keys, np.ndarray) and keys.ndim == 1 and (keys[:-1] < keys[1:]).all()
            if not ordered or keys.dtype != np.uint64:
                raise self._wrong(method, "a Table whose keys are an ascending uint64 array", keys)
            if not isinstance(weights, np.ndarray) or weights.shape != (len(keys), actions):
                raise self._wrong(
                    method, f"a Table whose weights are an array [{len(keys)}, {actions}]", weights
                )
            if not (np.isfinite(weights) & (weights >= 0)).all():
                raise self._wrong(method, "a Table of finite weights, none negative", weights)
        elif isinstance(player, NetworkPolicy):
            shape, inputs = player.architecture, self.game.observation_size
            if shape.inputs != inputs or shape.outputs < actions:
                wanted = f"a network of {inputs} inputs and at least {actions} outputs"
                raise self._wrong(method, wanted, (shape.inputs, shape.outputs))

    def _copy(self, part: Any) -> Any:
        name = f"{self.code.file}:{type(part).__name__}"
        with guard(f"{name} cannot be sent to actors; use top-level classes that hold plain data"):
            packed = pickle.dumps(part, pickle.HIGHEST_PROTOCOL)
        if home_of(self.cls).encode() not in packed:
            return pickle.loads(packed)
        wrapper: type[Pickled] = PickledRecorder
        if isinstance(part, Player):
            wrapper = PickledPolicy if isinstance(part, Policy) else PickledPlayer
        return wrapper(self.code, name, packed)

    @classmethod
    def _wrong(cls, method: str, wanted: str, found: Any) -> UserError:
        if isinstance(found, np.ndarray):
            shown = f"{found.dtype} {list(found.shape)}: {np.array2string(found.ravel(), threshold=6)}"
        else:
            shown = f"a {type(found).__name__}" if isinstance(found, Player) else reprlib.repr(found)
        return UserError(f"{cls.name}.{method} must return {wanted}, not {shown}")
