"""The rows that time `selfplay train`, as a user runs it."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

from benchmarks.peers.processes import CORES, Bench, Sighting
from benchmarks.peers.table import Figure, Line, rounded

_BUFFERED = "learner.buffers.always=true"
_PATIENCE = 45  # seconds that we get to reach a goal
_RANDOM_GAME = 21.3  # moves in a game of Connect Four between untrained players


class Shape(NamedTuple):
    """Of PPO's training, on both sides."""

    hidden: list[int]
    epochs: int
    minibatch: int


_LIGHT = Shape([128, 128], 1, 512)  # small, as suits a CPU
_HEAVY = Shape([512, 512], 20, 128)  # RLlib's self-play example


def nfsp(bench: Bench) -> Iterator[Line]:
    seconds = 20 if bench.quick else 300
    bench.call("open_spiel.nfsp", game="kuhn_poker", seconds=0, launched=0)  # fills the disk cache

    def peer(game: str, core: int) -> dict:
        return bench.call("open_spiel.nfsp", [core], game=game, seconds=seconds, launched=time.time())

    with ThreadPoolExecutor(len(CORES)) as threads:
        leduc, kuhn = threads.map(peer, ["leduc_poker", "kuhn_poker"], [CORES[0], CORES[-1]])

    work, theirs = "NFSP on Leduc, the whole loop", Figure(leduc["rate"])
    yield Line(work, "OpenSpiel", "games/s", theirs, _games_per_second(bench, 2, _BUFFERED))
    yield Line(f"{work}, from counts", "OpenSpiel", "games/s", theirs, _games_per_second(bench, None), 1000)
    for title, preset, reached in ("Leduc", "leduc-nfsp", leduc), ("Kuhn", "kuhn-nfsp", kuhn):
        goal, theirs = reached["exploitability"], Figure(seconds, _games(reached["games"]))
        work = f"NFSP on {title}, time to {goal:.3g}"
        yield Line(work, "OpenSpiel", "s", theirs, _time_to(bench, goal, 2, preset, _BUFFERED))
        yield Line(f"{work}, from counts", "OpenSpiel", "s", theirs, _time_to(bench, goal, None, preset), 20)


def sampled(bench: Bench) -> Iterator[Line]:
    goal = 0.5 if bench.quick else 0.05
    peer = bench.call("open_spiel.mccfr", CORES[-1:], goal=goal, seconds=180)
    theirs = Figure(peer["seconds"], _games(peer["games"]), peer["exploitability"] > goal)
    work = f"Sampled learning on Leduc, time to {goal}"
    yield Line(work, "OpenSpiel C++ MCCFR", "s", theirs, _time_to(bench, goal, None, "leduc-fsp"), 2)


def ppo(bench: Bench) -> Iterator[Line]:
    moves = _batch(bench)
    shapes = [_LIGHT._asdict() | {"iterations": 3}, _HEAVY._asdict() | {"iterations": 1}]
    rates = bench.call("rllib.self_play", CORES, moves=moves, shapes=shapes)
    for shape, rounds, theirs in zip((_LIGHT, _HEAVY), (40, 1), rates, strict=True):
        epochs = f"{shape.epochs} epoch" + "s" * (shape.epochs > 1)
        work = f"PPO self-play on Connect Four, {'×'.join(map(str, shape.hidden))}, {epochs}"
        yield Line(
            work, "RLlib", "moves/s", Figure(theirs), _moves_per_second(bench, shape, moves, rounds), 40
        )


def _time_to(bench: Bench, goal: float, rounds: int | None, *settings: str) -> Figure:
    def reached(sighting: Sighting) -> bool:
        return sighting.generation.members[0].exploitability <= goal

    last = bench.train(
        *settings, rounds=rounds, until=lambda seen: reached(seen[-1]) or seen[-1].seconds > _PATIENCE
    ).sightings[-1]
    return Figure(last.seconds, _games(last.generation.games), not reached(last))


def _games_per_second(bench: Bench, rounds: int | None, *settings: str) -> Figure:
    """From the end of the second generation on, since Ray starts after the first."""
    span = 1 if bench.quick else 10

    def enough(seen: list[Sighting]) -> bool:
        return len(seen) > 2 and seen[-1].seconds > seen[1].seconds + span

    _, first, *_, last = bench.train("leduc-nfsp", *settings, rounds=rounds, until=enough).sightings
    return Figure((last.generation.games - first.generation.games) / (last.seconds - first.seconds))


def _moves_per_second(bench: Bench, shape: Shape, moves: int, rounds: int) -> Figure:
    """From the end of the first generation on. A run counts games, so its members' games give the length."""
    run, seen = bench.train(
        "game=connect_four",
        "jobs=1",  # the learner is the slower, so a second job would only halve the network's batches
        f"games_per_job={round(moves / _RANDOM_GAME)}",
        "league.mix={self: 1}",
        "league.baselines=random",
        "learner.name=ppo",
        f"learner.network.hidden={shape.hidden}",
        "learner.network.layer_norm=false",
        f"learner.epochs={shape.epochs}",
        f"learner.batch_size={shape.minibatch}",
        "learner.learning_rate=5e-5",
        "learner.value_rate=5e-5",
        rounds=rounds,
        until=lambda seen: len(seen) == 3,
    )
    lengths = bench.call("ours.game_lengths", run=str(run), game="connect_four", games=2000)[: len(seen)]
    games = seen[0].generation.games  # in every generation
    played = sum(games * (before + after) / 2 for before, after in pairwise(lengths))
    batch = played / (len(seen) - 1) / rounds
    return Figure(played / (seen[-1].seconds - seen[0].seconds), f"batches of {rounded(batch)}")


def _batch(bench: Bench) -> int:
    """PPO's, in moves. RLlib's default is 4,000."""
    return 512 if bench.quick else 4000


def _games(count: int) -> str:
    return f"{rounded(count)} games"
