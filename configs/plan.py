"""Everything that a run needs, checked and loaded."""

import hashlib
import json
import re
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from actors.opponents.baselines import default_baselines
from actors.players.player import Player
from configs.agents import AgentPlan as AgentPlan
from configs.agents import plan_agents, plan_exploiter, plan_search
from configs.documents import DEFAULT_PRESET, Document, merge, override, read_document, tidy
from configs.evolution import evolution_problems
from configs.memory import check_run
from configs.references import References, check_self_contained
from configs.run_config import RunConfig
from configs.validation import validate
from games.compilation.compiled import Compiled
from games.errors import UserError
from games.game import Game, two_player_zero_sum
from games.plugins.user_code import UserCode
from league.evaluation.evaluate import teams_of
from league.evaluation.matches import Sampling, opening_moves
from league.evaluation.openings import check_length
from league.rating.elo import ANCHOR
from league.secrets import redact
from league.storage.members import MemberFile
from league.storage.records import Inherited, Manifest
from league.storage.run import Run

DEFAULT_GENERATIONS = 20


@dataclass(frozen=True)
class Plan:
    name: str
    config: RunConfig  # resolved: names are canonical, and defaults spelt out
    game: Game
    agents: list[AgentPlan]  # `main` first
    exploiter: AgentPlan | None  # for lower bounds, if one is named
    baselines: dict[str, Player]  # guests included
    sources: dict[str, str]  # as in `Manifest`
    borrowed: dict[str, MemberFile]  # by hash: other runs' members
    inherited: dict[str, Inherited] | None = None  # as in `Manifest`
    chosen: tuple[str, ...] = ()  # the sizes that nobody gave, and the settings that followed them

    @property
    def opening_moves(self) -> int:
        """Of a new run's rating games."""
        league = self.config.league
        return opening_moves(self.game, Sampling(league.rating_games, league.opening_moves))

    def manifest(self, measured: dict[str, str] | None = None) -> Manifest:
        """For a new run. Passwords stay out of it."""
        config = self.config.model_dump(mode="json")
        config["mlflow"]["uri"] = self.config.mlflow.uri and redact(self.config.mlflow.uri)
        parts = self.game.identity, self.sources, measured or {}, self.opening_moves, self.inherited
        teams, inexact = teams_of(self.game), self.game.inexact
        return Manifest(uuid.uuid4().hex, self.name, config, *parts, teams=teams, inexact=inexact)

    def checked(self, here: bool) -> "Plan":
        """Itself, unless it is too large to run."""
        check_run(self.config, self.game, [agent.workload(self.game) for agent in self.agents], here)
        return self

    def default_out(self, unset: Sequence[str] = ()) -> str:
        """`runs/NAME-HASH`, hashing all that changes the result, and which sizes are yet to be chosen."""
        rules = self.game.identity.digest or self.game.identity.fingerprint
        text = json.dumps([self.manifest().fixed_settings(), rules, self.sources, *unset], sort_keys=True)
        return f"runs/{self.name}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def is_run(source: str | None) -> bool:
    return source is not None and ("://" in source or (Path(source).expanduser() / "run.json").is_file())


def read_plan(source: str | None, overrides: Sequence[str] = (), here: bool = True) -> Plan:
    """The plan of a preset, a configuration file or an existing run, with `key=value` overrides.

    Unless it is to be run `here`, this machine's hardware is not held against it.
    """
    if source is not None and is_run(source):
        run = Run(source)
        return restore_plan(run.manifest(), run.borrowed, overrides, here)
    return draft_plan(source, overrides, here).checked(here)


def draft_plan(
    source: str | None, overrides: Sequence[str], here: bool, sizes: Document | None = None
) -> Plan:
    """Of a preset or a file, and not yet `checked`. `sizes`, by dotted key, go on top of all else."""
    name, preset = read_document(source or DEFAULT_PRESET)
    document, problems = override(preset, overrides)
    if source is None and document.get("game", preset["game"]) != preset["game"]:
        name = _name_of_game(str(document["game"]))  # the default preset's would mislead
    return _plan(name, merge(document, tidy(sizes or {})), References(problems), here)


def restore_plan(
    manifest: Manifest,
    borrowed: Callable[[str], MemberFile],
    overrides: Sequence[str] = (),
    here: bool = True,
) -> Plan:
    """The plan that a manifest came from, needing none of the user's files. `borrowed` takes a hash."""
    check_self_contained(manifest)
    document, problems = override(manifest.config, overrides)
    return _plan(manifest.name, document, References(problems, manifest, borrowed), here).checked(here)


