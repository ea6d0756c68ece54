"""What each preset's last member reaches, and in what time and memory, as a user runs it.

Run `python -m benchmarks.presets [PRESET ...] [--seeds 0 1 2] [--out DIR]`. Times are wall clock for the
whole command, with Ray and a fresh MLflow store, after one generation has filled the caches. Memory is the
peak proportional set size of all its processes.
"""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

TARGETS = {  # exploitability, or for a game too large for that, payoff against random; and seconds
    "tic-tac-toe": (0, 30),
    "kuhn-nfsp": (0.01, 45),
    "leduc-fsp": (0.08, 60),
    "leduc-nfsp": (0.06, 120),
    "leduc-xfp": (0.02, 30),
    "leduc-psro": (0.02, 60),
    "leduc-psro-learned": (0.2, 120),
    "leduc-mmd": (0.1, 180),
    "oshi-zumo-extragradient": (0.03, 60),
    "soccer-minimax-q": (0.01, 30),
    "phantom-tic-tac-toe-mmd": (0.5, 600),
}
SELFPLAY = [sys.executable, "-m", "cluster"]


def document(*arguments: object) -> dict:
    command = [*SELFPLAY, *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def timed(*arguments: object) -> tuple[float, float]:
    """Seconds, and gigabytes at the peak."""
    began, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [*SELFPLAY, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while True:
        with contextlib.suppress(psutil.TimeoutExpired):
            if code := process.wait(2):
                raise SystemExit(f"selfplay {arguments} exited with {code}")
            return time.perf_counter() - began, peak / 1e9
        with contextlib.suppress(psutil.Error):
            peak = max(peak, sum(each.memory_full_info().pss for each in [process, *process.children(True)]))


def measure(preset: str, seeds: list[int], out: Path) -> None:
    goal, allowed = TARGETS[preset]
    with tempfile.TemporaryDirectory() as scratch:
        document(
            "train", preset, "generations=1", "rounds=2", "actors=0", "mlflow.enabled=false", "--out", scratch
        )
    for seed in seeds:
        run = out / f"{preset}-{seed}"
        seconds, memory = timed(
            "train", preset, f"seed={seed}", f"mlflow.uri=sqlite:///{run}.db", "--out", run
        )
        status = document("status", run)
        last, split = status["generations"][-1], status["seconds_split"]
        if last["exploitability"] is None:
            sampled = document(
                "evaluate", f"{run}@latest", "--against", "random", "--games", 4000, "--actors", 0
            )
            result = sampled["opponents"][0]
            margin = result["payoff_high"] - result["payoff"]
            reached = f"payoff {result['payoff']:.3f} ± {margin:.3f} (at least {goal})"
        else:
            reached = f"exploitability {last['exploitability']:.4f} (at most {goal})"
        print(
            f"{preset:<24} seed {seed}  {reached}  {seconds:.1f} s (within {allowed})  {memory:.2f} GB  "
            f"{last['games']:,} games  saving {split['saving'] / sum(split.values()):.1%}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", default=list(TARGETS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--out", type=Path, help="a new folder, to keep the runs in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        out = (options.out or Path(scratch)).resolve()
        for preset in options.presets:
            measure(preset, options.seeds, out)
        run = out / f"{options.presets[0]}-{options.seeds[0]}"
        for arguments, allowed in ((["--help"], 0.5), (["status", run], 1.5), (["standings", run], 1.5)):
            seconds = sorted(timed(*arguments)[0] for _ in range(5))[2]
            print(f"selfplay {arguments[0]:<15} {seconds:.2f} s, the median of five (within {allowed})")


if __name__ == "__main__":
    main()
