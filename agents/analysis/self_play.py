"""The games from which values and beliefs are learned.

The agent sits first, among copies of itself or others of its cast. In half of the games, the crowd holds some of the
agent's seats for a while. That leads to the positions that weak play reaches, and shows how others bluff. Values are
learned only from the moves after.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pubzoo.agents.analysis.networks import AGENT, CROWD
from pubzoo.agents.analysis.rollouts import compiled_rules, new_generators, rule_move
from pubzoo.agents.analysis.values import Reading, Values, rotated
from pubzoo.agents.checked import CheckedPolicy
from pubzoo.agents.policy import TRAITS, sample
from pubzoo.envs.core.compiled import entry
from pubzoo.envs.core.engine import count_legal
from pubzoo.envs.core.records import Bools, Doubles, Floats, Longs, Mask
from pubzoo.envs.core.rng import weighted
from pubzoo.envs.core.table import NOBODY, table_of
from pubzoo.envs.drivers.batch import Batch
from pubzoo.envs.variant import Variant

Cast = Sequence[CheckedPolicy | None]  # the agent, the crowd, and others; None for one that cannot play at this table
SELF_PLAY, SELF_PLAY_AMONG_MANY = 0.8, 0.15  # the share of tables with only the agent, by whether the cast has others
ALIKE = 0.6  # the share of the other tables whose opponents are all one member
WITH_VISITORS = 0.5  # the share of games
BLUNDERS = 0.03  # the share of a visitor's moves that are at random
LONGEST_STAY = 1.25  # of the visitors, in games of the usual length
MOST_EXPLORING, WHILE_EXPLORING = 0.3, 0.5  # the share of a seat's turns that explore, and of their moves at random
GLIMPSES = 0.3  # a lap, of the first seat's view between the starts of its turns


@entry
def _rule_moves(
    engines: np.ndarray,
    rules: Longs,
    traits: Doubles,
    states: Longs,
    masks: Mask,
    rngs: Longs,
    members: Longs,
    actions: Longs,
    weights: Doubles,
) -> None:
    """`members` is the mover's at each table. It becomes NOBODY unless the move is still to be chosen."""
    for row, member in enumerate(members):
        if member == NOBODY or count_legal(masks[row]) < 2:
            members[row] = NOBODY
        elif rules[member, 0]:
            own = traits[row, table_of(states[row]).mover]
            rule_move(rules[member], own, engines[0], states[row], masks[row], weights)
            actions[row], members[row] = weighted(rngs[row], weights), NOBODY


def variant_of(cast: Cast) -> Variant:
    return next(filter(None, cast)).variant


def _seat(cast: Cast, count: int, players: int, rng: np.random.Generator) -> Longs:
    """[tables, seats]: who of the cast sits where."""
    present = [member for member, policy in enumerate(cast) if policy]
    mixed = rng.choice([AGENT, CROWD, *present], (count, players))
    members = np.where(rng.random((count, 1)) < ALIKE, rng.choice(present[CROWD:], (count, 1)), mixed)
    members[rng.random(count) < (SELF_PLAY_AMONG_MANY if present[-1] > CROWD else SELF_PLAY)] = AGENT
    members[:, 0] = AGENT
    return members


