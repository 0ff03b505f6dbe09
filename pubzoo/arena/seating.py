"""Who sits where, when one player meets others."""

import functools
import itertools
import os
from collections.abc import Sequence

import numpy as np

from pubzoo.agents.loader import AgentSpec, Player, find_player
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Longs
from pubzoo.envs.variant import Variant

Opponents = AgentSpec | Player | Sequence[AgentSpec | Player]


def find_players(specs: Sequence[AgentSpec | Player], variant: Variant) -> list[Player]:
    """A player for each spec. An agent that is given twice is loaded once."""
    keys = [os.fspath(spec) if isinstance(spec, str | os.PathLike) else id(spec) for spec in specs]
    found = {key: find_player(spec, variant) for key, spec in dict(zip(keys, specs, strict=True)).items()}
    return [found[key] for key in keys]


def for_each_other_seat(opponents: Opponents, variant: Variant) -> list[AgentSpec | Player]:
    """One agent stands for all the other seats; a list must name each of them."""
    seats = variant.players - 1
    if isinstance(opponents, str) or not isinstance(opponents, Sequence):
        return [opponents] * seats
    if len(opponents) != seats:
        raise BadInput(
            f"with {variant.players} players, give one opponent or a list of {seats}, "
            f"one for each other seat, not a list of {len(opponents)}"
        )
    return list(opponents)


def find_opponents(opponents: Opponents, variant: Variant) -> list[Player]:
    """A player for each seat but one."""
    return find_players(for_each_other_seat(opponents, variant), variant)


@functools.lru_cache(maxsize=32)
def _orders(others: tuple[int, ...]) -> Longs:
    """Shuffled, so that a match too short for every order favours none."""
    return np.random.default_rng(0).permutation(sorted(set(itertools.permutations(others))))


def count_seatings(others: Sequence[int]) -> int:
    """After so many games, `in_every_order` repeats."""
    return (len(others) + 1) * len(_orders(tuple(others)))


def in_every_order(numbers: Longs, one: int, others: Sequence[int]) -> Longs:
    """A room's owners, [games, seats], for the games with these numbers.

    `one` takes each seat in turn. After each such round, `others` follow it in another order.
    """
    seats, orders = len(others) + 1, _orders(tuple(others))
    rounds, own_seats = np.divmod(numbers, seats)
    from_one = np.insert(orders[rounds % len(orders)], 0, one, axis=1)
    return np.take_along_axis(from_one, (np.arange(seats) - own_seats[:, None]) % seats, axis=1)
