"""What each preset's last member reaches, and in what time and memory, as a user runs it.

Run `python -m benchmarks.presets [PRESET ...] [--seeds 11 12 13] [--timed 1] [--out DIR]`. Times are wall
clock for the whole command, with Ray and a fresh MLflow store, after one generation has filled the caches.
Memory is the peak proportional set size of all its processes, and single processes' resident size. Seeds
that are not timed run side by side with actors=0, which gives the same members.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

import psutil

WARM_UP = "generations=1", "rounds=2", "actors=0", "league.rating_games=2", "mlflow.enabled=false"
SHORT = "--opening-moves", 2  # as when the targets were set; minimax varies its play by itself
GNU_GO = "--mode gtp --level 10 --chinese-rules --capture-all-dead --positional-superko --seed 1"
SELFPLAY = [sys.executable, "-m", "cluster"]


def document(*arguments: object) -> dict:
    command = [*SELFPLAY, *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def timed(*arguments: object) -> tuple[float, list[float]]:
    """Seconds, and the peak gigabytes of all processes, of the driver, and of the largest other one."""
    began, peaks = time.perf_counter(), [0, 0, 0]
    process = psutil.Popen(
        [*SELFPLAY, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while True:
        with contextlib.suppress(psutil.TimeoutExpired):
            if code := process.wait(2):
                raise SystemExit(f"selfplay {arguments} exited with {code}")
            return time.perf_counter() - began, [peak / 1e9 for peak in peaks]
        with contextlib.suppress(psutil.Error):
            driver, *others = (each.memory_full_info() for each in [process, *process.children(True)])
            largest = max((each.rss for each in others), default=0)
            now = driver.pss + sum(each.pss for each in others), driver.rss, largest
            peaks = list(map(max, peaks, now))


def last_member(run: Path) -> dict:
    return document("status", run)["generations"][-1]


def exploitability(run: Path, aim: float | None = None) -> str:
    return f"exploitability {last_member(run)['exploitability']:.4f}" + f" (at most {aim})" * (
        aim is not None
    )


def nash_conv(run: Path, aim: float) -> str:
    return f"NashConv {document('evaluate', f'{run}@latest')['nash_conv']:.4f} (at most {aim})"


def wins_by_seat(run: Path, aim: float) -> str:
    options = "--against", "random", "--games", 2000, "--actors", 0
    [result] = document("evaluate", f"{run}@latest", *options)["opponents"]
    shares = " and ".join(f"{seat['win']:.1%}" for seat in result["seats"])
    return f"wins {shares} against random (at least {aim:.0%} in each seat)"


def mixture(run: Path, aim: float) -> str:
    return f"Nash mixture's exploitability {last_member(run)['mixture_exploitability']:.4f} (at most {aim})"


def against(
    run: Path,
    opponent: str,
    figure: str,
    games: int,
    aim: float | None = None,
    flags: tuple = (),
    search: str = "",
) -> str:
    options = "--against", opponent, "--games", games, "--actors", 2 if search else 0, *flags
    [result] = document("evaluate", f"{run}@latest{search}", *options)["opponents"]
    interval = f"from {result[f'{figure}_low']:.3f} to {result[f'{figure}_high']:.3f}"
    return f"{figure} {result[figure]:.3f}, {interval}, against {opponent}" + f" (at least {aim})" * bool(aim)


def in_2048(run: Path, aim: str) -> str:
    last = last_member(run)
    times, tile = last["score"] / last["measures"]["score_random"], last["measures"]["tile_2048"]
    return f"score {last['score']:,.0f}, {times:.1f} times random's, the 2048 tile in {tile:.1%} ({aim})"


def against_grhino(run: Path) -> str:
    """It takes about ten minutes of CPU, nearly all of them the engine's at level 4."""
    lines = []
    for simulations, level, games, aim in (400, 3, 200, 0.9), (1600, 4, 40, 0.85):
        engine, flags = f"gtp:/usr/games/gtp-rhino -l {level} -b 0", ("--opening-moves", 4)
        score = against(run, engine, "score", games, aim, flags, f":simulations={simulations}")
        lines.append(f"with {simulations} simulations, {score}")
    return "; ".join(lines)


def against_gnu_go(run: Path) -> str:
    """It takes about 25 minutes of CPU, most of them the engine's."""
    engine, flags = f"gtp:/usr/games/gnugo {GNU_GO}", ("--opening-moves", 4)
    return "with 400 simulations, " + against(run, engine, "score", 100, 0.5, flags, ":simulations=400")


def alphazero(run: Path) -> str:
    from benchmarks.alphazero import reached

    return reached(run)


def wrong_moves(run: Path, simulations: int, aim: float) -> str:
    from benchmarks.alphazero import wrong_moves

    searching, bare = (wrong_moves(f"{run}@latest:simulations={count}") for count in (simulations, 0))
    return (
        f"wrong moves {searching:.2%} with {simulations} simulations (at most {aim:.1%}), {bare:.1%} without"
    )


