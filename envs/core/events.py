"""What happened and who saw it. Histories and the list of dealt cards come from this one log."""

import zlib
from typing import Any

import numpy as np

from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.pointers import record_at
from pubzoo.envs.core.records import Long, Record, array
from pubzoo.envs.core.table import MAX_SEATS, Table

EVENTS_PER_STEP = 1024
EVERYONE = (1 << (MAX_SEATS + 1)) - 1  # one bit a seat, and one for a spectator
SPECTATOR = MAX_SEATS

SENTENCES: dict[int, str] = {}


def event(sentence: str) -> int:
    """Declare a kind of event by its sentence.

    It may use `{seat}`, `{what}` and `{amount}`. A format such as `{what:card}` names a word list:
    `card`, `rank`, `seat`, or one from the game's `vocabulary`.
    """
    kind = zlib.crc32(sentence.encode())  # the same number in every process, as cached code needs
    if SENTENCES.setdefault(kind, sentence) != sentence:
        raise ValueError(f"{sentence!r} has the checksum of {SENTENCES[kind]!r}; reword it")
    return kind


class Event(Record):
    kind: Long
    audience: int
    seat: int
    what: int
    amount: int


class Log(Record):
    """One page of a step's events. Those that do not fit are only counted, and a `count` below zero skips so many."""

    count: Long
    events: list[Event] = array(EVENTS_PER_STEP)


LOG = Log.dtype


@kernel
def _write(address: int, audience: int, kind: int, seat: Any, what: Any, amount: Any) -> None:
    """Callers widen the numbers, so that this is compiled once."""
    log = record_at(address, LOG)
    if 0 <= log.count < EVENTS_PER_STEP:
        entry = log.events[log.count]
        entry.kind, entry.audience, entry.seat, entry.what, entry.amount = kind, audience, seat, what, amount
    log.count += 1


@kernel
def tell(table: Table, audience: int, kind: int, seat: int, what: int = 0, amount: int = 0) -> None:
    """Note an event that only `audience` sees."""
    if table.log:
        _write(table.log, audience, kind, np.int64(seat), np.int64(what), np.int64(amount))


@kernel
def announce(table: Table, kind: int, seat: int, what: int = 0, amount: int = 0) -> None:
    """Note an event that everyone sees."""
    if table.log:
        _write(table.log, EVERYONE, kind, np.int64(seat), np.int64(what), np.int64(amount))


@kernel
def only(seat: int) -> int:
    return 1 << seat


@kernel
def all_but(seat: int) -> int:
    return EVERYONE & ~only(seat)
