"""Means of independent games, with 95% intervals.

Values are [games], or [strata, games] for the mean of several matches of one length. The differences between
strata are not luck, so only the variance within them counts.
"""

import math

import numpy as np
from scipy import special

Interval = tuple[float, float]
_UPPER_TAIL = 0.975


def _variance(values: np.ndarray) -> float:
    return float(values.var(axis=-1, ddof=1).mean()) if values.shape[-1] > 1 else 0.0


def mean_interval(values: np.ndarray) -> Interval:
    """Student's interval. It needs at least two games a stratum."""
    mean, freedom = float(values.mean()), values.size - len(np.atleast_2d(values))
    half = float(special.stdtrit(freedom, _UPPER_TAIL) * math.sqrt(_variance(values) / values.size))
    return mean - half, mean + half


def share_interval(shares: np.ndarray) -> Interval:
    """Wilson's interval, which stays honest near 0 and 1.

    Shared wins vary less than coin flips, so the count is that of the flips with the same variance. A few games
    can all be shared by chance, so two games' worth of a coin's variance is mixed in.
    """
    rate, variance = float(shares.mean()), _variance(shares) * (1 - 1 / shares.size)
    of_a_coins = variance / (rate * (1 - rate)) if variance > 1e-12 else 1
    flips = shares.size * (shares.size + 2) / (shares.size * of_a_coins + 2)
    pull = special.ndtri(_UPPER_TAIL) ** 2 / flips
    centre = (rate + pull / 2) / (1 + pull)
    half = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return float(max(min(centre - half, rate), 0.0)), float(min(max(centre + half, rate), 1.0))


def share_difference_interval(differences: np.ndarray) -> Interval:
    """For paired games' shares, one agent's minus the other's.

    Nearly equal agents differ in few games, or in none. So, after Bonett and Price, each is given one more game
    that it alone won.
    """
    padded, mean = np.append(differences, [1, -1]), float(differences.mean())
    centre, half = float(padded.mean()), float(special.ndtri(_UPPER_TAIL) * padded.std() / math.sqrt(len(padded)))
    return max(min(centre - half, mean), -1.0), min(max(centre + half, mean), 1.0)
