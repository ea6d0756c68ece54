"""AlphaZero's speed in Connect Four: the search against its bare network, and two actors against one.

Run `python -m benchmarks.alphazero [search] [actors] [--run RUN]`, on a quiet machine. `search` is in CPU
time on one core, and `actors` in wall time on an embedded Ray. With `--run`, a finished run of
`connect-four-alphazero` is graded instead.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import repeat
from pathlib import Path

import numpy as np
import yaml

from actors.rollouts.jobs import Job, LocalPool, split
from benchmarks.graded_positions import REFERENCE
from cluster.distributed.pools import open_pool
from configs.run_config import ClusterSettings
from games import load_game
from games.game import Game
from league.evaluation.matches import Sampling, play_matches
from league.evaluation.wrong_moves import graded, wrong_move_share
from league.players import load_players
from learners.learner import Round
from learners.values.alphazero import AlphaZero

PRESET = yaml.safe_load(
    (Path(__file__).parents[1] / "configs/presets/connect-four-alphazero.yaml").read_text()
)
BATCH = PRESET["games_per_job"]
NETWORKS = {
    "the preset's": PRESET["learner"]["network"],
    "perceptron, 192 wide, 2 blocks": {"hidden": 192, "blocks": 2, "layer_norm": False},
    "five 32-channel convolutions": {"channels": 32, "conv_blocks": 2, "hidden": 32, "layer_norm": False},
}


def wrong_moves(player: str) -> float | None:
    """Its share of them on the reference positions, which no preset was tuned on."""
    game, _, [entrant] = load_players([player])
    return wrong_move_share(game, entrant.player, np.random.default_rng(0), REFERENCE)


def reached(run: Path | str) -> str:
    """The preset's three figures, for the last member of a finished run."""
    with_search, without = wrong_moves(f"{run}@latest:simulations=200"), wrong_moves(f"{run}@latest")
    game, _, entrants = load_players([f"{run}@latest:simulations=200", "minimax:depth=6"])
    searching, minimax = (entrant.player for entrant in entrants)
    [match] = play_matches(game, [(searching, minimax)], LocalPool(game), Sampling(400, games_per_job=400))
    low, high = match.score_interval
    return (
        f"wrong moves {with_search:.1%} with 200 simulations (at most 8%), "
        f"{without:.1%} without (at most 15%), "
        f"score {match.score:.1%}, from {low:.1%} to {high:.1%}, against minimax:depth=6 (at least 75%)"
    )


def learner(game: Game, **changes: object) -> AlphaZero:
    settings = {name: value for name, value in PRESET["learner"].items() if name != "name"}
    return AlphaZero(game, AlphaZero.Settings(**settings | changes), np.random.default_rng(0))


def seconds(work: Callable[[], object]) -> float:
    """Of CPU, for one call, once it is warm."""
    work()
    began, calls = time.process_time(), 0
    while (spent := time.process_time() - began) < 0.5:
        work()
        calls += 1
    return spent / calls


def search(game: Game) -> None:
    states, simulations = graded(game)[0][:BATCH], PRESET["learner"]["simulations"]
    print(f"{f'positions/s, {BATCH} at once':<44}{'network':>9}{'search':>9}  target 60%")
    for name, network in NETWORKS.items():
        member = learner(game, network=network).policy()
        for precision, rough in (("float32", False), ("bfloat16", True)):
            bare = BATCH / seconds(partial(member.outputs, game.observe(states), rough))
            searching = partial(member.search, game, states, simulations, bfloat16=rough)
            rate = searching().evaluated.sum() / seconds(searching)
            print(f"{f'{name}, {precision}':<44}{bare:>9,.0f}{rate:>9,.0f}  {rate / bare:.0%}", flush=True)
    taught, round = learner(game), Round(0, 0, 2 * BATCH, np.random.default_rng(0))
    played = jobs(game, 2)
    batches = [job.run(game) for job in played]
    playing, learning = (
        seconds(lambda: LocalPool(game).submit(played)),
        seconds(lambda: taught.update([batches], round)),
    )
    print(f"the preset takes {playing / learning:.1f} actor seconds for each of the learner's", flush=True)


def jobs(game: Game, count: int) -> list[Job]:
    """As in the preset's first round."""
    [request] = learner(game).requests(Round(0, 0, 2 * BATCH, np.random.default_rng(0)))
    return split(game, replace(request, games=count * BATCH), repeat(request.player), BATCH, (0,))


def actors(game: Game, count: int = 16) -> None:
    rates, work = [], jobs(game, count)
    for number in (1, 2):
        with open_pool(game, None, number, None, ClusterSettings()) as pool:
            pool.submit(work[: 2 * number]).result()  # loads torch and the kernels
            began = time.perf_counter()
            pool.submit(work).result()
            rates.append(count * BATCH / (time.perf_counter() - began))
    one, two = rates
    print(f"games/s: one actor {one:,.0f}, two {two:,.0f}: {two / one:.2f} times  target 1.7")


def main() -> None:
    parts = {"search": search, "actors": actors}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--run")
    options = parser.parse_args()
    if options.run:
        print(reached(options.run))
    for part in () if options.run else options.parts:
        parts[part](load_game("connect_four"))


if __name__ == "__main__":
    main()
