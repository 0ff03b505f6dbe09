"""The setting `opponents`: names, or names with weights, and the tables that each then gets."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from pubzoo.envs.core.records import Longs

MOST_OPPONENTS = 64


def _checked(given: Any) -> list[str] | dict[str, float]:
    """An opponent whose weight is 0 is left out, so that the policy is not said to have met it."""
    given = [given] if isinstance(given, str) else given
    if not isinstance(given, list | tuple | Mapping) or not all(isinstance(name, str) for name in given):
        raise ValueError(f"must be agents' names, or a table of names and weights, not {given!r:.80}")
    if weighted := isinstance(given, Mapping):
        for name, weight in given.items():
            if not isinstance(weight, Real) or isinstance(weight, bool) or weight < 0 or not math.isfinite(weight):
                raise ValueError(f"the weight of {name} must be a number from 0 up, not {weight!r:.80}")
        if given and not any(given.values()):
            raise ValueError("at least one weight must be above 0")
        given = {name: float(weight) for name, weight in given.items() if weight}
    if len(given) > MOST_OPPONENTS:
        raise ValueError(f"there may be at most {MOST_OPPONENTS}, not {len(given)}")
    return given if weighted else list(given)


Opponents = Annotated[list[str] | dict[str, float], BeforeValidator(_checked)]


def share_out(opponents: Opponents, tables: int) -> Longs:
    """[tables]: the number of each table's opponent, by Sainte-Laguë's method. Equal weights take turns."""
    if not tables:
        return np.zeros(0, np.int64)
    weights = np.array(list(opponents.values()) if isinstance(opponents, dict) else [1.0] * len(opponents))
    weights /= weights.max()
    claims = [weight / (np.arange(math.ceil(tables * weight)) + 0.5) for weight in weights]
    claimants = np.repeat(np.arange(len(claims)), list(map(len, claims)))
    return claimants[np.argsort(-np.concatenate(claims), kind="stable")[:tables]]
