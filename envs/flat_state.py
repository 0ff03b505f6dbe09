"""Rows of state words as rows of floats, for critics: `records.as_numbers`, compiled once for every game.

Most of a state's numbers are bytes or bits. Those are lined up eight at a time and then converted
in one pass, which the processor does many at once. The others are copied one by one.
"""

import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pubzoo.envs.core.compiled import entry, kernel, widen
from pubzoo.envs.core.engine import WORD_BYTES
from pubzoo.envs.core.pointers import address_of, record_at
from pubzoo.envs.core.records import Bytes, Floats, Long, Longs, Record
from pubzoo.envs.core.rng import WORDS

BYTE_BITS = 8
_SPREAD_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little").view(np.int64).ravel()


class _Word(Record):
    value: Long


_WORD = _Word.dtype


class Plan(NamedTuple):
    """Each array has a row for each copy: its place in the state, counted in its own type, and its column."""

    eights: np.ndarray  # eight bytes in a row
    bits: np.ndarray  # a byte of a set, which fills eight columns
    int8: np.ndarray
    int32: np.ndarray
    int64: np.ndarray
    float32: np.ndarray
    float64: np.ndarray
    columns: int


def _fields(kind: type[Record], starts: Longs) -> Iterator[tuple[Any, Longs]]:
    """Each field's type, with None for a set of bits, and the byte offsets of its numbers."""
    for name, (element, field) in kind.declared.items():
        if getattr(field, "derived", False):
            continue
        whole, offset = kind.dtype.fields[name][:2]  # type: ignore[index]
        offsets = np.add.outer(starts + offset, whole.base.itemsize * np.arange(math.prod(field.shape))).ravel()
        if issubclass(element, Record):
            yield from _fields(element, offsets)
        else:
            yield None if name in kind.bit_sets else np.dtype(np.int8 if element is np.bool_ else element), offsets


@functools.cache
def plan_for(state: type[Record]) -> Plan:
    copies: dict[str, list[tuple[int, int]]] = {name: [] for name in Plan._fields[:-1]}
    column = 0
    for dtype, offsets in _fields(state, np.zeros(1, np.int64)):
        offsets = offsets[offsets >= WORDS * WORD_BYTES]  # the generator is left out
        for run in np.split(offsets, np.flatnonzero(np.diff(offsets) != 1) + 1):
            if dtype is None:
                copies["bits"] += [(run[0] + byte, column + byte * BYTE_BITS) for byte in range(WORD_BYTES)]
            elif len(run) >= WORD_BYTES:  # the last eight overlap those before
                firsts = [*range(0, len(run) - WORD_BYTES, WORD_BYTES), len(run) - WORD_BYTES]
                copies["eights"] += [(run[first], column + first) for first in firsts]
            else:
                copies[dtype.name] += [(offset // dtype.itemsize, column + n) for n, offset in enumerate(run)]
            column += WORD_BYTES * BYTE_BITS if dtype is None else len(run)
    return Plan(*(np.array(rows, np.uint32).reshape(-1, 2) for rows in copies.values()), column)  # type: ignore[call-arg]


@kernel
def _copy_each(copies: np.ndarray, numbers: np.ndarray, flat: Floats) -> None:
    for copy in range(len(copies)):
        flat[copies[copy, 1]] = numbers[copies[copy, 0]]


@entry
def _flatten(plan: Plan, typed: tuple[np.ndarray, ...], lined_up: Bytes, out: Floats) -> None:
    uint8, int8, int32, int64, float32, float64 = typed
    eights, bits, line = plan.eights, plan.bits, address_of(lined_up)
    for row in range(len(out)):
        flat, state = out[row], uint8[row]
        for copy in range(len(eights)):
            eight = record_at(address_of(state) + widen(eights[copy, 0]), _WORD).value
            record_at(line + widen(eights[copy, 1]), _WORD).value = eight
        for copy in range(len(bits)):
            record_at(line + widen(bits[copy, 1]), _WORD).value = _SPREAD_BITS[state[bits[copy, 0]]]
        for column in range(len(flat)):
            flat[column] = lined_up[column]
        _copy_each(plan.int8, int8[row], flat)
        _copy_each(plan.int32, int32[row], flat)
        _copy_each(plan.int64, int64[row], flat)
        _copy_each(plan.float32, float32[row], flat)
        _copy_each(plan.float64, float64[row], flat)


def flatten(plan: Plan, states: Longs, out: Floats) -> None:
    typed = tuple(states.view(kind) for kind in (np.uint8, np.int8, np.int32, np.int64, np.float32, np.float64))
    _flatten(plan, typed, np.zeros(plan.columns, np.int8), out)
