"""Many tables with players seated at them: what training, evaluation and the single-seat views share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pubzoo.agents.loader import Player
from pubzoo.agents.policy import HABITS, CompiledPolicy, Crowd, Policy, consult_with, sample
from pubzoo.envs.core import engine as steps
from pubzoo.envs.core.compiled import entry, kernel
from pubzoo.envs.core.engine import NO_ACTION, Engine
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Bools, Doubles, Floats, Ints, Longs, Mask
from pubzoo.envs.core.rng import WORDS, derive_seed, many_seeded, uniform, weighted
from pubzoo.envs.core.table import NOBODY, table_of
from pubzoo.envs.variant import Variant

MOST_EMPTY_DEALS = 10_000
TABLES_A_SEAT = 512
CALLER = -1  # the owner of a seat that the room's user plays


class Room(ABC):
    """`owners[table, seat]` is an index into `players`, or CALLER.

    After `deal` or `play`, a table either waits for an action, with `seats` naming its mover, or has
    finished, with NOBODY there. It stays finished until it is dealt again.
    """

    def __init__(
        self,
        variant: Variant,
        players: Sequence[Player],
        owners: Longs,
        seed: int,
        sizes: Longs | None = None,
    ) -> None:
        """`sizes` gives each table its own number of players, up to the variant's."""
        tables = len(owners)
        self.variant, self.players, self.owners, self.seed = variant, list(players), owners, seed
        self.states = variant.new_states(many_seeded(derive_seed(seed, "deals"), tables))
        if sizes is not None:
            self.tables.players = sizes
        self.rngs = many_seeded(derive_seed(seed, "players"), tables)
        self.rows = np.arange(tables)
        self.observations = np.zeros((tables, variant.features), np.float32)
        self.masks = np.zeros((tables, variant.actions), np.int8)
        self.seats = np.full(tables, NOBODY)
        self.rewards = np.zeros((tables, variant.players))  # earned during the last call
        self.wins = np.zeros((tables, variant.players))  # of a finished table
        self.decisions = 0
        self.invalid_replies = np.zeros(len(players), np.int64)  # by player, for text agents
        self.skips_forced_moves = False  # also those of the caller's seats
        self.alike = np.zeros(tables, bool)  # where a compiled room gives all a crowd's seats the same habits

    def __getstate__(self) -> dict[str, Any]:
        """A copy works out its own views of the states, and its own addresses."""
        return {key: value for key, value in vars(self).items() if not hasattr(type(self), key)}

    @cached_property
    def tables(self) -> Any:
        return self.variant.named(self.states).table

    @cached_property
    def scores(self) -> Ints:
        return self.tables.scores[:, : self.variant.players]

    @cached_property
    def engine(self) -> np.ndarray:
        return self.variant.new_engine()

    def deal(self, rows: Longs, generators: Longs | None = None, rngs: Longs | None = None) -> None:
        """With `generators` for the cards and `rngs` for the players, a game does not depend on those before it."""
        if generators is not None:
            self.states[rows, :WORDS] = generators
        if rngs is not None:
            self.rngs[rows] = rngs
        self.forget(rows)
        self.play(rows, np.full(len(rows), NO_ACTION))

    def forget(self, rows: Longs) -> None:  # noqa: B027 (a bot keeps its own memory)
        """These tables have new games: seated policies' memories start afresh, and a crowd draws new habits."""

    @abstractmethod
    def play(self, rows: Longs, actions: Longs) -> None:
        """Play a legal action at each of `rows`, and go on until each table waits or finishes."""

    def deal_until_asked(self, rows: Longs, to_caller: bool = False) -> None:
        """Deal, and deal again where the game ends before anyone, or the caller, is asked."""
        for _ in range(MOST_EMPTY_DEALS):
            if not len(rows):
                return
            self.deal(rows)
            if to_caller:
                self.play_until_callers_turn(rows)
            rows = rows[self.seats[rows] == NOBODY]
        raise BadInput("with these options, games end before the learner has a choice")

    def movers_owners(self, rows: Longs) -> Longs:
        return self.owners[rows, self.seats[rows]]

    def answer(self, rows: Longs) -> Longs:
        """The actions of seated policies at waiting tables; NO_ACTION where the caller is to move."""
        return np.full(len(rows), NO_ACTION)

    def play_until_callers_turn(self, rows: Longs) -> None:
        """Let the seated players go on. `rewards` then also holds what was earned meanwhile."""
        while len(rows := rows[(self.seats[rows] != NOBODY) & (self.movers_owners(rows) != CALLER)]):
            earlier = self.rewards[rows]
            self.play(rows, self.answer(rows))
            self.rewards[rows] += earlier


@entry
def _draw_habits(habits: Doubles, alike: Bools, rngs: Longs, rows: Longs) -> None:
    for row in rows:
        for seat in range(habits.shape[1]):
            for habit in range(HABITS):
                habits[row, seat, habit] = habits[row, 0, habit] if seat and alike[row] else uniform(rngs[row])


