"""The batched driver: many tables of one game, stepped by one compiled call."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import psutil

from pubzoo.envs.core.arrays import MAX_TABLES, as_array, chosen_rows, count_seeds, seeded_each, whole_numbers
from pubzoo.envs.core.engine import CACHE_LINE_BYTES, WORD_BYTES
from pubzoo.envs.core.errors import BadInput, IllegalMove, check_flag, check_range
from pubzoo.envs.core.records import Bools, Doubles, Floats, Longs, Mask
from pubzoo.envs.core.rng import WORDS, derive_seed, many_seeded
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.drivers import batch_loops as loops
from pubzoo.envs.drivers.batch_loops import CHUNK
from pubzoo.envs.episodes.position import resampling_seed
from pubzoo.envs.variant import Variant

MAX_THREADS = 256
PICKS_WORTH_A_THREAD = 8192  # fewer are done before another thread has woken


def checked_actions(variant: Variant, states: Longs, masks: Mask, given: Any, may_wait: bool = False) -> Longs:
    """`given` as one legal action a table, or an error that names the first table at fault.

    With `may_wait`, a finished table may be given any whole number.
    """
    actions = as_array("actions", given)
    if actions.shape != (len(masks),):
        raise BadInput(f"actions must have shape ({len(masks)},), one a table, not {actions.shape}")
    if actions.dtype.kind not in "iu":
        listed = given if isinstance(given, Sequence) else actions.tolist()
        whole = [type(action) is int or isinstance(action, np.integer) for action in listed]
        row = whole.index(False) if False in whole else 0
        raise BadInput(f"actions must be integers, not {actions.dtype}: table {row} got {listed[row]!r:.80}")
    numbers = actions.astype(np.int64)
    row = loops.first_illegal(states, masks, numbers, may_wait)
    if row >= 0:
        state, variant = variant.named(states)[row], variant.members[row % len(variant.members)]
        legal = variant.legal_moves(state, int(state.table.mover), masks[row])
        moves = ", ".join(f"{name} ({number})" for name, number in legal.items())
        raise IllegalMove(f"table {row} cannot play {actions[row]}; its legal moves: {moves}")
    return numbers


def take_snapshot(variant: Variant, states: Longs, rows: Longs) -> Longs:
    """Those rows of `states`, each with a checksum after it."""
    saved = np.empty((len(rows), variant.state_words + 1), np.int64)
    loops.snapshot(variant.snapshot_key, rows, states, saved)
    return saved


def _check_memory(variant: Variant, tables: int) -> None:
    """The system would grant the arrays, and then kill the process as the deal filled them."""
    needed = tables * (variant.game.state.dtype.itemsize + variant.game.view.dtype.itemsize + variant.actions)
    if needed > (there := psutil.virtual_memory().total):
        raise BadInput(f"{tables:,} tables need {needed / 1e9:.1f} GB of memory, and there is {there / 1e9:.1f} GB")


class _Threads:
    """The threads of one batch, each with its own scratch space."""

    def __init__(self, variant: Variant, count: int) -> None:
        self._variant = variant
        self.engines = [variant.new_engine().view(np.int64) for _ in range(count)]
        self.lists = [np.empty(variant.actions + CACHE_LINE_BYTES, np.int64) for _ in range(count)]  # no line is shared
        self._pool, self._process = ThreadPoolExecutor(count), os.getpid()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Threads, (self._variant, len(self.engines))

    def run(self, loop: Callable[..., None], scratch: list[Longs], *arguments: Any) -> None:
        if self._process != os.getpid():  # a forked process has none of its parent's threads
            self._pool, self._process = ThreadPoolExecutor(len(self.engines)), os.getpid()
        counters = np.zeros((len(scratch), CACHE_LINE_BYTES // WORD_BYTES), np.int64)
        helpers = [self._pool.submit(loop, counters, n, own, *arguments) for n, own in enumerate(scratch[1:], 1)]
        try:
            loop(counters, 0, scratch[0], *arguments)
        finally:
            for helper in helpers:
                if not helper.cancel():
                    helper.result()


class Batch:
    """Many tables of one game. `observations`, `masks`, `seats` and what `step` returns are reused at every step.

    A game's result stays in `final_scores` and `final_wins`, each [tables, players], until that table's next ends.
    `games_begun`, [tables], goes up at each deal and restore, which tells a policy to clear its memory.
    `states` is the games' raw memory, and what is written there is not checked: use `snapshot` and `restore`.
    Wherever `rows` is taken, it is None for every table, table numbers, a slice, or a boolean for each table.
    """

    def __init__(self, variant: Variant, generators: Longs, threads: int = 1, auto_reset: bool = True) -> None:
        tables, players = len(generators), variant.players
        _check_memory(variant, tables)
        self.variant, self.auto_reset = variant, check_flag("auto_reset", auto_reset)
        self._threads = _Threads(variant, min(check_range("threads", threads, 1, MAX_THREADS), -(-tables // CHUNK)))
        self._members = variant.share_tables(tables)
        self.states = variant.new_states(generators, self._members)
        self._observations = np.zeros((tables, variant.features), np.float32)
        self._masks = np.zeros((tables, variant.actions), np.int8)
        self._seats = np.zeros(tables, np.int64)
        self.final_scores = np.zeros((tables, players), np.int32)
        self.final_wins = np.zeros((tables, players))
        self.games_begun = np.zeros(tables, np.int64)
        self._results = (np.zeros((tables, players)), np.zeros(tables, bool), np.zeros(tables, bool))
        self._action_rngs = many_seeded(derive_seed(int(generators.sum()), "random actions"), tables)
        self._open()

    def __len__(self) -> int:
        return len(self.states)

    @property
    def variant_numbers(self) -> Longs:
        """int64 [tables]: which of `variants` each table plays."""
        return self._members.copy()

    @property
    def observations(self) -> Floats:
        """float32 [tables, features], each for that table's mover."""
        return self._observations

    @property
    def masks(self) -> Mask:
        """int8 [tables, actions]. It is read-only, since `step` checks the actions against it."""
        shown = self._masks.view()
        shown.flags.writeable = False
        return shown

    @property
    def seats(self) -> Longs:
        """int64 [tables]: the mover, or -1 at a finished table, whose observation and mask are zero."""
        return self._seats

    def step(self, actions: Any) -> tuple[Doubles, Bools, Bools]:
        """Play `actions`, [tables]. Returns rewards [tables, players], terminated [tables] and truncated [tables].

        Without `auto_reset`, a table's end is reported once. It then ignores its action and pays nothing.
        """
        self._play(checked_actions(self.variant, self.states, self._masks, actions, may_wait=True))
        return self._results

    def random_actions(self) -> Longs:
        """[tables]: a uniformly random legal action, or -1 at a finished table. It draws none of the games' luck."""
        actions = np.empty(len(self), np.int64)
        lists = self._threads.lists[: 1 + len(self) // PICKS_WORTH_A_THREAD]
        self._threads.run(loops.pick_at_random, lists, self._action_rngs, self._masks, actions)
        return actions

    def reset(self, rows: Any = None, seeds: Sequence[int] | None = None) -> None:
        """Deal new games. With `seeds`, one for each of `rows`, a table plays as `env.reset(seed=...)` does."""
        rows = chosen_rows(rows, len(self))
        if seeds is not None:
            self.states[rows, :WORDS] = seeded_each(seeds, len(rows))
        self._deal(rows)

    def observe(self, seats: Any) -> Floats:
        """A new float32 [tables, features]: what one seat sees at every table, or a seat for each table."""
        observations = np.zeros(self._observations.shape, np.float32)
        loops.observe(self._engine.copy(), self.states, self._checked_seats(seats), observations)
        return observations

    def state(self, out: Floats | None = None) -> Floats:
        """float32 [tables, state_size], new or in `out`: each row as `env.state()` gives it, unscaled."""
        return self.variant.flatten_states(self.states, out)

    def fields(self, observations: Any = None) -> dict[str, Floats]:
        """Observations, [..., features], or else the movers', as an array a field, in the game's own units."""
        return self.variant.fields(self._observations if observations is None else observations)

    def snapshot(self, rows: Any = None) -> Longs:
        """int64 [rows, n]: whole games, their luck included. Index or repeat its rows to branch."""
        return take_snapshot(self.variant, self.states, chosen_rows(rows, len(self), repeats=True))

    def restore(self, saved: Any, rows: Any = None) -> None:
        """Put rows of a snapshot at the tables `rows`, or one row at them all.

        They may come from any batch or `env` of this game and options. Anything else is refused, and changes nothing.
        """
        rows, saved = chosen_rows(rows, len(self)), np.atleast_2d(as_array("a snapshot", saved))
        strange = f"no snapshot of {self.variant.game.id} with these options"
        if saved.dtype != np.int64 or saved.shape[1:] != (self.variant.state_words + 1,):
            raise BadInput(f"an array of {saved.dtype} and shape {saved.shape} is {strange}")
        if len(saved) not in (1, len(rows)):
            raise BadInput(f"the snapshot has {len(saved):,} rows, for {len(rows):,} tables")
        self._check_same_variants(saved, rows)
        wrong = loops.restore(
            self.variant.snapshot_key, rows, self.states, np.require(saved, requirements=["C", "A", "W"])
        )
        if wrong >= 0:
            raise BadInput(f"row {wrong} was edited, or is {strange}")
        self.games_begun[rows] += 1
        self._go_on(rows)

    def _check_same_variants(self, saved: Longs, rows: Longs) -> None:
        sizes = self.variant.named(np.ascontiguousarray(saved[:, :-1])).table.players
        if self.variant.varied and (other := sizes != self._tables.players[rows]).any():
            raise BadInput(f"table {rows[other.argmax()]} has another number of players than its row of the snapshot")

    def resample(self, seats: Any, seed: int | None = None) -> None:
        """Deal again, in place, all that `seats` cannot know: one seat, or one a table. No two tables draw alike."""
        seats, generators = self._checked_seats(seats), many_seeded(resampling_seed(seed), len(self))
        loops.resample(self.variant.link_resample(), self.states, seats, generators)
        self._show(np.arange(len(self)))

    def _checked_seats(self, given: Any) -> Longs:
        """-1 passes over a finished table, so that `seats` itself may be given."""
        seats = as_array("seats", given)
        if seats.shape not in ((), (len(self),)):
            raise BadInput(f"seats must be one seat, or have shape ({len(self)},), not {seats.shape}")
        seats = np.full(len(self), whole_numbers("seats", seats, NOBODY if seats.ndim else 0, self.variant.players - 1))
        if seats.min() == NOBODY and (playing := (seats == NOBODY) & ~self._tables.over).any():
            raise BadInput(f"seats has -1 for table {playing.argmax()}, which has not finished")
        if (absent := seats >= self._tables.players).any():
            raise BadInput(f"table {absent.argmax()} has no seat {seats[absent.argmax()]}")
        return seats

    @property
    def _tables(self) -> Any:
        return self.variant.named(self.states).table

    @property
    def _engine(self) -> Longs:
        return self._threads.engines[0]

    @property
    def _shown(self) -> tuple[Longs, Floats, Mask, Longs]:
        return self.states, self._observations, self._masks, self._seats

    def _show(self, rows: Longs) -> None:
        loops.show(self._engine, rows, *self._shown)

    def _finish(self, rows: Longs) -> None:
        """Of `rows`, keep the results of those that have finished, and with `auto_reset` deal them again."""
        if len(ended := rows[self._seats[rows] == NOBODY]):
            loops.keep_results(self._engine, ended, self.states, self.final_scores, self.final_wins)
            (self._deal if self.auto_reset else self._show)(ended)

    # A batch with seated agents has its own form of these four.

    def _open(self) -> None:
        self._deal(np.arange(len(self)))

    def _deal(self, rows: Longs) -> None:
        self.games_begun[rows] += 1
        loops.deal(self._engine, rows, self.variant.undealt, self._members, *self._shown)

    def _play(self, actions: Longs) -> None:
        results = (*self._results, self.final_scores, self.final_wins, self.games_begun)
        dealing = self.auto_reset, self.variant.undealt, self._members
        self._threads.run(loops.step, self._threads.engines, actions, *dealing, *self._shown, *results)

    def _go_on(self, rows: Longs) -> None:
        """The states at `rows` have been replaced."""
        self._show(rows)
        self._finish(rows)


def table_generators(tables: int | None, seed: int | None, seeds: Sequence[int] | None) -> Longs:
    if seeds is None:
        return many_seeded(seed, check_range("tables", 1024 if tables is None else tables, 1, MAX_TABLES))
    if seed is not None:
        raise BadInput("give seed or seeds, not both")
    count = check_range("the number of seeds", count_seeds(seeds), 1, MAX_TABLES)
    return seeded_each(seeds, count if tables is None else check_range("tables", tables, 1, MAX_TABLES))
