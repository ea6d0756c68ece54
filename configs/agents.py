"""Each agent's learner, role and opponents, from the configuration."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from actors.alphazero.players import too_costly
from actors.opponents.baselines import BASELINES, is_baseline
from actors.players.frozen import Storable
from actors.settings import Settings
from configs.documents import Document, merge
from configs.memory import Workload, check_learner
from configs.references import References
from configs.run_config import AgentSettings, Role, RunConfig
from configs.validation import validate
from games.errors import UserError
from games.game import Game
from games.plugins.guard import guard
from games.plugins.user_code import UserCode
from league.settings import Matchmaking, Mix
from learners.catalogue import find_learner, refusal_of
from learners.learner import Learner, ShardSettings

MAIN = "main"
THRESHOLD = 0.7
TIMEOUT = 5  # generations' worth of games

# For an exploiter, `self` stands for the main agents as they are now.
_MIXES: dict[Role, Mix] = {
    "main": Mix(self=0.6, past=0.2, baselines=0.2),
    "main_exploiter": Mix(self=1),
    "league_exploiter": Mix(past=0.9, baselines=0.1),
    "nash_exploiter": Mix(nash=1),
}
_UNUSED: dict[Role, tuple[str, ...]] = {
    "main": ("threshold", "timeout", "reset"),
    "main_exploiter": ("mix", "matchmaking"),
    "league_exploiter": (),
    "nash_exploiter": (),
}
_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")  # it goes into files' names and metrics' keys


@dataclass(frozen=True)
class AgentPlan:
    name: str
    learner: type[Learner]
    settings: Settings
    learner_name: str = ""
    role: Role = "main"
    jobs: int = 1  # in a round
    games_per_job: int = 1
    mix: Mix = _MIXES["main"]
    matchmaking: Matchmaking = "uniform"
    threshold: float = THRESHOLD
    timeout: int = 0
    reset: bool = False  # whether it starts afresh once frozen
    start: Storable | None = None
    start_name: str | None = None  # of that member or, for an exploiter, of the main agent to start from
    simulations: int | None = None  # of the search with which its members are rated

    @property
    def round_games(self) -> int:
        return self.jobs * self.games_per_job

    @property
    def shards(self) -> int:
        return self.settings.shards if isinstance(self.settings, ShardSettings) else 1

    def is_remote(self, config: RunConfig) -> bool:
        """Whether its learner has processes of its own."""
        return config.cluster.learner_actors or (self.shards > 1 and config.actors != 0)

    def check_lag(self, lag: int | None, own: int) -> None:
        """`own` is its learner's."""
        if lag and not own:
            raise UserError(
                f"the learner of {self.name}, {self.learner_name}, has a lag of 0: it must learn from each "
                f"round before the next is played, so it cannot take lag={lag}"
            )

    def on_cpu(self) -> "AgentPlan":
        if not hasattr(self.settings, "device"):
            return self
        return replace(self, settings=self.settings.model_copy(update={"device": "cpu"}))

    def workload(self, game: Game) -> Workload:
        prefix = "" if self.name == MAIN else f"agents.{self.name}."
        return Workload(prefix, self.learner.footprint(game, self.settings), self.jobs, self.games_per_job)

    def learner_section(self) -> Document:
        return {"name": self.learner_name, **self.settings.model_dump(mode="json")}

    def section(self) -> AgentSettings:
        """With every default spelt out."""
        used = AgentSettings.model_fields.keys() - {"learner", "start", *_UNUSED[self.role]}
        spelt = {key: getattr(self, key) for key in used}
        return AgentSettings(learner=self.learner_section(), start=self.start_name, **spelt)


