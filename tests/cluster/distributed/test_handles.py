import random

from cluster.distributed.playing.handles import Handle, PolicyCache


def test_an_actor_that_follows_its_shelf_has_each_jobs_players_in_bounded_memory():
    rng, cache, held, sent = random.Random(0), PolicyCache(), {}, 0
    handles = [Handle(n, n, rng.choice([1 << 10] * 30 + [100 << 20])) for n in range(100)]
    for _ in range(5000):
        pair = rng.choices(handles[: rng.choice([3, 100])], k=2)
        new, dropped = cache.update(pair)
        for version in dropped:
            del held[version]
        assert new == [version for version in dict.fromkeys(h.version for h in pair) if version not in held]
        held |= {version: handles[version].size for version in new}
        assert len(held) <= 64
        assert len(held) <= 2 or sum(held.values()) <= 128 << 20
        sent += len(new)
    assert sent < 5000
