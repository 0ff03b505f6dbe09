"""Every seat's value: what it has secured, and a network's estimate of the rest."""

from typing import Any

import numpy as np

from pubzoo.agents.mlp import Layers
from pubzoo.envs.core import engine as steps
from pubzoo.envs.core.compiled import entry
from pubzoo.envs.core.records import Doubles, Floats, Longs
from pubzoo.envs.core.table import table_of
from pubzoo.envs.variant import Variant

WIN, PLACE = "win", "place"
RANGES = {WIN: (0.0, 1.0), PLACE: (-1.0, 1.0)}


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
def _read(engines: np.ndarray, states: Longs, observations: Floats, movers: Longs, secured: Doubles) -> None:
    engine = engines[0]
    for row in range(len(states)):
        table = table_of(states[row])
        for seat in range(table.players):
            table.paid[seat] = 0  # so that all of the game so far is paid
        steps.pay(engine, states[row], secured[row])
        if not table.over:
            movers[row] = table.mover
            steps.observe(engine, states[row], table.mover, observations[row])
        elif engine.reward == steps.WIN and not table.pays_by_place:
            for seat in range(table.players):
                secured[row, seat] = engine.wins[seat]


class Reading:
    """Of rows of states, which it may change: the movers, what they see, and each seat's value so far."""

    def __init__(self, variant: Variant, states: Longs) -> None:
        self.observations = np.zeros((len(states), variant.features), np.float32)
        self.movers = np.full(len(states), -1)
        self.secured = np.empty((len(states), variant.players))
        _read(variant.new_engine(), states, self.observations, self.movers, self.secured)


def rotated(values: np.ndarray, places: Longs) -> np.ndarray:
    """Each row of [rows, players], from that column on: by place from by seat, or with minus the mover the reverse."""
    players = values.shape[1]
    return np.take_along_axis(values, (np.arange(players) + places[:, None]) % players, 1)


class Values:
    """The network knows only positions at which a turn begins. It has an output for each place from the mover."""

    def __init__(self, variant: Variant, layers: Layers) -> None:
        self._variant, self._layers, self.measure = variant, layers, measure_of(variant)

    def ahead(self, observations: Floats, movers: Longs) -> Doubles:
        """[rows, seats]: what is still to come."""
        outputs = self._layers.outputs(observations)[:, : self._variant.players].astype(np.float64)
        if self.measure == WIN:
            outputs = np.exp(outputs - outputs.max(1, keepdims=True))
            outputs /= outputs.sum(1, keepdims=True)
        return rotated(outputs, -movers)

    def of(self, states: Longs) -> Doubles:
        """[rows, seats], for games that are over too."""
        read = Reading(self._variant, states)
        values = read.secured + self.ahead(read.observations, read.movers) * (read.movers >= 0)[:, None]
        return values.clip(*RANGES[PLACE]) if self.measure == PLACE else values
