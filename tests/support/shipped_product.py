"""A product that has only an export: no Ray, MLflow, torch or selfplay-league can be imported here.

Standard input has a list of [file, positions], and standard output gets their probabilities. A position
that is a list of moves is Connect Four's, and is encoded by what the export says of itself.
"""

import json
import re
import runpy
import sys
from importlib.abc import MetaPathFinder
from pathlib import Path

ABSENT = {
    "ray",
    "mlflow",
    "torch",
    "numba",
    "onnx",
    "actors",
    "cluster",
    "configs",
    "games",
    "league",
    "learners",
}


class Absent(MetaPathFinder):
    def find_spec(self, name, path, target=None):
        if name.partition(".")[0] in ABSENT:
            raise ModuleNotFoundError(name)


def connect_four(manual, moves):
    rows, columns = map(int, re.search(r"(\d+) rows and (\d+) columns", manual["action_order"]).groups())
    owners = {}
    for number, column in enumerate(moves):
        row = max(row for row in range(rows) if row * columns + column not in owners)
        owners[row * columns + column] = number % 2
    position, mover = {"legal": [column not in owners for column in range(columns)]}, len(moves) % 2
    if "hash" in manual["encoding"]:
        words = [sum(1 << cell for cell in owners if owners[cell] == seat) for seat in (0, 1)]
        return {**position, "hash": mix([*words, mover], manual["encoding"]["hash"])}
    observation = [0.0] * manual["encoding"]["size"]
    for field in manual["encoding"]["fields"]:
        seat = {"mover": mover, "opponent": 1 - mover}[re.search(r"stone of the (\w+)", field["meaning"])[1]]
        for cell in range(field["size"]):
            observation[field["start"] + cell] = float(owners.get(cell) == seat)
    return {**position, "observation": observation}


def mix(words, recipe):
    added, first, second = (int(number, 16) for number in re.findall(r"0x\w+", recipe))
    shifts, h = [int(number) for number in re.findall(r">> (\d+)", recipe)], 0
    for word in words:
        h = ((h ^ word) + added) % 2**64
        h = (h ^ h >> shifts[0]) * first % 2**64
        h = (h ^ h >> shifts[1]) * second % 2**64
        h ^= h >> shifts[2]
    return f"{h:016x}"


if __name__ == "__main__":
    sys.meta_path.insert(0, Absent())
    load = runpy.run_path(Path(__file__).parents[2] / "examples/load_export.py")["load"]
    answers = []
    for file, positions in json.load(sys.stdin):
        player = load(file)
        encoded = (connect_four(player.manual, p) if isinstance(p, list) else p for p in positions)
        answers.append([player.probabilities(position) for position in encoded])
    print(json.dumps(answers))
