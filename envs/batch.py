"""The batched driver: many tables of one game, stepped by one compiled call."""

import itertools
from collections.abc import Callable, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from pubzoo.envs.core import engine as steps
from pubzoo.envs.core.compiled import entry, kernel, widen
from pubzoo.envs.core.errors import BadInput, IllegalMove, check_range
from pubzoo.envs.core.pointers import address_of, prefetch
from pubzoo.envs.core.records import Bools, Doubles, Floats, Ints, Longs, Mask
from pubzoo.envs.core.rng import below, derive_seed, many_seeded, seeded
from pubzoo.envs.core.table import NOBODY, table_of
from pubzoo.envs.variant import Variant

MAX_TABLES = 4_000_000
MAX_THREADS = 256
CACHE_LINE_BYTES = 64


@kernel
def _warm(row: np.ndarray) -> None:
    """The rules jump about in a state, so the processor does not foresee the next one by itself."""
    for offset in range(0, row.nbytes, CACHE_LINE_BYTES):
        prefetch(address_of(row) + offset)


@entry
def _deal(engines: np.ndarray, states: Longs, observations: Floats, masks: Mask, seats: Longs) -> None:
    engine = engines[0]
    for row in range(len(states)):
        steps.deal(engine, states[row], NOBODY, engine.unstacked)
        seats[row] = steps.show_mover(engine, states[row], observations[row], masks[row])


@entry
def _step(
    engines: np.ndarray,
    states: Longs,
    observations: Floats,
    masks: Mask,
    seats: Longs,
    actions: Longs,
    rewards: Doubles,
    terminated: Bools,
    truncated: Bools,
    final_scores: Ints,
    final_wins: Doubles,
) -> None:
    engine = engines[0]
    for row in range(len(states)):
        _warm(states[min(row + 1, len(states) - 1)])
        state = states[row]
        table = table_of(state)
        steps.advance(engine, state, actions[row])
        steps.pay(engine, state, rewards[row])
        truncated[row] = table.truncated
        terminated[row] = table.over and not table.truncated
        if table.over:
            for seat in range(table.players):
                final_scores[row, seat] = table.scores[seat]
                final_wins[row, seat] = engine.wins[seat]
            steps.deal(engine, state, NOBODY, engine.unstacked)
        seats[row] = steps.show_mover(engine, state, observations[row], masks[row])


@entry
def _pick_at_random(generators: Longs, masks: Mask, legal: Longs, actions: Longs) -> None:
    """Lists the legal actions without a branch, which no processor could predict."""
    for row in range(len(masks)):
        count = np.uint64(0)  # unsigned, so that indexing skips the check for a negative
        for action in range(masks.shape[1]):
            legal[count] = action
            count += np.uint64(masks[row, action])
        actions[row] = legal[below(generators[row], widen(count))]


@entry
def _first_illegal(masks: Mask, actions: Longs) -> int:
    for row in range(len(masks)):
        if not (0 <= actions[row] < masks.shape[1] and masks[row, actions[row]]):
            return row
    return -1


def checked_actions(variant: Variant, states: Longs, masks: Mask, given: Any) -> Longs:
    """`given` as one legal action a table, or an error that names the first table at fault."""
    try:
        actions = np.asarray(given)
    except (TypeError, ValueError) as error:
        raise BadInput(f"actions must be an array of whole numbers, one a table: {error}") from None
    if actions.shape != (len(masks),):
        raise BadInput(f"actions must have shape ({len(masks)},), one a table, not {actions.shape}")
    if actions.dtype.kind not in "iu":
        whole = [type(action) is int or isinstance(action, np.integer) for action in given]
        row = whole.index(False) if False in whole else 0
        raise BadInput(f"actions must be integers, not {actions.dtype}: table {row} got {given[row]!r:.80}")
    numbers = actions.astype(np.int64)
    row = _first_illegal(masks, numbers)
    if row >= 0:
        state = variant.named(states)[row]
        legal = variant.legal_moves(state, int(state.table.mover), masks[row])
        moves = ", ".join(f"{name} ({number})" for name, number in legal.items())
        raise IllegalMove(f"table {row} cannot play {actions[row]}; its legal moves: {moves}")
    return numbers