def plan_agents(
    config: RunConfig, game: Game | None, references: References, has_baselines: bool, here: bool
) -> list[AgentPlan]:
    """Those that are sound."""
    here = here and not config.cluster.learner_gpus
    main = AgentSettings(role="main", learner=config.learner, start=config.start, mix=config.league.mix)
    planned = [_agent(MAIN, main, config, game, references, has_baselines, here)]
    for name, given in config.agents.items():
        with references.collecting_errors(f"agents.{name}"):
            _check(name, given, game)
            if "name" not in given.learner:
                if planned[0] is None:
                    continue  # it would only repeat main's mistakes
                given = given.model_copy(update={"learner": merge(config.learner, given.learner)})
            planned.append(_agent(name, given, config, game, references, has_baselines, here))
    sound = {agent.name: agent for agent in planned if agent}
    for name, given in config.agents.items():
        with references.collecting_errors(f"agents.{name}.start"):
            if game and _follows(given, config) and name in sound and given.start in sound:
                own, model = sound[name], sound[given.start]
                sound[name] = replace(own, start_name=given.start)
                alike = own.learner is model.learner and _shape(own) == _shape(model)
                if not alike or own.learner.start_from is Learner.start_from:  # trying it may load torch
                    check_start(own, game, _build(model, game).policy(), given.start)
    return list(sound.values())


def plan_search(agents: list[AgentPlan], game: Game, simulations: int) -> list[AgentPlan]:
    """The agents, with these `simulations` for each one whose members can search."""
    planned = []
    for agent in agents:
        if (cost := agent.learner.move_cost(game, agent.settings)).simulations:
            if reason := too_costly(game, cost.multiplications, simulations):
                raise UserError(reason)
            agent = replace(agent, simulations=simulations)
        planned.append(agent)
    if not any(agent.simulations for agent in planned):
        learners = " or ".join(dict.fromkeys(agent.learner_name for agent in agents))
        raise UserError(f"members of {learners} cannot use a tree search, as alphazero's can; leave it out")
    return planned


def check_start(agent: AgentPlan, game: Game, member: Storable, name: str) -> None:
    try:
        _build(agent, game).start_from(member)
    except UserError as error:
        raise UserError(f"{agent.learner_name} cannot start from {name}: {error}") from None


def _follows(given: AgentSettings, config: RunConfig) -> bool:
    """Whether it is an exploiter whose `start` is one of this run's main agents."""
    mains = [MAIN, *(name for name, other in config.agents.items() if other.role == "main")]
    return given.role != "main" and given.start in mains


def _shape(agent: AgentPlan) -> Document:
    """Its learner's settings, less those that surely leave the form of its policy as it is."""
    return agent.settings.model_dump(exclude={"learning_rate", "batch_size"})


def _build(agent: AgentPlan, game: Game) -> Learner:
    return agent.learner(game, agent.on_cpu().settings, np.random.default_rng(0))


def plan_exploiter(
    config: RunConfig, game: Game | None, references: References, here: bool
) -> AgentPlan | None:
    """The learner that is named for lower bounds."""
    if config.lower_bound.learner is None:
        return None
    agent = _learner("exploiter", config.lower_bound.learner, "lower_bound.learner", game, references, here)
    with references.collecting_errors("lower_bound.learner"):
        if agent:
            _check_can_exploit(agent)
    return agent


def _check(name: str, given: AgentSettings, game: Game | None) -> None:
    if name == MAIN:
        raise UserError("is always there, and takes the top-level keys: learner, start, league.mix and so on")
    if not _NAME.fullmatch(name) or name in BASELINES:
        raise UserError("a name is a small letter, then up to 39 more or digits or _, and no baseline's")
    if game and game.side_count == 1 and given.role != "main":
        side = "player" if game.players == 1 else "team"
        raise UserError(f"{game.name} has one {side}, so there is nobody to exploit")
    unset = AgentSettings(role=given.role)
    if unused := [key for key in _UNUSED[given.role] if getattr(given, key) != getattr(unset, key)]:
        raise UserError(f"the role {given.role} has no use for {' or '.join(unused)}")
    if given.role != "main" and given.mix and given.mix.self:
        raise UserError("an exploiter does not play itself; leave mix.self out")


def _check_can_exploit(agent: AgentPlan) -> None:
    if required := agent.learner.required_mix(agent.settings):
        raise UserError(
            f"{agent.learner_name} cannot exploit others: it must play only against {required.opponents}, "
            f"because {required.reason}. Name another learner, such as q_learning or ppo"
        )


