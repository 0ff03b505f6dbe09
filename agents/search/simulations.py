"""Simulated games, and the tree that they grow.

A node is what its mover sees, so no simulated seat acts on a card hidden from it. The guide plays at young nodes and
beyond the tree, up to a horizon.
"""

import math

import numpy as np

from pubzoo.agents.search.guide import Guide, show_or_consult
from pubzoo.envs.core import engine as steps
from pubzoo.envs.core.compiled import entry, kernel
from pubzoo.envs.core.engine import Engine
from pubzoo.envs.core.records import Doubles, Floats, Longs, Mask, Record, array
from pubzoo.envs.core.rng import weighted
from pubzoo.envs.core.table import MAX_SEATS, table_of

DEPTH = 16  # of the tree
YOUNG = 64  # a node with fewer visits plays as the guide does: exploring there would only blur the root's results
EXPLORATION, GUIDANCE = 0.5, 2.0  # in standard errors of a move's results
SOFTNESS = 4.0  # at the horizon, the lead that makes a seat e times as likely to win
AT_ONCE = 256  # simulations
NO_NODE = -1
_HASH_FACTOR, _HASH_MASK, _HASH_GRAIN = 1_000_003, (1 << 42) - 1, 1024
VISITS, TOTAL, SQUARES = range(3)  # of each action at each node


class _Simulation(Record):
    first_action: int
    moves: int
    horizon: int
    waiting: bool  # for the guide's answer
    finished: bool
    left_tree: bool
    node: int
    length: int  # of its path through the tree
    nodes: Longs = array(DEPTH)
    actions: Longs = array(DEPTH)
    movers: Longs = array(DEPTH)
    results: Doubles = array(MAX_SEATS)


@kernel
def _find_node(engine: Engine, mover: int, keys: Longs) -> tuple[int, bool]:
    """The slot for the view in `engine.seen`, and whether it is new."""
    key = mover + 1
    for index in range(engine.features):
        key = (key * _HASH_FACTOR + int(engine.seen[index] * _HASH_GRAIN)) & _HASH_MASK
    key += 1  # 0 marks a free slot
    slot = key % len(keys)
    while keys[slot] and keys[slot] != key:
        slot = (slot + 1) % len(keys)
    new = keys[slot] == 0
    keys[slot] = key
    return slot, new


@kernel
def _select(node: Doubles, mask: Mask, probs: Doubles, rng: Longs) -> int:
    """UCB1 with a fading bias towards the guide's moves. An untried move counts as one visit with the node's mean."""
    visits = total = squares = 0.0
    for action in range(len(mask)):
        visits, total = visits + node[VISITS, action], total + node[TOTAL, action]
        squares += node[SQUARES, action]
    chosen, best = weighted(rng, probs), -math.inf
    if visits < YOUNG:
        return chosen
    mean = total / visits
    spread = math.sqrt(max(squares / visits - mean**2, 1e-9))
    for action in range(len(mask)):
        tries = node[VISITS, action] + 1
        optimism = EXPLORATION * math.sqrt(math.log(visits)) + GUIDANCE * probs[action]
        bound = (node[TOTAL, action] + mean) / tries + optimism * spread / math.sqrt(tries)
        if mask[action] and bound > best:
            chosen, best = action, bound
    return chosen


@kernel
def _judge(engine: Engine, state: Longs, results: Doubles) -> None:
    table = table_of(state)
    steps.pay(engine, state, results)
    if table.over or engine.reward != steps.WIN:
        return
    for seat in range(table.players):
        rivals = 0.0
        for other in range(table.players):
            rivals += math.exp(min((table.scores[other] - table.scores[seat]) / SOFTNESS, 50.0))
        results[seat] = (table.players / rivals - 1) / (table.players - 1)


@kernel
def _choose(simulation: _Simulation, mover: int, tree: Doubles, mask: Mask, probs: Doubles, rng: Longs) -> int:
    if simulation.node == NO_NODE:
        return weighted(rng, probs)
    action, depth = _select(tree[simulation.node], mask, probs, rng), simulation.length
    simulation.nodes[depth], simulation.actions[depth], simulation.movers[depth] = simulation.node, action, mover
    simulation.length += 1
    return action


@kernel
def _back_up(simulation: _Simulation, tree: Doubles) -> None:
    for depth in range(simulation.length):
        node, action = tree[simulation.nodes[depth]], simulation.actions[depth]
        result = simulation.results[simulation.movers[depth]]
        node[VISITS, action] += 1
        node[TOTAL, action] += result
        node[SQUARES, action] += result**2


@entry
def _simulate(
    engines: np.ndarray,
    baseline: int,
    simulations: np.ndarray,
    states: Longs,
    rngs: Longs,
    keys: Longs,
    tree: Doubles,
    observations: Floats,
    masks: Mask,
    probs: Doubles,
) -> None:
    """Play each simulation until it is finished, or waits for a guide that is not a baseline."""
    engine = engines[0]
    for row in range(len(states)):
        simulation, state, mask, table = simulations[row], states[row], masks[row], table_of(states[row])
        while not simulation.finished:
            steps.find_legal(engine, state, mask)
            if simulation.waiting:
                simulation.waiting = False
                action = _choose(simulation, table.mover, tree, mask, probs[row], rngs[row])
            elif table.over or simulation.moves == simulation.horizon:
                _judge(engine, state, simulation.results[:])
                _back_up(simulation, tree)
                simulation.finished = True
                break
            elif simulation.moves == 0 and mask[simulation.first_action]:
                action = simulation.first_action
            elif steps.count_legal(mask) == 1:
                action = steps.first_legal(mask)
            else:
                show_or_consult(baseline, engine, state, observations[row], mask, probs[row])
                simulation.node = NO_NODE
                if not simulation.left_tree and simulation.length < DEPTH:
                    simulation.node, simulation.left_tree = _find_node(engine, table.mover, keys)
                if not baseline:
                    simulation.waiting = True
                    break
                action = _choose(simulation, table.mover, tree, mask, probs[row], rngs[row])
            steps.advance(engine, state, action)
            simulation.moves += 1


class Tree:
    """It lasts for one decision, of at most `simulations`."""

    def __init__(self, guide: Guide, simulations: int, horizon: int) -> None:
        self._guide, self._horizon = guide, horizon
        self._keys = np.zeros(2 * simulations, np.int64)  # each simulation adds at most one node
        self._nodes = np.zeros((len(self._keys), SQUARES + 1, guide.variant.actions))

    def results(self, states: Longs, rngs: Longs, actions: Longs) -> Doubles:
        """[actions, deals, seats]. Every action meets the same deals and random numbers, so luck cancels."""
        deals, step = len(states), max(AT_ONCE // len(actions), 1)
        parts = [self._play(states[at : at + step], rngs[at : at + step], actions) for at in range(0, deals, step)]
        return np.concatenate(parts).swapaxes(0, 1)

    def _play(self, states: Longs, rngs: Longs, actions: Longs) -> Doubles:
        guide, deals = self._guide, len(states)
        states, rngs = states.repeat(len(actions), 0), rngs.repeat(len(actions), 0)
        simulations, asked = np.zeros(len(states), _Simulation.dtype), guide.blanks(len(states))
        simulations["first_action"], simulations["horizon"] = np.tile(actions, deals), self._horizon
        while not simulations["finished"].all():
            _simulate(guide.engine, guide.address, simulations, states, rngs, self._keys, self._nodes, *asked)
            guide.answer(*asked, simulations["waiting"].nonzero()[0])
        return simulations["results"].reshape(deals, len(actions), -1)
