"""Runs whose Nash mixture the test chooses."""

from dataclasses import replace

from league.storage.records import NashMixture

WEIGHTS = [{"main-1": 0.25, "main-3": 0.75}, {"main-2": 0.5, "main-3": 0.5}]


def with_mixture(run, weights=WEIGHTS, generation=None, **fields):
    """Rewrites a record, by default the latest. Without `weights`, it is as an earlier release wrote it."""
    record = run.generations(1, generation)[-1]
    run.commit(replace(record, mixture=weights and NashMixture(weights, None), **fields), keep_states=1000)
    return run