@kernel
def _play_baselines(
    engine: Engine,
    state: Longs,
    baselines: Longs,
    habits: Doubles,
    habit_counts: Longs,
    skips_forced: bool,
    rng: Longs,
    mask: Mask,
    weights: Doubles,
) -> None:
    table = table_of(state)
    while True:
        steps.find_legal(engine, state, mask)
        baseline = baselines[table.mover]
        if table.over:
            return
        if steps.count_legal(mask) == 1 and (baseline or skips_forced):
            action = steps.first_legal(mask)
        elif baseline:
            steps.look(engine, state, table.mover)
            consult_with(baseline, habits[table.mover, : habit_counts[table.mover]], engine, mask, weights)
            action = weighted(rng, weights)
        else:
            return
        steps.advance(engine, state, action)


@entry
def _play(
    engines: np.ndarray,
    states: Longs,
    rows: Longs,
    actions: Longs,
    baselines: Longs,
    habits: Doubles,
    habit_counts: Longs,
    skips_forced: bool,
    rngs: Longs,
    weights: Doubles,
    observations: Floats,
    masks: Mask,
    seats: Longs,
    rewards: Doubles,
    wins: Doubles,
) -> int:
    engine, decisions = engines[0], 0
    for index in range(len(rows)):
        row = rows[index]
        state = states[row]
        table = table_of(state)
        if actions[index] == NO_ACTION:
            steps.deal(engine, state, NOBODY, engine.unstacked)
        else:
            decisions -= table.steps
            steps.advance(engine, state, actions[index])
        _play_baselines(
            engine, state, baselines[row], habits[row], habit_counts[row], skips_forced, rngs[row], masks[row], weights
        )
        steps.pay(engine, state, rewards[row])
        decisions += table.steps
        if table.over:
            seats[row] = NOBODY
            for seat in range(table.players):
                wins[row, seat] = engine.wins[seat]
        else:
            seats[row] = table.mover
            steps.observe(engine, state, table.mover, observations[row])
    return decisions


class CompiledRoom(Room):
    """Baselines and the crowd play inside the compiled loop; other policies wait for `answer`."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        rng = np.random.default_rng(derive_seed(self.seed, "memories"))
        self.policies = {
            owner: player.checked(self.variant, len(self.rows), rng)
            for owner, player in enumerate(self.players)
            if not isinstance(player.source, CompiledPolicy)
        }
        self._habit_counts = self._by_seat([HABITS * isinstance(player.source, Crowd) for player in self.players])
        self._habits = np.zeros((*self.owners.shape, self._habit_counts.max()))

    def _by_seat(self, by_player: list[int]) -> Longs:
        return np.array([*by_player, 0], np.int64)[self.owners]  # CALLER indexes the last

    @cached_property
    def _baselines(self) -> Longs:
        return self._by_seat([p.source.address if isinstance(p.source, CompiledPolicy) else 0 for p in self.players])

    def forget(self, rows: Longs) -> None:
        for checked in self.policies.values():
            checked.new_games(rows)
        if self._habits.size:
            _draw_habits(self._habits, self.alike, self.rngs, rows)

    def play(self, rows: Longs, actions: Longs) -> None:
        bots = (self._baselines, self._habits, self._habit_counts, self.skips_forced_moves, self.rngs)
        shown = (np.zeros(self.variant.actions), self.observations, self.masks, self.seats, self.rewards, self.wins)
        self.decisions += int(_play(self.engine, self.states, rows, actions, *bots, *shown))

    def answer(self, rows: Longs) -> Longs:
        actions, owners = super().answer(rows), self.movers_owners(rows)
        for owner, checked in self.policies.items():
            if len(own := rows[asked := owners == owner]):
                actions[asked] = sample(self.rngs, own, checked.answer(self.observations, self.masks, self.seats, own))
        return actions


def runs_batched(players: Sequence[Player]) -> bool:
    return all(isinstance(player.source, Policy) for player in players)


def tables_at_once(players: Sequence[Player]) -> int:
    """How many tables a match should open for each seat. A bot's class may ask for more than one."""
    if runs_batched(players):
        return TABLES_A_SEAT
    return max(getattr(player.source, "tables_at_once", 1) for player in players)


def open_room(
    variant: Variant, players: Sequence[Player], owners: Longs, seed: int, sizes: Longs | None = None
) -> Room:
    from pubzoo.arena.bot_room import BotRoom  # it builds on this module

    return (CompiledRoom if runs_batched(players) else BotRoom)(variant, players, owners, seed, sizes)


def one_against_the_rest(tables: int, seats: int, one: int, rest: int) -> Longs:
    """Owners for a room in which `one` takes each seat in turn, a table at a time."""
    return np.where(np.arange(tables)[:, None] % seats == np.arange(seats), one, rest)
