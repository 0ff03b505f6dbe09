"""Many tables with players at them: what training, evaluation, data sets and the single-seat views all stand on."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pubzoo.agents.checked import BotFailure
from pubzoo.agents.loader import Player
from pubzoo.agents.policy import TRAITS, CompiledPolicy, Crowd, Policy, sample
from pubzoo.agents.text.agent import NoReply, TextAgent, TextPlayer
from pubzoo.arena import room_loops as loops
from pubzoo.arena.bot_table import BotTable
from pubzoo.arena.clock import Clock, untimed
from pubzoo.arena.entrant import Entrant, ask_ahead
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

    Baselines and the crowd play inside a compiled loop, and other policies wait for `answer`. Agents that need a Seat
    have a `BotTable`, and move inside `play`.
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
        seats_all: bool = False,
    ) -> None:
        """`members` says which of the variant's each table plays. Where `alike`, all a crowd's seats
        have the same traits. With `skips_forced`, only bots are asked at a forced move. With `logs`, `moves` is kept.
        With `series`, a table keeps its memories, traits and bots for so many games, and then starts afresh.
        Without, memories and traits last one game, and bots stay for good.
        With a `clock`, a game in which a player fails finishes there, and `failures` has the seat and the error.
        With `seats_all`, policies take seats of their own, as they do at a text agent's table.
        """
        tables = len(owners)
        self.variant, self.players, self.owners = variant, list(players), owners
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
        self._seed, self._seated = seed, self._by_seat([not isinstance(p.source, Policy) for p in players]) > 0
        in_words = self._by_seat([isinstance(player.source, TextAgent) for player in players]) > 0
        # Stored transcripts rest on the random numbers that a text agent's opponents draw at seats of their own.
        self._seated |= (in_words.any(1, keepdims=True) | seats_all) & (owners != CALLER)
        self._skips_forced = np.where(self._seated, in_words, skips_forced | (self._baselines > 0))
        rng = np.random.default_rng(derive_seed(seed, "memories"))
        self.policies = {
            owner: self._ask(player.name, player.checked, variant, tables, rng, loading=True)
            for owner, player in enumerate(players)
            if isinstance(player.source, Policy)
            and not isinstance(player.source, CompiledPolicy)
            and not self._seated[owners == owner].all()
        }
        for checked in self.policies.values():
            checked.members = self.members
        self._has_entrants = any(isinstance(player.source, Entrant) for player in players)
        self._trait_counts = self._by_seat([TRAITS * isinstance(player.source, Crowd) for player in players])
        self._traits = np.zeros((*owners.shape, self._trait_counts.max()))
        longest = max(member.options.max_steps for member in variant.members) if logs or self._seated.any() else 0
        self._moves, self._probabilities = (np.zeros((tables, longest), kind) for kind in (np.int32, np.float32))
        self.bot_tables = {row: self._bot_table(row) for row in np.flatnonzero(self._seated.any(1)).tolist()}

    def _bot_table(self, row: int) -> BotTable:
        variant = self.variant.members[self.members[row]]
        seats = self._seated[row, : variant.players].nonzero()[0].tolist()
        players = {seat: self.players[self.owners[row, seat]] for seat in seats}
        return self._mirrored(row, BotTable(variant, players, derive_seed(self._seed, row), self._series, self._ask))

    def _mirrored(self, row: int, table: BotTable) -> BotTable:
        table.env.mirror(self.states[row], self.observations[row], self.masks[row], self._moves[row])
        return table

    def _by_seat(self, by_player: list[int]) -> Longs:
        return np.array([*by_player, 0], np.int64)[self.owners]  # CALLER indexes the last

    def __getstate__(self) -> dict[str, Any]:
        """A copy works out its own views of the states, and its own addresses."""
        return {key: value for key, value in vars(self).items() if not hasattr(Room, key)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for row, table in self.bot_tables.items():
            self._mirrored(row, table)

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
        addresses = [p.source.address if isinstance(p.source, CompiledPolicy) else 0 for p in self.players]
        return self._by_seat(addresses) * ~self._seated

    @cached_property
    def _loop_arguments(self) -> tuple[np.ndarray, ...]:
        game = self.engine.view(np.int64), self.states, self.variant.undealt, self.members
        players = self._baselines, self._traits, self._trait_counts, self._skips_forced, self.rngs
        shown = np.zeros(self.variant.actions), self.observations, self.masks, self.seats
        return *game, *players, self._moves, self._probabilities, *shown

    @cached_property
    def _steps(self) -> Ints:
        return np.asarray(self.tables.steps)

    def deal(self, rows: Longs, generators: Longs | None = None, rngs: Longs | None = None) -> None:
        """With `generators` for the cards and `rngs` for the players, a game does not depend on those before it."""
        self.game_numbers[rows] = (self.game_numbers[rows] + 1) % (self._series or 1)
        if generators is not None:
            self.states[rows, :WORDS] = generators
        if rngs is not None:
            self.rngs[rows] = rngs
        self.failures = {row: failure for row, failure in self.failures.items() if row not in rows}
        for row in self._with_bots(rows):
            if self.bot_tables[row].env.variant is not self.variant.members[self.members[row]]:
                self.bot_tables[row] = self._bot_table(row)
            rng = None if rngs is None else self.rngs[row]
            self.bot_tables[row].deal(generator := self.states[row, :WORDS].copy(), rng, self.game_numbers[row])
            self.states[row, :WORDS] = generator  # the bots were shown the deal, which the loop makes again
        self.forget(rows)  # only now, since the bots are seeded from generators that the crowd's traits draw on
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
        self._advance(rows, actions)
        if self.bot_tables:
            self._play_bots(self._with_bots(rows))

    def _with_bots(self, rows: Longs) -> list[int]:
        return [row for row in rows.tolist() if row in self.bot_tables] if self.bot_tables else []

    def _advance(self, rows: Longs, actions: Longs, by_bots: bool = False) -> None:
        self.decisions += loops.play(rows, actions, by_bots, *self._loop_arguments)

    def _play_bots(self, rows: list[int]) -> None:
        """Text agents are asked side by side, and a table goes on as its reply comes."""
        with Replies() as replies:
            self._play_until_replies(rows, replies)
            for row, choice in replies:
                step = int(self._steps[row])
                self.bot_tables[row].replies.append((step, int(self.seats[row]), choice.invalid))
                self._probabilities[row, step] = np.nan
                self._advance(np.array([row]), np.array([choice.action]), by_bots=True)
                self._play_until_replies([row], replies)

    def _play_until_replies(self, rows: list[int], replies: Replies) -> None:
        tables, waiting = self.bot_tables, [row for row in rows if self._waits_for_bot(row, replies)]
        while waiting:
            asked = ask_ahead({row: tables[row].mover for row in waiting}) if self._has_entrants else waiting
            moved, actions = [], []
            for row in asked:
                if move := tables[row].move():
                    moved.append(row)
                    actions.append(move[0])
                    self._probabilities[row, self._steps.item(row)] = move[1]
            self._advance(np.array(moved, int), np.array(actions, int), by_bots=True)
            waiting = [row for row in waiting if row not in asked or self._waits_for_bot(row, replies)]

    def _waits_for_bot(self, row: int, replies: Replies) -> bool:
        """False if the game has ended, or waits for a reply, a policy or the caller."""
        table, seat = self.bot_tables[row], self.seats.item(row)
        if not table.failure and (seat == NOBODY or seat in table.players):
            table.env.follow(seat)
            if seat == NOBODY:
                table.finish()
            elif isinstance(agent := table.mover, TextPlayer):
                replies.ask(row, agent.agent, agent.question())
            else:
                return True
        if table.failure:
            self._fail(row, *table.failure)
        return False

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
                if self._probabilities.size:
                    self._probabilities[own, self._steps[own]] = probs[np.arange(len(own)), chosen]
        return actions

    def play_until_callers_turn(self, rows: Longs) -> None:
        while len(rows := rows[(self.seats[rows] != NOBODY) & (self.movers_owners(rows) != CALLER)]):
            actions = self.answer(rows)
            going_on = actions != NO_ACTION if self.failures else slice(None)
            self.play(rows[going_on], actions[going_on])

    def pay(self, rows: Longs) -> Doubles:
        """[tables, players]: what is owed at `rows`, and zero elsewhere. Pay a finished table only once."""
        rewards = np.zeros(self.wins.shape)
        loops.pay(self.engine, self.states, rows, rewards, self.wins)
        return rewards

    def moves(self, row: int) -> tuple[list[int], list[float]]:
        """A table's actions so far, and the probability that its player gave each. The room must keep `logs`."""
        return self._moves[row, : self._steps[row]].tolist(), self._probabilities[row, : self._steps[row]].tolist()
