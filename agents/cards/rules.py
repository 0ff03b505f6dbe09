"""A card's rules, and how they play. The first rule that fits, and whose move is legal, is followed."""

import copy
import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pubzoo.agents.cards.kinds import find_kind
from pubzoo.agents.cards.words import Fact, Kind, Views, is_choice
from pubzoo.agents.policy import MemoryPolicy, Policy, Turns
from pubzoo.envs.core.records import Bools, Doubles, Floats, Longs, Mask
from pubzoo.envs.variant import Variant

ROUNDING = 1e-4  # a view holds 32-bit floats, in which a fifth of the deck can be a hair under 20%


class Condition(NamedTuple):
    """A fact is `low` or more, and under `high`."""

    fact: int
    low: float = -math.inf
    high: float = math.inf


class Rule(NamedTuple):
    conditions: tuple[Condition, ...]
    way: int


def read(fact: Fact, views: Any) -> Doubles:
    return np.asarray(fact.read(views), float) + ROUNDING


def is_whole(values: Doubles) -> bool:
    """For values that `read` gave."""
    return bool(np.allclose(values, values.round(), rtol=0, atol=2 * ROUNDING))


def fits(conditions: Sequence[Condition], facts: Any, rows: int) -> Bools:
    """`facts[number]` is that fact's value in each row."""
    fitting = np.ones(rows, bool)
    for fact, low, high in conditions:
        if low > -math.inf:
            fitting &= facts[fact] >= low
        if high < math.inf:
            fitting &= facts[fact] < high
    return fitting


def deciding_rules(rules: Sequence[Rule], facts: Any, is_open: Any) -> Longs:
    """[rows]: the number of the rule that is followed, or the count of rules if none is. `is_open` is [rows, ways]."""
    deciding = np.full(len(is_open), len(rules))
    for number, (conditions, way) in reversed(list(enumerate(rules))):
        np.putmask(deciding, fits(conditions, facts, len(is_open)) & is_open[:, way], number)
    return deciding


def ways_of(rules: Sequence[Rule], deciding: Longs) -> Longs:
    """-1 where no rule is followed."""
    return np.array([*(rule.way for rule in rules), -1])[deciding]


class ByCard(Policy):
    """A policy, with one kind of choice made by rules. Where no rule can be followed, that choice is random."""

    def __init__(self, policy: Policy, variant: Variant, kind: str, rules: Sequence[Rule]) -> None:
        self.policy, self.variant, self.kind, self.rules = policy, variant, kind, list(rules)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_kind"}

    @functools.cached_property
    def _kind(self) -> Kind:
        return find_kind(self.variant, self.kind)

    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        return self.overruled(self.policy.probabilities(observations, masks), observations, masks)

    def overruled(self, answer: Doubles, observations: Floats, masks: Mask) -> Doubles:
        kind, probs = self._kind, np.array(answer, float)
        legal = kind.legal(Views.of(self.variant, observations), masks)
        rows = np.flatnonzero(legal.sum(1) > 1)
        views, legal, own = Views.of(self.variant, observations[rows]), legal[rows], probs[rows]
        moves = kind.moves(views, legal)
        asked = {condition.fact for rule in self.rules for condition in rule.conditions}
        deciding = deciding_rules(self.rules, {fact: read(kind.facts[fact], views) for fact in asked}, moves.any(2))
        ways = ways_of(self.rules, deciding)
        weights = legal.astype(float)
        for number, way in enumerate(kind.ways):
            if (here := ways == number).any():
                weights[here] = way.weights(views, moves[:, number], own)[here]
        share = (own * legal).sum(1, keepdims=True)  # moves of other kinds keep their chances
        overruled = own * ~legal + share * (weights / weights.sum(1, keepdims=True))
        probs[rows] = np.where(is_choice(legal, moves)[:, None], overruled, own)
        return probs


class ByCardWithMemory(MemoryPolicy, ByCard):
    policy: MemoryPolicy

    def allocate(self, tables: int, players: int, rng: np.random.Generator) -> None:
        self.policy = copy.copy(self.policy)
        self.policy.allocate(tables, players, rng)

    def probabilities_at(self, observations: Floats, masks: Mask, turns: Turns) -> Doubles:
        return self.overruled(self.policy.probabilities_at(observations, masks, turns), observations, masks)


def by_card(policy: Policy, variant: Variant, kind: str, rules: Sequence[Rule]) -> ByCard:
    return (ByCardWithMemory if isinstance(policy, MemoryPolicy) else ByCard)(policy, variant, kind, rules)
