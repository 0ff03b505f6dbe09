"""Means of independent games, with 95% intervals.

Values are [games], or [strata, games] for the mean of several matches of one length. The differences between
strata are not luck, so only the variance within them counts.
"""

import math

import numpy as np
from scipy import special

Interval = tuple[float, float]
FEWEST_GAMES = 50  # for an interval on a mean: with 30, that of some games' margins covers only 91%
FEWEST_UNUSUAL = 10  # of those, that differ from the usual result
_UPPER_TAIL = 0.975


def within(interval: Interval | None, mean: float, possible: Interval) -> Interval | None:
    """An end that the mean itself lies beyond is not true of this game, as after a house rule, and is passed over."""
    if interval is None:
        return None
    low = max(interval[0], possible[0]) if mean >= possible[0] else interval[0]
    high = min(interval[1], possible[1]) if mean <= possible[1] else interval[1]
    return float(low), float(high)


def _variance(values: np.ndarray) -> float:
    return float(values.var(axis=-1, ddof=1).mean()) if values.shape[-1] > 1 else 0.0


def mean_interval(values: np.ndarray, fewest: int = FEWEST_GAMES) -> Interval | None:
    """Student's interval, or None where too few games show the spread.

    A small sample tends to miss a long tail, so that side is widened by Johnson's correction for skew.
    No end lies beyond the most extreme game, so both are possible results.
    """
    strata = np.atleast_2d(values)
    freedom, unusual = values.size - len(strata), ~np.isclose(strata, np.median(strata, axis=1, keepdims=True))
    if values.size < fewest or unusual.sum() < FEWEST_UNUSUAL:
        return None
    mean, error = float(values.mean()), math.sqrt(_variance(values) / values.size)
    deviations, t = strata - strata.mean(axis=1, keepdims=True), float(special.stdtrit(freedom, _UPPER_TAIL))
    skew = float((deviations**3).mean() / (deviations**2).mean() ** 1.5)
    lean = skew * (2 * t**2 + 1) / (6 * math.sqrt(values.size))
    lean *= abs(lean) > 0.1  # less does not move the coverage
    low, high = mean - error * (t - min(lean, 0)), mean + error * (t + max(lean, 0))
    return max(low, float(values.min())), min(high, float(values.max()))


def _wilsons_low(rate: float, flips: float) -> float:
    """After three wins or fewer, Wilson's end is too high, and Poisson's stands in (Brown, Cai and DasGupta)."""
    pull = special.ndtri(_UPPER_TAIL) ** 2 / flips
    low = (rate + pull / 2 - math.sqrt(pull * rate * (1 - rate) + pull**2 / 4)) / (1 + pull)
    if 0 < rate * flips <= 3:
        low = min(low, special.gammaincinv(rate * flips, 2 * (1 - _UPPER_TAIL)) / flips)
    return float(max(min(low, rate), 0.0))


def share_interval(shares: np.ndarray) -> Interval:
    """Wilson's interval, which stays honest near 0 and 1.

    Shared wins vary less than coin flips, so the count is that of the flips with the same variance. A few games
    can all be shared by chance, so two games' worth of a coin's variance is mixed in.
    """
    rate, variance = float(shares.mean()), _variance(shares) * (1 - 1 / shares.size)
    of_a_coins = variance / (rate * (1 - rate)) if variance > 1e-12 else 1
    flips = shares.size * (shares.size + 2) / (shares.size * of_a_coins + 2)
    return _wilsons_low(rate, flips), 1 - _wilsons_low(1 - rate, flips)


def share_difference_interval(differences: np.ndarray) -> Interval:
    """For paired games' shares, one agent's minus the other's.

    Nearly equal agents differ in few games, or in none. So, after Bonett and Price, each is given one more game
    that it alone won.
    """
    padded, mean = np.append(differences, [1, -1]), float(differences.mean())
    centre, half = float(padded.mean()), float(special.ndtri(_UPPER_TAIL) * padded.std() / math.sqrt(len(padded)))
    return max(min(centre - half, mean), -1.0), min(max(centre + half, mean), 1.0)
