"""From a document to everything that a run needs, with all mistakes reported together."""

import hashlib
import json
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from actors.baselines import default_baselines, load_baseline
from actors.frozen import Storable
from actors.player import Player
from actors.search.evaluation import Evaluator
from actors.settings import Settings
from configs.documents import DEFAULT_PRESET, Document, merge, override, read_document
from configs.run_config import RunConfig
from configs.validation import validate
from games.errors import UserError
from games.game import Game
from games.guard import guard
from games.loading import load_game, restore_game
from games.user_code import UserCode
from league.players import load_values
from league.records import Manifest
from league.run import Run
from league.secrets import redact
from league.settings import Mix
from learners.catalogue import find_learner
from learners.learner import Learner
from learners.network import module_name

DEFAULT_GENERATIONS = 20
DEFAULT_MIX = Mix(self=0.6, past=0.2, baselines=0.2)


@dataclass(frozen=True)
class AgentPlan:
    name: str
    learner: type[Learner]
    settings: Settings
    mix: Mix


@dataclass(frozen=True)
class Plan:
    name: str
    config: RunConfig  # resolved: names are canonical, and defaults spelt out
    game: Game
    agents: list[AgentPlan]
    baselines: dict[str, Player]
    sources: dict[str, str]

    def manifest(self, measured: dict[str, str] | None = None) -> Manifest:
        """For a new run. Passwords stay out of it."""
        config = self.config.model_dump(mode="json")
        config["mlflow"]["uri"] = self.config.mlflow.uri and redact(self.config.mlflow.uri)
        return Manifest(uuid.uuid4().hex, self.name, config, self.game.identity, self.sources, measured or {})

    def default_out(self) -> str:
        """`runs/NAME-HASH`, hashing all that changes the result."""
        rules = self.game.identity.digest or self.game.identity.fingerprint
        text = json.dumps([self.manifest().fixed_settings(), rules, self.sources], sort_keys=True)
        return f"runs/{self.name}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def is_run(source: str | None) -> bool:
    return source is not None and ("://" in source or (Path(source).expanduser() / "run.json").is_file())


def read_plan(source: str | None, overrides: Sequence[str] = (), here: bool = True) -> Plan:
    """The plan of a preset, a configuration file or an existing run, with `key=value` overrides.

    Unless it is to be run `here`, this machine's hardware is not held against it.
    """
    if source is not None and is_run(source):
        return restore_plan(Run(source).manifest(), overrides, here)
    name, document = read_document(source or DEFAULT_PRESET)
    return _Planner(name, *override(document, overrides), stored=None, here=here).plan()


def restore_plan(manifest: Manifest, overrides: Sequence[str] = (), here: bool = True) -> Plan:
    """The plan that a manifest came from, needing none of the user's files."""
    return _Planner(manifest.name, *override(manifest.config, overrides), stored=manifest, here=here).plan()


