"""Reading a crowd's habits.

A *habit* is one of the numbers that make a member of the crowd. Each is uniform in [0, 1), and a *draw* is a whole set.
"""

from pubzoo.envs.core.compiled import kernel


@kernel
def between(habit: float, low: float, high: float) -> float:
    return low + habit * (high - low)


@kernel
def log_between(habit: float, low: float, high: float) -> float:
    """Each doubling from `low` to `high` is as likely as the next."""
    return low * (high / low) ** habit


@kernel
def rate(habit: float, never: float, always: float) -> float:
    """A probability that is 0 for the share `never` of the crowd, 1 for the share `always`, and even between."""
    return min(max((habit - never) / (1 - never - always), 0.0), 1.0)
