"""`selfplay gtp`."""

import os
import sys
from contextlib import redirect_stdout

from cluster.serving.gtp.engine import Engine
from cluster.serving.gtp.protocol import responses
from cluster.serving.gtp.seating import Seating


def run_gtp(player: str, game: str | None, seed: int | None, node_budget: int | None) -> None:
    with os.fdopen(os.dup(1), "wb") as controller, redirect_stdout(sys.stderr):
        # For good, and by descriptor: a user's game may print from compiled code, or as the process exits.
        os.dup2(2, 1)
        engine = Engine(Seating.load(player, game, node_budget), seed)
        for response in responses(sys.stdin.buffer, engine.execute):
            controller.write(response.encode(errors="replace"))
            controller.flush()
