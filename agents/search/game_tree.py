"""The whole tree of a small game, found by playing every move on the real engine."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pubzoo.envs.core import engine as steps
from pubzoo.envs.core.compiled import entry
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Doubles, Floats, Longs, Mask
from pubzoo.envs.core.rng import seeded
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.episodes.chronicle import Deal
from pubzoo.envs.episodes.position import Position
from pubzoo.envs.registry import find_game, games
from pubzoo.envs.variant import Variant

MAX_NODES = 4_000_000
SIZE_PROBES = 2000
CHUNK = 20_000
OVER = -1  # the information set of a finished game


@entry
def _play_each(
    engines: np.ndarray, states: Longs, actions: Longs, observations: Floats, masks: Mask, rewards: Doubles
) -> None:
    engine = engines[0]
    for row in range(len(states)):
        if actions[row] != steps.NO_ACTION:
            steps.advance(engine, states[row], actions[row])
            steps.pay(engine, states[row], rewards[row])
        steps.show_mover(engine, states[row], observations[row], masks[row])


@dataclass(frozen=True)
class Level:
    """The nodes so many moves deep. The first level has one node a deal."""

    parents: Longs
    actions: Longs
    movers: Longs
    sets: Longs  # the mover's information set
    rewards: Doubles  # [nodes, seats], of the move that led here


def _estimated_size(variant: Variant, deal: Deal, deals: int) -> float:
    """Knuth's estimate: along a random line of play, multiply the numbers of choices."""
    position, rng, total = Position(variant), np.random.default_rng(0), 0.0
    for _ in range(SIZE_PROBES):
        position.deal(deal.generator, deal.first, deal.stacked)
        width = 1.0
        while position.mover != NOBODY:
            legal = position.mask.nonzero()[0]
            width *= len(legal)
            total += width
            position.play(int(legal[rng.integers(len(legal))]))
    return deals * (1 + total / SIZE_PROBES)


def _too_large(variant: Variant, size: float) -> BadInput:
    size_words = f"about {size:,.0f}" if size < 1e12 else f"about {size:.0e}"
    return BadInput(
        f"the tree of {variant.game.id} with these options has {size_words} nodes, and the limit is "
        f"{MAX_NODES:,}; choose fewer players or smaller options"
    )


def checked_size(variant: Variant, first: int = 0) -> float:
    """About how many nodes the game's tree has, unless it is too large to build."""
    if variant.game.deals is None:
        solvable = ", ".join(name for name in games() if find_game(name).deals)
        raise BadInput(f"{variant.game.name} is too large to solve exactly; this works for: {solvable}")
    count, each = variant.game.deals(variant.options)
    sample = np.array(next(iter(each))[0], np.int8)
    estimate = _estimated_size(variant, Deal(seeded(0), first, sample), count)
    if estimate > MAX_NODES:
        raise _too_large(variant, estimate)
    return estimate


