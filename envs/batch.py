"""The batched driver: many tables of one game, stepped by one compiled call."""

import itertools
from collections.abc import Callable, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from pubzoo.envs.core import engine as steps
from pubzoo.envs.core.compiled import entry
from pubzoo.envs.core.errors import BadInput, IllegalMove, check_range
from pubzoo.envs.core.records import Bools, Doubles, Floats, Ints, Longs, Mask
from pubzoo.envs.core.rng import derive_seed, many_seeded, seeded
from pubzoo.envs.core.table import NOBODY, table_of
from pubzoo.envs.variant import Variant

MAX_TABLES = 4_000_000
MAX_THREADS = 256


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
def _pick_at_random(generators: Longs, masks: Mask, actions: Longs) -> None:
    for row in range(len(masks)):
        actions[row] = steps.random_legal(generators[row], masks[row])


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
        self.final_scores = np.zeros((tables, players), np.int32)
        self.final_wins = np.zeros((tables, players))
        self._results = (np.zeros((tables, players)), np.zeros(tables, bool), np.zeros(tables, bool))
        self._dice = many_seeded(derive_seed(int(generators.sum()), "random actions"), tables)
        self._threads = min(check_range("threads", threads, 1, MAX_THREADS), tables)
        self._start_workers()
        _deal(self._engines[0], self.states, self._observations, self._masks, self._seats)

    def _start_workers(self) -> None:
        edges = np.linspace(0, len(self), self._threads + 1).astype(int)
        self._shares = [slice(low, high) for low, high in itertools.pairwise(edges)]
        self._engines = [self.variant.new_engine() for _ in self._shares]
        self._pool = ThreadPoolExecutor(self._threads)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("_engines", "_pool")}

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

    def _on_every_share(self, work: Callable[[int, slice], None]) -> None:
        others = [self._pool.submit(work, *share) for share in list(enumerate(self._shares))[1:]]
        work(0, self._shares[0])
        for other in others:
            other.result()

    def step(self, actions: Any) -> tuple[Doubles, Bools, Bools]:
        """Play one action at every table. Returns rewards [tables, players], terminated and truncated."""
        actions = checked_actions(self.variant, self.states, self._masks, actions)
        shown = (self.states, self._observations, self._masks, self._seats)
        arrays = (*shown, actions, *self._results, self.final_scores, self.final_wins)
        self._on_every_share(lambda thread, rows: _step(self._engines[thread], *(a[rows] for a in arrays)))
        return self._results

    def random_actions(self) -> Longs:
        """A uniformly random legal action for every table, from generators apart from the games'."""
        actions = np.empty(len(self), np.int64)
        self._on_every_share(lambda _, rows: _pick_at_random(self._dice[rows], self._masks[rows], actions[rows]))
        return actions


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
