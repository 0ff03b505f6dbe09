"""Deals that fit what the mover has seen, drawn as often as they are likely.

`resample` knows which deals are possible. A network knows which are likely, from the mover's observation and from who
sits at the table.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from pubzoo.agents.analysis.hooks import Secrets
from pubzoo.agents.analysis.rollouts import new_generators, with_new_luck
from pubzoo.envs.core import engine as steps
from pubzoo.envs.core.compiled import entry
from pubzoo.envs.core.pointers import address_of, call, link
from pubzoo.envs.core.records import Floats, Longs
from pubzoo.envs.core.rng import WORDS
from pubzoo.envs.core.table import seat_at, table_of
from pubzoo.envs.variant import Variant

CANDIDATES_A_DEAL, FEWEST_CANDIDATES = 4, 256
Guess = Callable[[Floats], Floats]  # from an observation to the network's outputs


@entry
def _resample(resample: int, states: Longs) -> None:
    for row in range(len(states)):
        call(resample, address_of(states[row]), table_of(states[row]).mover)


@entry
def _call_each(function: int, states: Longs, records: Floats) -> None:
    for row in range(len(states)):
        call(function, address_of(states[row]), address_of(records[row]))


@entry
def _show_clues(engines: np.ndarray, states: Longs, clues: Longs, shown: Floats) -> None:
    engine = engines[0]
    for row in range(len(states)):
        table, place = table_of(states[row]), 0
        for index in range(len(clues)):
            if clues[index, 0] >= table.players:
                break
            if clues[index, 0] != place:
                place = clues[index, 0]
                steps.look(engine, states[row], seat_at(table, table.mover, place))
            shown[row, index] = engine.seen[clues[index, 1]] * engine.scale[clues[index, 1]]


def resampled(variant: Variant, states: Longs, copies: int, rng: np.random.Generator) -> Longs:
    """So many of each state, with all that its mover cannot know dealt again."""
    states = with_new_luck(states, copies, rng)
    _resample(variant.link_resample(), states)
    return states


def show_clues(variant: Variant, states: Longs, clues: Longs) -> Floats:
    """[rows, clues]. A clue is a place and a feature: something that another seat sees. They come in order."""
    shown = np.zeros((len(states), len(clues)), np.float32)
    _show_clues(variant.new_engine(), states, clues, shown)
    return shown


def find_clues(variant: Variant, states: Longs, rng: np.random.Generator) -> Longs:
    """[clues, 2]: all that the others see and the mover does not, in any of these states."""
    every = np.argwhere(np.ones((variant.players, variant.features)))[variant.features :].copy()
    one, other = (show_clues(variant, resampled(variant, states, 1, rng), every) for _ in range(2))
    return every[(one != other).any(0)]


def secrets_size(secrets: Secrets) -> int:
    return len(list(secrets.record.numbers()))


def tell_secrets(variant: Variant, secrets: Secrets, states: Longs) -> Floats:
    answers = np.full((len(states), secrets_size(secrets)), np.nan, np.float32)
    _call_each(link(secrets.tell, variant.game.state, secrets.record), states, answers)
    return answers


@dataclass(frozen=True)
class Deals:
    states: Longs  # each with luck of its own
    worth: float  # how many independent deals they are as good as


class Beliefs:
    """For a game in which no seat sees more than another, so that every possible deal is as likely."""

    shared = True  # so any seat's observation can stand for the mover's

    def __init__(self, variant: Variant) -> None:
        self._variant = variant

    def deals(self, state: Longs, observation: Floats, count: int, rng: np.random.Generator) -> Deals:
        return Deals(resampled(self._variant, state[None], count, rng), count)

    def named(self, observation: Floats) -> dict[str, float]:
        return {}


class WeighedBeliefs(Beliefs):
    """The network gives each clue a weight. A deal's weighted clues add up to the logarithm of its likelihood."""

    shared = False

    def __init__(self, variant: Variant, guess: Guess, clues: Longs) -> None:
        super().__init__(variant)
        self._guess, self._clues = guess, clues

    def deals(self, state: Longs, observation: Floats, count: int, rng: np.random.Generator) -> Deals:
        candidates = resampled(self._variant, state[None], max(count * CANDIDATES_A_DEAL, FEWEST_CANDIDATES), rng)
        weights = self._guess(observation)[0, : len(self._clues)]
        scores = (show_clues(self._variant, candidates, self._clues) * weights).sum(1, np.float64)
        chances = np.exp(scores - scores.max())
        chances /= chances.sum()
        evenly = (np.arange(count) + rng.random()) / count
        states = candidates[chances.cumsum()[:-1].searchsorted(evenly, "right")]
        states[:, :WORDS] = new_generators(rng, count)
        return Deals(states, 1 / (1 / count + chances @ chances))


class DealtBeliefs(Beliefs):
    """The network answers the game's own questions about the hidden cards, and the game deals by those chances."""

    shared = False

    def __init__(self, variant: Variant, guess: Guess, secrets: Secrets) -> None:
        super().__init__(variant)
        self._guess, self._secrets, self._size = guess, secrets, secrets_size(secrets)

    def _chances(self, observation: Floats) -> Floats:
        return expit(self._guess(observation)[:, : self._size])

    def deals(self, state: Longs, observation: Floats, count: int, rng: np.random.Generator) -> Deals:
        deals = super().deals(state, observation, count, rng)
        deal = link(self._secrets.deal, self._variant.game.state, self._secrets.record)
        _call_each(deal, deals.states, self._chances(observation).repeat(count, 0))
        return deals

    def named(self, observation: Floats) -> dict[str, float]:
        chances = self._chances(observation).view(self._secrets.record.dtype)[0, 0]
        return self._secrets.named(self._variant.views(observation[None])[0], chances)
