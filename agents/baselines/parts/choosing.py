"""Small ways to choose among moves."""

import math

from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask

TIE = 1e-6


@kernel
def choose_any(weights: Doubles, first: int, end: int) -> None:
    """Any legal action from `first` up to `end`."""
    for action in range(first, end):
        weights[action] = 1


@kernel
def choose_best(mask: Mask, weights: Doubles) -> None:
    """`weights` holds a value for each legal action. Choose evenly among the highest."""
    best = -math.inf
    for action in range(len(mask)):
        best = max(best, weights[action] if mask[action] else -math.inf)
    for action in range(len(mask)):
        weights[action] = weights[action] >= best - TIE
