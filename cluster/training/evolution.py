"""Population-based training (Jaderberg et al. 2017), with truncation selection.

Main agents are judged by games among themselves, and never by exploitability or the baselines, which
therefore stay independent measures of the result.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

import numpy as np

from actors.settings import Settings
from configs.agents import MAIN
from configs.evolution import EvolutionSettings, mutable_values, with_values
from league.storage.records import Fork, Generation, Replacement

Values = dict[str, dict[str, float]]  # by agent, then key of its learner


def select(
    rule: EvolutionSettings,
    fitness: Mapping[str, float],
    settings: Mapping[str, Settings],
    rng: np.random.Generator,
) -> list[Replacement]:
    """The weakest each copy one of the strongest. Both mappings are by agent, and of this moment."""
    ranked, count = sorted(fitness, key=fitness.__getitem__), max(1, int(rule.share * len(fitness)))
    pairs = [(weak, ranked[-1 - rng.integers(count)]) for weak in ranked[:count]]
    return [
        Replacement(weak, strong, _mutate(rule, settings[strong], rng), fitness[weak], fitness[strong])
        for weak, strong in pairs
        if fitness[weak] < fitness[strong]
    ]


def evolved_values(records: Iterable[Generation], forks: Sequence[Fork]) -> Values:
    """What the replacements so far have left. A setting that a later fork changed is the fork's."""
    values: Values = {}
    for record in records:
        for each in record.replacements:
            changed = [key for fork in forks if fork.generation >= record.generation for key in fork.changes]
            prefix = learner_prefix(each.agent)
            own = {key.removeprefix(prefix).partition(".")[0] for key in changed if key.startswith(prefix)}
            kept = {key: value for key, value in each.settings.items() if not own & {key, "name"}}
            values[each.agent] = values.get(each.agent, {}) | kept
    return values


def learner_prefix(agent: str) -> str:
    """Of the dotted keys of its learner's settings."""
    return "learner." if agent == MAIN else f"agents.{agent}.learner."


def _mutate(rule: EvolutionSettings, parent: Settings, rng: np.random.Generator) -> dict[str, float]:
    """A value that would leave its range stays as the parent's."""
    values = {key: value for key, value in mutable_values(parent).items() if key in rule.mutate}
    for key in rule.mutate:
        mutated = values | {key: values[key] * rule.factor ** int(rng.choice((-1, 1)))}
        with suppress(ValueError):
            with_values(parent, mutated)
            values = mutated
    return values
