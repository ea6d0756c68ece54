"""Makes games/builtin/connect_four_positions.csv, on which Connect Four members' wrong moves are counted.

Run `python -m benchmarks.graded_positions`; it needs the opening book. Each position comes from its own game
of random moves, in which nobody ever lets the other make a line. So the mover
cannot win at once, and some move is worse than another. None is a reference position or its mirror image.
"""

import csv
from pathlib import Path

import numpy as np

from games import load_game
from games.builtin.connect_four_solver import ConnectFourSolver, action_values
from games.game import Array, Game, States
from league.evaluation.wrong_moves import graded

POSITIONS = ConnectFourSolver.graded_positions
REFERENCE = Path(__file__).parents[1] / "tests/data/connect_four_positions.csv"
STAGES = {"opening": (4, 13), "middle": (14, 27), "end": (28, 36)}  # moves played
PER_STAGE = 600


def wins(game: Game, states: States) -> Array:
    """bool [batch]: whether the mover can win at once."""
    rows, moves, _ = game.moves(states)
    return np.bincount(rows, game.payoff(game.step(states[rows], moves)) != 0, len(states)) > 0


def quiet_line(game: Game, length: int, rng: np.random.Generator) -> list[int] | None:
    state, line = game.start(1), []
    for _ in range(length):
        moves = game.moves(state).moves
        after = game.step(state.repeat(len(moves), axis=0), moves)
        if not len(safe := np.flatnonzero(~wins(game, after))):
            return None
        pick = rng.choice(safe)
        state, line = after[[pick]], [*line, moves[pick]]
    return line


def board(game: Game, state: States) -> bytes:
    """The same for a position and its mirror image."""
    return min(image.tobytes() for image in game.observe(state)[0][game.symmetries().observations])


def main() -> None:
    game, rng = load_game("connect_four"), np.random.default_rng(0)
    seen = {board(game, state[None]) for state in graded(game, REFERENCE)[0]}
    rows: list[list[object]] = []
    for number, (stage, (fewest, most)) in enumerate(STAGES.items(), 1):
        while len(rows) < number * PER_STAGE:
            line = quiet_line(game, rng.integers(fewest, most + 1), rng)
            if line is None or board(game, state := game.replay(line)) in seen:
                continue
            seen.add(board(game, state))
            [values] = action_values(game, state)
            if len(set(values[np.isfinite(values)])) > 1:
                rows.append([stage, "".join(map(str, line)), *(int(v) if v > -2 else "" for v in values)])
    with POSITIONS.open("w", newline="") as file:
        header = ["stage", "moves", *(f"column_{column}" for column in range(game.actions))]
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


if __name__ == "__main__":
    main()
