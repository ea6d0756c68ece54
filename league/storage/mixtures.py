"""A generation's Nash mixture as one file, which holds its members and so loads alone like any of them."""

import json

import numpy as np

from actors.players.member_mixture import MemberMixture
from games.common.hashing import digest
from league.storage.members import MemberFile
from league.storage.records import Generation, Member
from league.storage.run import Run

NASH = "nash"


def mixture_name(record: Generation) -> str:
    """If an agent called `nash` has a member of that name, a leading zero tells the two apart."""
    name = f"{NASH}-{record.generation}"
    return f"{NASH}-0{record.generation}" if any(m.name == name for m in record.members) else name


def mixture_file(run: Run, record: Generation) -> MemberFile:
    members, weights = _contents(run, record)
    files = [run.member(member) for member in members]
    mixture = MemberMixture(tuple(file.frozen for file in files), np.array(weights, np.float64))
    return MemberFile(mixture_name(record), mixture.freeze(), files[0].game, files[0].node_budget)


def mixture_hash(run: Run, record: Generation) -> str:
    """Equal for mixtures of the same members, with weights that differ by rounding alone. No file is read."""
    members, weights = _contents(run, record)
    return digest({}, json.dumps([[member.hash for member in members], np.round(weights, 9).tolist()]))


def _contents(run: Run, record: Generation) -> tuple[list[Member], list[list[float]]]:
    """The members, oldest first, and their weights by seat."""
    assert record.mixture
    names = record.mixture.members
    born = sorted({int(name.rpartition("-")[2]) for name in names})
    records = (record if n == record.generation else run.generations(n, n)[0] for n in born)
    members = [member for each in records for member in each.members if member.name in names]
    return members, record.mixture.weights_of([member.name for member in members])