class Batch:
    """Tables that start anew when they finish. Every array is reused from step to step."""

    def __init__(self, variant: Variant, generators: Longs, threads: int = 1) -> None:
        tables, players = len(generators), variant.players
        self.variant = variant
        self.states = variant.new_states(generators)
        self._observations = np.zeros((tables, variant.features), np.float32)
        self._masks = np.zeros((tables, variant.actions), np.int8)
        self._seats = np.zeros(tables, np.int64)
        self._actions = np.zeros(tables, np.int64)
        self.final_scores = np.zeros((tables, players), np.int32)
        self.final_wins = np.zeros((tables, players))
        self._results = (np.zeros((tables, players)), np.zeros(tables, bool), np.zeros(tables, bool))
        self._dice = many_seeded(derive_seed(int(generators.sum()), "random actions"), tables)
        self._threads = min(check_range("threads", threads, 1, MAX_THREADS), tables)
        self._start_workers()
        _deal(variant.new_engine(), self.states, self._observations, self._masks, self._seats)

    def _start_workers(self) -> None:
        """Each thread's share of the arrays is cut once, since slicing them at every step would show."""
        edges = np.linspace(0, len(self), self._threads + 1).astype(int)
        shown = (self.states, self._observations, self._masks, self._seats)
        stepped = (*shown, self._actions, *self._results, self.final_scores, self.final_wins)
        self._steps, self._picks = [], []
        for rows in itertools.starmap(slice, itertools.pairwise(edges)):
            dice = self._dice[rows]
            legal = np.empty(self.variant.actions + CACHE_LINE_BYTES, np.int64)  # padded: no two threads share a line
            self._steps.append(partial(_step, self.variant.new_engine(), *(array[rows] for array in stepped)))
            self._picks.append(partial(_pick_at_random, dice, self._masks[rows], legal, self._actions[rows]))
        self._pool = ThreadPoolExecutor(self._threads)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("_steps", "_picks", "_pool")}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        self._start_workers()

    def __len__(self) -> int:
        return len(self.states)

    @property
    def observations(self) -> Floats:
        """[tables, features], each for that table's mover."""
        return self._observations

    @property
    def masks(self) -> Mask:
        """[tables, actions]. It is read-only, since `step` checks the actions against it."""
        shown = self._masks.view()
        shown.flags.writeable = False
        return shown

    @property
    def seats(self) -> Longs:
        """[tables], the mover."""
        return self._seats

    def _run(self, shares: Sequence[Callable[[], None]]) -> None:
        others = list(map(self._pool.submit, shares[1:]))
        shares[0]()
        for other in others:
            other.result()

    def step(self, actions: Any) -> tuple[Doubles, Bools, Bools]:
        """Play one action at every table. Returns rewards [tables, players], terminated and truncated."""
        self._actions[:] = checked_actions(self.variant, self.states, self._masks, actions)
        self._run(self._steps)
        return self._results

    def random_actions(self) -> Longs:
        """A uniformly random legal action for every table, from generators apart from the games'."""
        self._run(self._picks)
        return self._actions.copy()


def make_batch(
    name: str,
    tables: int | None = None,
    seed: int | None = None,
    seeds: Sequence[int] | None = None,
    threads: int = 1,
    **options: Any,
) -> Batch:
    """Many tables of one game: 1,024 unless `tables` or `seeds` says otherwise.

    `seed` gives unrelated tables. With `seeds`, table i plays as `env.reset(seed=seeds[i])` does.
    """
    variant = Variant(name, options)
    if seeds is None:
        count = check_range("tables", 1024 if tables is None else tables, 1, MAX_TABLES)
        return Batch(variant, many_seeded(seed, count), threads)
    if not isinstance(seeds, Sized):
        raise BadInput(f"seeds must be a list with one seed a table, not {seeds!r:.80}; did you mean seed=?")
    if seed is not None:
        raise BadInput("give seed or seeds, not both")
    if tables not in (None, check_range("the number of seeds", len(seeds), 1, MAX_TABLES)):
        raise BadInput(f"seeds must have one seed a table: {tables}, not {len(seeds)}")
    return Batch(variant, np.array([seeded(one) for one in seeds]), threads)
