"""The fixed opponents that the gauntlet measures an agent against."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral

from pubzoo.agents.baselines.roster import Roster
from pubzoo.agents.house_rules import agents_module
from pubzoo.agents.loader import baselines, find_player, styles
from pubzoo.agents.networks.shipped import playing_name
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.game import Game
from pubzoo.envs.variant import Variant

MEMBERS_A_MIXED_TABLE = 3  # so that with four players each member sits at about one
STRANGER_DISTANCE = 0.1  # a stranger differs from every draw of the crowd on this share of contested choices, or more


@dataclass(frozen=True)
class Panel:
    """Every member is a name that any call or command takes as an agent."""

    name: str  # such as "bullshit-v0/1" or "blind_mans_bluff-v0/fold_cost=matched/1"
    version: int  # 0 for a game that lists no panel, whose baselines then stand in
    rule_based: tuple[str, ...]
    networks: tuple[str, ...]
    mixed: tuple[tuple[str, ...], ...]  # tables of different members, each with a name for every other seat
    left_out: tuple[str, ...]  # networks that were not trained for these options
    distances: Mapping[str, float]  # each member's from the crowd, where that was measured

    @property
    def members(self) -> tuple[str, ...]:
        return self.rule_based + self.networks

    @property
    def strangers(self) -> tuple[str, ...]:
        """The members that training against the crowd does not prepare an agent for."""
        return tuple(name for name in self.members if self.distances.get(name, 0) >= STRANGER_DISTANCE)


def rosters(game: Game) -> Sequence[Roster]:
    return getattr(agents_module(game), "PANELS", ())


def _roster(variant: Variant, version: int | None) -> Roster:
    """In a game that lists nobody, all its rule-based bots stand in."""
    game, options = variant.game, variant.option_values()
    fitting = [own for own in rosters(game) if own.options.items() <= options.items()]
    fitting = fitting or [Roster(version=0, rule_based=tuple(baselines(game) | styles(game)))]
    versions = sorted({own.version for own in fitting})
    if version is None:
        version = versions[-1]
    if isinstance(version, bool) or not isinstance(version, Integral) or version not in versions:
        raise BadInput(f"{game.id} has no panel {version!r:.80}; choose {' or '.join(map(str, versions))}")
    return next(own for own in fitting if own.version == version)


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


def panel(variant: Variant, version: int | None = None) -> Panel:
    """A panel for a game and its options: by default, the newest.

    Every number of players gets the same members; with two there are no mixed tables. Options that change the
    rules keep the rule-based members and leave out the networks, and the panel's name then ends in "/partial".
    """
    listed = _roster(variant, version)
    networks = {name: playing_name(name, variant.game) for name in listed.networks}
    fitting = tuple(name for name in networks.values() if _plays(name, variant))
    left_out = tuple(name for name in networks.values() if name not in fitting)
    distances = {networks.get(name, name): distance for name, distance in listed.distances.items()}
    settings = [f"{option}={value}" for option, value in listed.options.items()]
    name = "/".join([variant.game.id, *settings, str(listed.version), *(["partial"] if left_out else [])])
    mixed = _mixed_tables(listed.rule_based + fitting, variant.players - 1)
    return Panel(name, listed.version, listed.rule_based, fitting, mixed, left_out, distances)
