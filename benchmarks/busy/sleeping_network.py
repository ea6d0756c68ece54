"""A user's network whose arithmetic is replaced by sleep: 3 ms a row, and 6 ms more on the way back.

Each sleep is noted in a file, so that the CPUs which it stands for can be counted from outside.
"""

import functools
import os
import random
import time

from torch import nn

SPREAD = 0.05  # of one pass. Jobs vary far more, as their games do
_spread = random.Random(os.getpid())
opened = functools.cache(lambda log: os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT))


def work(seconds, log):
    seconds *= _spread.lognormvariate(-(SPREAD**2) / 2, SPREAD)
    os.write(opened(log), f"{time.time()} {seconds}\n".encode())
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
