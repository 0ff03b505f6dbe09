"""Policies: agents that are a function of the observation and the mask, and so can run batched."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from pubzoo.envs.core import pointers
from pubzoo.envs.core.compiled import entry, kernel
from pubzoo.envs.core.engine import Engine
from pubzoo.envs.core.pointers import address_of, call, link
from pubzoo.envs.core.records import Doubles, Floats, Longs, Mask
from pubzoo.envs.core.rng import weighted
from pubzoo.envs.variant import Variant


class Policy(ABC):
    @abstractmethod
    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        """[rows, actions], zero where the mask is."""


@kernel
def random(view: int, mask: Mask, weights: Doubles) -> None:
    """Picks uniformly among the legal moves."""
    for action in range(len(mask)):
        weights[action] = 1


@kernel
def consult(baseline: int, engine: Engine, mask: Mask, weights: Doubles) -> float:
    """Have a baseline weigh the legal actions for the view in `engine.seen`. Returns the total weight."""
    for action in range(len(mask)):
        weights[action] = 0
    call(baseline, address_of(engine.seen), mask, weights)
    total = 0.0
    for action in range(len(mask)):
        weights[action] *= mask[action]
        total += weights[action]
    if not total > 0:
        raise ValueError("a baseline gave no weight to any legal action")
    return total


@entry
def _consult_rows(baseline: int, engines: np.ndarray, observations: Floats, masks: Mask, chances: Doubles) -> None:
    engine = engines[0]
    for row in range(len(masks)):
        for index in range(observations.shape[1]):
            engine.seen[index] = observations[row, index] / engine.scale[index]
        total = consult(baseline, engine, masks[row], chances[row])
        for action in range(masks.shape[1]):
            chances[row, action] /= total


class Baseline(Policy):
    """A rule-based policy: a kernel `(view, mask, weights)` that gives weight to the actions it would play."""

    def __init__(self, rule: Callable[..., None], variant: Variant) -> None:
        view = pointers.NUMBER if rule is random else variant.game.view  # one copy of random serves all games
        self._rule, self._variant = rule, variant
        self.address = link(rule, view, pointers.MASK, pointers.CHANCES)
        self._engine = variant.new_engine()

    def __reduce__(self) -> tuple[object, ...]:
        return Baseline, (self._rule, self._variant)

    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        chances = np.empty(masks.shape)
        _consult_rows(self.address, self._engine, observations, masks, chances)
        return chances


@entry
def _sample_rows(dice: Longs, rows: Longs, chances: Doubles, actions: Longs) -> None:
    for index in range(len(rows)):
        actions[index] = weighted(dice[rows[index]], chances[index])


def sample(dice: Longs, rows: Longs, chances: Doubles) -> Longs:
    """An action for each row of `chances`, drawn with that table's generator."""
    actions = np.empty(len(rows), np.int64)
    _sample_rows(dice, rows, chances, actions)
    return actions
