"""Train a network of your own design at 4 Pints: python examples/own_network.py [SECONDS]"""

import sys

from torch import Tensor, nn

import pubzoo


class Residual(nn.Module):
    def __init__(self, features: int, actions: int, width: int = 96) -> None:
        super().__init__()
        self.embed = nn.Linear(features, width)
        self.block = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width))
        self.logits, self.value = nn.Linear(width, actions), nn.Linear(width, 1)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """From [rows, features] to logits [rows, actions] and values [rows]. The trainer applies the mask."""
        hidden = self.embed(observations).relu()
        hidden = hidden + self.block(hidden)
        return self.logits(hidden), self.value(hidden).squeeze(1)


def main(seconds: float = 60, **settings: object) -> None:
    run = pubzoo.learn("four_pints", network=Residual, seconds=seconds, **settings)
    policy = pubzoo.load_run(run, network=Residual)  # the file holds only weights, so name the class again
    print(f"It wins {pubzoo.compare('four_pints', policy, 'rulebook', games=2000).win_rate:.1%} against rulebook")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
