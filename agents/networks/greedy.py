"""The greedy form of a policy, which always plays its likeliest move."""

import copy

import numpy as np

from pubzoo.agents.networks.policy_file import header_of
from pubzoo.agents.policy import MemoryPolicy, Policy, Turns
from pubzoo.envs.core.records import Doubles, Floats, Mask

GREEDY = "greedy"


def _likeliest(probs: Doubles, masks: Mask) -> Doubles:
    """What is no sound answer is passed on as it is, for the checks to name."""
    probs = np.asarray(probs)
    if probs.shape != np.shape(masks) or not np.isfinite(probs).all():
        return probs
    return np.eye(probs.shape[1])[probs.argmax(1)] * probs.any(1, keepdims=True)


class Greedy(Policy):
    def __init__(self, policy: Policy) -> None:
        self.policy = policy

    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        return _likeliest(self.policy.probabilities(observations, masks), masks)


class GreedyWithMemory(MemoryPolicy):
    def __init__(self, policy: MemoryPolicy) -> None:
        self.policy = policy

    def allocate(self, tables: int, players: int, rng: np.random.Generator) -> None:
        self.policy = copy.copy(self.policy)
        self.policy.allocate(tables, players, rng)

    def probabilities_at(self, observations: Floats, masks: Mask, turns: Turns) -> Doubles:
        return _likeliest(self.policy.probabilities_at(observations, masks, turns), masks)


def greedy(policy: Policy) -> Policy:
    """A stored network stays one, at a temperature of 0, so that it can still be exported or trained on."""
    if header_of(policy) and hasattr(policy, "temperature"):
        policy = copy.copy(policy)
        policy.temperature = 0  # type: ignore[attr-defined]
        return policy
    return GreedyWithMemory(policy) if isinstance(policy, MemoryPolicy) else Greedy(policy)
