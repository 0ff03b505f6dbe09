"""How a game says what its report should plot about a policy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pubzoo.envs.core.records import Doubles, Mask

# A line's label -> (which decisions count, their x, their y). The plot shows the mean y at each x.
Lines = dict[str, tuple[Any, Any, Any]]


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    lines: Callable[[Any, Mask, Doubles], Lines]  # (views, masks, the agent's probabilities)
