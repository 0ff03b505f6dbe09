"""Turning a crowd's draws, each uniform in [0, 1), into habits."""

import math

from pubzoo.envs.core.compiled import kernel


@kernel
def between(draw: float, low: float, high: float) -> float:
    return low + draw * (high - low)


@kernel
def log_between(draw: float, low: float, high: float) -> float:
    """Each doubling from `low` to `high` is as likely as the next."""
    return low * (high / low) ** draw


@kernel
def rate(draw: float, never: float, always: float) -> float:
    """A probability that is 0 for the share `never` of the crowd, 1 for the share `always`, and even between."""
    return min(max((draw - never) / (1 - never - always), 0.0), 1.0)


@kernel
def logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
