"""The learner's earlier snapshots, as opponents."""

import numpy as np
from torch import nn

from pubzoo.agents.torch_networks import as_policy, frozen, load_weights, weights_of
from pubzoo.envs.variant import Variant


class League:
    """The latest snapshots. `policy` plays one of them at a time."""

    def __init__(self, size: int, net: nn.Module, variant: Variant) -> None:
        self.size = size
        self.snapshots: list[dict[str, np.ndarray]] = []
        self.policy = as_policy(frozen(net), variant)

    def add(self, net: nn.Module) -> None:
        self.snapshots = [*self.snapshots, weights_of(net)][-self.size :]

    def rotate(self, rng: np.random.Generator) -> None:
        load_weights(self.policy.net, self.snapshots[rng.integers(len(self.snapshots))], "a snapshot")