class GameTree:
    """Information sets are told apart by the mover's observation."""

    def __init__(self, variant: Variant, first: int = 0) -> None:
        self.variant, self._estimate = variant, checked_size(variant, first)
        assert variant.game.deals is not None
        generator = seeded(0)
        dealt = list(variant.game.deals(variant.options)[1])
        self.deals = [Deal(generator, first, np.array(cards, np.int8)) for cards, _ in dealt]
        self.chances = np.array([chance for _, chance in dealt])
        self.levels: list[Level] = []
        self.numbers: dict[bytes, int] = {}  # of the information sets, by observation
        self._masks: list[Mask] = []
        self._grow()
        self.masks = np.array(self._masks)
        self.observations = np.frombuffer(b"".join(self.numbers), np.float32).reshape(len(self.masks), -1).copy()

    def __len__(self) -> int:
        return sum(len(level.sets) for level in self.levels)

    def _grow(self) -> None:
        position, roots = Position(self.variant), []
        for deal in self.deals:
            position.deal(deal.generator, deal.first, deal.stacked)
            roots.append(position.state.copy())
        states, live = np.array(roots), np.arange(len(roots))
        sources, actions = live, np.full(len(roots), steps.NO_ACTION)
        while len(sources):
            if len(self) + len(sources) > MAX_NODES:
                raise _too_large(self.variant, max(self._estimate, len(self) + len(sources)))
            chunks = [slice(start, start + CHUNK) for start in range(0, len(sources), CHUNK)]
            parts = [self._play(states[sources[chunk]], actions[chunk]) for chunk in chunks]
            states, movers, sets, rewards = map(np.concatenate, zip(*parts, strict=True))
            self.levels.append(Level(live[sources], actions, movers, sets, rewards))
            live = (sets != OVER).nonzero()[0]
            sources, actions = np.array(self._masks)[sets[live]].nonzero()

    def _play(self, states: Longs, actions: Longs) -> tuple[Longs, Longs, Longs, Doubles]:
        """Returns the states that go on, and every node's mover, information set and rewards."""
        variant, rows = self.variant, len(states)
        observations, masks = (
            np.zeros((rows, variant.features), np.float32),
            np.zeros((rows, variant.actions), np.int8),
        )
        rewards = np.zeros((rows, variant.players))
        _play_each(variant.new_engine(), states, np.ascontiguousarray(actions), observations, masks, rewards)
        tables, sets = variant.named(states).table, np.full(rows, OVER)
        for row in (~tables.over).nonzero()[0]:
            sets[row] = self.numbers.setdefault(observations[row].tobytes(), len(self.numbers))
            if sets[row] == len(self._masks):
                self._masks.append(masks[row].copy())
        return states[~tables.over], np.where(tables.over, NOBODY, tables.mover), sets, rewards

    def examples(self) -> Iterator[tuple[int, Deal, list[int]]]:
        """For each information set, a deal and the actions that lead to it."""
        for depth, level in enumerate(self.levels):
            for number, node in zip(*np.unique(level.sets, return_index=True), strict=True):
                actions = []
                for earlier in self.levels[depth:0:-1]:
                    actions.append(int(earlier.actions[node]))
                    node = earlier.parents[node]
                if number != OVER:
                    yield int(number), self.deals[node], actions[::-1]

    def uniform(self) -> Doubles:
        return self.masks / self.masks.sum(1, keepdims=True)

    def walk(self, policy: Doubles, seat: int, responds: bool = False) -> "Walk":
        """A seat's values when all play `policy` [sets, actions]; with `responds`, it plays a best response."""
        others, own, edges = [self.chances], [np.ones(len(self.chances))], []
        for above, level in zip(self.levels, self.levels[1:], strict=False):
            slots = above.sets[level.parents] * self.variant.actions + level.actions
            chances, mine = policy.ravel()[slots], above.movers[level.parents] == seat
            others.append(others[-1][level.parents] * np.where(mine, 1, chances))
            own.append(own[-1][level.parents] * np.where(mine, chances, 1))
            edges.append((slots, chances, mine))
        action_values, reach = np.zeros((2, policy.size))
        values: Doubles = np.zeros(len(self.levels[-1].sets))
        for depth in range(len(edges), 0, -1):
            level, (slots, chances, mine) = self.levels[depth], edges[depth - 1]
            values = values + level.rewards[:, seat]
            action_values += np.bincount(slots[mine], (others[depth] * values)[mine], policy.size)
            reach[slots[mine]] = own[depth][mine]
            if responds:
                best = np.where(self.masks, action_values.reshape(policy.shape), -np.inf).argmax(1)
                chances = np.where(mine, best[slots // self.variant.actions] == level.actions, chances)
            values = np.bincount(level.parents, chances * values, len(self.levels[depth - 1].sets))
        return Walk(float(values @ self.chances), action_values.reshape(policy.shape), reach.reshape(policy.shape))

    def action_values(self, policy: Doubles) -> tuple[Doubles, Doubles]:
        """When all play `policy`: each action's value to its mover [sets, actions], and each set's visits a game."""
        reached, visits = self.chances, np.zeros(len(policy))
        for above, level in zip(self.levels, self.levels[1:], strict=False):
            sets = above.sets[level.parents]
            reached = reached[level.parents] * policy[sets, level.actions]
            visits += np.bincount(sets, reached, len(policy))
        walks = [self.walk(policy, seat) for seat in range(self.variant.players)]
        weighed = sum(walk.action_values * walk.reach.sum(1, keepdims=True) for walk in walks)
        return weighed / np.maximum(visits, np.finfo(float).tiny)[:, None], visits

    def gains(self, policy: Doubles) -> list[float]:
        """What a best response gains in each seat. Their sum is NashConv."""
        seats = range(self.variant.players)
        return [max(self.walk(policy, seat, True).value - self.walk(policy, seat).value, 0.0) for seat in seats]


@dataclass(frozen=True)
class Walk:
    value: float
    action_values: Doubles  # counterfactual: weighed by the chance that the deal and the others lead there
    reach: Doubles  # the chance that the seat's own choices lead to each of its actions
