"""Rows of state words as rows of floats, for critics: every field but the derived ones, with sets of bits spread out.

Most of a state's numbers are bytes or bits, which are converted eight at a time. The others go one by one.
"""

import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pubzoo.envs.core.compiled import entry, kernel, widen
from pubzoo.envs.core.engine import WORD_BYTES
from pubzoo.envs.core.pointers import address_of, record_at
from pubzoo.envs.core.records import Bytes, Floats, Longs, Record, array
from pubzoo.envs.core.rng import WORDS
from pubzoo.envs.core.vectors import show

EIGHT = 8
_BITS_OF_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little").astype(np.float32)


class _EightBytes(Record):
    row: Bytes = array(EIGHT)


class _EightFloats(Record):
    row: Floats = array(EIGHT)


_BYTES, _FLOATS, _FLOAT_BYTES = _EightBytes.dtype, _EightFloats.dtype, np.float32().itemsize


class Plan(NamedTuple):
    """Each array has a row for each copy: its place in the state, counted in its own type, and its column."""

    eights: np.ndarray  # eight bytes in a row
    bits: np.ndarray  # the eight bytes of a set, which fill 64 columns
    int8: np.ndarray
    int32: np.ndarray
    int64: np.ndarray
    float32: np.ndarray
    float64: np.ndarray
    columns: int


def _fields(kind: type[Record], starts: Longs) -> Iterator[tuple[Any, Longs]]:
    """Each field's type, with None for a set of bits, and the byte offsets of its numbers."""
    for name, (element, field) in kind.declared.items():
        if field.derived:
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
                copies["bits"].append((run[0], column))
            elif len(run) >= EIGHT:  # the last eight overlap those before
                firsts = [*range(0, len(run) - EIGHT, EIGHT), len(run) - EIGHT]
                copies["eights"] += [(run[first], column + first) for first in firsts]
            else:
                copies[dtype.name] += [(offset // dtype.itemsize, column + n) for n, offset in enumerate(run)]
            column += WORD_BYTES * EIGHT if dtype is None else len(run)
    return Plan(*(np.array(rows, np.uint32).reshape(-1, 2) for rows in copies.values()), column)  # type: ignore[call-arg, arg-type]


@kernel
def _copy_each(copies: np.ndarray, numbers: np.ndarray, flat: Floats) -> None:
    for copy in range(len(copies)):
        flat[copies[copy, 1]] = numbers[copies[copy, 0]]


@kernel
def _eight_columns(flat: Floats, first: int) -> _EightFloats:
    return record_at(address_of(flat) + widen(first) * _FLOAT_BYTES, _FLOATS)


@entry
def _flatten(plan: Plan, typed: tuple[np.ndarray, ...], out: Floats) -> None:
    uint8, int8, int32, int64, float32, float64 = typed
    eights, bits = plan.eights, plan.bits
    for row in range(len(out)):
        flat, state = out[row], uint8[row]
        for copy in range(len(eights)):
            eight = record_at(address_of(state) + widen(eights[copy, 0]), _BYTES).row
            show(eight, _eight_columns(flat, eights[copy, 1]).row)
        for copy in range(len(bits)):
            first, column = widen(bits[copy, 0]), widen(bits[copy, 1])
            for byte in range(WORD_BYTES):
                show(_BITS_OF_BYTE[state[first + byte]], _eight_columns(flat, column + byte * EIGHT).row)
        _copy_each(plan.int8, int8[row], flat)
        _copy_each(plan.int32, int32[row], flat)
        _copy_each(plan.int64, int64[row], flat)
        _copy_each(plan.float32, float32[row], flat)
        _copy_each(plan.float64, float64[row], flat)


def flatten(plan: Plan, states: Longs, out: Floats) -> None:
    typed = tuple(states.view(kind) for kind in (np.uint8, np.int8, np.int32, np.int64, np.float32, np.float64))
    _flatten(plan, typed, out)
