"""Policies: agents that answer for many tables at once, from the observation and the mask."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pubzoo.envs.core import pointers
from pubzoo.envs.core.compiled import entry, kernel
from pubzoo.envs.core.engine import Engine
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.pointers import address_of, call, link, link_checked
from pubzoo.envs.core.records import Bools, Doubles, Floats, Longs, Mask
from pubzoo.envs.core.rng import weighted
from pubzoo.envs.variant import LARGEST_FEATURE, Variant

TRAITS = 16  # the numbers that make one member of a crowd
DOUBLES = pointers.CHANCES


class Policy(ABC):
    """An agent that plays batched. Subclass it and give `probabilities`."""

    @abstractmethod
    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        """From observations [rows, features] and masks [rows, actions] to [rows, actions], zero where the mask is."""


@dataclass(frozen=True)
class Turns:
    """Who is asking, for each row. Each field has shape [rows]."""

    tables: Longs
    seats: Longs
    starts: Bools  # this is the seat's first choice of a new game or, in a series, of a new series
    games: Longs | None = None  # the game's number in its series, from 0
    variants: Longs | None = None  # which of `variants` the table plays, from 0


class MemoryPolicy(Policy):
    """A policy that remembers. It is shown each seat's choices once and in order, and never a forced move."""

    @abstractmethod
    def allocate(self, tables: int, players: int, rng: np.random.Generator) -> None:
        """Make a memory for each seat of each table. Every set of tables calls this on a shallow copy of its own."""

    @abstractmethod
    def probabilities_at(self, observations: Floats, masks: Mask, turns: Turns) -> Doubles:
        """As `probabilities`, knowing who asks. Clear a seat's memory where `turns.starts`."""

    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        raise BadInput("a policy with memory must know its tables: seat it with load_policy or load_agent")


def checked_inputs(observations: Any, masks: Any, features: int, actions: int) -> tuple[Floats, Mask]:
    """Both as the arrays that compiled code takes, or an error that names the cause."""
    try:
        observations, masks = np.asarray(observations), np.asarray(masks)
    except (TypeError, ValueError, RuntimeError) as error:
        raise BadInput(f"observations and masks must be arrays of numbers: {error}") from None
    if observations.dtype.kind not in "biuf" or masks.dtype.kind not in "biuf":
        raise BadInput(f"observations and masks must be real numbers, not {observations.dtype} and {masks.dtype}")
    if masks.ndim != 2 or (observations.shape, masks.shape[1]) != ((len(masks), features), actions):
        raise BadInput(
            f"this agent takes {features} features and a mask of {actions} actions a row, "
            f"not shapes {observations.shape} and {masks.shape}"
        )
    return np.require(observations, np.float32, ["C", "W", "A"]), np.not_equal(masks, 0, order="C").view(np.int8)


@kernel
def random(view: int, mask: Mask, weights: Doubles) -> None:
    """Picks uniformly among the legal moves."""
    for action in range(len(mask)):
        weights[action] = 1


@kernel
def _keep_legal(mask: Mask, weights: Doubles) -> float:
    total = 0.0
    for action in range(len(mask)):
        weights[action] *= mask[action]
        total += weights[action]
    if not total > 0:
        raise BadInput("a baseline gave no weight to any legal action")
    return total


@kernel
def consult(baseline: int, engine: Engine, mask: Mask, weights: Doubles) -> float:
    """Have a baseline weigh the legal actions for the view in `engine.seen`. Returns the total weight."""
    for action in range(len(mask)):
        weights[action] = 0
    call(baseline, address_of(engine.seen), mask, weights)
    return _keep_legal(mask, weights)


@kernel
def consult_with(rule: int, traits: Doubles, engine: Engine, mask: Mask, weights: Doubles) -> float:
    """As `consult`, for a crowd's member too. A baseline has no traits."""
    if not len(traits):
        return consult(rule, engine, mask, weights)
    for action in range(len(mask)):
        weights[action] = 0
    call(rule, address_of(engine.seen), traits, mask, weights)
    return _keep_legal(mask, weights)


@entry
def _consult_rows(
    rule: int, engines: np.ndarray, observations: Floats, traits: Doubles, masks: Mask, probs: Doubles
) -> None:
    engine = engines[0]
    for row in range(len(masks)):
        for index in range(observations.shape[1]):
            engine.seen[index] = observations[row, index] / engine.scale[index]
        total = consult_with(rule, traits[row], engine, masks[row], probs[row])
        for action in range(masks.shape[1]):
            probs[row, action] /= total


class CompiledPolicy:
    """A kernel that weighs the actions of a view. It uses features as indices, so it is compiled twice:
    as it is for the engine's own views, and with bounds checks for arrays from outside.
    """

    def __init__(self, rule: Callable[..., None], variant: Variant) -> None:
        self.rule, self._variant, self.name = rule, variant, rule.__name__
        view = pointers.NUMBER if rule is random else variant.game.view  # one copy of random serves all games
        self._arguments = (view, *[DOUBLES] * isinstance(self, Crowd), pointers.MASK, DOUBLES)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.rule, self._variant)

    @cached_property
    def address(self) -> int:
        return link(self.rule, *self._arguments)

    def consult(self, observations: Floats, masks: Mask, traits: Doubles | None = None) -> Doubles:
        variant = self._variant
        observations, masks = checked_inputs(observations, masks, variant.features, variant.actions)
        if not np.abs(observations).max(initial=0) <= LARGEST_FEATURE:
            raise BadInput(f"the observation holds NaN or a number beyond {LARGEST_FEATURE:,.0f}")
        probs, rule = np.empty(masks.shape), link_checked(self.rule, *self._arguments)
        traits = np.empty((len(masks), 0)) if traits is None else traits
        try:
            _consult_rows(rule, variant.new_engine(), observations, traits, masks, probs)
        except IndexError:
            raise BadInput(f"no game of {variant.game.id} shows that observation") from None
        return probs


class Baseline(CompiledPolicy, Policy):
    """A rule-based policy: a kernel `(view, mask, weights)` that gives weight to the actions it would play."""

    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        return self.consult(observations, masks)


class Crowd(CompiledPolicy, MemoryPolicy):
    """A kernel `(view, traits, mask, weights)`. The traits lie in [0, 1), and last a game or a series."""

    def allocate(self, tables: int, players: int, rng: np.random.Generator) -> None:
        self._traits, self._rng = np.zeros((tables, players, TRAITS)), rng

    def probabilities_at(self, observations: Floats, masks: Mask, turns: Turns) -> Doubles:
        new = turns.tables[turns.starts], turns.seats[turns.starts]
        self._traits[new] = self._rng.random((len(new[0]), TRAITS))
        return self.consult(observations, masks, self._traits[turns.tables, turns.seats])


@entry
def _sample_rows(rngs: Longs, rows: Longs, probs: Doubles, actions: Longs) -> None:
    for index in range(len(rows)):
        actions[index] = weighted(rngs[rows[index]], probs[index])


def sample(rngs: Longs, rows: Longs, probs: Doubles) -> Longs:
    """An action for each row of `probs`, which came through a `CheckedPolicy`, drawn with that table's generator."""
    actions = np.empty(len(rows), np.int64)
    _sample_rows(rngs, rows, probs, actions)
    return actions
