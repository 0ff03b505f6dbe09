"""Train a GRU by self-play at 4 Pints: python examples/recurrent.py [SECONDS]

`network="gru"` is built in. This one shows what a recurrent network of your own needs.
"""

import sys

import torch
from torch import Tensor, nn

import pubzoo


class Recurrent(nn.Module):
    memory_size = 32  # pubzoo keeps so many numbers for each seat, and clears them for each game

    def __init__(self, features: int, actions: int, width: int = 128) -> None:
        super().__init__()
        self.encode = nn.Sequential(nn.Linear(features, width), nn.ReLU())
        self.cell = nn.GRUCell(width, self.memory_size)
        self.decide = nn.Sequential(nn.Linear(width + self.memory_size, width), nn.ReLU())
        self.logits, self.value = nn.Linear(width, actions), nn.Linear(width, 1)

    def forward(self, observations: Tensor, memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """One choice for each row. `memory` is [rows, memory_size], and the new memory is returned last."""
        seen = self.encode(observations)
        memory = self.cell(seen, memory)
        hidden = self.decide(torch.cat((seen, memory), 1))
        return self.logits(hidden), self.value(hidden).squeeze(1), memory


def main(seconds: float = 60, **settings: object) -> None:
    run = pubzoo.learn("four_pints", network=Recurrent, opponents=[], seconds=seconds, **settings)
    policy = pubzoo.load_run(run, network=Recurrent)
    print(f"It wins {pubzoo.compare('four_pints', policy, 'rulebook', games=2000).win_rate:.1%} against rulebook")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
