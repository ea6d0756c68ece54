"""The time and memory of exact results in the factored games.

Run `python -m benchmarks.factored [GAME ...] [--no-solve]`. Each game has a fresh process, and `solve` an
empty cache of equilibria.
"""

import argparse
import multiprocessing
import os
import tempfile
import time

import numpy as np
import psutil

from actors.players.plans import plan_of
from actors.rollouts.jobs import LocalPool
from games import load_game
from games.exact.factored import best_response, reach
from games.factorisation.form import factorisation_of
from league.evaluation.analysis import solve
from league.evaluation.factored import measure
from learners.gradients.ppo import Ppo

GAMES = "phantom_tic_tac_toe", "dark_hex", "liars_dice:dice=2,sides=5"
SMALL = {"phantom_tic_tac_toe": "phantom_tic_tac_toe:rows=2", "dark_hex": "dark_hex:rows=2"}


def network(game):
    return Ppo(
        game, Ppo.Settings(network={"hidden": [128, 128]}, device="cpu"), np.random.default_rng(0)
    ).policy()


def peak_gigabytes() -> float:
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if psutil.MACOS else 1024) / 1e9


def run(name: str, solving: bool) -> None:
    import torch

    torch.set_num_threads(1)
    small = load_game(SMALL.get(name, "liars_dice:sides=3"), 1)
    measure(small, [network(small)], LocalPool(small))  # loads the kernels
    game = load_game(name)
    form, player = factorisation_of(game), network(game)
    began = time.perf_counter()
    measure(game, [player], LocalPool(game))
    whole, plans = time.perf_counter() - began, [plan_of(form, player, seat) for seat in (0, 1)]
    began = time.perf_counter()
    for seat in (0, 1):
        best_response(form, 1 - seat, reach(form, seat, plans[seat]))
    responses, states = time.perf_counter() - began, sum(len(form.seat(s).treeplex.previous) for s in (0, 1))
    print(
        f"{name}: {states:,} information states; both best responses {responses:.2f} s (within 2); "
        f"a 128×128 network, set-up included, {whole:.1f} s (within 15); "
        f"peak {peak_gigabytes():.2f} GB with torch (under 1.5)"
    )
    if solving:
        del plans
        with tempfile.TemporaryDirectory() as os.environ["SELFPLAY_CACHE"]:
            began, solved = time.perf_counter(), solve(game, [])
        print(
            f"  solve: value {solved['value']:.5f}, gap {solved['gap']:.5f} (under 0.005), "
            f"{time.perf_counter() - began:.0f} s (within 600), peak {peak_gigabytes():.2f} GB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=GAMES)
    parser.add_argument("--no-solve", action="store_true")
    options = parser.parse_args()
    for name in options.games:
        process = multiprocessing.get_context("spawn").Process(target=run, args=(name, not options.no_solve))
        process.start()
        process.join()
        if process.exitcode:
            raise SystemExit(process.exitcode)


if __name__ == "__main__":
    main()
