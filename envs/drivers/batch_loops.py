"""The batch's compiled loops over tables. They trust their arguments, which `batch.py` checks.

Those that take `counters` can run on several threads at once. Each thread starts on its own share of the tables, which
is still in its core's cache, and then helps with the others', so one that starts late or runs slowly holds up no other.
"""

import numpy as np

from pubzoo.envs.core import engine as steps
from pubzoo.envs.core.compiled import entry, kernel, widen
from pubzoo.envs.core.engine import NO_ACTION, Engine
from pubzoo.envs.core.pointers import address_of, call, take_number
from pubzoo.envs.core.records import Bools, Doubles, Floats, Ints, Longs, Mask
from pubzoo.envs.core.rng import WORD_BITS, WORD_MASK, WORDS, below
from pubzoo.envs.core.table import NOBODY, table_of

CHUNK = 128


@kernel
def _next_chunk(counters: Longs, thread: int, tables: int) -> tuple[int, int]:
    """Its first table and its end, which are equal when none is left. `counters` has a row for each thread's share."""
    shares = len(counters)
    for offset in range(shares):
        share = (thread + offset) % shares
        start, end = tables * share // shares + take_number(counters[share]) * CHUNK, tables * (share + 1) // shares
        if start < end:
            return start, min(start + CHUNK, end)
    return 0, 0


@kernel
def _show(engine: Engine, state: Longs, observation: Floats, mask: Mask) -> int:
    """A finished table shows nothing, and has no mover."""
    if not table_of(state).over:
        return steps.show_mover(engine, state, observation, mask)
    for index in range(len(observation)):
        observation[index] = 0
    steps.find_legal(engine, state, mask)
    return NOBODY


@kernel
def _keep_result(engine: Engine, state: Longs, scores: Ints, wins: Doubles) -> None:
    for seat in range(table_of(state).players):
        scores[seat], wins[seat] = table_of(state).scores[seat], engine.wins[seat]


@entry
def show(words: Longs, rows: Longs, states: Longs, observations: Floats, masks: Mask, seats: Longs) -> None:
    for row in rows:
        seats[row] = _show(steps.engine_in(words), states[row], observations[row], masks[row])


@entry
def deal(
    words: Longs,
    rows: Longs,
    undealt: Longs,
    members: Longs,
    states: Longs,
    observations: Floats,
    masks: Mask,
    seats: Longs,
) -> None:
    engine = steps.engine_in(words)
    for row in rows:
        steps.deal(engine, undealt[members[row]], states[row], NOBODY, engine.unstacked)
        seats[row] = _show(engine, states[row], observations[row], masks[row])


@entry
def keep_results(words: Longs, rows: Longs, states: Longs, final_scores: Ints, final_wins: Doubles) -> None:
    engine = steps.engine_in(words)
    for row in rows:
        steps.share_win(engine, states[row])
        _keep_result(engine, states[row], final_scores[row], final_wins[row])


@entry
def step(
    counters: Longs,
    thread: int,
    words: Longs,
    actions: Longs,
    auto_reset: bool,
    undealt: Longs,
    members: Longs,
    states: Longs,
    observations: Floats,
    masks: Mask,
    seats: Longs,
    rewards: Doubles,
    terminated: Bools,
    truncated: Bools,
    final_scores: Ints,
    final_wins: Doubles,
    games_begun: Longs,
) -> None:
    engine = steps.engine_in(words)
    while True:
        start, end = _next_chunk(counters, thread, len(states))
        if start == end:
            return
        for row in range(start, end):
            steps.warm(states[min(row + 1, len(states) - 1)])
            state = states[row]
            table = table_of(state)
            if table.over:
                terminated[row] = truncated[row] = False
                for seat in range(table.players):
                    rewards[row, seat] = 0
            else:
                steps.advance(engine, state, actions[row])
                steps.pay(engine, state, rewards[row])
                terminated[row], truncated[row] = table.over and not table.truncated, table.truncated
                if table.over:
                    _keep_result(engine, state, final_scores[row], final_wins[row])
            if table.over and auto_reset:
                steps.deal(engine, undealt[members[row]], state, NOBODY, engine.unstacked)
                games_begun[row] += 1
            seats[row] = _show(engine, state, observations[row], masks[row])


@entry
def pick_at_random(counters: Longs, thread: int, legal: Longs, generators: Longs, masks: Mask, actions: Longs) -> None:
    """Lists the legal actions without a branch, which no processor could predict."""
    while True:
        start, end = _next_chunk(counters, thread, len(masks))
        if start == end:
            return
        for row in range(start, end):
            count = np.uint64(0)  # unsigned, so that indexing skips the check for a negative
            for action in range(masks.shape[1]):
                legal[count] = action
                count += np.uint64(masks[row, action] != 0)
            actions[row] = legal[below(generators[row], widen(count))] if count else NO_ACTION


@entry
def first_illegal(states: Longs, masks: Mask, actions: Longs, may_wait: bool) -> int:
    for row in range(len(masks)):
        legal = 0 <= actions[row] < masks.shape[1] and masks[row, actions[row]]
        if not legal and not (may_wait and table_of(states[row]).over):
            return row
    return -1


@entry
def observe(words: Longs, states: Longs, seats: Longs, observations: Floats) -> None:
    for row in range(len(states)):
        steps.warm(states[min(row + 1, len(states) - 1)])
        if seats[row] != NOBODY:
            steps.observe(steps.engine_in(words), states[row], seats[row], observations[row])


@entry
def resample(rules_resample: int, states: Longs, seats: Longs, generators: Longs) -> None:
    for row in range(len(states)):
        steps.warm(states[min(row + 1, len(states) - 1)])
        if seats[row] != NOBODY:
            for word in range(WORDS):
                states[row, word] = generators[row, word]
            call(rules_resample, address_of(states[row]), seats[row])


@kernel
def _checksum(key: Longs, state: Longs) -> int:
    """The products of each keyed word's halves, much as in UMAC's NH hash, which takes many words at once."""
    total = np.uint64(0)
    for word in range(len(key)):
        keyed = state[word] ^ key[word]
        total ^= np.uint64(keyed & WORD_MASK) * np.uint64(keyed >> WORD_BITS & WORD_MASK)
    return widen(total >> np.uint64(1))


@entry
def snapshot(key: Longs, rows: Longs, states: Longs, saved: Longs) -> None:
    for index in range(len(rows)):
        steps.copy_state(states[rows[index]], saved[index])
        saved[index, len(key)] = _checksum(key, saved[index])


@entry
def restore(key: Longs, rows: Longs, states: Longs, saved: Longs) -> int:
    """Returns the first row of `saved` that fails its checksum, and then changes nothing; or else -1."""
    for index in range(len(saved)):
        if saved[index, len(key)] != _checksum(key, saved[index]):
            return index
    for index in range(len(rows)):
        steps.copy_state(saved[index if len(saved) > 1 else 0][: len(key)], states[rows[index]])
    return -1
