"""How many moves `selfplay serve` answers, how soon, and in how much memory.

Run `python -m benchmarks.serving [RUN] [--requests 100000] [--clients 32]`. Without a run, it trains
`connect-four-alphazero` briefly. The clients are one more process on the same machine, and each request is
the whole list of moves of a position from a random game.
"""

import argparse
import asyncio
import json
import subprocess
import sys
import tempfile
import time

import aiohttp
import numpy as np
import psutil

from cluster import train
from games.validation.random_games import random_games
from league.players import load_players

BRIEFLY = {"generations": 1, "rounds": 2, "actors": 0, "mlflow.enabled": False, "league.rating_games": 2}
JSON = {"Content-Type": "application/json"}


def bodies(run: str) -> list[bytes]:
    game = load_players([run]).game
    return [
        json.dumps({"moves": moves[:ply].tolist()}).encode()
        for states, moves in random_games(game, 200)
        for ply in np.flatnonzero(game.turn(states) >= 0)
    ]


async def timed(session: aiohttp.ClientSession, path: str, body: bytes | None = None) -> float:
    began = time.perf_counter()
    async with session.request("POST" if body else "GET", path, data=body, headers=JSON) as response:
        await response.read()
        response.raise_for_status()
    return time.perf_counter() - began


async def load(session: aiohttp.ClientSession, asked: list[bytes], requests: int, clients: int) -> str:
    async def client(first: int) -> list[float]:
        return [
            await timed(session, "/v1/move", asked[n % len(asked)]) for n in range(first, requests, clients)
        ]

    began = time.perf_counter()
    seconds = np.concatenate(await asyncio.gather(*map(client, range(clients))))
    rate, (median, slow) = requests / (time.perf_counter() - began), 1e3 * np.percentile(seconds, [50, 99])
    return f"{rate:,.0f} moves/s (at least 500), median {median:.0f} ms, 99% within {slow:.0f} ms (150)"


async def measure(url: str, server: psutil.Process, asked: list[bytes], requests: int, clients: int) -> None:
    search = json.dumps({"player": "champion:seconds=3"}).encode()
    async with aiohttp.ClientSession(url) as session:
        await timed(session, "/v1/move", search)  # by its end, all has been loaded
        await load(session, asked, 1000, clients)
        for part in range(5):
            before = server.memory_info().rss / 1e6
            result = await load(session, asked, requests // 5, clients)
            print(f"part {part + 1} of 5: {result}; {before:.1f} to {server.memory_info().rss / 1e6:.1f} MB")
        searches, health = asyncio.gather(*(timed(session, "/v1/move", search) for _ in range(4))), []
        while not searches.done():
            health.append(await timed(session, "/healthz"))
            await asyncio.sleep(0.05)
        print(f"/healthz during {max(await searches):.0f} s of searches: at most {1e3 * max(health):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", nargs="?", help="whose champion can search")
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--clients", type=int, default=32)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run = options.run or train("connect-four-alphazero", out=scratch, **BRIEFLY)
        command = [sys.executable, "-m", "cluster", "serve", run, "--port", "0", "--levels", "0"]
        with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = server.stdout.readline().split()[1]
                asyncio.run(measure(url, server, bodies(run), options.requests, options.clients))
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