TARGETS: dict[str, tuple[Callable[[Path], str], int | None]] = {  # what it reaches, and the seconds allowed
    "tic-tac-toe": (partial(exploitability, aim=0), 30),
    "tic-tac-toe-td": (partial(exploitability, aim=0), 30),
    "kuhn-nfsp": (partial(exploitability, aim=0.01), 45),
    "leduc-fsp": (partial(exploitability, aim=0.08), 60),
    "leduc-nfsp": (partial(exploitability, aim=0.02), 60),
    "leduc-xfp": (partial(exploitability, aim=0.02), 30),
    "leduc-psro": (partial(exploitability, aim=0.02), 60),
    "leduc-psro-learned": (partial(exploitability, aim=0.2), 120),
    "leduc-mmd": (partial(exploitability, aim=0.1), 180),
    "leduc-mccfr": (partial(exploitability, aim=0.05), 30),
    "leduc-deep-cfr": (partial(exploitability, aim=0.1), None),
    "leduc-rnad": (partial(exploitability, aim=0.05), 180),
    "leduc-league": (partial(mixture, aim=0.07), 180),
    "goofspiel-league": (partial(mixture, aim=0.1), 180),
    "oshi-zumo-extragradient": (partial(exploitability, aim=0.03), 60),
    "soccer-minimax-q": (partial(exploitability, aim=0.01), 30),
    "phantom-tic-tac-toe-mmd": (partial(exploitability, aim=0.15), 600),
    "dark-hex-mmd": (partial(exploitability, aim=0.2), 600),
    "connect-four-treestrap": (
        partial(against, opponent="minimax:depth=4", figure="score", games=400, aim=0.7, flags=SHORT),
        300,
    ),
    "connect-four-league": (
        partial(against, opponent="minimax:depth=2", figure="score", games=1000, aim=0.75, flags=SHORT),
        600,
    ),
    "connect-four-alphazero": (alphazero, 1200),
    "connect-four-strong": (partial(wrong_moves, simulations=600, aim=0.015), 2400),
    "othello-alphazero": (against_grhino, 1200),
    "go-9-alphazero": (against_gnu_go, 3600),
    "kuhn-3-fsp": (partial(nash_conv, aim=0.05), 60),
    "hearts-ppo": (partial(against, opponent="random", figure="payoff", games=2000), 600),
    "pettingzoo-connect-four": (partial(wins_by_seat, aim=0.9), 300),
    "2048-dqn": (partial(in_2048, aim="at least 3 times"), 600),
    "2048-td": (partial(in_2048, aim="at least 97%"), 180),
}


def report(preset: str, seed: int, run: Path, cost: str = "") -> None:
    games = last_member(run)["games"]
    print(
        f"{preset:<24} seed {seed}  {TARGETS[preset][0](run)}  {games:,} games  {cost}".rstrip(), flush=True
    )


def time_whole(preset: str, seed: int, run: Path) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        document("train", preset, *WARM_UP, "--out", scratch)
    seconds, peaks = timed("train", preset, f"seed={seed}", f"mlflow.uri=sqlite:///{run}.db", "--out", run)
    memory = "{:.2f} GB, driver {:.2f} (under 3), actor {:.2f} (under 1)".format(*peaks)
    return f"{seconds:.1f} s (within {TARGETS[preset][1]})  {memory}"


def finish(preset: str, seed: int, run: Path, cost: str = "") -> None:
    if not cost:
        document("train", preset, f"seed={seed}", "actors=0", "mlflow.enabled=false", "--out", run)
    report(preset, seed, run, cost)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", default=list(TARGETS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[11, 12, 13], help="none was tuned on")
    parser.add_argument("--timed", type=int, default=1, help="how many of the seeds are timed")
    parser.add_argument("--out", type=Path, help="a new folder, to keep the runs in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        out = (options.out or Path(scratch)).resolve()
        costs = {}
        for preset, seed in product(options.presets, options.seeds[: options.timed]):
            costs[preset, seed] = time_whole(preset, seed, out / f"{preset}-{seed}")
            print(f"{preset:<24} seed {seed}  {costs[preset, seed]}", file=sys.stderr, flush=True)
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            work = [
                threads.submit(finish, preset, seed, out / f"{preset}-{seed}", costs.get((preset, seed), ""))
                for preset, seed in product(options.presets, options.seeds)
            ]
        for each in work:
            each.result()
        run = out / f"{options.presets[0]}-{options.seeds[0]}"
        for arguments in ["--help"], ["status", run], ["standings", run]:
            seconds = sorted(timed(*arguments)[0] for _ in range(5))[2]
            print(f"selfplay {arguments[0]:<15} {seconds:.2f} s, the median of five (within 0.5)")


if __name__ == "__main__":
    main()