class Games:
    """Whole games, of which one is expected to last `usual` moves. With 0, the agent plays them all alone."""

    def __init__(self, cast: Cast, count: int, usual: float, rng: np.random.Generator) -> None:
        variant = self._variant = variant_of(cast)
        self._cast, self._rules, self._engine = cast, compiled_rules(cast), variant.new_engine()
        self._rng, self._rngs = rng, new_generators(rng, count)
        self.members = _seat(cast, count, variant.players, rng) * bool(usual)
        self._traits = rng.random((count, variant.players, TRAITS))
        self._stay = np.floor(rng.random(count) * LONGEST_STAY * usual * (rng.random(count) < WITH_VISITORS))
        seats = rng.permuted(np.tile(np.arange(variant.players), (count, 1)), axis=1)
        self._visited = (seats <= rng.integers(variant.players, size=(count, 1))) & (self.members == AGENT)
        self._stay *= self._visited.any(1)
        self._tables = Batch(variant, new_generators(rng, count), auto_reset=False)
        self._step = self.moves = 0

    def _playing(self) -> Longs:
        return np.flatnonzero(self._tables.seats != NOBODY)

    def _move(self, rows: Longs, at_random: Bools | bool = False) -> None:
        """At these tables, which are all that still play."""
        tables, seats = self._tables, self._tables.seats[rows]
        actions, masks = tables.random_actions(), tables.masks.copy()
        visiting = (self._step < self._stay[rows]) & self._visited[rows, seats]
        careless = at_random | visiting & (self._rng.random(len(rows)) < BLUNDERS)
        members, weights = np.full(len(tables), NOBODY), np.empty(masks.shape[1])
        members[rows] = np.where(careless, NOBODY, np.where(visiting, CROWD, self.members[rows, seats]))
        _rule_moves(
            self._engine, self._rules, self._traits, tables.states, masks, self._rngs, members, actions, weights
        )
        for member, policy in enumerate(self._cast):
            if policy and not self._rules[member, 0] and len(asked := np.flatnonzero(members == member)):
                actions[asked] = sample(
                    self._rngs, asked, policy.answer(tables.observations, masks, tables.seats, asked)
                )
        self._step, self.moves = self._step + 1, self.moves + len(rows)
        tables.step(actions)

    def choices(self, kept: float) -> "Choices":
        """Play them, and note this share of the agent's choices."""
        tables, found = self._tables, []
        while len(playing := self._playing()):
            rows = playing[self._rng.random(len(playing)) < kept]
            rows = rows[(tables.masks[rows].sum(1) > 1) & (self.members[rows, tables.seats[rows]] == AGENT)]
            found.append((rows, tables.seats[rows], tables.states[rows], tables.observations[rows]))
            self._move(playing)
        rows, seats, states, observations = map(np.concatenate, zip(*found, strict=True))
        visitors = (self._visited[rows].sum(1) > self._visited[rows, seats]) & (self._stay[rows] > 0)
        return Choices(states, observations, rotated(self.members[rows], seats), visitors)

    def results(self) -> Doubles:
        """[games, seats, 2]"""
        return Reading(self._variant, self._tables.states).secured

    def turns(self, shared: bool) -> "Turns":
        """Play them, and note how each turn began.

        Unless all is `shared`, only the first seat's are noted, since another's view lacks its cards. That seat also
        explores: rollouts try moves that the agent never makes, and a hand shows those for long after.
        """
        tables, rng, variant, noted = self._tables, self._rng, self._variant, []
        before, exploring = np.full(len(tables), NOBODY), np.zeros(len(tables), bool)
        rates = MOST_EXPLORING * rng.random(len(tables)) ** 2 * (not shared)
        while len(playing := self._playing()):
            exploring &= tables.seats == before
            rows = playing[self._step >= self._stay[playing]]
            begins = (tables.seats[rows] != before[rows]) & (shared | (tables.seats[rows] == 0))
            exploring[rows[begins]] = rng.random(begins.sum()) < rates[rows[begins]]
            kept = begins | (rng.random(len(rows)) < GLIMPSES / variant.players * (not shared)) & ~exploring[rows]
            rows = rows[kept]
            noted.append((rows, tables.states[rows], exploring[rows], begins[kept]))
            before = tables.seats.copy()
            self._move(playing, exploring[playing] & (rng.random(len(playing)) < WHILE_EXPLORING))
        games, states, explores, begins = map(np.concatenate, zip(*noted, strict=True))
        sure = ~begins | variant.named(tables.states).table.truncated.astype(bool)[games]
        read, counts = Reading(variant, states, NOBODY if shared else 0), [len(step[0]) for step in noted]
        return Turns(read, games, self.members[games], explores, sure, counts, self.results())


@dataclass(frozen=True)
class Choices:
    states: Longs
    observations: Floats  # the mover's
    members: Longs  # by place from the mover
    visitors: Bools  # whether the crowd has held another seat than the mover's


@dataclass(frozen=True)
class Turns:
    """A row for each note, in the order of play."""

    read: Reading
    games: Longs
    members: Longs  # by seat
    explores: Bools
    sure: Bools  # λ is 1: at a glimpse, and in a truncated game, whose circling estimates may lean only on each other
    counts: list[int]  # of the rows of each step
    results: Doubles  # [games, seats, 2]

    def returns(self, values: Values, trace: float) -> tuple[Floats, Longs, Doubles]:
        """Each observation, and by place the members and the TD(λ) returns, with `trace` as λ.

        A turn that explores says nothing of the agent's play: it is left out, and the one before stops at its estimate.
        """
        read, kept = self.read, ~self.explores
        estimates = read.secured + values.ahead(read.observations, read.viewers, self.members)
        traces = (np.where(self.sure, 1, trace) * kept)[:, None, None]
        later, returns, end = self.results.copy(), np.empty(estimates.shape), len(kept)
        for count in reversed(self.counts):
            rows, end = slice(end - count, end), end - count
            returns[rows] = later[self.games[rows]]
            later[self.games[rows]] = estimates[rows] + traces[rows] * (returns[rows] - estimates[rows])
        members, ahead = (rotated(by_seat, read.viewers)[kept] for by_seat in (self.members, returns - read.secured))
        return read.observations[kept], members, ahead
