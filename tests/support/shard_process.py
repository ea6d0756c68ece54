"""One process of a group: `python -m tests.support.shard_process FOLDER RANK SIZE`. Rank 0 prints hashes."""

import json
import os
import sys
from pathlib import Path

from games import load_game
from learners.catalogue import find_learner
from learners.common import shards
from learners.common.process_group import ProcessGroup
from tests.support.sparring import Sparring, build
from tests.support.waiting import until

SHARDS, SMALL = 5, {"hidden": [9]}
OWN = {"module": f"{Path(__file__).parents[2] / 'examples/my_network.py'}:Residual:width=8"}
NEURAL = {
    "alphazero": {"network": {"channels": 4, "conv_blocks": 1, **SMALL}, "simulations": 2, "batch_size": 33},
    "bootstrap": {"function": "network", "network": SMALL, "batch_size": 3},
    "deep_cfr": {"network": SMALL, "batch_size": 19},
    "dqn": {"network": OWN, "batch_size": 40},
    "nfsp": {"network": SMALL, "buffers": {"always": True, "batch_size": 21}},
    "ppo": {"network": SMALL, "batch_size": 16},
    "reinforce": {"network": {"hidden": [7]}},
    "rnad": {"network": SMALL, "batch_size": 17},
    "td": {"function": "network", "network": SMALL},
}


class Files:
    def __init__(self, folder):
        self.folder = Path(folder)

    def set(self, key, value):
        (self.folder / str(os.getpid())).write_bytes(value)
        (self.folder / str(os.getpid())).replace(self.folder / key.encode().hex())

    def get(self, key):
        until((self.folder / key.encode().hex()).exists)
        return (self.folder / key.encode().hex()).read_bytes()


def learners(count=SHARDS):
    game = load_game("tic_tac_toe")
    return {name: build(find_learner(name), game, shards=count, **own) for name, own in NEURAL.items()}


def trained(learner):
    Sparring(learner.game, 12).train(learner, 2)
    return learner.policy().freeze()


if __name__ == "__main__":
    rank, size, made, group = *map(int, sys.argv[2:]), learners(), ProcessGroup()
    group.connect("127.0.0.1", rank, size, Files(sys.argv[1]))
    shards.join(group)
    if rank:
        shards.serve()
    print(json.dumps({name: trained(learner).hash() for name, learner in made.items()}))
