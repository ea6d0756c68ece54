"""Records of a large league, invented rather than trained, on top of a real run's."""

from dataclasses import replace

import numpy as np

from league.rating.elo import Z95
from league.storage.records import LowerBound, Member, NashMixture, Pairing

ROLES = {"main": "main", "hunter": "main_exploiter", "raider": "league_exploiter"}


def invent(run, generations, roles=ROLES, baselines=("random", "minimax:noise=0.25", "minimax"), panel=8):
    """Results are sampled, exploiters are frozen every third generation, and no member has a file.

    They are all more exploitable than any real member, so the champion can still be played.
    """
    rng, last = np.random.default_rng(0), run.generations()[-1]
    strengths = dict(zip(baselines, np.linspace(0, 4, len(baselines)), strict=True))
    past = list(last.members)
    for number in range(last.generation + 1, generations + 1):
        members, pairings = [], []
        for agent, role in roles.items():
            if role != "main" and number % 3:
                continue
            member = _member(agent, role, number, rng)
            strengths[member.hash] = 4 * (1 - number**-0.5) - (role != "main") + rng.normal(0, 0.1)
            for rival in [*baselines, *(earlier.hash for earlier in past[-16:])]:
                lead = strengths[member.hash] - strengths.get(rival, 1) + rng.normal(0, 0.3)
                score = rng.binomial(400, 1 / (1 + np.exp(-lead))) / 400
                result = score, 400, score * (1 - score) / 400, score, 0, 1 - score, 2 * score - 1
                margin = Z95 * np.sqrt(result[2])
                interval = max(0.0, score - margin), min(1.0, score + margin)
                pairings.append(Pairing(member.hash, rival, *result, interval, games=400))
            members.append(member)
            past.append(member)
        opponents = [*roles, *baselines, *(member.name for member in past[:-3][-30:])]
        met = {agent: {name: 100 * int(rng.integers(1, 9)) for name in opponents} for agent in roles}
        weights = rng.dirichlet(np.full(len(past[-panel:]), 0.5)).tolist()
        nash = {member.hash: weight for member, weight in zip(past[-panel:], weights, strict=True)}
        fields = {"members": members, "pairings": pairings, "met": met, "nash": nash}
        record = replace(last, generation=number, games=number * last.games, **fields)
        run.commit(record, keep_states=generations + 1)
    return run


def _member(agent, role, number, rng):
    exploitability = 5 + 20 / number + rng.random() + 5 * (role != "main")
    bound = LowerBound(0.8 * exploitability, 0.9 * exploitability, 50_000, 2000, None, None)
    return Member(
        f"{agent}-{number}",
        agent,
        rng.bytes(32).hex(),
        elo=float(number),
        exploitability=exploitability,
        score=None,
        metrics={"return": rng.random()},
        role=role,
        measures={"wrong_moves": 1 / (1 + number)},
        lower_bound=bound if role == "main" and number % 5 == 0 else None,
    )


def evolve(run, replacements, mixtures=None):
    """Add to a run's records, by generation, replacements and the exploitability of a mixture of two."""
    for record in run.generations():
        number, mixture = record.generation, None
        if number in (mixtures or {}):
            mixture = NashMixture(
                [{"main-1": 0.25, f"main-{number}": 0.75}, {"main-1": 1.0}], mixtures[number]
            )
        changed = replace(record, mixture=mixture, replacements=replacements.get(number, []))
        run.commit(changed, keep_states=number + 1)
    return run
