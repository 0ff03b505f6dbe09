"""The games from which values and beliefs are learned.

In half of them, strangers hold some seats for a while. That leads to the positions that weak play reaches, and shows
how others bluff. Values are learned only from the moves after.
"""

from dataclasses import dataclass

import numpy as np

from pubzoo.agents.analysis.rollouts import new_generators
from pubzoo.agents.analysis.values import Reading, Values, rotated
from pubzoo.agents.checked import CheckedPolicy
from pubzoo.agents.policy import Policy, sample
from pubzoo.envs.batch import Batch
from pubzoo.envs.core.records import Bools, Doubles, Floats, Longs
from pubzoo.envs.core.table import NOBODY

WITH_STRANGERS = 0.5  # the share of games
BLUNDERS = 0.03  # the share of a stranger's moves that are at random
LONGEST_STAY = 1.25  # of the strangers, in games of the usual length
MOST_EXPLORING, WHILE_EXPLORING = 0.3, 0.5  # the share of a seat's turns that explore, and of their moves at random


class Games:
    """Whole games, of which one is expected to last `usual` moves. With 0, no stranger comes."""

    def __init__(
        self, agent: CheckedPolicy, stranger: Policy, count: int, usual: float, rng: np.random.Generator
    ) -> None:
        variant = self._variant = agent.variant
        self._agent, self._strangers = agent, CheckedPolicy("the crowd", stranger, variant, count, rng)
        self._rng, self._rngs = rng, new_generators(rng, count)
        self._stay = np.floor(rng.random(count) * LONGEST_STAY * usual * (rng.random(count) < WITH_STRANGERS))
        seats = rng.permuted(np.tile(np.arange(variant.players), (count, 1)), axis=1)
        self._strange = seats <= rng.integers(variant.players, size=(count, 1))
        self._tables = Batch(variant, new_generators(rng, count), auto_reset=False)
        self._step = self.moves = 0

    def _move(self, at_random: Bools | bool = False) -> None:
        tables = self._tables
        actions, masks = tables.random_actions(), np.array(tables.masks)
        strange = (self._step < self._stay) & self._strange[np.arange(len(tables)), tables.seats]
        careful = (masks.sum(1) > 1) & ~(at_random | strange & (self._rng.random(len(tables)) < BLUNDERS))
        for policy, asked in ((self._agent, careful & ~strange), (self._strangers, careful & strange)):
            if len(rows := np.flatnonzero(asked)):
                actions[rows] = sample(self._rngs, rows, policy.answer(tables.observations, masks, tables.seats, rows))
        self._step, self.moves = self._step + 1, self.moves + int((tables.seats != NOBODY).sum())
        tables.step(actions)

    def choices(self, kept: float) -> tuple[Longs, Floats, Bools]:
        """Play them. For this share of the choices: the state, the mover's view, and whether it met a stranger."""
        tables, found = self._tables, []
        while (tables.seats != NOBODY).any():
            rows = np.flatnonzero((tables.masks.sum(1) > 1) & (self._rng.random(len(tables)) < kept))
            others = self._strange[rows].sum(1) - self._strange[rows, tables.seats[rows]]
            found.append((tables.states[rows], tables.observations[rows], (others > 0) & (self._stay[rows] > 0)))
            self._move()
        states, observations, strangers = map(np.concatenate, zip(*found, strict=True))
        return states, observations, strangers

    def turns(self, shared: bool) -> "Turns":
        """Play them, and note how each turn began.

        Unless all is `shared`, only the first seat's are noted, since another's view lacks its cards. That seat also
        explores: rollouts try moves that the agent never makes, and a hand shows those for long after.
        """
        tables, rng, begun = self._tables, self._rng, []
        before, exploring = np.full(len(tables), NOBODY), np.zeros(len(tables), bool)
        rates = MOST_EXPLORING * rng.random(len(tables)) ** 2 * (not shared)
        while (playing := tables.seats != NOBODY).any():
            exploring &= tables.seats == before
            rows = np.flatnonzero(
                playing & (tables.seats != before) & (self._step >= self._stay) & (shared | (tables.seats == 0))
            )
            exploring[rows] = rng.random(len(rows)) < rates[rows]
            begun.append(_Begun(rows, Reading(self._variant, tables.states[rows]), exploring[rows]))
            before = tables.seats.copy()
            self._move(exploring & (rng.random(len(tables)) < WHILE_EXPLORING))
        truncated = self._variant.named(tables.states).table.truncated.astype(bool)
        return Turns(begun, Reading(self._variant, tables.states).secured, truncated)


@dataclass(frozen=True)
class _Begun:
    tables: Longs
    read: Reading
    explores: Bools


@dataclass(frozen=True)
class Turns:
    begun: list[_Begun]  # at each step
    results: Doubles  # [games, seats]
    truncated: Bools  # [games]

    def returns(self, values: Values, trace: float) -> tuple[Floats, Doubles]:
        """The mover's observation as each turn began, and its TD(λ) return by place, with `trace` as λ.

        A turn that explores says nothing of the agent's play: it is left out, and the one before stops at its estimate.
        A truncated game has a λ of 1: it may have gone round in circles, whose estimates lean only on each other.
        """
        parts = [(turns.read.observations, turns.read.movers, turns.explores, turns.tables) for turns in self.begun]
        observations, movers, explores, games = map(np.concatenate, zip(*parts, strict=True))
        estimates = values.ahead(observations, movers)
        traces = (np.where(self.truncated[games], 1, trace) * ~explores)[:, None]
        later, returns, end = self.results.copy(), np.empty(estimates.shape), len(movers)
        for turns in reversed(self.begun):
            rows, secured = slice(end - len(turns.tables), end), turns.read.secured
            returns[rows] = later[turns.tables] - secured
            later[turns.tables] = secured + estimates[rows] + traces[rows] * (returns[rows] - estimates[rows])
            end = rows.start
        return observations[~explores], rotated(returns, movers)[~explores]