class _Planner:
    """Each part is checked even if others have failed, as far as it does not depend on them."""

    def __init__(
        self, name: str, document: Document, problems: list[str], stored: Manifest | None, here: bool
    ) -> None:
        self.name, self.document, self.problems, self.stored = name, document, problems, stored
        self.here = here
        self.sources: dict[str, str] = {}
        self.modules = False  # whether a user's network is named

    def plan(self) -> Plan:
        config = validate(RunConfig, self.document, self.problems) or _sound_part(self.document)
        game = self._game(config)
        baselines = self._baselines(config, game) if game else {}
        agent, learner = self._agent("main", config, game, bool(baselines) or not game)
        if self.problems or game is None or agent is None:
            many = len(self.problems) > 1
            heading = f"the configuration has {len(self.problems)} mistakes:" * many
            raise UserError(heading + "".join("\n  " * many + problem for problem in self.problems))
        resolved = {
            "game": game.name,
            "generations": config.generations or (None if config.time else DEFAULT_GENERATIONS),
            "learner": {"name": learner, **agent.settings.model_dump(mode="json")},
            "league": config.league.model_copy(update={"baselines": list(baselines), "mix": agent.mix}),
        }
        return Plan(self.name, config.model_copy(update=resolved), game, [agent], baselines, self.sources)

    def _game(self, config: RunConfig) -> Game | None:
        with self._noting("game"):
            if self.stored and config.game == self.stored.game.name:
                return restore_game(self.stored.game, config.node_budget)
            return load_game(config.game, config.node_budget)
        return None

    def _baselines(self, config: RunConfig, game: Game) -> dict[str, Player]:
        names = default_baselines(game) if config.league.baselines is None else config.league.baselines
        baselines = {}
        for text in names:
            with self._noting("league.baselines"):
                source = self._source(text)
                player, name = load_baseline(text, game, source, partial(self._values, game))
                if source and self.sources.get(name, source) != source:
                    raise UserError(f"two different bots are called {name}; rename a file or a class")
                baselines[name] = player
                self.sources |= {name: source} if source else {}
        return baselines

    def _values(self, game: Game, member: str) -> Evaluator:
        """The member in `minimax:value=MEMBER`. Its hash is kept, so that a resume notices another."""
        evaluator = load_values(game, member)
        assert isinstance(evaluator, Storable)
        self.sources[member] = evaluator.freeze().hash()
        return evaluator

    def _agent(
        self, name: str, config: RunConfig, game: Game | None, taught: bool
    ) -> tuple[AgentPlan | None, str]:
        given = dict(config.learner)
        text = str(given.pop("name", "q_learning"))
        with self._noting("learner"):
            source = self._source(text)
            learner = find_learner(text, source)
            if source:
                code = UserCode.read(text, source)
                text = f"{code.file}:{code.name}"
                self.sources[text] = source
            given = self._with_modules(_over_defaults(learner.Settings, given), "learner")
            with guard(f"the settings of {text} could not be checked"):
                settings = validate(learner.Settings, given, self.problems, "learner.", {"here": self.here})
            if settings is None:
                return None, text
            if game and (refusal := learner.refusal(game, settings)):
                raise UserError(f"{text} cannot learn {game.name}: {refusal}")
            if game and self.modules and self.here and not self.problems:
                learner(game, settings, np.random.default_rng(0))  # only it knows the shapes that they need
            mix = self._mix(config, learner, settings, text, taught)
            return AgentPlan(name, learner, settings, mix), text
        return None, text

    def _with_modules(self, section: Document, key: str) -> Document:
        """The settings with the code of each user's network in place of its name."""
        found = dict(section)
        for name, value in section.items():
            if isinstance(value, dict):
                found[name] = self._with_modules(value, f"{key}.{name}")
            elif name == "module" and isinstance(value, str) and UserCode.is_reference(value):
                from actors.networks.user_module import find_module

                found[name], self.modules = None, True
                with self._noting(f"{key}.module"):
                    code = UserCode.read(value, self._source(value))
                    find_module(code)
                    found[name], self.sources[module_name(code)] = code, code.source
        return found

    def _mix(
        self, config: RunConfig, learner: type[Learner], settings: Settings, name: str, taught: bool
    ) -> Mix:
        mix, required = config.league.mix, learner.required_mix(settings)
        if mix is None and required:
            mix = Mix(**{required.opponents: 1})
        if mix is None:
            return DEFAULT_MIX if taught else DEFAULT_MIX.model_copy(update={"baselines": 0.0})
        if required and any(share for kind, share in mix if kind != required.opponents):
            self.problems.append(
                f"league.mix: {name} must play only against {required.opponents}, because "
                f"{required.reason}. Leave league.mix out; baselines still rate every member"
            )
        if mix.baselines and config.league.baselines == []:
            self.problems.append("league.mix.baselines: has a share, but league.baselines is empty")
        return mix

    def _source(self, text: str) -> str | None:
        if self.stored and text in self.stored.sources:
            return self.stored.sources[text]
        return UserCode.read(text).source if UserCode.is_reference(text) else None

    @contextmanager
    def _noting(self, key: str) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self.problems.append(f"{key}: {error}")


def _sound_part(document: Document) -> RunConfig:
    """The configuration without the settings that are wrong, so that the others can still be checked."""
    sound: Document = {}
    for key, value in document.items():
        for part in (
            [{key: {inner: item}} for inner, item in value.items()]
            if isinstance(value, dict)
            else [{key: value}]
        ):
            if validate(RunConfig, merge(sound, part), []):
                sound = merge(sound, part)
    return RunConfig.model_validate(sound)


def _over_defaults(model: type[Settings], given: dict[str, Any]) -> dict[str, Any]:
    """Setting one key of a section, such as a schedule's `end`, leaves the others at their defaults."""
    defaults = {name: field.default for name, field in model.model_fields.items()}
    return merge(
        {name: value.model_dump() for name, value in defaults.items() if isinstance(value, Settings)}, given
    )
