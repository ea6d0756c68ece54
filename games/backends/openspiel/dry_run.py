"""A script that plays the OpenSpiel game on its standard input once, in bounded memory and time.

It looks only for crashes and sheer size. Ordinary errors are reported by the process that goes on to load it.
"""

import random
import resource
import sys
from contextlib import suppress

TOO_LARGE = 3  # the exit status
MAX_BYTES = 4 << 30
MAX_ACTIONS = 1 << 26  # as for any rules; importing that limit would import numpy
MAX_LEGAL_MOVES = 20_000_000  # summed over the positions of one game
MAX_SECONDS = 30  # of CPU time
_MOVES = 10_000


def _excess(name: str) -> str | None:
    import pyspiel

    with suppress(ValueError):  # macOS may refuse
        resource.setrlimit(resource.RLIMIT_AS, (MAX_BYTES, MAX_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS + 1))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    rng, listed = random.Random(0), 0
    try:
        game = pyspiel.load_game(name)
        if not 0 <= game.num_distinct_actions() <= MAX_ACTIONS:  # it may overflow
            return f"it has over {MAX_ACTIONS:,} actions"
        state = game.new_initial_state()
        for _ in range(_MOVES):
            if state.is_terminal():
                break
            joint = state.is_simultaneous_node()
            seats = range(game.num_players())
            legal = [state.legal_actions(seat) for seat in seats] if joint else [state.legal_actions()]
            if (listed := listed + sum(map(len, legal))) > MAX_LEGAL_MOVES:
                return f"the positions of one random game have over {MAX_LEGAL_MOVES:,} legal moves in all"
            moves = [rng.choice(own) for own in legal]
            state.apply_actions(moves) if joint else state.apply_action(*moves)
    except MemoryError:
        return f"one game needs over {MAX_BYTES >> 30} GB of memory"
    return None


if __name__ == "__main__" and (excess := _excess(sys.stdin.buffer.read().decode())):
    print(excess)
    sys.exit(TOO_LARGE)
