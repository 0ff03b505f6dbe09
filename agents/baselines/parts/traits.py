"""Reading a crowd's traits.

A *trait* is one of the numbers that make a member of the crowd. Each is uniform in [0, 1), and a *draw* is a whole set.
"""

from pubzoo.envs.core.compiled import kernel


@kernel
def between(trait: float, low: float, high: float) -> float:
    return low + trait * (high - low)


@kernel
def log_between(trait: float, low: float, high: float) -> float:
    """Each doubling from `low` to `high` is as likely as the next."""
    return low * (high / low) ** trait


@kernel
def rate(trait: float, never: float, always: float) -> float:
    """A probability that is 0 for the share `never` of the crowd, 1 for the share `always`, and even between."""
    return min(max((trait - never) / (1 - never - always), 0.0), 1.0)
