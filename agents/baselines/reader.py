"""Rule-based bots that take notes on the other seats, and change their play by them."""

import inspect
from collections.abc import Callable

import numpy as np

from pubzoo.agents.policy import MemoryPolicy, Turns
from pubzoo.envs.core import pointers
from pubzoo.envs.core.compiled import entry
from pubzoo.envs.core.pointers import address_of, call, link_checked
from pubzoo.envs.core.records import Bytes, Doubles, Floats, Mask
from pubzoo.envs.variant import Variant


@entry
def _consult_with_notes(rule: int, views: Floats, notes: Bytes, masks: Mask, weights: Doubles) -> None:
    for row in range(len(masks)):
        call(rule, address_of(views[row]), address_of(notes[row]), masks[row], weights[row])


class Reader(MemoryPolicy):
    """A kernel `(view, notes, mask, weights)`. Each seat has its own `notes`: the annotated Record, blank at first."""

    def __init__(self, rule: Callable[..., None], variant: Variant) -> None:
        self.name, self._rule, self._variant = rule.__name__, rule, variant
        self._record = inspect.get_annotations(rule, eval_str=True)["notes"]

    def allocate(self, tables: int, players: int, rng: np.random.Generator) -> None:
        self._notes = np.zeros((tables, players, self._record.dtype.itemsize), np.int8)

    def probabilities_at(self, observations: Floats, masks: Mask, turns: Turns) -> Doubles:
        rule = link_checked(self._rule, self._variant.game.view, self._record, pointers.MASK, pointers.CHANCES)
        views = self._variant.views(observations).view(np.float32, np.ndarray).reshape(len(masks), -1)
        notes, weights = self._notes[turns.tables, turns.seats], np.zeros(masks.shape)
        notes[turns.starts] = 0
        _consult_with_notes(rule, views, notes, masks, weights)
        self._notes[turns.tables, turns.seats] = notes
        return weights * masks
