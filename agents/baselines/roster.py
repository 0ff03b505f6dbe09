"""How a game says who sits on its panel."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

SHIPPED_NETWORKS = ("pretrained:1", "rival:1")


@dataclass(frozen=True, kw_only=True)
class Roster:
    """One entry of a baselines module's `PANELS`. The first whose `options` hold is the one used.

    Results are compared across papers, so any change to the members, or to how one plays, takes a new `version`.
    """

    version: int
    rule_based: tuple[str, ...]  # names from BASELINES and STYLES
    networks: tuple[str, ...] = ()  # names of shipped policies, or paths of policy files
    options: Mapping[str, Any] = field(default_factory=dict)