def _agent(
    name: str,
    given: AgentSettings,
    config: RunConfig,
    game: Game | None,
    references: References,
    has_baselines: bool,
    here: bool,
) -> AgentPlan | None:
    prefix = "" if name == MAIN else f"agents.{name}."
    if (agent := _learner(name, given.learner, f"{prefix}learner", game, references, here)) is None:
        return None
    jobs, size = given.jobs or config.jobs, given.games_per_job or config.games_per_job
    agent = replace(
        agent,
        role=given.role,
        jobs=jobs,
        games_per_job=size,
        matchmaking=given.matchmaking
        or (config.league.matchmaking if given.role == "main" else "prioritised"),
        threshold=given.threshold or THRESHOLD,
        timeout=given.timeout or TIMEOUT * config.rounds * jobs * size,
        reset=given.reset and given.role != "main",
    )
    with references.collecting_errors(f"{prefix}learner"):
        if given.role != "main":
            _check_can_exploit(agent)
    with references.collecting_errors("lag"):
        agent.check_lag(config.lag, agent.learner.lag)
    with references.collecting_errors(f"{prefix or 'league.'}mix"):
        agent = replace(agent, mix=_mix(agent, given.mix, config, has_baselines))
    with references.collecting_errors(f"{prefix}start"):
        if given.start and game and not _follows(given, config):
            agent = _started(agent, given.start, game, references)
    return agent


def _mix(agent: AgentPlan, given: Mix | None, config: RunConfig, has_baselines: bool) -> Mix:
    required = agent.learner.required_mix(agent.settings)
    if given is None and required:
        given = Mix(**{required.opponents: 1})
    if given is None:
        mix = (agent.role == "main" and config.league.mix) or _MIXES[agent.role]
        return mix if has_baselines else mix.model_copy(update={"baselines": 0.0})
    if required and any(share for kind, share in given if kind != required.opponents):
        raise UserError(
            f"{agent.learner_name} must play only against {required.opponents}, because "
            f"{required.reason}. Leave the mix out, or set it to null; baselines still rate every member"
        )
    if given.baselines and config.league.baselines == [] and not config.league.guests:
        raise UserError("baselines have a share, but league.baselines is empty")
    return given


def _started(agent: AgentPlan, text: str, game: Game, references: References) -> AgentPlan:
    if is_baseline(text):
        raise UserError(
            f"a learner starts from a member, such as runs/a@latest, and {text} is a baseline. "
            "`selfplay imitate` makes a member that plays like one"
        )
    name, member = references.member(text, game)
    if name in references.sources and references.borrowed[references.sources[name]].is_mixture:
        raise UserError(f"a learner starts from one member, such as runs/a@latest, and {name} is a mixture")
    if name not in references.sources or not isinstance(member, Storable):
        raise UserError(
            f"a learner starts from a member as it was frozen, so leave the options out of {name}"
        )
    check_start(agent, game, member, name)
    return replace(agent, start=member, start_name=name)


def _learner(
    agent: str, section: Document, key: str, game: Game | None, references: References, here: bool
) -> AgentPlan | None:
    given = dict(section)
    name = str(given.pop("name", "q_learning"))
    with references.collecting_errors(key):
        source = references.source(name)
        learner = find_learner(name, source)
        if source:
            code = UserCode.read(name, source)
            name = f"{code.file}:{code.name}"
            references.keep(name, source)
        named = _over_defaults(learner.Settings, given)
        given = references.with_modules(named, key)
        with guard(f"the settings of {name} could not be checked"):
            settings = validate(learner.Settings, given, references.problems, f"{key}.", {"here": here})
        if settings is None:
            return None
        if game and (refusal := refusal_of(learner, game, settings)):
            raise UserError(f"{name} cannot learn {game.name}: {refusal}")
        if game:
            check_learner(learner.footprint(game, settings), here)
        if game and given != named and here and not references.problems:
            learner(game, settings, np.random.default_rng(0))  # only it knows the shapes that modules need
        return AgentPlan(agent, learner, settings, name)
    return None


def _over_defaults(model: type[Settings], given: dict[str, Any]) -> dict[str, Any]:
    """Setting one key of a section, such as a schedule's `end`, leaves the others at their defaults."""
    defaults = {name: field.default for name, field in model.model_fields.items()}
    return merge(
        {name: value.model_dump() for name, value in defaults.items() if isinstance(value, Settings)}, given
    )
