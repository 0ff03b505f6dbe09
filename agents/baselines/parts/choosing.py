"""Small ways to choose among moves."""

import math

from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask

TIE = 1e-6


@kernel
def logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


@kernel
def choose_any(weights: Doubles, first: int, end: int) -> None:
    """Any legal action from `first` up to `end`."""
    for action in range(first, end):
        weights[action] = 1


@kernel
def best_value(mask: Mask, values: Doubles) -> float:
    best = -math.inf
    for action in range(len(mask)):
        best = max(best, values[action] if mask[action] else -math.inf)
    return best


@kernel
def choose_best(mask: Mask, weights: Doubles) -> None:
    """`weights` holds a value for each legal action. Choose evenly among the highest."""
    best = best_value(mask, weights)
    for action in range(len(mask)):
        weights[action] = weights[action] >= best - TIE


@kernel
def choose_softly(mask: Mask, weights: Doubles, temperature: float) -> None:
    """`weights` holds a value for each legal action. One that is `temperature` better is e times as likely."""
    best = best_value(mask, weights)
    for action in range(len(mask)):
        weights[action] = math.exp((weights[action] - best) / temperature) if mask[action] else 0.0
