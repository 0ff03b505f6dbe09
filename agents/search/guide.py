"""The policy that a search starts from, and takes every seat to play by."""

import numpy as np

from pubzoo.agents.checked import CheckedPolicy
from pubzoo.agents.policy import Baseline, Policy, consult
from pubzoo.envs.core import engine as steps
from pubzoo.envs.core.compiled import entry, kernel
from pubzoo.envs.core.engine import Engine
from pubzoo.envs.core.records import Doubles, Floats, Longs, Mask
from pubzoo.envs.core.table import table_of
from pubzoo.envs.variant import Variant


@kernel
def show_or_consult(baseline: int, engine: Engine, state: Longs, shown: Floats, mask: Mask, probs: Doubles) -> None:
    """A baseline fills `probs` at once. For any other guide, whose address is 0, the mover's observation is written."""
    if not baseline:
        steps.observe(engine, state, table_of(state).mover, shown)
        return
    steps.look(engine, state, table_of(state).mover)
    total = consult(baseline, engine, mask, probs)
    for action in range(len(probs)):
        probs[action] /= total


@entry
def _show_rows(
    baseline: int, engines: np.ndarray, states: Longs, observations: Floats, masks: Mask, probs: Doubles
) -> None:
    for row in range(len(states)):
        steps.find_legal(engines[0], states[row], masks[row])
        if not table_of(states[row]).over:
            show_or_consult(baseline, engines[0], states[row], observations[row], masks[row], probs[row])


class Guide:
    """A baseline is called inside compiled code, at `address`. Any other policy is asked in batches, and checked."""

    def __init__(self, name: str, policy: Policy, variant: Variant) -> None:
        self.variant, self.engine = variant, variant.new_engine()
        self.address = policy.address if isinstance(policy, Baseline) else 0
        self._checked = CheckedPolicy(name, policy, variant)

    def blanks(self, rows: int) -> tuple[Floats, Mask, Doubles]:
        """Room for observations, masks and probabilities."""
        observations = np.empty((rows, 0 if self.address else self.variant.features), np.float32)
        return observations, np.zeros((rows, self.variant.actions), np.int8), np.zeros((rows, self.variant.actions))

    def answer(self, observations: Floats, masks: Mask, probs: Doubles, rows: Longs) -> None:
        """Fill those rows of `probs`, unless a baseline already has."""
        if not self.address and len(rows):
            probs[rows] = self._checked.answer(observations, masks, rows, rows)

    def probabilities(self, states: Longs) -> Doubles:
        """[rows, actions], for the mover in each state."""
        observations, masks, probs = self.blanks(len(states))
        _show_rows(self.address, self.engine, states, observations, masks, probs)
        self.answer(observations, masks, probs, np.flatnonzero(masks.any(1)))
        return probs
