"""One table in one position, with the compiled calls on it."""

from typing import Any

import numpy as np
from numba import float32, float64, int8, int64

from pubzoo.envs.core import engine as steps
from pubzoo.envs.core.compiled import entry, kernel
from pubzoo.envs.core.engine import Engine
from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.core.pointers import address_of, call, record_at
from pubzoo.envs.core.records import Bytes, Doubles, Floats, Longs, Mask
from pubzoo.envs.core.rng import WORDS, derive_seed
from pubzoo.envs.core.setups import Setup
from pubzoo.envs.core.table import NOBODY, Table, table_of
from pubzoo.envs.variant import Variant

_ENGINE = Engine.dtype


@kernel
def _show(engine: Engine, state: Longs, observation: Floats, mask: Mask) -> int:
    mover = steps.show_mover(engine, state, observation, mask)
    return NOBODY if table_of(state).over else mover


# These take the engine by its address or as words, which is far quicker to pass than a record.


@entry
def _refresh(engine: int, state: Longs, observation: Floats, mask: Mask) -> int:
    return _show(record_at(engine, _ENGINE), state, observation, mask)


@entry
def _deal(engine: int, state: Longs, undealt: Longs, first: int, stacked: Bytes) -> None:
    steps.deal(record_at(engine, _ENGINE), undealt, state, first, stacked)


@entry
def _play(engine: int, state: Longs, action: int, rewards: Doubles, observation: Floats, mask: Mask) -> int:
    steps.advance(record_at(engine, _ENGINE), state, action)
    steps.pay(record_at(engine, _ENGINE), state, rewards)
    return _show(record_at(engine, _ENGINE), state, observation, mask)


@entry
def _observe(words: Longs, state: Longs, seat: int, observation: Floats) -> None:
    steps.observe(steps.engine_in(words), state, seat, observation)


@entry
def observe_rows(engines: np.ndarray, states: Longs, rows: Longs, seats: Longs, observations: Floats) -> None:
    for row in rows:
        steps.observe(engines[0], states[row], seats[row], observations[row])


@entry
def _share_win(words: Longs, state: Longs, wins: Doubles) -> None:
    engine = steps.engine_in(words)
    steps.share_win(engine, state)
    for seat in range(len(wins)):
        wins[seat] = engine.wins[seat]


@entry
def _resample(resample: int, state: Longs, seat: int) -> None:
    call(resample, address_of(state), seat)


def compile_first_calls() -> None:
    """Those of a deal and a move, which are the same for every game."""
    shown = float32[::1], int8[::1]
    calls: dict[Any, Any] = {
        _deal: (int64[::1], int64, int8[::1]),
        _refresh: shown,
        _play: (int64, float64[::1], *shown),
    }
    for function, arguments in calls.items():
        function.compile((int64, int64[::1], *arguments))


class Position:
    """`mover` is NOBODY once the game is over. `observation` and `mask` are the mover's, and are reused."""

    def __init__(self, variant: Variant, state: Longs | None = None) -> None:
        self.variant = variant
        self.engine = variant.new_engine()
        self._address = address_of(self.engine)
        self._words = self.engine.view(np.int64)  # calls that only read take a copy, so threads share no scratch space
        self.state = variant.new_states(np.zeros((1, WORDS), np.int64))[0] if state is None else state.copy()
        self.record: Any = self.state.view(variant.game.state.dtype)[0]
        self.table: Table = self.record.table
        self.observation = np.zeros(variant.features, np.float32)
        self.mask = np.zeros(variant.actions, np.int8)
        self.rewards = np.zeros(variant.players)
        self.mover = NOBODY
        if self.table.max_steps:  # it has been dealt
            self._refresh()

    def __reduce__(self) -> tuple[Any, ...]:
        return Position, (self.variant, self.state)

    def _refresh(self) -> None:
        self.mover = int(_refresh(self._address, self.state, self.observation, self.mask))

    def share(self, state: Longs, observation: Floats, mask: Mask) -> None:
        """Use these arrays, which may be padded, in place of its own."""
        self.state, self.observation, self.mask = state, observation[: len(self.observation)], mask[: len(self.mask)]
        self.record = state.view(self.variant.game.state.dtype)[0]
        self.table = self.record.table

    def deal(self, generator: Longs, first: int, stacked: Bytes) -> None:
        self.state[:WORDS] = generator
        _deal(self._address, self.state, self.variant.undealt[0], first, stacked)
        self._refresh()

    def set_up(self, generator: Longs, setup: Setup, stacked: Bytes) -> None:
        """Deal, unseen by anyone, and then arrange a stated position. After an error, the state is not to be used."""
        log, self.table.log = self.table.log, 0
        try:
            self.deal(generator, check_range("mover", setup.mover, 0, self.variant.players - 1), stacked[:0])
            self.table.log = log
            setup.arrange(self.record, self.variant.options)
            if len(stacked):
                setup.stack(self.record, self.variant.options, stacked)
        except BadInput as error:
            raise BadInput(f"the position: {error}") from None
        self._refresh()

    def play(self, action: int) -> None:
        """Play an action that the mask allows."""
        self.mover = int(_play(self._address, self.state, action, self.rewards, self.observation, self.mask))

    def move_name(self, action: int) -> str:
        return self.variant.move_names(self.record, self.mover)[action]

    def legal_moves(self) -> dict[str, int]:
        return self.variant.legal_moves(self.record, self.mover, self.mask)

    def observe(self, seat: int) -> Floats:
        observation = np.empty(len(self.observation), np.float32)
        _observe(self._words.copy(), self.state, seat, observation)
        return observation

    def wins(self) -> Doubles:
        """Each seat's share of the win, or of the lead."""
        wins = np.empty(self.variant.players)
        _share_win(self._words.copy(), self.state, wins)
        return wins

    def resampled(self, seat: int, generator: Longs) -> "Position":
        state = self.state.copy()
        state[:WORDS] = generator
        _resample(self.variant.link_resample(), state, seat)
        return Position(self.variant, state)


def resampling_seed(seed: int | None) -> int | None:
    """Apart from the deal's, or resampling with the seed of `reset` would draw the real cards again."""
    return None if seed is None else derive_seed(seed, "resample")
