"""A network of your own, for any neural learner:

    selfplay train kuhn-nfsp learner.network.module=examples/my_network.py:Residual:width=32,blocks=1

It maps float32 [batch, inputs] to [batch, outputs]. The learner masks illegal moves.
"""

from torch import nn


class Residual(nn.Module):
    def __init__(self, inputs, outputs, width: int = 64, blocks: int = 2):
        super().__init__()
        self.first = nn.Linear(inputs, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
            for _ in range(blocks)
        )
        self.last = nn.Sequential(nn.LayerNorm(width), nn.ReLU(), nn.Linear(width, outputs))

    def forward(self, observations):
        features = self.first(observations)
        for block in self.blocks:
            features = features + block(features)
        return self.last(features)
