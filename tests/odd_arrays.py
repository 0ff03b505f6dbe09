"""Hands every public call of a table and a batch wrong and odd arrays. Each must work, or be refused.

A fault here could kill the process, so the tests run it as: python -m tests.odd_arrays CALLS GAME...
"""

import contextlib
import sys
import warnings

import numpy as np

import pubzoo
from pubzoo.testing import audit

TABLES = 5
TYPES = [bool, np.int8, np.uint8, np.int32, np.uint64, ">i8", np.float16, np.float32, float, complex, object, str]
EXTREMES = [-1, -2, 13, 127, 2**31, 2**63 - 1, -(2**63), np.nan, np.inf, 1e300, 0.5]
NO_ARRAYS = [None, True, "", "text", b"\xff", {}, {0: 1}, {0}, [], [[]], [[0], [0, 1]], [None], 10**40, object(), len]


def read_only(array):
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(bytearray(b"\0" + array.tobytes()), array.dtype, offset=1).reshape(array.shape)


def noise(array, rng):
    return np.frombuffer(rng.bytes(array.nbytes), array.dtype).reshape(array.shape)


def spoiled(right, rng):
    """Something near a right argument, and at times still right."""
    array = np.array(right)

    def with_an_extreme():
        extreme = EXTREMES[rng.integers(len(EXTREMES))]
        wide = array.astype(type(extreme))
        wide.flat[rng.integers(max(wide.size, 1))] = extreme
        return wide

    ways = [
        lambda: array,
        lambda: array.tolist(),
        lambda: array.astype(TYPES[rng.integers(len(TYPES))]),
        lambda: np.stack([array, array], -1)[..., 0],
        lambda: np.asfortranarray(array)[::-1],
        lambda: np.broadcast_to(array[:1], array.shape),
        lambda: np.broadcast_to(array[:1], (10**13, *array.shape[1:])),
        lambda: np.ma.masked_equal(array, 0),
        lambda: read_only(array),
        lambda: unaligned(array),
        lambda: array[None],
        lambda: array[..., 1:],
        lambda: array[:0],
        lambda: array.repeat(2, 0),
        lambda: np.asarray(array.flat[0]),
        lambda: noise(array, rng) if array.dtype.kind in "biuf" else array,
        lambda: slice(*rng.choice([None, 0, -1, 2, 0.5], 3)),
        with_an_extreme,
        lambda: NO_ARRAYS[rng.integers(len(NO_ARRAYS))],
    ]
    try:
        return ways[rng.integers(len(ways))]()
    except (ValueError, IndexError, TypeError):
        return right


def scribble(arrays, rng):
    for array in arrays:
        if array.flags.writeable:
            array[...] = noise(array, rng)


def batch_calls(tables, rng):
    """Each call with right arguments."""
    rows, seats = rng.permutation(TABLES)[:3], rng.integers(2, size=TABLES)
    observations, name = tables.observe(0), tables.variant.game.id
    return [
        (lambda actions: scribble(tables.step(actions), rng), tables.random_actions()),
        (tables.reset, rows, [1, 2, 3]),
        (tables.observe, seats),
        (tables.state, tables.state()),
        (tables.snapshot, rows),
        (tables.restore, tables.snapshot(rows), rows[::-1]),
        (tables.resample, seats, 7),
        (tables.fields, observations),
        (tables.variant.flatten_states, tables.states, tables.state()),
        (pubzoo.load_policy("expert", tables).probabilities, observations, tables.masks),
        (lambda count, seed, threads: pubzoo.make_batch(name, count, seed, threads=threads), 3, 0, 2),
        (lambda seeds, waits: pubzoo.make_batch(name, seeds=seeds, auto_reset=waits), [1, 2], False),
    ]


def table_calls(env, rng):
    seat, shown = env.agent_selection, env.observe(env.agent_selection)
    return [
        (env.step, shown["action_mask"].argmax()),
        (lambda seed, first, deck: env.reset(seed, {"first": first, "deck": deck}), 3, 1, env.dealt()[:2]),
        (env.reset, 3, {}),
        (env.resample, seat, 7),
        (env.decode, shown["observation"]),
        (lambda moves: pubzoo.replay(env.record(), moves), 1),
        *((call, seat) for call in (env.observe, env.view, env.history, env.text, env.prompt)),
    ]


def fuzz(name, calls):
    """Returns how many calls were refused."""
    rng, refused, env = np.random.default_rng(0), 0, pubzoo.make(name)
    seated = [None, "expert", None, "random"]
    batches = [
        pubzoo.make_batch(name, TABLES, 0, auto_reset=auto_reset, agents=agents)
        for auto_reset in (True, False)
        for agents in (None, seated)
    ]
    env.reset(seed=0)
    for _ in range(calls):
        tables = batches[rng.integers(len(batches))]
        choices = batch_calls(tables, rng) if rng.random() < 0.7 else table_calls(env, rng)
        call, *arguments = choices[rng.integers(len(choices))]
        which = rng.integers(len(arguments))
        arguments[which] = spoiled(arguments[which], rng)
        before = tables.snapshot(), env.position.state.copy()
        try:
            call(*arguments)
        except (pubzoo.BadInput, MemoryError):
            refused += 1
            assert all(map(np.array_equal, before, (tables.snapshot(), env.position.state))), (call, arguments)
        shown = (tables.observations, tables.masks, tables.seats, tables.final_scores, tables.final_wins)
        scribble([*shown, env.state(), *env.last()[0].values()], rng)
        tables.step(tables.random_actions())
        audit(env.variant, np.vstack([tables.states, env.position.state]))
        with contextlib.suppress(StopIteration):
            env.step(next(iter(env.legal_moves())))
    return refused


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(sum(fuzz(name, int(sys.argv[1])) for name in sys.argv[2:]))
