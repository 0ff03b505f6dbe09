"""Random play over every game, player count and option, with invariants checked at every decision.

The full run, with bounds checks on: NUMBA_BOUNDSCHECK=1 python -m tests.soak 100000000
"""

import random
import sys

import numpy as np

import pubzoo
from pubzoo.envs.batch import Batch
from pubzoo.envs.core.compiled import entry
from pubzoo.envs.core.pointers import address_of, call, link
from pubzoo.envs.core.records import Longs
from pubzoo.envs.core.rng import many_seeded
from pubzoo.envs.variant import LARGEST_FEATURE, Variant
from tests.variants import random_options


@entry
def _audit_rows(audit: int, states: Longs) -> None:
    for row in range(len(states)):
        call(audit, address_of(states[row]))


def audit(variant: Variant, states: Longs) -> None:
    """Raises AssertionError if a card is lost or a count is off."""
    _audit_rows(link(variant.game.rules.audit, variant.game.state), states)


def soak(variant: Variant, tables: int, steps: int, seed: int) -> int:
    """Returns the number of games finished."""
    batch, finished = Batch(variant, many_seeded(seed, tables)), 0
    for _ in range(steps):
        audit(variant, batch.states)
        assert batch.masks.any(1).all() and batch.masks.max() == 1
        assert (batch.seats >= 0).all() and (batch.seats < variant.players).all()
        assert np.abs(batch.observations).max() <= LARGEST_FEATURE
        rewards, terminated, truncated = batch.step(batch.random_actions())
        ended = terminated | truncated
        assert variant.options.reward == "score" or np.abs(rewards.sum(1)).max() < 1e-6
        assert np.allclose(batch.final_wins[ended].sum(1), 1)
        finished += int(ended.sum())
    return finished


def main(decisions: int, tables: int = 256, steps: int = 600) -> None:
    rng, done, finished, variants = random.Random(0), 0, 0, 0
    while done < decisions:
        for name in pubzoo.games():
            finished += soak(Variant(name, random_options(name, rng)), tables, steps, rng.randrange(2**32))
            done, variants = done + tables * steps, variants + 1
    print(f"{done:,} decisions, {finished:,} games, {variants} option sets: no invariant failed")


if __name__ == "__main__":
    main(int(sys.argv[1]))
