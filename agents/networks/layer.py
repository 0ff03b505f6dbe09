"""One compiled layer of a network, and its gradient.

Most features are zero, and so are most ReLU units. Passing over them beats a matrix product.
"""

import math

import numpy as np

from pubzoo.envs.core.compiled import entry, kernel
from pubzoo.envs.core.engine import CACHE_LINE_BYTES
from pubzoo.envs.core.records import Floats, Longs
from pubzoo.envs.core.vectors import greatest, lowest_bit, multiply_add, nonzero_bits, store, vector

BLOCK = 64  # units whose sums fit in the processor's registers, and inputs whose bits fit in a word
TILE = 32  # rows that use a block's weights while those are in the cache


def _aligned(*shape: int) -> Floats:
    """An empty array none of whose blocks straddles a line of the cache needlessly."""
    space = np.empty(math.prod(shape) * np.float32().itemsize + CACHE_LINE_BYTES, np.uint8)
    return np.ndarray(shape, np.float32, space, -space.__array_interface__["data"][0] % CACHE_LINE_BYTES)


@kernel
def _nonzero(given: Floats, first: int) -> int:
    """A bit for each input that is not zero, in the block from `first`."""
    if first + BLOCK <= len(given):
        return nonzero_bits(vector(given[first:], BLOCK))
    bits = 0
    for place in range(len(given) - first):
        bits |= 1 << place if given[np.uint64(first + place)] != 0 else 0
    return bits


@entry
def apply_layer(
    inputs: Floats, weights: Floats, biases: Floats, rectifies: bool, active: Longs, outputs: Floats
) -> None:
    """No row depends on the others. `active` is room for bits, [TILE, blocks of inputs]."""
    zeros, words = vector(biases[0], BLOCK) * 0, (weights.shape[1] + BLOCK - 1) // BLOCK
    for tile in range(0, len(inputs), TILE):
        rows = min(TILE, len(inputs) - tile)
        for row in range(rows):
            for word in range(words):
                active[row, word] = _nonzero(inputs[tile + row, : weights.shape[1]], word * BLOCK)
        for block in range(len(weights)):
            own = weights[block]
            for row in range(rows):
                given, total = inputs[tile + row], vector(biases[block], BLOCK)
                for word in range(words):
                    bits = active[row, word]
                    while bits:
                        place, bits = lowest_bit(bits)
                        index = np.uint64(word * BLOCK + place)
                        total = multiply_add(vector(own[index], BLOCK), given[index], total)
                store(greatest(zeros, total) if rectifies else total, outputs[tile + row, block * BLOCK :])


def room_for_bits(inputs: int) -> Longs:
    return np.empty((TILE, -(-inputs // BLOCK)), np.int64)


@entry
def _add_products(inputs: Floats, factors: Floats, active: Longs, sums: Floats) -> None:
    """`factors` is [rows, blocks, BLOCK], and `sums` [blocks, inputs, BLOCK]. `active` gets bits for rows."""
    for first in range(0, len(inputs), BLOCK):
        for index in range(len(active)):
            active[index] = 0
        for place in range(min(BLOCK, len(inputs) - first)):
            given = inputs[first + place]
            for index in range(len(active)):
                active[index] |= 1 << place if given[index] != 0 else 0
        for block in range(len(sums)):
            for index in range(len(active)):
                total, bits = vector(sums[block, index], BLOCK), active[index]
                while bits:
                    place, bits = lowest_bit(bits)
                    row = np.uint64(first + place)
                    total = multiply_add(vector(factors[row, block], BLOCK), inputs[row, index], total)
                store(total, sums[block, index])


def summed_products(inputs: Floats, count: int, factors: Floats) -> Floats:
    """`inputs[:, :count].T @ factors`, for `factors` of whole blocks."""
    sums = _aligned(factors.shape[1] // BLOCK, count, BLOCK)
    sums[:] = 0
    _add_products(inputs, factors.reshape(len(factors), -1, BLOCK), np.empty(count, np.int64), sums)
    return sums.transpose(1, 0, 2).reshape(count, -1)


@entry
def _lay_out(weight: Floats, bias: Floats, weights: Floats, biases: Floats) -> None:
    for unit in range(len(bias)):
        block, place = unit // BLOCK, unit % BLOCK
        biases[block, place] = bias[unit]
        for index in range(weight.shape[1]):
            weights[block, index, place] = weight[unit, index]


class Layer:
    """Its units are padded to whole blocks, and its weights are [blocks, inputs, BLOCK]."""

    def __init__(self, weight: Floats, bias: Floats) -> None:
        self.units, self.inputs = weight.shape
        blocks = -(-self.units // BLOCK)
        self.weights, self.biases = _aligned(blocks, self.inputs, BLOCK), np.zeros((blocks, BLOCK), np.float32)
        self.weights[:] = 0
        self.load(*(np.require(array, np.float32, ["C", "W", "A"]) for array in (weight, bias)))

    def load(self, weight: Floats, bias: Floats) -> None:
        """It trusts that their shapes are those of the first."""
        _lay_out(weight, bias, self.weights, self.biases)

    def apply(self, inputs: Floats, rectifies: bool) -> Floats:
        outputs = _aligned(len(inputs), self.biases.size)
        apply_layer(inputs, self.weights, self.biases, rectifies, room_for_bits(self.inputs), outputs)
        return outputs
