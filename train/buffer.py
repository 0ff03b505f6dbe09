"""The rollout buffer, and the minibatches cut from it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from pubzoo.envs.core.compiled import entry
from pubzoo.envs.core.records import Bools, Floats, Longs
from pubzoo.envs.core.table import NOBODY
from pubzoo.train.gae import NO_STEP, credit_by_seat
from pubzoo.train.parts.distribution import list_legal
from pubzoo.train.parts.tables import Rows, TrainingTables

NO_CHOICE = -1
SMALLEST_PRIORITY = 0.15  # of the mean; it bounds the weights


@dataclass(frozen=True)
class Minibatch:
    """Tensors with a row a choice. For a recurrent network the rows are every sequence's first choice, then every
    second, and so on: `rows_a_step` counts each group, and `memory` has a row for each of the first.
    """

    observations: Tensor
    others_views: Tensor
    masks: Tensor
    legal: Tensor  # the masks again, as `list_legal` gives them
    actions: Tensor
    logprobs: Tensor
    advantages: Tensor
    returns: Tensor
    weights: Tensor
    memory: Tensor
    rows_a_step: list[int]


@dataclass(frozen=True)
class Sequences:
    """Runs of one seat's choices in a game or series. `places` is [sequences, length], of indices into the buffer."""

    places: Longs
    weights: np.ndarray  # [sequences], of their losses

    @property
    def choices(self) -> int:
        return int((self.places != NO_CHOICE).sum())

    def sampled(self, sizes: Floats, share: float, rng: np.random.Generator) -> "Sequences":
        """About this share of the sequences, each kept in proportion to its mean of `sizes` [steps, tables].

        The weights make up for those left out, so that the gradient is on average that of them all. Keeping only
        the largest, as Ataraxos does (arXiv 2511.07312), is biased where luck is lopsided.
        """
        means = sizes.ravel()[self.places[:, 0]]
        if self.places.shape[1] > 1:
            present = self.places != NO_CHOICE
            means = (sizes.ravel()[self.places] * present).sum(1) / present.sum(1)
        if share == 1 or not means.any():
            return self
        probs = means / means.mean() + SMALLEST_PRIORITY
        for _ in range(4):  # what the cap at 1 takes from the largest goes to the rest
            probs *= share / np.minimum(probs, 1).mean()
        kept = (rng.random(len(probs), np.float32) < probs).nonzero()[0]
        return Sequences(self.places[kept], share / np.minimum(probs[kept], 1))

    def minibatches(self, count: int, rng: np.random.Generator) -> Iterator["Sequences"]:
        for part in np.array_split(rng.permutation(len(self.places)), count):
            part.sort()  # rows are read faster in order
            yield Sequences(self.places[part], self.weights[part])


@entry
def _cut(seats: Longs, usable: Bools, forgets: Bools, growing: Longs, lengths: Longs, places: Longs) -> int:
    """`growing` is the sequence that each seat of each table is adding to. Returns the number of sequences."""
    (steps, tables), count = seats.shape, 0
    for step in range(steps):
        for table in range(tables):
            if usable[step, table]:
                seat = seats[step, table]
                if growing[table, seat] == NO_CHOICE or lengths[growing[table, seat]] == places.shape[1]:
                    growing[table, seat] = count
                    count += 1
                sequence = growing[table, seat]
                places[sequence, lengths[sequence]] = step * tables + table
                lengths[sequence] += 1
            if forgets[step, table]:
                for seat in range(growing.shape[1]):
                    growing[table, seat] = NO_CHOICE
    return count


