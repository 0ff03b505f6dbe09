"""Other suites' Leduc hold'em under random legal play, for `pubzoo bench`.

Each builder returns a function that plays a little and says how many decisions that was.
"""

import importlib.util
import os
import random
from collections.abc import Callable
from typing import Any

import numpy as np

TABLES = 1024
PGX_STEPS_A_CALL = 16

Work = Callable[[], int]


def aec_games(env: Any) -> Work:
    """The loop for any PettingZoo environment, ours included."""
    dice = random.Random(0)
    env.reset(seed=0)

    def one_game() -> int:
        env.reset()
        decisions = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            action = None
            if not (terminated or truncated):
                legal = np.flatnonzero(observation["action_mask"])
                action, decisions = int(legal[int(dice.random() * len(legal))]), decisions + 1
            env.step(action)
        return decisions

    return one_game


def _pettingzoo() -> Work:
    import pettingzoo

    return aec_games(pettingzoo.make("aec", "classic/leduc_holdem-v4"))


def _rlcard() -> Work:
    import rlcard

    env, dice = rlcard.make("leduc-holdem", {"seed": 0}), random.Random(0)

    def one_game() -> int:
        seen, decisions = env.reset()[0], 0
        while not env.is_over():
            legal = list(seen["legal_actions"])
            np.zeros(env.num_actions, np.int8)[legal] = 1
            seen, decisions = env.step(dice.choice(legal))[0], decisions + 1
        env.get_payoffs()
        return decisions

    return one_game


def _openspiel() -> Work:
    import pyspiel

    leduc, dice = pyspiel.load_game("leduc_poker"), random.Random(0)

    def one_game() -> int:
        hand, decisions = leduc.new_initial_state(), 0
        while not hand.is_terminal():
            if hand.is_chance_node():
                hand.apply_action(pyspiel.sample_action(hand.chance_outcomes(), dice.random())[0])
                continue
            hand.observation_tensor(), hand.legal_actions_mask()
            hand.apply_action(dice.choice(hand.legal_actions()))
            decisions += 1
        hand.returns()
        return decisions

    return one_game


def _pgx() -> Work:
    """Several steps are fused into one call, which is pgx's faster way."""
    os.environ.setdefault("JAX_PLATFORMS", "cpu")
    import jax
    import pgx
    from pgx.experimental import auto_reset

    leduc = pgx.make("leduc_holdem")
    step_all = jax.vmap(auto_reset(leduc.step, leduc.init))

    def one_step(tables: Any, key: Any) -> tuple[Any, Any]:
        keys = jax.random.split(key, TABLES + 1)
        running = tables.legal_action_mask.cumsum(1)
        drawn = running[:, -1:] * jax.random.uniform(keys[0], (TABLES, 1))
        tables = step_all(tables, (running > drawn).argmax(1), keys[1:])
        return tables, (
            tables.observation,
            tables.legal_action_mask,
            tables.rewards,
        )  # kept, or XLA drops them

    @jax.jit
    def many_steps(tables: Any, key: Any) -> tuple[Any, Any, Any]:
        keys = jax.random.split(key, PGX_STEPS_A_CALL + 1)
        return keys[0], *jax.lax.scan(one_step, tables, keys[1:])

    key, tables = jax.random.PRNGKey(0), jax.vmap(leduc.init)(jax.random.split(jax.random.PRNGKey(1), TABLES))

    def work() -> int:
        nonlocal key, tables
        key, tables, _ = jax.block_until_ready(many_steps(tables, key))
        return TABLES * PGX_STEPS_A_CALL

    return work


_PEERS = {
    "pettingzoo": (("rlcard", "pygame"), _pettingzoo),
    "rlcard": (("rlcard",), _rlcard),
    "openspiel": (("pyspiel",), _openspiel),
    "pgx": (("pgx",), _pgx),
}


def peers() -> dict[str, Callable[[], Work] | None]:
    """Each peer's builder, or None if it is not installed."""
    return {
        name: build if all(map(importlib.util.find_spec, needs)) else None for name, (needs, build) in _PEERS.items()
    }
