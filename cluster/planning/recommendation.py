"""From the arguments of `selfplay train` to those that suit a cluster."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from cluster.planning.choice import choose, setting_key
from cluster.planning.costs import Costs
from cluster.planning.measurement import measure
from cluster.planning.projection import Layout, Projection
from configs.agents import MAIN
from configs.documents import Document, override
from configs.plan import Plan, is_run
from configs.run_config import actor_range
from configs.sizing import plan_run
from games.errors import UserError
from league.settings import LeagueSettings
from league.storage.records import BOTTLENECKS
from league.storage.run import Run
from learners.learner import ShardSettings

_AGENT_KEYS = "jobs", "games_per_job", "learner.shards"  # as in `AgentLayout`


class Recommendation(NamedTuple):
    arguments: list[str]  # of `selfplay train`
    cpus: int
    usable_cpus: int  # a CPU for each actor, each shard and the driver
    costs: Costs
    layout: Layout
    projection: Projection
    trained: int | None  # the generations that the source has, if it is a run

    @property
    def remedy(self) -> str:
        takes_shards = any(own.most_shards > 1 for own in self.costs.agents.values())
        if self.projection.bottleneck == "learner" and not takes_shards:
            return "it takes no shards, so only a faster CPU would help"
        return BOTTLENECKS[self.projection.bottleneck]


def recommend(source: str | None, overrides: Sequence[str], cpus: int) -> Recommendation:
    plan, _ = plan_run(source, overrides, here=False)
    given = Layout.of(plan)
    # The parsed keys miss `lag=null`, and the written ones miss `league={rating_lag: 1}`.
    named = {each.partition("=")[0].strip() for each in overrides} | {*_keys(override({}, overrides)[0])}
    before, trained = _settings(plan, given), None
    # An agent takes from `main` what it leaves out.
    kept = named | {
        setting_key(name, key)
        for name, agent in given.agents.items()
        for key, own, main in zip(_AGENT_KEYS, agent, given.agents[MAIN], strict=True)
        if key in named and own == main
    }
    if source is not None and is_run(source):
        trained = _trained(plan, Run(source))
        kept |= before.keys() - {"actors"}
    for key in ("actor_gpus", "learner_gpus"):
        if getattr(plan.config.cluster, key):
            raise UserError(f"cluster.{key}: only CPUs are timed, so a run with GPUs cannot be planned")
    if "actors" in kept:  # of a range, as many as will be placed
        fewest, most = actor_range(plan.config.actors)
        given = replace(given, actors=max(fewest, min(most, cpus - given.learner_cpus)))
    costs = measure(plan)
    layout, projection = choose(costs, given, cpus, kept)
    after = _settings(plan, layout)
    # Sizes are always spelt out, or `train` would choose them anew; the rating's it would then leave alone.
    standard = LeagueSettings()
    settings = {
        f"league.{key}": value
        for key, value in plan.config.league
        if f"league.{key}" in plan.chosen and value != getattr(standard, key)
    }
    for key, value in after.items() if trained is None else [("actors", layout.actors)]:
        inherited = key.endswith(".shards") and after.get("learner.shards") != before.get("learner.shards")
        if value != before[key] or inherited or not key.endswith(("lag", "shards")):
            settings[key] = value
    added = [f"{key}={value}" for key, value in settings.items() if key not in named]
    usable = min(cpus, max(1 + layout.actors + layout.learner_cpus, round(projection.busy_cpus)))
    arguments = [*([source] if source else []), *overrides, *added]
    return Recommendation(arguments, cpus, usable, costs, layout, projection, trained)


def _settings(plan: Plan, layout: Layout) -> dict[str, Any]:
    settings = {
        "actors": layout.actors,
        "rounds": layout.rounds,
        "lag": layout.lag,
        "league.rating_lag": layout.rating_lag,
    }
    for agent in plan.agents:
        keys = _AGENT_KEYS if isinstance(agent.settings, ShardSettings) else _AGENT_KEYS[:2]
        values = zip(keys, layout.agents[agent.name], strict=False)
        settings |= {setting_key(agent.name, key): value for key, value in values}
    return settings


def _keys(document: Document) -> Iterator[str]:
    for key, value in document.items():
        yield from (f"{key}.{inner}" for inner in _keys(value)) if isinstance(value, dict) else [key]


def _trained(plan: Plan, run: Run) -> int:
    """Its generations so far, if the plan can resume it."""
    old, new = run.manifest().fixed_settings(), plan.manifest().fixed_settings()
    if changed := [key for key in old | new if old.get(key) != new.get(key)]:
        raise UserError(
            f"{run.location} cannot be resumed with another {', '.join(changed)}; "
            "plan a new run from its preset or file"
        )
    return run.count()
