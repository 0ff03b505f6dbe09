"""Means of independent games, with 95% intervals."""

import math

import numpy as np
from scipy import special

Interval = tuple[float, float]
_UPPER_TAIL = 0.975


def mean_interval(values: np.ndarray) -> Interval:
    """Student's interval. It needs at least two values."""
    mean = float(values.mean())
    half = float(special.stdtrit(len(values) - 1, _UPPER_TAIL) * values.std(ddof=1) / math.sqrt(len(values)))
    return mean - half, mean + half


def share_interval(shares: np.ndarray) -> Interval:
    """Wilson's interval, which stays honest near 0 and 1.

    Shared wins vary less than coin flips, so the count is that of the flips with the same variance.
    """
    rate, variance = float(shares.mean()), float(shares.var())
    flips = len(shares) * (rate * (1 - rate) / variance if variance > 1e-12 else 1)
    pull = special.ndtri(_UPPER_TAIL) ** 2 / flips
    centre = (rate + pull / 2) / (1 + pull)
    half = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return float(max(min(centre - half, rate), 0.0)), float(min(max(centre + half, rate), 1.0))
