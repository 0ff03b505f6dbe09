"""One table's compiled steps, for any game. The drivers, bots and solvers all go through these."""

import numpy as np

from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.pointers import address_of, call, prefetch, record_at
from pubzoo.envs.core.records import Bytes, Doubles, Floats, Long, Longs, Mask, Record, array
from pubzoo.envs.core.rng import below
from pubzoo.envs.core.table import MAX_SEATS, NOBODY, TABLE, table_of

WORD_BYTES, CACHE_LINE_BYTES = 8, 64
MAX_STATE_WORDS = 384
MAX_FEATURES = 512
KEPT_WORDS = TABLE.fields["first"][1] // WORD_BYTES  # type: ignore[index]
REWARD_MODES = ("win", "margin", "score")
WIN, MARGIN, SCORE = range(len(REWARD_MODES))
NO_ACTION = -1


class Engine(Record):
    """A game with its options, as data. It holds scratch space, so each thread needs its own."""

    reset: Long
    legal: Long
    step: Long
    observe: Long
    standing: Long
    reward: Long
    features: Long
    unstacked: Bytes = array(0)
    standings: Longs = array(MAX_SEATS)
    wins: Doubles = array(MAX_SEATS)
    seen: Floats = array(MAX_FEATURES)
    scale: Floats = array(MAX_FEATURES)


_ENGINE = Engine.dtype


@kernel
def engine_in(words: Longs) -> Engine:
    """An engine is passed as plain words, which Numba recognises far sooner than a record."""
    return record_at(address_of(words), _ENGINE)


@kernel
def deal(engine: Engine, undealt: Longs, state: Longs, first: int, stacked: Bytes) -> None:
    """Start a new game. With NOBODY as `first`, the first seat is drawn."""
    copy_state(undealt[KEPT_WORDS:], state[KEPT_WORDS:])
    table = table_of(state)
    drawn = below(table.rng, table.players)
    table.first = table.mover = drawn if first == NOBODY else first
    call(engine.reset, address_of(state), stacked)


@kernel
def advance(engine: Engine, state: Longs, action: int) -> None:
    """Play an action that is known to be legal."""
    call(engine.step, address_of(state), action)
    table = table_of(state)
    table.steps += 1
    if table.steps >= table.max_steps and not table.over:
        table.over = table.truncated = True


@kernel
def find_legal(engine: Engine, state: Longs, mask: Mask) -> None:
    for action in range(len(mask)):
        mask[action] = 0
    if not table_of(state).over:
        call(engine.legal, address_of(state), mask)


@kernel
def look(engine: Engine, state: Longs, seat: int) -> None:
    """Put a seat's view in `engine.seen`, in the game's own units."""
    for index in range(engine.features):
        engine.seen[index] = 0
    call(engine.observe, address_of(state), seat, address_of(engine.seen))


@kernel
def observe(engine: Engine, state: Longs, seat: int, observation: Floats) -> None:
    look(engine, state, seat)
    for index in range(len(observation)):
        observation[index] = engine.seen[index] * engine.scale[index]


@kernel
def show_mover(engine: Engine, state: Longs, observation: Floats, mask: Mask) -> int:
    mover = table_of(state).mover
    find_legal(engine, state, mask)
    observe(engine, state, mover, observation)
    return mover


@kernel
def share_win(engine: Engine, state: Longs) -> None:
    """Fill `engine.standings`, and `engine.wins` with each seat's share of the win or the lead."""
    table, standings = table_of(state), engine.standings
    for seat in range(table.players):
        standings[seat] = table.scores[seat]
    if engine.standing:
        call(engine.standing, address_of(state), standings[:])
    best, winners = standings[0], 0
    for seat in range(table.players):
        best = max(best, standings[seat])
    for seat in range(table.players):
        winners += standings[seat] == best
    for seat in range(table.players):
        engine.wins[seat] = (standings[seat] == best) / winners


@kernel
def _place_reward(standings: Longs, players: int, seat: int) -> float:
    beaten = 0
    for other in range(players):
        beaten += standings[seat] > standings[other]
        beaten -= standings[seat] < standings[other]
    return beaten / (players - 1)


@kernel
def pay(engine: Engine, state: Longs, rewards: Doubles) -> None:
    """Write what each seat has earned since the last payment. A finished game also fills `engine.wins`."""
    table = table_of(state)
    players = table.players
    if table.over:
        share_win(engine, state)
    if engine.reward == WIN:
        for seat in range(players):
            if not table.over:
                rewards[seat] = 0
            elif table.pays_by_place:
                rewards[seat] = _place_reward(engine.standings, players, seat)
            else:
                rewards[seat] = (players * engine.wins[seat] - 1) / (players - 1)
        return
    total = 0
    for seat in range(players):
        total += table.scores[seat] - table.paid[seat]
    for seat in range(players):
        gain = table.scores[seat] - table.paid[seat]
        rewards[seat] = gain if engine.reward == SCORE else gain - (total - gain) / (players - 1)
        table.paid[seat] = table.scores[seat]


@kernel
def count_legal(mask: Mask) -> int:
    count = 0
    for action in range(len(mask)):
        count += mask[action]
    return count


@kernel
def first_legal(mask: Mask) -> int:
    action = 0
    while not mask[action]:
        action += 1
    return action


@kernel
def warm(row: np.ndarray) -> None:
    """The rules jump about in a state, so the processor does not foresee the next one by itself."""
    for offset in range(0, row.nbytes, CACHE_LINE_BYTES):
        prefetch(address_of(row) + offset)


@kernel
def copy_state(source: Longs, target: Longs) -> None:
    for word in range(len(source)):
        target[word] = source[word]