def _name_of_game(game: str) -> str:
    """For a folder: the class in a user's file, or else the game's name without its options."""
    before = (
        r".*\.(?i:py):|^[\w.]+:" if UserCode.is_reference(game) else r"^openspiel:|^pettingzoo:([\w.]+[./])?"
    )
    name = re.sub(before, "", game, count=1)
    return re.sub(r"[\W_]+", "-", re.split(r"[:(]", name)[0]).strip("-").lower() or "game"


def _plan(name: str, document: Document, references: References, here: bool) -> Plan:
    """Each part is checked even if others have failed, so that all mistakes are reported together."""
    problems = references.problems
    config = validate(RunConfig, document, problems) or _valid_part(document)
    game = references.game(config)
    baselines, guests = {}, {}
    if game:
        named = default_baselines(game) if config.league.baselines is None else config.league.baselines
        baselines = references.opponents(named, game, "league.baselines")
        guests = references.opponents(config.league.guests, game, "league.guests")
        for engine in references.named_engines if here else ():
            with references.collecting_errors("league.baselines"), engine.session(game):
                pass  # it starts and takes the board, which is better known now than after a generation
        with references.collecting_errors("league.opening_moves"):
            check_length(game, config.league.opening_moves or 0, f"{config.league.opening_moves}")
    agents = plan_agents(config, game, references, bool(baselines or guests) or not game, here)
    if game and config.league.simulations and not problems:
        with references.collecting_errors("league.simulations"):
            agents = plan_search(agents, game, config.league.simulations)
    exploiter = plan_exploiter(config, game, references, here)
    mains = [agent for agent in agents if agent.role == "main"]
    if config.evolution and not problems:
        problems += evolution_problems(config.evolution, {agent.name: agent.settings for agent in mains})
    if config.until and game and not problems:
        searches = all(agent.simulations for agent in mains)
        problems += config.until.problems(game, {ANCHOR, *baselines, *guests}, searches)
    problems += _conflicts(config, agents)
    if game and not game.scalar and (needy := [agent.name for agent in agents if agent.mix.nash]):
        problems.append(f"{needy[0]} plays the Nash mixture, which needs {two_player_zero_sum(game)}")
    if game and config.lower_bound.always and game.side_count < game.players:
        problems.append(f"lower_bound.always: {game.name} has teams, whose gain is no bound on one seat's")
    if problems or game is None:
        many = len(problems) > 1
        heading = f"the configuration has {len(problems)} mistakes:" * many
        raise UserError(heading + "".join("\n  " * many + problem for problem in problems))
    main, *others = agents
    league: Document = {"baselines": list(baselines), "guests": list(guests), "mix": main.mix}
    league["simulations"] = config.league.simulations or None
    small = isinstance(game, Compiled) and game.small
    bound = config.lower_bound.budgeted(config.rounds * config.jobs * config.games_per_job, small)
    resolved = {
        "game": game.name,
        "generations": config.generations or (None if config.time else DEFAULT_GENERATIONS),
        "learner": main.learner_section(),
        "start": main.start_name,
        "agents": {agent.name: agent.section() for agent in others},
        "league": config.league.model_copy(update=league),
        "lower_bound": bound.model_copy(update={"learner": exploiter and exploiter.learner_section()}),
    }
    config = config.model_copy(update=resolved)
    stored = references.sources, references.borrowed, references.inherited(config)
    return Plan(name, config, game, agents, exploiter, baselines | guests, *stored)


def _conflicts(config: RunConfig, agents: list[AgentPlan]) -> Iterator[str]:
    cluster = config.cluster
    for key in ("learner_actors", "actor_gpus"):
        if getattr(cluster, key) and config.actors == 0:
            yield f"cluster.{key}: needs Ray, which actors=0 does without"
    if cluster.learner_gpus and not (cluster.learner_actors or any(a.is_remote(config) for a in agents)):
        yield "cluster.learner_gpus: is for learners in actors; add cluster.learner_actors=true"
    if (config.lag or 0) > config.rounds:
        yield f"lag: is {config.lag}, and cannot exceed the {config.rounds} rounds of a generation"


def _valid_part(document: Document) -> RunConfig:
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
