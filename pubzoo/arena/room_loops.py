"""A room's compiled loops, in which baselines, the crowd and forced moves play."""

import numpy as np

from pubzoo.agents.policy import consult_with
from pubzoo.envs.core import engine as steps
from pubzoo.envs.core.compiled import entry, kernel
from pubzoo.envs.core.engine import NO_ACTION, Engine
from pubzoo.envs.core.records import Bools, Doubles, Floats, Longs, Mask
from pubzoo.envs.core.rng import uniform, weighted
from pubzoo.envs.core.table import NOBODY, table_of

# A line of a game's log. A stand-in is the random move of a text agent that named no legal one.
MOVE = np.dtype([("action", np.int32), ("probability", np.float32), ("stand_in", bool)], align=True)


@entry
def draw_traits(traits: Doubles, alike: Bools, rngs: Longs, rows: Longs) -> None:
    for row in rows:
        for seat in range(traits.shape[1]):
            for trait in range(traits.shape[2]):
                traits[row, seat, trait] = traits[row, 0, trait] if seat and alike[row] else uniform(rngs[row])


@kernel
def _play_baselines(
    engine: Engine,
    state: Longs,
    baselines: Longs,
    traits: Doubles,
    trait_counts: Longs,
    skips_forced: bool,
    rng: Longs,
    log: np.ndarray,
    mask: Mask,
    weights: Doubles,
) -> None:
    table = table_of(state)
    while True:
        steps.find_legal(engine, state, mask)
        baseline = baselines[table.mover]
        if table.over:
            return
        if steps.count_legal(mask) == 1 and (baseline or skips_forced):
            action, probability = steps.first_legal(mask), 1.0
        elif baseline:
            steps.look(engine, state, table.mover)
            total = consult_with(baseline, traits[table.mover, : trait_counts[table.mover]], engine, mask, weights)
            action = weighted(rng, weights)
            probability = weights[action] / total
        else:
            return
        if len(log):
            log[table.steps].action, log[table.steps].probability = action, probability
        steps.advance(engine, state, action)


@entry
def play(
    engines: np.ndarray,
    states: Longs,
    rows: Longs,
    actions: Longs,
    undealt: Longs,
    members: Longs,
    baselines: Longs,
    traits: Doubles,
    trait_counts: Longs,
    skips_forced: bool,
    rngs: Longs,
    logs: np.ndarray,
    weights: Doubles,
    observations: Floats,
    masks: Mask,
    seats: Longs,
) -> int:
    """NO_ACTION deals. Returns the number of decisions made."""
    engine, decisions = engines[0], 0
    for index in range(len(rows)):
        row = rows[index]
        steps.warm(states[rows[min(index + 1, len(rows) - 1)]])
        state, log, mask = states[row], logs[row], masks[row]
        table = table_of(state)
        if actions[index] == NO_ACTION:
            steps.deal(engine, undealt[members[row]], state, NOBODY, engine.unstacked)
        else:
            decisions -= table.steps
            if len(log):
                log[table.steps].action = actions[index]
            steps.advance(engine, state, actions[index])
        _play_baselines(
            engine, state, baselines[row], traits[row], trait_counts[row], skips_forced, rngs[row], log, mask, weights
        )
        decisions += table.steps
        seats[row] = NOBODY if table.over else table.mover
        if not table.over:
            steps.observe(engine, state, table.mover, observations[row])
    return decisions


@entry
def pay(engines: np.ndarray, states: Longs, rows: Longs, rewards: Doubles, wins: Doubles) -> None:
    for row in rows:
        table = table_of(states[row])
        steps.pay(engines[0], states[row], rewards[row])
        if table.over:
            for seat in range(table.players):
                wins[row, seat] = engines[0].wins[seat]
