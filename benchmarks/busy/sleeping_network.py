"""A user's network whose arithmetic is replaced by sleep: 3 ms a row, and 6 ms more on the way back.

Each sleep is noted in a file, so that the CPUs which it stands for can be counted from outside.
"""

import os
import random
import time
from pathlib import Path

from torch import nn

_spread = random.Random(os.getpid())


def work(seconds, log):
    seconds *= _spread.lognormvariate(-(0.15**2) / 2, 0.15)
    with Path(log).open("a") as file:
        print(time.time(), seconds, file=file)
    time.sleep(seconds)


class Sleeping(nn.Linear):
    def __init__(self, inputs, outputs, log: str):
        super().__init__(inputs, outputs)
        self.log = log

    def forward(self, observations):
        work(3e-3 * len(observations), self.log)
        outputs = super().forward(observations)
        if outputs.requires_grad:
            outputs.register_hook(lambda _: work(6e-3 * len(observations), self.log))
        return outputs
