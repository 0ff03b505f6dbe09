"""The fixed opponents that the gauntlet measures an agent against."""

import math
from dataclasses import dataclass

from pubzoo.agents.loader import find_player, roster
from pubzoo.agents.shipped import playing_name
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.variant import Variant

MEMBERS_A_MIXED_TABLE = 3  # so that with four players each member sits at about one


@dataclass(frozen=True)
class Panel:
    """Every member is a name that any call or command takes as an agent."""

    name: str  # such as "bullshit-v0/1" or "blind_mans_bluff-v0/fold_cost=matched/1"
    version: int  # 0 for a game that lists no panel, whose baselines then stand in
    rule_based: tuple[str, ...]
    networks: tuple[str, ...]
    mixed: tuple[tuple[str, ...], ...]  # tables of different members, each with a name for every other seat
    left_out: tuple[str, ...]  # networks that were not trained for these options

    @property
    def members(self) -> tuple[str, ...]:
        return self.rule_based + self.networks


def _plays(name: str, variant: Variant) -> bool:
    try:
        find_player(name, variant)
    except BadInput:
        return False
    return True


def _mixed_tables(members: tuple[str, ...], seats: int) -> tuple[tuple[str, ...], ...]:
    """Deal the members round the tables, starting again from the first until every seat is taken."""
    count = math.ceil(len(members) / MEMBERS_A_MIXED_TABLE)
    tables = (tuple(members[(first + seat * count) % len(members)] for seat in range(seats)) for first in range(count))
    return tuple(table for table in tables if len(set(table)) > 1)


def panel(variant: Variant) -> Panel:
    """The panel for a game and its options.

    Every number of players gets the same members; with two there are no mixed tables. Options that change the
    rules keep the rule-based members and leave out the networks, and the panel's name then ends in "/partial".
    """
    listed = roster(variant)
    networks = [playing_name(name, variant.game) for name in listed.networks]
    fitting = tuple(name for name in networks if _plays(name, variant))
    left_out = tuple(name for name in networks if name not in fitting)
    settings = [f"{option}={value}" for option, value in listed.options.items()]
    name = "/".join([variant.game.id, *settings, str(listed.version), *(["partial"] if left_out else [])])
    mixed = _mixed_tables(listed.rule_based + fitting, variant.players - 1)
    return Panel(name, listed.version, listed.rule_based, fitting, mixed, left_out)
