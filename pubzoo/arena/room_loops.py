"""A room's compiled loops, in which baselines, the crowd and forced moves play."""

import numpy as np

from pubzoo.agents.policy import consult_with
from pubzoo.envs.core import engine as steps
from pubzoo.envs.core.compiled import entry, kernel
from pubzoo.envs.core.engine import NO_ACTION, Engine
from pubzoo.envs.core.records import Bools, Doubles, Floats, Ints, Longs, Mask
from pubzoo.envs.core.rng import uniform, weighted
from pubzoo.envs.core.table import NOBODY, table_of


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
    skips_forced: Bools,
    rng: Longs,
    moves: Ints,
    probabilities: Floats,
    mask: Mask,
    weights: Doubles,
) -> None:
    table = table_of(state)
    while True:
        steps.find_legal(engine, state, mask)
        baseline = baselines[table.mover]
        if table.over:
            return
        if steps.count_legal(mask) == 1 and skips_forced[table.mover]:
            action, probability = steps.first_legal(mask), 1.0
        elif baseline:
            steps.look(engine, state, table.mover)
            total = consult_with(baseline, traits[table.mover, : trait_counts[table.mover]], engine, mask, weights)
            action = weighted(rng, weights)
            probability = weights[action] / total
        else:
            return
        if len(moves):
            moves[table.steps], probabilities[table.steps] = action, probability
        steps.advance(engine, state, action)


@entry
def play(
    rows: Longs,
    actions: Longs,
    by_bots: bool,
    words: Longs,
    states: Longs,
    undealt: Longs,
    members: Longs,
    baselines: Longs,
    traits: Doubles,
    trait_counts: Longs,
    skips_forced: Bools,
    rngs: Longs,
    moves: Ints,
    probabilities: Floats,
    weights: Doubles,
    observations: Floats,
    masks: Mask,
    seats: Longs,
) -> int:
    """NO_ACTION deals. Returns the number of decisions made."""
    engine, decisions = steps.engine_in(words), 0
    for index in range(len(rows)):
        row = rows[index]
        steps.warm(states[rows[min(index + 1, len(rows) - 1)]])
        state, mask, table = states[row], masks[row], table_of(states[row])
        if actions[index] == NO_ACTION:
            steps.deal(engine, undealt[members[row]], state, NOBODY, engine.unstacked)
        else:
            decisions -= table.steps
            if moves.shape[1]:
                moves[row, table.steps] = actions[index]
            if by_bots and steps.count_legal(mask) > 1:
                uniform(rngs[row])  # as a policy would have, so that the others' luck is the same beside either
            steps.advance(engine, state, actions[index])
        players = baselines[row], traits[row], trait_counts[row], skips_forced[row], rngs[row]
        _play_baselines(engine, state, *players, moves[row], probabilities[row], mask, weights)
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
