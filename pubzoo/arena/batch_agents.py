"""Agents for a batch: at its tables, where they move inside `step`, or as a policy for the caller to ask."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pubzoo.agents.checked import CheckedPolicy
from pubzoo.agents.loader import AgentSpec, find_player
from pubzoo.agents.policy import Policy, checked_inputs
from pubzoo.arena.room import Room, runs_batched
from pubzoo.arena.seating import find_seating
from pubzoo.envs.core.compiled import entry, kernel, widen
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Doubles, Floats, Longs, Mask
from pubzoo.envs.core.rng import WORD_BITS, WORD_MASK, WORDS, derive_seed
from pubzoo.envs.core.table import table_of
from pubzoo.envs.drivers.batch import Batch
from pubzoo.envs.variant import Variant

_MIXER = 0x45D9F3B  # an odd multiplier that spreads each bit well


@kernel
def _scramble(word: int) -> int:
    for _ in range(2):
        word = (word ^ word >> WORD_BITS // 2) * _MIXER & WORD_MASK
    return word ^ word >> WORD_BITS // 2


@entry
def _seed_agents(states: Longs, rows: Longs, dealing: bool, rngs: Longs) -> None:
    """The agents' luck is a hash of the game's, so that a seed or a snapshot fixes their moves too."""
    for row in rows:
        table = table_of(states[row])
        mixed = _scramble(1 if dealing else widen(table.steps) + 2)
        for word in range(WORDS):
            rngs[row, word] = mixed = _scramble(mixed ^ table.rng[word])


class BatchWithAgents(Batch):
    """A Room behind a batch's interface. It stops only at the caller's turns."""

    def __init__(
        self, variant: Variant, generators: Longs, threads: int, auto_reset: bool, agents: Sequence[AgentSpec | None]
    ) -> None:
        self._agents = agents
        super().__init__(variant, generators, threads, auto_reset)

    def _open(self) -> None:
        players, owners = find_seating(self._agents, self.variant)
        seed = derive_seed(int(self.states[:, :WORDS].sum()), "agents")
        self._room = room = Room(self.variant, players, np.tile(owners, (len(self), 1)), seed)
        room.states[:] = self.states
        self.states, self._observations, self._masks = room.states, room.observations, room.masks
        self._seats = room.seats
        super()._open()

    def _deal(self, rows: Longs) -> None:
        room = self._room
        self.games_begun[rows] += 1
        _seed_agents(self.states, rows, True, room.rngs)
        if self.auto_reset:
            return room.deal_until_asked(rows, None, room.rngs[rows], to_caller=True)
        room.deal(rows, None, room.rngs[rows])
        room.play_until_callers_turn(rows)
        self._finish(rows)

    def _play(self, actions: Longs) -> None:
        room, (rewards, terminated, truncated) = self._room, self._results
        playing = ~room.tables.over
        rows = np.flatnonzero(playing)
        _seed_agents(self.states, rows, False, room.rngs)
        room.play(rows, actions[rows])
        room.play_until_callers_turn(rows)
        rewards[:] = room.pay(rows)
        truncated[:] = playing & room.tables.truncated
        terminated[:] = playing & room.tables.over & ~truncated
        self._finish(rows)

    def _go_on(self, rows: Longs) -> None:
        self._show(rows)
        _seed_agents(self.states, rows, False, self._room.rngs)
        self._room.forget(rows)
        self._room.play_until_callers_turn(rows)
        self._finish(rows)

    def restore(self, saved: Any, rows: Any = None) -> None:
        self._check_no_bots("restore")
        super().restore(saved, rows)

    def resample(self, seats: Any, seed: int | None = None) -> None:
        self._check_no_bots("resample")
        super().resample(seats, seed)

    def _check_no_bots(self, call: str) -> None:
        for player in self._room.players:
            if not runs_batched([player]):
                raise BadInput(f"{call} cannot be used with {player.name}, which follows a game from the deal")


class _PolicyAtTables(Policy):
    """A policy with memory, which follows one batch. Asked twice at one turn, it gives the same answer."""

    def __init__(self, checked: CheckedPolicy, tables: Batch) -> None:
        self._checked, self._tables = checked, tables
        self._games, self._steps = np.full((2, len(tables)), -1)
        self._probs = np.zeros(tables.masks.shape)

    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        tables, variant = self._tables, self._tables.variant
        observations, masks = checked_inputs(observations, masks, variant.features, variant.actions)
        if not np.array_equal(masks, tables.masks):
            raise BadInput(f"{self._checked.name} has a memory, so ask it with the batch's own observations and masks")
        table, new = variant.named(tables.states).table, tables.games_begun != self._games
        self._checked.new_games(np.flatnonzero(new))
        if len(rows := np.flatnonzero((new | (table.steps != self._steps)) & ~table.over)):
            self._probs[rows] = self._checked.answer(observations, masks, table.mover.astype(np.int64), rows)
        self._probs[table.over] = 0
        self._games[:], self._steps[:] = tables.games_begun, table.steps
        return self._probs.copy()


def load_policy(name: AgentSpec, tables: Batch, seed: int = 0) -> Policy:
    """A baseline, a trained policy or a Policy of your own, for the game and options of `tables`.

    `.probabilities(observations, masks)` takes [rows, features] and [rows, actions], and gives [rows, actions],
    with zeros for a finished table. A policy with memory must be asked at every step, for all the tables.
    """
    variant = getattr(getattr(tables, "unwrapped", tables), "variant", None)
    if not isinstance(variant, Variant):
        raise BadInput(f"load_policy needs tables from pubzoo.make_batch, not {type(tables).__name__}")
    player = find_player(name, variant)
    if not runs_batched([player]):
        raise BadInput(f"{player.name} needs a seat of its own: give it to make_batch in agents=, or use load_agent")
    count = len(tables) if isinstance(tables, Batch) else 1
    checked = player.checked(variant, count, np.random.default_rng(derive_seed(seed, "memories")))
    if checked.remembers and not isinstance(tables, Batch):
        raise BadInput(f"{player.name} has a memory: load it for a batch, or use load_agent")
    return _PolicyAtTables(checked, tables) if checked.remembers else checked
