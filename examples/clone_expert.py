"""Clone a rule-based agent from a file of its games: python examples/clone_expert.py [GAMES] [EPOCHS]"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import torch
from torch import nn

import pubzoo

GAME, WIDTH, BATCH_SIZE = "four_pints", 256, 512


def read_choices(path: Path) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Observations [rows, features], masks [rows, actions] and actions [rows]. Forced moves teach nothing."""
    parts = []
    for batch in pq.ParquetFile(path).iter_batches(4096, columns=["observation", "mask", "action", "forced"]):
        chosen = ~np.asarray(batch["forced"])
        lists = (np.asarray(batch[name].flatten()).reshape(len(batch), -1) for name in ("observation", "mask"))
        parts.append([column[chosen] for column in (*lists, np.asarray(batch["action"]))])
    observations, masks, actions = (torch.from_numpy(np.concatenate(column)) for column in zip(*parts, strict=True))
    return observations, masks, actions.long()


class Clone(pubzoo.Mlp):
    """The trainer's own kind of network, so `pubzoo.export` takes it, and `pubzoo.learn(GAME, init=clone)` too."""

    def __init__(self, features: int, actions: int) -> None:
        super().__init__(features, actions, hidden=[WIDTH, WIDTH])


def main(games: int = 3000, epochs: int = 4) -> Clone:
    with tempfile.TemporaryDirectory() as folder:
        path = pubzoo.collect(GAME, agents="expert", games=games, out=Path(folder, "games.parquet"))
        observations, masks, actions = read_choices(path)

    torch.manual_seed(0)
    clone = Clone(observations.shape[1], masks.shape[1])
    optimizer = torch.optim.Adam(clone.parameters())
    batches = [rows for _ in range(epochs) for rows in torch.randperm(len(actions)).split(BATCH_SIZE)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.005, total_steps=len(batches))
    for rows in batches:
        logits, _ = clone(observations[rows])
        loss = nn.functional.cross_entropy(logits.masked_fill(~masks[rows], -torch.inf), actions[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()

    result = pubzoo.compare(GAME, clone.as_policy(temperature=0), against="expert", games=2 * games)
    low, high = result.win_rate_ci
    print(f"From {len(actions):,} choices, it wins {result.win_rate:.1%} ({low:.1%} to {high:.1%}); par is 25%")
    return clone


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