class RolloutBuffer:
    """Arrays of [step, table]. The first steps, one a seat, hold the choices left open by the last rollout.

    What the networks read stays on their device, from playing to learning.
    """

    def __init__(self, tables: TrainingTables, length: int, memory: int, device: torch.device) -> None:
        """A choice has a `memory` of so many numbers."""
        variant, self._tables = tables.room.variant, tables.room.rows
        self._carried = players = variant.players
        self.steps = range(players, players + length)
        shape = (players + length, len(self._tables))
        self.observations = torch.zeros((*shape, variant.features), device=device)
        self.others_views = torch.zeros((*shape, tables.others_features), device=device)
        self.memories = torch.zeros((*shape, memory), device=device)  # from before each choice
        self._latest_memory = torch.zeros((len(self._tables), players, memory), device=device)
        self.masks = np.zeros((*shape, variant.actions), np.int8)
        self.actions = np.zeros(shape, np.int64)
        self.seats = np.full(shape, NOBODY)  # NOBODY where the move was not the learner's
        self.logprobs, self.values = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        self.rewards = np.zeros((*shape, players), np.float32)
        self.dones, self.forgets = np.zeros((2, *shape), bool)  # a game ended; and so did its series
        self._open_steps = np.full((players, len(self._tables)), NO_STEP)
        self._open_rewards = np.zeros(self._open_steps.shape, np.float32)

    def start_rollout(self) -> None:
        seats, tables = (self._open_steps != NO_STEP).nonzero()
        steps = self._open_steps[seats, tables]
        open_rows, carried_rows = (own * len(self._tables) + tables for own in (steps, seats))
        for seen in (self.observations, self.others_views, self.memories):
            if seen.numel():
                rows, (source, target) = seen.flatten(0, 1), self._indices(open_rows, carried_rows)
                rows.index_copy_(0, target, rows.index_select(0, source))
        for kept in (self.masks, self.actions, self.logprobs, self.values):
            kept[seats, tables] = kept[steps, tables]
        self.seats[:], self.rewards[: self._carried] = NOBODY, 0
        self.seats[seats, tables], self.rewards[seats, tables, seats] = seats, self._open_rewards[seats, tables]

    def _indices(self, *arrays: Longs) -> list[Tensor]:
        return [torch.from_numpy(array).to(self.observations.device) for array in arrays]

    def add_observations(self, step: int, tables: TrainingTables, rows: Rows) -> tuple[Tensor, Tensor]:
        """Keep what the learner sees at `rows`, and return it with the other seats' views."""
        self.seats[step, rows], self.masks[step] = tables.room.seats[rows], tables.masks
        self.observations[step] = torch.from_numpy(tables.room.observations)
        if tables.others_features:
            self.others_views[step] = torch.from_numpy(tables.others_views())
        return self.observations[step, rows], self.others_views[step, rows]

    def recall(self, step: int, rows: Rows) -> Tensor:
        self.memories[step, rows] = memory = self._latest_memory[self._tables[rows], self.seats[step, rows]]
        return memory

    def remember(self, step: int, rows: Rows, memory: Tensor) -> None:
        self._latest_memory[self._tables[rows], self.seats[step, rows]] = memory

    def add_choices(self, step: int, rows: Rows, actions: Longs, logprobs: Floats, values: Floats) -> None:
        self.actions[step, rows], self.logprobs[step, rows], self.values[step, rows] = actions, logprobs, values

    def add_outcomes(self, step: int, rewards: Floats, dones: Bools, forgets: Bools) -> None:
        self.rewards[step], self.dones[step], self.forgets[step] = rewards, dones, forgets
        if self._latest_memory.numel():
            self._latest_memory[forgets.nonzero()[0]] = 0

    def pay_movers(self, step: int, rewards: Floats) -> None:
        """Add `rewards` [tables] to the seats that chose at this step."""
        (rows,) = (self.seats[step] != NOBODY).nonzero()
        self.rewards[step, rows, self.seats[step, rows]] += rewards[rows]

    def compute_gae(self, gamma: float, gae_lambda: float) -> tuple[Floats, Bools]:
        """Advantages, and where they are known. The other choices stay open until the next rollout."""
        advantages, usable, self._open_steps, self._open_rewards = credit_by_seat(
            self.seats, self.values, self.rewards, self.dones, gamma, gae_lambda
        )
        return advantages, usable

    def sequences(self, usable: Bools, length: int) -> Sequences:
        if length == 1:
            return Sequences(np.flatnonzero(usable)[:, None], np.ones(usable.sum()))
        most = int(usable.sum()) // length + (int(self.forgets.sum()) + len(self._tables)) * self._carried
        places, growing = np.full((most, length), NO_CHOICE), np.full((len(self._tables), self._carried), NO_CHOICE)
        count = _cut(self.seats, usable, self.forgets, growing, np.zeros(most, np.int64), places)
        return Sequences(places[:count], np.ones(count))

    def minibatch(self, sequences: Sequences, advantages: Floats, returns: Floats) -> Minibatch:
        longest_first = np.argsort((sequences.places == NO_CHOICE).sum(1), kind="stable")
        by_step = sequences.places[longest_first].T
        present = by_step != NO_CHOICE
        rows, weights = by_step[present], sequences.weights[longest_first[present.nonzero()[1]]]
        rows_a_step = [count for count in present.sum(1).tolist() if count]
        masks = self.masks.reshape(-1, self.masks.shape[2]).take(rows, 0)
        index, legal = self._indices(rows, list_legal(masks))

        def of(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array.reshape(-1, *array.shape[2:]).take(rows, 0)).to(index.device)

        return Minibatch(
            observations=self.observations.flatten(0, 1).index_select(0, index),
            others_views=self.others_views.flatten(0, 1).index_select(0, index),
            masks=torch.from_numpy(masks).to(self.observations),
            legal=legal,
            actions=of(self.actions),
            logprobs=of(self.logprobs),
            advantages=of(advantages),
            returns=of(returns),
            weights=torch.from_numpy(weights).to(self.observations),
            memory=self.memories.flatten(0, 1).index_select(0, index[: rows_a_step[0]]),
            rows_a_step=rows_a_step,
        )
