"""Random play over every game, player count and option, with invariants checked at every decision.

The full run, with bounds checks on: NUMBA_BOUNDSCHECK=1 python -m tests.soak 100000000
"""

import random
import sys

from pubzoo.envs.registry import game_ids
from pubzoo.envs.variant import Variant
from pubzoo.testing import audit as audit
from pubzoo.testing import soak
from tests.variants import random_options


def main(decisions: int, tables: int = 256, steps: int = 600) -> None:
    rng, done, finished, variants = random.Random(0), 0, 0, 0
    while done < decisions:
        for name in game_ids():
            finished += soak(Variant(name, random_options(name, rng)), tables, steps, rng.randrange(2**32))
            done, variants = done + tables * steps, variants + 1
    print(f"{done:,} decisions, {finished:,} games, {variants} option sets: no invariant failed")


if __name__ == "__main__":
    main(int(sys.argv[1]))
