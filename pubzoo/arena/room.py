"""Many tables with players at them: what training, evaluation, data sets and the single-seat views all stand on."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pubzoo.agents.checked import BotFailure
from pubzoo.agents.loader import Player
from pubzoo.agents.policy import TRAITS, CompiledPolicy, Crowd, Policy, sample
from pubzoo.agents.text import NoReply
from pubzoo.arena import room_loops as loops
from pubzoo.arena.bot_table import BotTable
from pubzoo.arena.clock import Clock, untimed
from pubzoo.arena.replies import Replies
from pubzoo.envs.core.engine import NO_ACTION
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Bools, Doubles, Ints, Longs
from pubzoo.envs.core.rng import WORDS, derive_seed, many_seeded
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.variant import Variant

MOST_EMPTY_DEALS = 10_000
CALLER = -1  # the owner of a seat that the room's user plays


def runs_batched(players: Sequence[Player]) -> bool:
    return all(isinstance(player.source, Policy) for player in players)


def first_generators(seed: int, tables: int) -> list[Longs]:
    """A new room's generators: for each table's cards, and for its players' choices."""
    return [many_seeded(derive_seed(seed, purpose), tables) for purpose in ("deals", "players")]


class Room:
    """`owners[table, seat]` is an index into `players`, or CALLER.

    After `deal` or `play`, a table either waits for an action, with `seats` naming its mover, or has finished, with
    NOBODY there. It stays finished until it is dealt again. What its seats earn is owed to them until `pay`.

    Baselines and the crowd play inside a compiled loop, and other policies wait for `answer`. If any player needs a
    Seat, each table is a `BotTable` instead, and all the players move inside `play`.
    """

    def __init__(
        self,
        variant: Variant,
        players: Sequence[Player],
        owners: Longs,
        seed: int,
        *,
        members: Longs | None = None,
        alike: Bools | None = None,
        skips_forced: bool = False,
        logs: bool = False,
        series: int | None = None,
        clock: Clock | None = None,
    ) -> None:
        """`members` says which of the variant's each table plays. Where `alike`, all a crowd's seats
        have the same traits. With `skips_forced`, nobody waits at a forced move. With `logs`, `moves` is kept.
        With `series`, a table keeps its memories, traits and bots for so many games, and then starts afresh.
        Without, memories and traits last one game, and bots stay for good.
        With a `clock`, a game in which a player fails finishes there, and `failures` has the seat and the error.
        """
        tables = len(owners)
        self.variant, self.players, self.owners, self._skips_forced = variant, list(players), owners, skips_forced
        deals, self.rngs = first_generators(seed, tables)
        self.members = variant.share_tables(tables) if members is None else members
        self.states, self.rows = variant.new_states(deals, self.members), np.arange(tables)
        self.observations = np.zeros((tables, variant.features), np.float32)
        self.masks = np.zeros((tables, variant.actions), np.int8)
        self.seats = np.full(tables, NOBODY)
        self.wins = np.zeros((tables, variant.players))  # of a finished table, once it is paid
        self.decisions, self.clock, self._ask = 0, clock, clock.ask if clock else untimed
        self.failures: dict[int, tuple[int, BotFailure]] = {}  # by table
        self._series, self.game_numbers = series, np.full(tables, -1)  # each game's in its series
        self._alike = np.zeros(tables, bool) if alike is None else alike
        self.bot_tables = [] if runs_batched(players) else [self._bot_table(row, seed) for row in range(tables)]
        rng = np.random.default_rng(derive_seed(seed, "memories"))
        self.policies = {
            owner: self._ask(player.name, player.checked, variant, tables, rng, loading=True)
            for owner, player in enumerate(players)
            if not self.bot_tables and not isinstance(player.source, CompiledPolicy)
        }
        for checked in self.policies.values():
            checked.members = self.members
        self._trait_counts = self._by_seat([TRAITS * isinstance(player.source, Crowd) for player in players])
        self._traits = np.zeros((*owners.shape, 0 if self.bot_tables else self._trait_counts.max()))
        self._logs = np.zeros((tables, variant.options.max_steps * logs), loops.MOVE)

    def _bot_table(self, row: int, seed: int) -> BotTable:
        variant = self.variant.members[self.members[row]]
        owners = enumerate(self.owners[row, : variant.players].tolist())
        players = {seat: self.players[owner] for seat, owner in owners if owner != CALLER}
        return BotTable(
            variant, players, derive_seed(seed, row), self._alike[row], self._skips_forced, self._series, self._ask
        )

    def _by_seat(self, by_player: list[int]) -> Longs:
        return np.array([*by_player, 0], np.int64)[self.owners]  # CALLER indexes the last

    def __getstate__(self) -> dict[str, Any]:
        """A copy works out its own views of the states, and its own addresses."""
        return {key: value for key, value in vars(self).items() if not hasattr(Room, key)}

    @cached_property
    def tables(self) -> Any:
        return self.variant.named(self.states).table

    @cached_property
    def scores(self) -> Ints:
        return self.tables.scores[:, : self.variant.players]

    @cached_property
    def engine(self) -> np.ndarray:
        return self.variant.new_engine()

    @cached_property
    def _baselines(self) -> Longs:
        return self._by_seat([p.source.address if isinstance(p.source, CompiledPolicy) else 0 for p in self.players])

    def deal(self, rows: Longs, generators: Longs | None = None, rngs: Longs | None = None) -> None:
        """With `generators` for the cards and `rngs` for the players, a game does not depend on those before it."""
        self.game_numbers[rows] = (self.game_numbers[rows] + 1) % (self._series or 1)
        if generators is not None:
            self.states[rows, :WORDS] = generators
        if rngs is not None:
            self.rngs[rows] = rngs
        self.forget(rows)
        self.failures = {row: failure for row, failure in self.failures.items() if row not in rows}
        if self.bot_tables:
            self.tables.paid[rows] = self.tables.steps[rows] = self.seats[rows] = 0
            for row in rows.tolist():
                rng = None if rngs is None else self.rngs[row]
                self.bot_tables[row].deal(self.states[row, :WORDS].copy(), rng, self.game_numbers[row])
        self.play(rows, np.full(len(rows), NO_ACTION))

    def series_is_over(self, rows: Longs) -> Bools:
        """Whether the next deal at each of these tables starts afresh."""
        return (self.game_numbers[rows] + 1) % (self._series or 1) == 0

    def deal_until_asked(self, rows: Longs, *generators: Longs | None, to_caller: bool = False) -> None:
        """As `deal`, and deal again where the game ends before anyone, or the caller, is asked."""
        for _ in range(MOST_EMPTY_DEALS):
            if not len(rows):
                return
            self.deal(rows, *generators)
            if to_caller:
                self.play_until_callers_turn(rows)
            rows, generators = rows[self.seats[rows] == NOBODY], ()
            self.game_numbers[rows] -= 1  # such a game is no part of the series
        raise BadInput("with these options, games end before the learner has a choice")

    def forget(self, rows: Longs) -> None:
        """Unless a series goes on there, batched policies' memories start afresh, and a crowd draws new traits."""
        for checked in self.policies.values():
            checked.new_games(rows, self.game_numbers[rows])
        if self._traits.size:
            loops.draw_traits(self._traits, self._alike, self.rngs, rows[self.game_numbers[rows] == 0])

    def play(self, rows: Longs, actions: Longs) -> None:
        """Play a legal action at each of `rows`, and go on until each table waits or finishes."""
        if self.bot_tables:
            return self._play_bot_tables(rows, actions)
        players = self._baselines, self._traits, self._trait_counts, self._skips_forced, self.rngs, self._logs
        shown = np.zeros(self.variant.actions), self.observations, self.masks, self.seats
        dealing = self.variant.undealt, self.members
        self.decisions += int(loops.play(self.engine, self.states, rows, actions, *dealing, *players, *shown))

    def _play_bot_tables(self, rows: Longs, actions: Longs) -> None:
        with Replies() as replies:
            for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
                if action != NO_ACTION:
                    self.bot_tables[row].step(action)
                self._go_on(row, replies)
            for row, choice in replies:
                self.bot_tables[row].reply(choice)
                self._go_on(row, replies)

    def _go_on(self, row: int, replies: Replies) -> None:
        table = self.bot_tables[row]
        if asked := table.go_on():
            replies.ask(row, asked.agent, asked.question())
        position, paid = table.env.position, self.tables.paid[row].copy()
        self.decisions += len(table.moves) - int(self.tables.steps[row])
        self.states[row], self.seats[row], self.tables.paid[row] = position.state, position.mover, paid
        self.observations[row], self.masks[row] = position.observation, position.mask
        if table.failure:
            self._fail(row, *table.failure)

    def _fail(self, row: int, seat: int, failure: BotFailure) -> None:
        if not self.clock or isinstance(failure, NoReply):
            raise failure
        self.failures[row], self.seats[row] = (seat, failure), NOBODY

    def movers_owners(self, rows: Longs) -> Longs:
        return self.owners[rows, self.seats[rows]]

    def answer(self, rows: Longs) -> Longs:
        """The actions of batched policies at waiting tables; NO_ACTION where the caller is to move."""
        actions, owners = np.full(len(rows), NO_ACTION), self.movers_owners(rows)
        for owner, checked in self.policies.items():
            if len(own := rows[asked := owners == owner]):
                try:
                    probs = self._ask(checked.name, checked.answer, self.observations, self.masks, self.seats, own)
                except BotFailure as failure:
                    for row in own.tolist():
                        self._fail(row, self.seats[row], failure)
                    continue
                actions[asked] = chosen = sample(self.rngs, own, probs)
                if self._logs.size:
                    self._logs["probability"][own, self.tables.steps[own]] = probs[np.arange(len(own)), chosen]
        return actions

    def play_until_callers_turn(self, rows: Longs) -> None:
        while len(rows := rows[(self.seats[rows] != NOBODY) & (self.movers_owners(rows) != CALLER)]):
            actions = self.answer(rows)
            going_on = actions != NO_ACTION if self.failures else slice(None)
            self.play(rows[going_on], actions[going_on])

    def play_through(self, generators: Longs, rngs: Longs, wave: int) -> Iterator[Longs]:
        """Play series whose generators are [series, games, words], at the tables in turn. After each game of a wave
        of series, give their rows.

        The first wave has so many series, and the next twice as many. Each is played to its end, since the first games
        to finish would be the short ones. If a text agent cannot be asked, the games before the gap still come.
        """
        played = 0
        while wave := min(wave, len(self.rows), len(generators) - played):
            series = played + np.arange(wave)
            rows = series % len(self.rows)
            for game in range(generators.shape[1]):
                try:
                    self.deal(rows, generators[series, game], rngs[series, game])
                    self.play_until_callers_turn(rows)
                except NoReply:
                    yield rows[np.minimum.accumulate(self.seats[rows] == NOBODY)]
                    raise
                yield rows
            played, wave = played + wave, 2 * wave

    def pay(self, rows: Longs) -> Doubles:
        """[tables, players]: what is owed at `rows`, and zero elsewhere. Pay a finished table only once."""
        rewards = np.zeros(self.wins.shape)
        loops.pay(self.engine, self.states, rows, rewards, self.wins)
        return rewards

    def moves(self, row: int) -> np.ndarray:
        """A table's game so far, as an array of MOVE. The room must keep `logs`."""
        if self.bot_tables:
            return np.array(self.bot_tables[row].moves, loops.MOVE)
        return self._logs[row, : self.tables.steps[row]].copy()
