"""Random play, with a game's invariants checked along the way."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pubzoo.envs.core.compiled import entry
from pubzoo.envs.core.pointers import address_of, call, link
from pubzoo.envs.core.records import Longs
from pubzoo.envs.core.rng import many_seeded
from pubzoo.envs.drivers.aec import TableEnv
from pubzoo.envs.drivers.batch import Batch
from pubzoo.envs.drivers.bounds import feature_space
from pubzoo.envs.registry import GameName
from pubzoo.envs.variant import Variant


def dealt(
    name: GameName, options: Mapping[str, Any] | None = None, seed: int = 0, deck: Sequence[str] = ()
) -> TableEnv:
    """A game in which player_0 is first, with these cards on top."""
    env = TableEnv(Variant(name, options or {}))
    env.reset(seed=seed, options={"first": 0, "deck": deck})
    return env


def play_randomly(env: TableEnv, decisions: int = 10**9, seed: int = 0) -> TableEnv:
    """Play so many random moves, or to the end. Returns `env`."""
    rng = random.Random(seed)
    for _ in range(decisions):
        if not (moves := env.legal_moves()):
            break
        env.step(rng.choice(list(moves.values())))
    return env


def same_position(one: TableEnv, other: TableEnv) -> bool:
    """Whether two games have the same bytes, hidden cards and luck included."""
    return np.array_equal(one.position.state, other.position.state)


@entry
def _audit_rows(rules_audit: int, states: Longs) -> None:
    for row in range(len(states)):
        call(rules_audit, address_of(states[row]))


def audit(variant: Variant, states: Longs) -> None:
    """Run the game's own `audit` on rows of states. It raises AssertionError if a card is lost or a count is off."""
    _audit_rows(link(variant.game.rules.audit, variant.game.state), states)


def soak(variant: Variant, tables: int, steps: int, seed: int) -> int:
    """Play a batch at random, and check it at every decision. Returns the number of games finished."""
    batch, finished, space = Batch(variant, many_seeded(seed, tables)), 0, feature_space(variant)
    for _ in range(steps):
        audit(variant, batch.states)
        assert batch.masks.any(1).all(), "a mover has no legal move"
        assert batch.masks.min() >= 0 and batch.masks.max() == 1, "a mask holds more than 0 and 1"
        assert batch.seats.min() >= 0 and batch.seats.max() < variant.players, "the mover is not at the table"
        inside = (space.low <= batch.observations) & (batch.observations <= space.high)
        assert inside.all(), f"{list(variant.game.view.numbers())[inside.all(0).argmin()][0]} is outside its range"
        rewards, terminated, truncated = batch.step(batch.random_actions())
        ended = terminated | truncated
        assert variant.options.reward == "score" or np.abs(rewards.sum(1)).max() < 1e-6, "rewards are not zero-sum"
        assert np.allclose(batch.final_wins[ended].sum(1), 1), "the shares of a win do not add up to 1"
        finished += int(ended.sum())
    return finished
