"""Records stay in Ray's object store, on the node that played them, until their reader fetches them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from ray.exceptions import ObjectLostError, RayActorError

from actors.rollouts.jobs import Batch

LOST = ObjectLostError, RayActorError


class Stored(NamedTuple):
    """What a batch holds in place of its record."""

    reference: Any  # to the records of all the jobs in a call
    place: int


def with_records(batches: list[Batch], fetched: Mapping[Any, list[Any]]) -> list[Batch]:
    return [replace(batch, record=fetched[batch.record.reference][batch.record.place]) for batch in batches]
