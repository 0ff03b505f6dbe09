"""Each feature's true range, from the `low` and `high` that a view declares."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from pubzoo.envs.core.errors import check_flag
from pubzoo.envs.core.options import Options
from pubzoo.envs.core.records import Record
from pubzoo.envs.variant import LARGEST_FEATURE, Variant


def _ranges(view: type[Record], options: Options, lows: Mapping[str, Any], highs: Mapping[str, Any]) -> Iterator[Any]:
    """[2, numbers] for each field. `lows` and `highs` come from the record around this one, and take precedence."""
    for name, (element, field) in view.declared.items():
        low, high = lows.get(name, field.low), highs.get(name, field.high)
        if issubclass(element, Record):
            inner = np.hstack(list(_ranges(element, options, low or {}, high or {})))
            yield np.tile(inner, math.prod(field.shape))
            continue
        if high is None:
            low, high = -LARGEST_FEATURE * field.unit if low is None else low, LARGEST_FEATURE * field.unit
        ends = [end(options) if callable(end) else end for end in (0 if low is None else low, high)]
        yield np.array([np.broadcast_to(end, field.shape).ravel() for end in ends], np.float64)


def feature_space(variant: Variant, tight: bool = True) -> spaces.Box:
    """The space of a game's observations, [features], with the bounds that hold under its options.

    A feature that declares no range gets the widest, as all do without `tight`. One that cannot vary gets a range
    of 1, so that a scaler never divides by zero.
    """
    if not check_flag("tight_bounds", tight):
        return spaces.Box(-LARGEST_FEATURE, LARGEST_FEATURE, (variant.features,), np.float32)
    low, high = np.hstack(list(_ranges(variant.game.view, variant.options, {}, {})))
    high = np.where(high > low, high, low + 1)
    low, high = ((end / variant.units)[: variant.features].astype(np.float32) for end in (low, high))
    return spaces.Box(low, high, dtype=np.float32)
