"""Every seat's value and margin: what it has secured, and a network's estimate of the rest."""

from typing import Any

import numpy as np

from pubzoo.agents.analysis.networks import Networks
from pubzoo.agents.networks.mlp import Layers
from pubzoo.envs.core import engine as steps
from pubzoo.envs.core.compiled import entry
from pubzoo.envs.core.records import Doubles, Floats, Longs
from pubzoo.envs.core.table import NOBODY, table_of
from pubzoo.envs.variant import Variant

WIN, PLACE, SCORE = "win", "place", "score"
RANGES = {WIN: (0.0, 1.0), PLACE: (-1.0, 1.0)}
VALUE, MARGIN = range(2)  # the last axis of every estimate


def measure_of(variant: Variant) -> str:
    """What a value is: the chance of winning, or else the reward for a place, a margin or a score."""
    blank: Any = variant.game.state.blank()[1]
    variant.game.configure(blank, variant.options)
    return PLACE if variant.options.reward == WIN and blank.table.pays_by_place else variant.options.reward


def loss_range(measure: str) -> tuple[float, float]:
    """What one value less another can be."""
    low, high = RANGES.get(measure, (-np.inf, np.inf))
    return low - high, high - low


@entry
def _read(engines: np.ndarray, states: Longs, viewer: int, seen: Floats, viewers: Longs, secured: Doubles) -> None:
    engine = engines[0]
    for row in range(len(states)):
        table = table_of(states[row])
        for seat in range(table.players):
            table.paid[seat] = 0  # so that all of the game so far is paid
        steps.pay(engine, states[row], secured[row])
        if not table.over:
            viewers[row] = table.mover if viewer == NOBODY else viewer
            steps.observe(engine, states[row], viewers[row], seen[row])
        elif engine.reward == steps.WIN and not table.pays_by_place:
            for seat in range(table.players):
                secured[row, seat] = engine.wins[seat]


class Reading:
    """Of rows of states, which it may change: what one seat sees, or else each mover, and what every seat has so far.

    A finished game's viewer is NOBODY. `secured` is [rows, seats, 2].
    """

    def __init__(self, variant: Variant, states: Longs, viewer: int = NOBODY) -> None:
        players, values = variant.players, np.empty((len(states), variant.players))
        self.observations = np.zeros((len(states), variant.features), np.float32)
        self.viewers = np.full(len(states), NOBODY)
        _read(variant.new_engine(), states, viewer, self.observations, self.viewers, values)
        scores = states.view(variant.game.state.dtype, np.ndarray)["table"]["scores"][:, 0, :players]
        self.secured = np.stack([values, (players * scores - scores.sum(1, keepdims=True)) / (players - 1)], -1)


def rotated(values: np.ndarray, places: Longs) -> np.ndarray:
    """Each row of [rows, players, ...] from that column on: by place from by seat, or with minus the viewer back."""
    players = values.shape[1]
    return values[np.arange(len(values))[:, None], (np.arange(players) + places[:, None]) % players]


class Values:
    """The network knows the mover's view as a turn begins. Where seats have secrets, it knows any view at any time."""

    def __init__(self, variant: Variant, networks: Networks) -> None:
        self._variant, self._scope, self._layers = variant, networks.scope, Layers(networks.values)
        self.measure = measure_of(variant)

    def ahead(self, observations: Floats, viewers: Longs, members: Longs) -> Doubles:
        """[rows, seats, 2]: what is still to come. `members` is who of the cast sits in each seat, [rows, seats]."""
        variant, scope = self._variant, self._scope
        outputs = self._layers.outputs(scope.inputs(variant, observations, rotated(members, viewers)))
        values, margins = (outputs[:, first : first + variant.players].astype(np.float64) for first in (0, scope.seats))
        if self.measure == WIN:
            values = np.exp(values - values.max(1, keepdims=True))
            values /= values.sum(1, keepdims=True)
        elif self.measure != SCORE:  # the seats' margins add up to 0, and so do their rewards for a place
            values -= values.mean(1, keepdims=True)
        margins -= margins.mean(1, keepdims=True)
        return rotated(np.stack([values, margins * scope.spread], -1), -viewers)

    def of(self, states: Longs, members: Longs, viewer: int = NOBODY) -> Doubles:
        """[rows, seats, 2], for games that are over too. `members` is [seats]."""
        read = Reading(self._variant, states, viewer)
        ahead = self.ahead(read.observations, read.viewers, np.tile(members, (len(states), 1)))
        values = read.secured + ahead * (read.viewers != NOBODY)[:, None, None]
        if self.measure == PLACE:
            values[..., VALUE] = values[..., VALUE].clip(*RANGES[PLACE])
        return values
