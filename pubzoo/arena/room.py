"""Many tables with players seated at them: what training, evaluation and the single-seat views share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pubzoo.agents.loader import Player
from pubzoo.agents.policy import Baseline, Policy, consult, sample
from pubzoo.agents.seat import Agent, start_game
from pubzoo.envs.aec import TableEnv
from pubzoo.envs.chronicle import Deal
from pubzoo.envs.core import engine as steps
from pubzoo.envs.core.compiled import entry, kernel
from pubzoo.envs.core.engine import NO_ACTION, Engine
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Doubles, Floats, Ints, Longs, Mask
from pubzoo.envs.core.rng import WORDS, derive_seed, many_seeded, weighted
from pubzoo.envs.core.table import NOBODY, table_of
from pubzoo.envs.variant import Variant

MOST_EMPTY_DEALS = 10_000
CALLER = -1  # the owner of a seat that the room's user plays


class BotFailure(BadInput):
    """A bot raised an exception or played an illegal move. `record` replays up to that point."""

    def __init__(self, bot: str, cause: str, record: dict[str, Any]) -> None:
        super().__init__(bot, cause, record)
        self.bot, self.cause, self.record = bot, cause, record

    def __str__(self) -> str:
        return f"{self.bot} failed: {self.cause}"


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
        self.dice = many_seeded(derive_seed(seed, "players"), tables)
        self.rows = np.arange(tables)
        self.observations = np.zeros((tables, variant.features), np.float32)
        self.masks = np.zeros((tables, variant.actions), np.int8)
        self.seats = np.full(tables, NOBODY)
        self.rewards = np.zeros((tables, variant.players))  # earned during the last call
        self.wins = np.zeros((tables, variant.players))  # of a finished table
        self.decisions = 0
        self.skips_forced_moves = False  # also those of the caller's seats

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

    def deal(self, rows: Longs, generators: Longs | None = None) -> None:
        if generators is not None:
            self.states[rows, :WORDS] = generators
        self.play(rows, np.full(len(rows), NO_ACTION))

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
        actions = np.full(len(rows), NO_ACTION)
        owners = self.movers_owners(rows)
        for owner, player in enumerate(self.players):
            if isinstance(player.source, Policy) and (asked := owners == owner).any():
                own = rows[asked]
                chances = player.source.probabilities(self.observations[own], self.masks[own])
                actions[asked] = sample(self.dice, own, chances)
        return actions

    def play_until_callers_turn(self, rows: Longs) -> None:
        """Let the seated players go on. `rewards` then also holds what was earned meanwhile."""
        while len(rows := rows[(self.seats[rows] != NOBODY) & (self.movers_owners(rows) != CALLER)]):
            earlier = self.rewards[rows]
            self.play(rows, self.answer(rows))
            self.rewards[rows] += earlier


@kernel
def _play_baselines(
    engine: Engine,
    state: Longs,
    baselines: Longs,
    skips_forced: bool,
    dice: Longs,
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
            consult(baseline, engine, mask, weights)
            action = weighted(dice, weights)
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
    skips_forced: bool,
    dice: Longs,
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
        _play_baselines(engine, state, baselines[row], skips_forced, dice[row], masks[row], weights)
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
    """Baselines play inside the compiled loop; other policies wait for `answer`."""

    @cached_property
    def _baselines(self) -> Longs:
        addresses = [p.source.address if isinstance(p.source, Baseline) else 0 for p in self.players]
        return np.array([*addresses, 0], np.int64)[self.owners]  # CALLER indexes the last

    def play(self, rows: Longs, actions: Longs) -> None:
        bots = (self._baselines, self.skips_forced_moves, self.dice, np.zeros(self.variant.actions))
        shown = (self.observations, self.masks, self.seats, self.rewards, self.wins)
        self.decisions += int(_play(self.engine, self.states, rows, actions, *bots, *shown))


class BotRoom(Room):
    """An AEC environment a table, for agents that need a Seat. Every seated player moves inside `play`."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        variants = {size: self.variant.changed(players=size) for size in set(self.tables.players.tolist())}
        self._envs = [TableEnv(variants[size]) for size in self.tables.players.tolist()]
        self._agents: list[dict[int, Agent]] = [{} for _ in self._envs]

    def play(self, rows: Longs, actions: Longs) -> None:
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            env = self._envs[row]
            self.rewards[row] = 0
            if action == NO_ACTION:
                self._start(row)
            else:
                self._step(row, action)
            position = env.position
            while position.mover != NOBODY and self._move(row, position.mover):
                pass
            self.states[row], self.seats[row] = position.state, position.mover
            self.observations[row], self.masks[row] = position.observation, position.mask
            if position.mover == NOBODY:
                self.wins[row, : env.variant.players] = position.wins()

    def _start(self, row: int) -> None:
        env, agents = self._envs[row], self._agents[row]
        env.start(Deal(self.states[row, :WORDS].copy(), NOBODY, np.zeros(0, np.int8)))
        for seat, name in enumerate(env.possible_agents):
            if self.owners[row, seat] == CALLER:
                continue
            try:
                if seat not in agents:
                    player = self.players[self.owners[row, seat]]
                    agents[seat] = player.take_seat(env, name, derive_seed(self.seed, row))
                start_game(agents[seat])
            except (Exception, SystemExit) as error:
                raise self._failure(row, seat, error) from error

    def _move(self, row: int, seat: int) -> bool:
        """Play the mover's turn, unless it is the caller's to play."""
        env = self._envs[row]
        if seat in self._agents[row]:
            try:
                self._step(row, self._agents[row][seat].act(env.observe(env.agent_selection)))
            except (Exception, SystemExit) as error:
                raise self._failure(row, seat, error) from error
            return True
        legal = env.position.mask.nonzero()[0]
        if forced := self.skips_forced_moves and len(legal) == 1:
            self._step(row, legal[0])
        return forced

    def _step(self, row: int, action: int) -> None:
        env = self._envs[row]
        env.step(action)
        self.rewards[row, : env.variant.players] += env.position.rewards
        self.decisions += 1

    def _failure(self, row: int, seat: int, error: BaseException) -> BotFailure:
        name = self.players[self.owners[row, seat]].name
        return BotFailure(name, f"{type(error).__name__}: {error}", self._envs[row].record())


def runs_batched(players: Sequence[Player]) -> bool:
    return all(isinstance(player.source, Policy) for player in players)


def open_room(
    variant: Variant, players: Sequence[Player], owners: Longs, seed: int, sizes: Longs | None = None
) -> Room:
    return (CompiledRoom if runs_batched(players) else BotRoom)(variant, players, owners, seed, sizes)


def one_against_the_rest(tables: int, seats: int, one: int, rest: int) -> Longs:
    """Owners for a room in which `one` takes each seat in turn, a table at a time."""
    return np.where(np.arange(tables)[:, None] % seats == np.arange(seats), one, rest)
