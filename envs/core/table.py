"""The part of the state that every game has: seats, scores and whose move it is."""

from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.pointers import address_of, record_at
from pubzoo.envs.core.records import Ints, Long, Longs, Record, array
from pubzoo.envs.core.rng import WORDS

MAX_SEATS = 13
NOBODY = -1


class Table(Record):
    # These three outlast a game: a new deal clears everything from `first` on.
    rng: Longs = array(WORDS)
    log: Long  # where events are written, or 0
    players: Long

    first: int
    mover: int
    steps: int
    max_steps: int
    over: bool
    truncated: bool
    pays_by_place: bool
    scores: Ints = array(MAX_SEATS)
    paid: Ints = array(MAX_SEATS)  # the scores when rewards were last paid
    drinks: Ints = array(MAX_SEATS)


TABLE = Table.dtype


@kernel
def table_of(state: Longs) -> Table:
    """Every game's state starts with its Table."""
    return record_at(address_of(state), TABLE)


@kernel
def seat_at(table: Table, seat: int, places: int) -> int:
    """The seat so many places clockwise of `seat`, at most once round."""
    other = seat + places
    return other - table.players if other >= table.players else other


@kernel
def left_of(table: Table, seat: int) -> int:
    return seat_at(table, seat, 1)


@kernel
def places_from(table: Table, seat: int, other: int) -> int:
    """How many places clockwise of `seat` the other sits: its number in that seat's actions and view."""
    return other - seat + table.players * (other < seat)  # no branch, which the processor could not predict


@kernel
def clock(table: Table) -> float:
    return table.steps / table.max_steps
