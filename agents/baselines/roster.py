"""How a game says who sits on its panel."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

SHIPPED_NETWORKS = ("pretrained:1", "rival:1")
OTHER_METHODS = ("q_learner:1", "margin_ppo:1", "recurrent:1")  # the networks that second panels add


@dataclass(frozen=True, kw_only=True)
class Roster:
    """One entry of a baselines module's `PANELS`. Of those whose `options` hold, the newest is the default.

    Results are compared across papers, so any change to the members, or to how one plays, takes a new `version`.
    """

    version: int
    rule_based: tuple[str, ...]  # names from BASELINES and STYLES
    networks: tuple[str, ...] = ()  # names of shipped policies, or paths of policy files
    options: Mapping[str, Any] = field(default_factory=dict)
    distances: Mapping[str, float] = field(default_factory=dict)  # each member's, from the crowd's nearest draw
