"""A policy's distribution over the legal actions."""

import numpy as np
from torch import Tensor

from pubzoo.envs.core.compiled import entry
from pubzoo.envs.core.engine import NO_ACTION
from pubzoo.envs.core.records import Longs, Mask

ILLEGAL = -1e30  # added to a logit, it leaves a probability of exactly 0; -inf would make the entropy NaN


@entry
def _list_legal(masks: Mask, legal: Longs) -> int:
    most = 0
    for row in range(len(masks)):
        count = 0
        for action in range(masks.shape[1]):
            legal[count, row] = action
            count += masks[row, action] != 0
        legal[count, row], most = NO_ACTION, max(most, count)
    return most


def list_legal(masks: Mask) -> Longs:
    """[most, rows]: each row's legal actions, and then NO_ACTION."""
    legal = np.full((masks.shape[1] + 1, len(masks)), NO_ACTION, np.int16)
    return legal[: _list_legal(masks, legal)].astype(np.int64)


class MaskedCategorical:
    """Few of a game's actions are legal at once, so it works on those alone. Each method gives [rows]."""

    def __init__(self, logits: Tensor, legal: Tensor) -> None:
        self._legal, self._listed = legal, (legal != NO_ACTION).to(logits)
        self._logprobs = (self._of_legal(logits) + (1 - self._listed) * ILLEGAL).log_softmax(0) * self._listed

    def _of_legal(self, by_action: Tensor) -> Tensor:
        return by_action.gather(1, self._legal.clamp(min=0).T).T

    def log_prob(self, actions: Tensor) -> Tensor:
        return (self._logprobs * (self._legal == actions)).sum(0)

    def entropy(self) -> Tensor:
        return -(self._logprobs.exp() * self._logprobs).sum(0)

    def mean(self, by_action: Tensor) -> Tensor:
        """Of these finite numbers, [rows, actions]."""
        return (self._logprobs.exp() * self._listed * self._of_legal(by_action)).sum(0)

    def cross_entropy(self, probs: Tensor | None = None) -> Tensor:
        """From these probabilities, [rows, actions], or from uniform ones."""
        listed = self._listed / self._listed.sum(0) if probs is None else self._of_legal(probs)
        return -(listed * self._logprobs).sum(0)
