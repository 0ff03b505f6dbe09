"""Playing the training tables, and giving credit seat by seat.

At a shared table the next row belongs to another seat, and a seat is often paid on another's turn.
So each choice is linked to the same seat's next one, and takes all that the seat earned between them.
"""

from collections import Counter
from collections.abc import Callable

import numpy as np

from pubzoo.agents.mlp import masked_softmax
from pubzoo.agents.policy import sample
from pubzoo.arena.room import CALLER, Room
from pubzoo.envs.core.compiled import entry
from pubzoo.envs.core.pointers import scratch
from pubzoo.envs.core.records import Bools, Doubles, Floats, Longs, Record, array
from pubzoo.envs.core.table import MAX_SEATS, NOBODY

NO_STEP = -1


class _Future(Record):
    """What lies after a step for one seat, working backwards."""

    known: bool  # whether the seat's next choice, or the game's end, is in this rollout
    reward: float
    value: float
    advantage: float


class _Futures(Record):
    seats: list[_Future] = array(MAX_SEATS)


_FUTURES = _Futures.dtype


@entry
def give_credit(
    seats: Longs,
    values: Floats,
    rewards: Floats,
    ended: Bools,
    gamma: float,
    gae_lambda: float,
    advantages: Floats,
    usable: Bools,
    open_steps: Longs,
    open_rewards: Floats,
) -> None:
    """Fill `advantages` where `usable`. A seat's last choice in an unfinished game is left open."""
    steps, tables, players = rewards.shape
    for table in range(tables):
        futures = scratch(_FUTURES).seats
        for step in range(steps - 1, -1, -1):
            for seat in range(players):
                future = futures[seat]
                if ended[step, table]:  # a truncated game is paid in full too, so nothing is bootstrapped
                    future.known, future.reward, future.value, future.advantage = True, 0, 0, 0
                future.reward += rewards[step, table, seat]
            seat = seats[step, table]
            if seat == NOBODY:
                continue
            future = futures[seat]
            usable[step, table] = future.known
            if future.known:
                surprise = future.reward + gamma * future.value - values[step, table]
                future.advantage = advantages[step, table] = surprise + gamma * gae_lambda * future.advantage
            else:
                open_steps[seat, table], open_rewards[seat, table] = step, future.reward
            future.known, future.reward, future.value = True, 0, values[step, table]


class Rollout:
    """Arrays of [step, table]. The first steps, one a seat, hold the choices left open last time."""

    def __init__(self, room: Room, length: int) -> None:
        self.room = room
        tables, self.carried = len(room.rows), room.variant.players
        shape = (self.carried + length, tables)
        self.observations = np.zeros((*shape, room.variant.features), np.float32)
        self.masks = np.zeros((*shape, room.variant.actions), np.int8)
        self.actions = np.zeros(shape, np.int64)
        self.seats = np.full(shape, NOBODY)  # NOBODY where the choice was not the learner's
        self.chances, self.values, self.advantages = np.zeros((3, *shape), np.float32)
        self.rewards = np.zeros((*shape, self.carried), np.float32)
        self.ended, self.usable = np.zeros((2, *shape), bool)
        self._open_steps = np.full((self.carried, tables), NO_STEP)
        self._open_rewards = np.zeros((self.carried, tables), np.float32)
        self._sizes = room.tables.players[:, None].astype(np.float32)
        self._learners = (room.owners == CALLER) & (np.arange(self.carried) < self._sizes)
        self._states = room.variant.named(room.states)
        self.times, self.out_of = Counter[str](), Counter[str]()  # habits, since the last `collect`
        room.deal_until_asked(room.rows)

    def collect(self, network: Callable[[Floats], Floats], reward_scale: float, margin_bonus: float) -> None:
        """`network` gives each row's logits, and then its value."""
        room = self.room
        self._carry_open_choices()
        self.times.clear()
        self.out_of.clear()
        for step in range(self.carried, len(self.seats)):
            self.observations[step], self.masks[step] = room.observations, room.masks
            self.seats[step] = np.where(room.movers_owners(room.rows) == CALLER, room.seats, NOBODY)
            output = network(room.observations)
            chances = masked_softmax(output, room.masks)
            own = sample(room.rngs, room.rows, chances)
            self.actions[step], self.chances[step], self.values[step] = (
                own,
                chances[room.rows, own],
                output[:, -1],
            )
            before = room.scores.astype(np.float32)
            room.play(room.rows, np.where(self.seats[step] == NOBODY, room.answer(room.rows), own))
            self.rewards[step] = room.rewards * reward_scale
            if margin_bonus:
                self.rewards[step] += margin_bonus * self._margins(room.scores.astype(np.float32) - before)
            self.ended[step] = room.seats == NOBODY
            if len(finished := self.ended[step].nonzero()[0]):
                self._tally(finished)
                room.deal_until_asked(finished)

    def _margins(self, gains: Floats) -> Doubles:
        total = gains @ np.ones((self.carried, 1), np.float32)  # much faster than a sum along a short axis
        return (self._sizes * gains - total) / (self._sizes - 1)

    def _tally(self, rows: Longs) -> None:
        self.times["truncated"] += int(self.room.tables.truncated[rows].sum())
        self.out_of["truncated"] += len(rows)
        for name, (times, out_of) in self.room.variant.game.habits(self._states).items():
            self.times[name] += int(times[rows, : self.carried][self._learners[rows]].sum())
            self.out_of[name] += int(out_of[rows, : self.carried][self._learners[rows]].sum())

    def _carry_open_choices(self) -> None:
        seats, tables = (self._open_steps != NO_STEP).nonzero()
        steps = self._open_steps[seats, tables]
        for kept in (self.observations, self.masks, self.actions, self.chances, self.values):
            kept[seats, tables] = kept[steps, tables]
        self.seats[: self.carried], self.rewards[: self.carried] = NOBODY, 0
        self.seats[seats, tables] = seats
        self.rewards[seats, tables, seats] = self._open_rewards[seats, tables]

    def give_credit(self, gamma: float, gae_lambda: float) -> None:
        self.usable[:], self._open_steps[:] = False, NO_STEP
        results = (self.advantages, self.usable, self._open_steps, self._open_rewards)
        give_credit(self.seats, self.values, self.rewards, self.ended, float(gamma), float(gae_lambda), *results)
