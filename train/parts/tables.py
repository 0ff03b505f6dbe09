"""The training tables: the learner alone, among opponents, or among its earlier snapshots."""

from collections import deque
from typing import Any

import numpy as np

from pubzoo.agents.loader import Player
from pubzoo.arena.room import CALLER, Room, runs_batched
from pubzoo.envs.core.compiled import entry
from pubzoo.envs.core.records import Bools, Doubles, Floats, Ints, Longs
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.episodes.position import observe_rows
from pubzoo.train.config import TrainConfig
from pubzoo.train.settings.opponents import share_out

MOST_TABLES_WITH_BOTS = 64  # bots that need a Seat are slow, and a rollout should take seconds
LATEST_EPISODES = 100

Rows = Longs | slice


def seating_plan(config: TrainConfig, league: int, sizes: Longs, seats: int, rng: np.random.Generator) -> Longs:
    """Owners for tables of these sizes: CALLER for the learner, an opponent's number, or `league`."""
    owners = np.full((len(sizes), seats), CALLER)
    opponents = share_out(config.opponents, round(len(sizes) * config.opponent_share))
    for table, size in enumerate(sizes[: len(opponents) + round(len(sizes) * config.league_share)]):
        other, learners = (opponents[table], 1) if table < len(opponents) else (league, size // 2)
        owners[table, rng.permutation(size)[learners:]] = other
    return owners


@entry
def _shape_rewards(
    paid: Doubles, before: Ints, after: Ints, sizes: Longs, scale: float, margin_bonus: float, rewards: Floats
) -> None:
    for table in range(len(sizes)):
        size, total = sizes[table], 0
        for seat in range(size):
            total += after[table, seat] - before[table, seat]
        for seat in range(size):
            margin = (size * (after[table, seat] - before[table, seat]) - total) / (size - 1)
            rewards[table, seat] = scale * paid[table, seat] + margin_bonus * margin


class TrainingTables:
    """One worker's share of the tables. A finished game is dealt again at once, and forced moves play themselves."""

    def __init__(
        self, config: TrainConfig, opponents: list[Player], league: Player, seed: int, rank: int, workers: int
    ) -> None:
        """Every worker makes the same plan from `seed`, and takes every so many tables of it."""
        variant, rng = config.training_variant(), np.random.default_rng(seed)
        tables = config.tables if runs_batched(opponents) else max(min(config.tables, MOST_TABLES_WITH_BOTS), workers)
        members, member_sizes = (
            rng.permutation(variant.share_tables(tables)),
            np.array([member.players for member in variant.members]),
        )
        sizes = member_sizes[members]
        owners = seating_plan(config, len(opponents), sizes, variant.players, rng)
        mine = np.sort(rng.permutation(tables)[rank::workers])
        players = opponents + [league] * bool(config.league_share)
        alike = (rng.random(tables) < config.alike_share)[mine]
        series = config.series if config.series > 1 else None
        settings: dict[str, Any] = {"members": members[mine], "alike": alike, "series": series}
        room = Room(variant, players, owners[mine], seed + rank, skips_forced=True, **settings)
        self.room, self.masks, self.sizes = room, room.masks, sizes[mine]
        self._member_sizes, self._rng = member_sizes, np.random.default_rng([seed, rank])
        self._take_turns = len(member_sizes) > tables
        self._reward_scale = float(config.reward_scale)
        self.others_features = (variant.players - 1) * variant.features * (config.critic == "state")
        self.learners = (room.owners == CALLER) & (np.arange(variant.players) < self.sizes[:, None])
        self._finished: list[tuple[Longs, Longs]] = []
        self._returns, self._episodes = np.zeros(self.learners.shape), deque[tuple[float, int]](maxlen=LATEST_EPISODES)
        self._deal(room.rows)

    def _deal(self, rows: Longs) -> None:
        if self._take_turns:
            self._draw_variants(rows[self.room.series_is_over(rows)])
        self.room.deal_until_asked(rows)
        self._returns[rows] = self.room.pay(rows)[rows]  # this comes before any choice, and teaches nothing

    def _draw_variants(self, rows: Longs) -> None:
        """With more variants than tables, a table draws one of its size for each game, or for each series."""
        for size in np.unique(self.sizes[rows]):
            own = rows[self.sizes[rows] == size]
            self.room.members[own] = self._rng.choice((self._member_sizes == size).nonzero()[0], len(own))

    def learners_rows(self) -> Rows | None:
        """The tables at which the learner is to move, or None."""
        if not self.room.policies:  # other opponents never keep a table waiting
            return slice(None)
        rows = (self.room.movers_owners(self.room.rows) == CALLER).nonzero()[0]
        return rows if len(rows) else None

    def others_views(self) -> Floats:
        """[tables, others_features]: what each other seat sees, clockwise from the mover."""
        room = self.room
        views = np.zeros((room.variant.players - 1, *room.observations.shape), np.float32)
        for place, view in enumerate(views, 1):
            rows = (place < self.sizes).nonzero()[0]
            observe_rows(room.engine, room.states, rows, (room.seats + place) % self.sizes, view)
        return views.transpose(1, 0, 2).reshape(len(room.rows), -1)

    def step(self, rows: Rows | None, own_actions: Any, margin_bonus: float) -> tuple[Floats, Bools]:
        """Make one move at every table. Returns the rewards to learn from, [tables, players], and which games ended."""
        room, actions = self.room, own_actions
        if room.policies:
            actions = room.answer(room.rows)
            if rows is not None:
                actions[rows] = own_actions
        before, rewards = room.scores.copy(), np.zeros(room.wins.shape, np.float32)
        room.play(room.rows, actions)
        paid = room.pay(room.rows)
        _shape_rewards(paid, before, room.scores, self.sizes, self._reward_scale, float(margin_bonus), rewards)
        self._returns += paid
        dones = room.seats == NOBODY
        if len(finished := dones.nonzero()[0]):
            self._finished.append((finished, room.states[finished]))
            own = finished, self.learners[finished].argmax(1)
            self._episodes.extend(zip(self._returns[own].tolist(), room.tables.steps[finished].tolist(), strict=True))
            self._deal(finished)
        return rewards, dones

    def series_ended(self, dones: Bools) -> Bools:
        """Of the games that the last step ended, those that were the last of their series."""
        return dones & (self.room.game_numbers == 0)

    def take_decisions(self) -> int:
        """The decisions made since the last call, by anyone."""
        decisions, self.room.decisions = self.room.decisions, 0
        return decisions

    def take_episodes(self) -> list[dict[str, float]]:
        """For the latest games to finish, as in SB3: a learner's seat's unshaped return, and the game's decisions."""
        episodes = [{"r": reward, "l": length} for reward, length in self._episodes]
        self._episodes.clear()
        return episodes

    def take_habits(self) -> dict[str, float]:
        """The learner's habits in the games finished since the last call, and the share that was truncated."""
        if not self._finished:
            return {}
        rows, words = map(np.concatenate, zip(*self._finished, strict=True))
        self._finished.clear()
        variant, learners = self.room.variant, self.learners[rows]
        states = variant.named(words)
        habits = {"truncated": float(states.table.truncated.mean())}
        for name, counts in variant.game.habits(states).items():
            times, out_of = (int(count[:, : variant.players][learners].sum()) for count in counts)
            if out_of:
                habits[name] = times / out_of
        return habits
