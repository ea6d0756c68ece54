"""Plays an exported player with nothing of selfplay-league, Ray, MLflow or torch. Copy it into your product.

    selfplay export runs/mine --out player.onnx
    python examples/load_export.py player.onnx

Run as a script, it checks the file's own test vectors. ONNX needs numpy and onnxruntime; JSON needs nothing.
It never searches. To play an export of RUN:simulations=N at its full strength, use play_with_search.py.

A mixture, such as RUN@nash, draws one of its members for each game:

    member = draw_member(player, seat)                  # once, when the game starts
    player.probabilities({**position, "member": member})
"""

import json
import os
import random
import sys
from pathlib import Path


class Network:
    def __init__(self, path):
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        self.session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
        self.manual = json.loads(self.session.get_modelmeta().custom_metadata_map["selfplay"])

    def probabilities(self, position):
        """`position` has the `observation` and, for each action, whether it is `legal`."""
        inputs = {"observation": [position["observation"]], "legal": [position["legal"]]}
        if "weights" in self.manual:
            inputs["member"] = [position["member"]]
        return self.session.run(["probabilities"], inputs)[0][0].tolist()


class Table:
    def __init__(self, path):
        self.manual = json.loads(Path(path).read_text(encoding="utf-8"))

    def probabilities(self, position):
        """`position` has what is `legal`, and the `seat` and `key` or, in a large game, the `hash`."""
        table = self.manual["members"][position["member"]] if "weights" in self.manual else self.manual
        legal, noise = position["legal"], table.get("noise", 0)
        if "policy" in table:
            row = table["policy"][position["seat"]][position["key"]]
        else:
            row = table["hashed_policy"].get(position["hash"], {})
        weights = [row.get(str(action), 0) * allowed for action, allowed in enumerate(legal)]
        weights = weights if any(weights) else legal
        return [
            (1 - noise) * weight / sum(weights) + noise * allowed / sum(legal)
            for weight, allowed in zip(weights, legal, strict=True)
        ]


def load(path):
    return Network(path) if str(path).lower().endswith(".onnx") else Table(path)


def draw_member(player, seat, rng=random):
    """The `member` to keep for a whole game. A player that is not a mixture ignores it."""
    weights = player.manual["weights"][seat] if "weights" in player.manual else [1]
    return rng.choices(range(len(weights)), weights)[0]


if __name__ == "__main__":
    player = load(sys.argv[1])
    tests = player.manual["tests"]
    worst = max(
        abs(found - expected)
        for test in tests
        for found, expected in zip(player.probabilities(test), test["probabilities"], strict=True)
    )
    print(f"{player.manual['player']}: {len(tests)} test vectors, the largest difference is {worst:.1g}")
    sys.exit(worst > player.manual.get("tolerance", 1e-9))
