"""Checks on the arrays that callers hand in. Compiled code has no bounds checks, so it gets only what passed them."""

import hashlib
from typing import Any

import numpy as np

from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.core.records import Longs
from pubzoo.envs.core.rng import MAX_SEED, WORD_BITS, WORDS

MAX_TABLES = 4_000_000


def as_array(name: str, given: Any, dtype: Any = None) -> np.ndarray:
    try:
        return np.asarray(given, dtype)
    except (TypeError, ValueError, OverflowError, RuntimeError, MemoryError) as error:
        raise BadInput(f"{name} must be an array of numbers: {error}") from None


def whole_numbers(name: str, given: Any, low: int, high: int) -> Longs:
    """`given` as a new array of any shape, if it holds only whole numbers from `low` to `high`."""
    numbers = as_array(name, given)
    if numbers.size and numbers.dtype.kind not in "iu":
        raise BadInput(f"{name} must be whole numbers, not {numbers.dtype}")
    if numbers.size and not low <= numbers.min() <= numbers.max() <= high:
        wrong = numbers.min() if numbers.min() < low else numbers.max()
        raise BadInput(f"{name} must be from {low:,} to {high:,}, not {wrong}")
    return numbers.astype(np.int64, "C") if numbers.size else np.zeros(numbers.shape, np.int64)


def chosen_rows(rows: Any, tables: int, repeats: bool = False) -> Longs:
    """Table numbers, from None for all, a number, a list of numbers, a slice, or a boolean for each table."""
    if rows is None:
        return np.arange(tables)
    if isinstance(rows, slice):
        try:
            return np.arange(*rows.indices(tables))
        except (TypeError, ValueError) as error:
            raise BadInput(f"rows is no slice of the tables: {error}") from None
    chosen = as_array("rows", rows)
    if chosen.dtype == bool and chosen.shape != (tables,):
        raise BadInput(f"rows given as booleans must have shape ({tables},), not {chosen.shape}")
    if chosen.dtype == bool:
        return np.flatnonzero(chosen)
    if chosen.ndim > 1 or chosen.size > MAX_TABLES:
        raise BadInput(f"rows must be a flat list of at most {MAX_TABLES:,} tables, not of shape {chosen.shape}")
    chosen = whole_numbers("rows", chosen, 0, tables - 1).reshape(-1)
    if not repeats and (times := np.bincount(chosen, minlength=1)).max() > 1:
        raise BadInput(f"rows names table {times.argmax()} more than once")
    return chosen


def count_seeds(seeds: Any) -> int:
    try:
        return len(seeds)
    except (TypeError, OverflowError):
        raise BadInput(f"seeds must be a list with one seed a table, not {seeds!r:.80}") from None


def seeded_each(seeds: Any, tables: int) -> Longs:
    """The words of one generator a table, each as `rng.seeded` gives it, without that call's cost."""
    if count_seeds(seeds) != tables:
        raise BadInput(f"seeds must have one seed a table: {tables}, not {len(seeds)}")
    blank, digests = hashlib.blake2b(digest_size=WORDS * WORD_BITS // 8), []
    for seed in seeds.tolist() if isinstance(seeds, np.ndarray) else seeds:
        plain = type(seed) is int and 0 <= seed <= MAX_SEED
        digest = blank.copy()
        digest.update(b"%d" % (seed if plain else check_range("seed", seed, 0, MAX_SEED)))
        digests.append(digest.digest())
    return np.frombuffer(b"".join(digests), ">u4").astype(np.int64).reshape(tables, WORDS)
