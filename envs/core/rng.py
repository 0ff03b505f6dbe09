"""A generator small enough to live in a game's state: Blackman and Vigna's xoshiro128**.

It works on 32-bit words held in int64, so that Python and compiled code give the same numbers.
"""

import hashlib
import secrets

import numpy as np

from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.errors import check_range
from pubzoo.envs.core.records import Longs

WORDS = 4
WORD_BITS = 32
WORD_RANGE = 1 << WORD_BITS
WORD_MASK = WORD_RANGE - 1
MAX_SEED = 2**128 - 1


def derive_seed(seed: int, *purpose: object) -> int:
    """A seed for one purpose, unrelated to the seeds of any other."""
    text = " ".join(map(str, (check_range("seed", seed, 0, MAX_SEED), *purpose)))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=16).digest())


def seeded(seed: int | None) -> Longs:
    """One generator's words. None asks the operating system."""
    number = secrets.randbits(128) if seed is None else derive_seed(seed)
    return np.frombuffer(number.to_bytes(16), ">u4").astype(np.int64)


def many_seeded(seed: int | None, count: int, first: int = 0) -> Longs:
    """The words of `count` unrelated generators, from the seed's `first` one on."""
    bits = np.random.PCG64(seeded(seed)).advance(first * WORDS // 2)  # each draw gives two words
    return np.random.Generator(bits).integers(WORD_RANGE, size=(count, WORDS))


@kernel
def _rotate(word: int, bits: int) -> int:
    return ((word << bits) | (word >> (WORD_BITS - bits))) & WORD_MASK


@kernel
def next_word(rng: Longs) -> int:
    a, b = rng[0], rng[1]
    c, d = rng[2] ^ a, rng[3] ^ b
    rng[0], rng[1], rng[2], rng[3] = a ^ d, b ^ c, (c ^ (b << 9)) & WORD_MASK, _rotate(d, 11)
    return (_rotate((b * 5) & WORD_MASK, 7) * 9) & WORD_MASK


@kernel
def below(rng: Longs, limit: int) -> int:
    """A whole number from 0 to `limit` - 1."""
    return (next_word(rng) * limit) >> WORD_BITS


@kernel
def uniform(rng: Longs) -> float:
    return next_word(rng) / WORD_RANGE


@kernel
def happens(rng: Longs, chance: float) -> bool:
    return uniform(rng) < chance


@kernel
def weighted(rng: Longs, weights: np.ndarray) -> int:
    """An index, drawn in proportion to its weight. At least one weight must be above zero."""
    total = 0.0
    for index in range(len(weights)):
        total += weights[index]
    left = uniform(rng) * total
    chosen = 0
    for index in range(len(weights)):
        if weights[index] > 0:
            chosen = index
            left -= weights[index]
            if left < 0:
                break
    return chosen
