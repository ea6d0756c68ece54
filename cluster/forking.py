"""Makes a fork: a new run that holds another's generations up to some point, and has other settings."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from actors.players.frozen import Storable
from cluster.training.agent import clock_of
from cluster.training.evolution import evolved_values, learner_prefix
from cluster.training.handover import hand_over
from cluster.training.stopping import is_spent, reached
from configs.evolution import mutable_values
from configs.plan import Plan, restore_plan
from games.errors import UserError
from league.rating.standings import Standings
from league.reporting.formatting import quoted
from league.storage.copying import copy_generations
from league.storage.formats import Damaged
from league.storage.records import UNFORKABLE, Fork, Generation, Manifest
from league.storage.run import Run, States

log = logging.getLogger("selfplay")


def fork(source: str, overrides: Sequence[str], run: Run) -> Plan:
    """Fill `run` from `RUN[@GENERATION]`, unless that has been done, and return the plan to train it by."""
    location, at, selector = source.rpartition("@")
    if not at or "/" in selector or Path(source).is_dir():
        location, selector = source, ""
    parent = Run(location)
    before = parent.manifest()
    stored = run.manifest() if run.exists() else None
    begun = stored.forks[-1] if stored and stored.forks and stored.forks[-1].id == before.id else None
    records = _history(parent, before, selector or (str(begun.generation) if begun else "latest"))
    if stored and not (begun and begun.generation == len(records)):
        raise UserError(f"{run.location} is another run; choose a new --out")
    keys = {override.partition("=")[0].strip() for override in overrides}
    plan = _extended(restore_plan(before, parent.borrowed, overrides), records, keys)
    if not stored or run.count() < len(records):
        _create(parent, before, records, plan, keys, run)
    return plan


def _history(parent: Run, manifest: Manifest, selector: str) -> list[Generation]:
    """The generations that the fork shares."""
    if not (records := parent.generations()):
        raise UserError(f"{parent.location} has no generation yet to fork")
    standings, first = Standings(records), manifest.forks[-1].generation if manifest.forks else 1
    champion = standings.champion() if selector == "champion" else None
    named = standings.generation | {"latest": len(records)}
    number = int(selector) if selector.isdecimal() else named.get(champion.name if champion else selector, 0)
    if not 1 <= number <= len(records):
        raise UserError(
            f"{parent.location} has no generation {selector!r}; choose one from 1 to {len(records)}, "
            "a member's name, latest or champion"
        )
    if number < first:
        raise UserError(
            f"generation {number} of {parent.location} was trained with the settings of "
            f"{manifest.forks[-1].location}; fork that run, or choose a generation from {first} on"
        )
    return records[:number]


def _extended(plan: Plan, records: list[Generation], keys: set[str]) -> Plan:
    """From the end of a run, and unless it is told otherwise, a fork trains for as long again.

    `keys` are the settings that it was given.
    """
    config, last = plan.config, records[-1]
    if config.generations and config.generations < last.generation and "generations" in keys:
        raise UserError(f"generations={config.generations} is less than the {last.generation} that it forks")
    if reached(config.until, Standings(records)) and not any(key.startswith("until") for key in keys):
        log.info("its parent has met `until`, so the fork goes on without it")
        config = config.model_copy(update={"until": None})
    if keys & {"generations", "time"} or not is_spent(config, last.generation, last.seconds):
        return replace(plan, config=config)
    longer = {
        "generations": config.generations and last.generation + config.generations,
        "time": config.time and last.seconds + config.time,
    }
    return replace(plan, config=config.model_copy(update=longer))


def _create(
    parent: Run, before: Manifest, records: list[Generation], plan: Plan, keys: set[str], run: Run
) -> None:
    manifest, number = plan.manifest(), len(records)
    changes = _set_back(before, records, plan, keys) | before.changes_to(manifest)
    if refused := sorted(UNFORKABLE & changes.keys()):
        raise UserError(
            f"a fork cannot change {' or '.join(refused)}. A new run can, and can take this one's policy "
            f"with start={quoted(f'{parent.location}@{number}')}"
        )
    states, clocks = _learners(parent, before, records, plan)
    if changes.keys() & {"lag", "rounds"}:  # the rounds in flight would be other ones
        states = {name: state for name, state in states.items() if "@" not in name}
    forks = [*before.forks, Fork(before.id, parent.location, number, changes, clocks)]
    with run.claim():
        run.save_borrowed(plan.borrowed)
        run.save_manifest(replace(manifest, opening_moves=before.opening_moves, forks=forks))
        lost = copy_generations(parent, records, states, run)
    if lost:
        log.warning("%d members have been thinned out or lost since, and are left out", len(lost))
    log.info("forked %s after generation %d and %s games", parent.location, number, f"{records[-1].games:,}")


def _set_back(
    before: Manifest, records: list[Generation], plan: Plan, keys: set[str]
) -> dict[str, tuple[Any, Any]]:
    """The `keys` that evolution has moved: giving one is a change, even with its first value."""
    evolved, changes = evolved_values(records, before.forks), {}
    for agent in plan.agents:
        given = mutable_values(agent.settings)
        for key, value in evolved.get(agent.name, {}).items():
            if any(f"{each}.".startswith(f"{learner_prefix(agent.name)}{key}.") for each in keys):
                changes[learner_prefix(agent.name) + key] = value, given.get(key)
    return changes


def _learners(
    parent: Run, before: Manifest, records: list[Generation], plan: Plan
) -> tuple[States, dict[str, tuple[int, int]]]:
    """The fork's first checkpoint, and the clock of each learner that carries on."""
    old, number, saved = restore_plan(before, parent.borrowed, here=False), len(records), States()
    with suppress(Damaged):
        saved = parent.states(number)
    frozen_at = {member.agent: record.generation for record in records for member in record.members}
    states, clocks, agents = States(), {}, {agent.name: agent for agent in old.agents}
    for agent in plan.agents:
        if (was := agents.get(name := agent.name)) is None:
            continue
        member = None if was.reset else _member(parent, records[-1], name)
        if was.role == "main" and member is None and name not in saved:
            raise UserError(
                f"{name}-{number} has been thinned out of {parent.location}, and its learner's state is gone "
                "too; choose a generation that `selfplay standings` still has a member of"
            )
        state, loss = hand_over(plan.game, was, agent, saved.get(name), member)
        if loss:
            log.warning("%s %s", name, loss)
        else:
            log.info("%s keeps its whole learner, with any optimiser and buffers", name)
            states |= {key: ahead for key, ahead in saved.items() if key.startswith(f"{name}@")}
        if state is not None:
            rounds, last_fork = old.config.rounds, before.forks[-1] if before.forks else None
            now = clock_of(was, rounds, frozen_at.get(name, 0), last_fork).at(
                number * rounds, was.round_games
            )
            states[name], clocks[name] = state, (now.rounds, now.games)
    return states, clocks


def _member(run: Run, record: Generation, agent: str) -> Storable | None:
    with suppress(Damaged):
        return next((run.member(m).frozen.to_player() for m in record.members if m.agent == agent), None)
    return None
