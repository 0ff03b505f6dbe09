"""The learner's earlier snapshots, as opponents, and its teacher."""

import numpy as np
import torch
from torch import nn

from pubzoo.agents.loader import baseline
from pubzoo.agents.networks.modules import as_policy, cpu_copy, load_weights, memory_size, weights_of
from pubzoo.agents.policy import Policy
from pubzoo.envs.core.errors import BadInput
from pubzoo.train.config import SNAPSHOT, TrainConfig


class League:
    """The latest snapshots. `policy` plays one of them at a time."""

    def __init__(self, config: TrainConfig, net: nn.Module) -> None:
        if config.teacher == SNAPSHOT and memory_size(net):
            raise BadInput(f"a recurrent network cannot have teacher = {SNAPSHOT!r}")
        self._variant = config.variant()
        self.snapshots: list[dict[str, np.ndarray]] = []
        self.policy = as_policy(cpu_copy(net), self._variant)
        self._teachers: dict[str, Policy] = {}
        if any(config.imitation) and config.teacher != SNAPSHOT:
            self._teacher(config.teacher)

    def start(self, net: nn.Module) -> None:
        self.snapshots = self.snapshots or [weights_of(net)]

    def update(self, net: nn.Module, config: TrainConfig, updates: int) -> None:
        if (config.league_share or config.teacher == SNAPSHOT) and updates % config.snapshot_every == 0:
            self.snapshots = [*self.snapshots, weights_of(net)][-config.league_size :]
            self._teachers.pop(SNAPSHOT, None)

    def rotate(self, config: TrainConfig, rng: np.random.Generator) -> None:
        if config.league_share:
            load_weights(self.policy.net, self.snapshots[rng.integers(len(self.snapshots))], "a snapshot")

    def _teacher(self, name: str) -> Policy:
        if name not in self._teachers:
            snapshot = name == SNAPSHOT and as_policy(cpu_copy(self.policy.net, self.snapshots[-1]), self._variant)
            self._teachers[name] = snapshot or baseline(name, self._variant)
        return self._teachers[name]

    def teachers_probs(self, observations: torch.Tensor, masks: torch.Tensor, config: TrainConfig) -> torch.Tensor:
        probs = self._teacher(config.teacher).probabilities(observations.cpu().numpy(), masks.cpu().numpy())
        uniform = masks / masks.sum(1, keepdim=True)
        return torch.from_numpy(probs).to(uniform).lerp(uniform, config.teacher_noise)
