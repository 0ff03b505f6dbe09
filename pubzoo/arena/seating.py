"""Who sits where. A seating is a row of a room's `owners`."""

import functools
import math
import os
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from pubzoo.agents.loader import AgentSpec, Player, find_player
from pubzoo.arena.room import CALLER, runs_batched
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Longs
from pubzoo.envs.variant import Variant

MOST_ORDERS = math.factorial(9)
TABLES_A_SEAT = 512

Opponents = AgentSpec | Player | Sequence[AgentSpec | Player]


def find_players(specs: Sequence[AgentSpec | Player], variant: Variant) -> list[Player]:
    """A player for each spec. An agent that is given twice is loaded once."""
    keys = [os.fspath(spec) if isinstance(spec, str | os.PathLike) else id(spec) for spec in specs]
    found = {key: find_player(spec, variant) for key, spec in dict(zip(keys, specs, strict=True)).items()}
    return [found[key] for key in keys]


def find_seating(specs: Sequence[AgentSpec | Player | None], variant: Variant) -> tuple[list[Player], list[int]]:
    """The different players among `specs`, and each spec's index in those. None stands for the caller."""
    found = find_players([spec for spec in specs if spec is not None], variant)
    players = {id(player): player for player in found}
    owners = (list(players).index(id(player)) for player in found)
    return list(players.values()), [CALLER if spec is None else next(owners) for spec in specs]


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


def tables_at_once(players: Sequence[Player]) -> int:
    """How many tables to open for each seat that a player takes. A bot's class may ask for more than one."""
    if runs_batched(players):
        return TABLES_A_SEAT
    return max(getattr(player.source, "tables_at_once", 1) for player in players)


def _different_orders(others: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """Without repeats, of which twelve like opponents have 479 million."""
    if len(set(others)) <= 1:
        yield others
        return
    for first in sorted(set(others)):
        place = others.index(first)
        yield from ((first, *rest) for rest in _different_orders(others[:place] + others[place + 1 :]))


@functools.lru_cache(maxsize=32)
def _orders(others: tuple[int, ...]) -> Longs:
    """Shuffled, so that a match too short for every order favours none. Of too many orders, a sample."""
    rng, repeats = np.random.default_rng(0), math.prod(map(math.factorial, Counter(others).values()))
    if math.factorial(len(others)) // repeats > MOST_ORDERS:
        return rng.permuted(np.tile(others, (MOST_ORDERS, 1)), axis=1)
    return rng.permutation(list(_different_orders(others)))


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
