"""Copies a run's first generations into another run."""

from collections.abc import Sequence
from dataclasses import replace

from league.storage.formats import Damaged
from league.storage.records import Generation
from league.storage.run import Run, States


def copy_generations(source: Run, records: Sequence[Generation], states: States, target: Run) -> list[str]:
    """Returns the members that were active then, and whose files have gone since. They count as thinned.

    The records go last and in order, so a copy that is cut short can be told, and repeated.
    """
    # Rounds in flight, and a rating that lags, may still meet those whom the last two thinned.
    long_gone = {name for record in records[:-2] for name in record.thinned}
    thinned, lost = {name for record in records for name in record.thinned}, set[str]()
    for member in (member for record in records for member in record.members):
        if member.name not in long_gone:
            try:
                target.save_member(source.member(member))
            except Damaged:
                lost.add(member.name)
    target.stage(len(records), [], states)
    for record in records:
        gone = [member.name for member in record.members if member.name in lost]
        target.save_record(
            replace(record, thinned=[name for name in record.thinned if name not in lost] + gone)
        )
    return sorted(lost - thinned)
