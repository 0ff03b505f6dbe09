"""Compiled vectors give what their NumPy forms give."""

import numpy as np

from pubzoo.envs.core.cards import RANKS, SUITS
from pubzoo.envs.core.compiled import entry
from pubzoo.envs.core.records import Bytes, Doubles, Floats, Ints, Record, array
from pubzoo.envs.core.vectors import (
    greatest,
    least,
    lowest_bit,
    multiply_add,
    nonzero_bits,
    reordered,
    show,
    store,
    total,
    vector,
)


class Sums(Record):
    small: Bytes = array(RANKS)
    order: Bytes = array(RANKS)
    large: Ints = array(RANKS)
    doubles: Doubles = array(RANKS)
    mixed: Floats = array(RANKS)
    shuffled: Floats = array(RANKS)
    first_few: Floats = array(SUITS)
    rounded: Floats = array(RANKS)
    sliced: Floats = array(2, RANKS)
    stored: Bytes = array(RANKS + 2)
    summed: float
    scaled: Floats = array(RANKS)
    lowest: int
    others: int


def work_out(records):
    for row in range(len(records)):
        sums = records[row]
        small, large = vector(sums.small, RANKS), vector(sums.large, RANKS)
        show(least(SUITS - small, large * small + (row > 3)) / 7, sums.mixed)
        show(reordered(sums.small, sums.order, RANKS), sums.shuffled)
        show(sums.large, sums.first_few)
        show(sums.doubles, sums.rounded)
        show(sums.small, sums.sliced[1])
        store(greatest(small, -9), sums.stored[1:])
        sums.summed = total(large - small)
        show(multiply_add(small, row, large), sums.scaled)
        sums.lowest, sums.others = lowest_bit(nonzero_bits(greatest(vector(sums.small, SUITS), 0)) | 1 << SUITS)


def test_compiled_vectors_agree_with_numpy():
    rng, records = np.random.default_rng(0), np.zeros(20, Sums.dtype)
    for name, low, high in [("small", -128, 128), ("order", 0, RANKS), ("large", -9999, 9999)]:
        records[name] = rng.integers(low, high, records[name].shape)
    records["doubles"] = rng.normal(size=records["doubles"].shape)
    compiled = records.copy()
    entry(work_out)(compiled)
    work_out(records)
    assert all(np.array_equal(compiled[name], records[name]) for name in Sums.declared)
    assert np.array_equal(compiled["shuffled"], np.take_along_axis(records["small"], records["order"], 1))
