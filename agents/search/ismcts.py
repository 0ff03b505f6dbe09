"""Information-set Monte Carlo tree search, for any game.

A node is what its mover sees, so no simulated seat acts on a card hidden from it. Each simulation
starts from a new `resample`. Beyond the tree a baseline plays on, up to a horizon.
"""

import math
from dataclasses import dataclass

import numpy as np

from pubzoo.agents.policy import Baseline, consult
from pubzoo.agents.seat import Seat
from pubzoo.envs.aec import Observation
from pubzoo.envs.core import engine as steps
from pubzoo.envs.core.compiled import entry, kernel
from pubzoo.envs.core.engine import Engine
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.pointers import address_of, call, scratch
from pubzoo.envs.core.records import Doubles, Longs, Mask, Record, array
from pubzoo.envs.core.rng import WORDS, below, many_seeded, weighted
from pubzoo.envs.core.table import MAX_SEATS, table_of

SIMULATIONS = 200
MAX_SIMULATIONS = 100_000
HORIZON = 60  # decisions from the root
EXPLORATION = 1.0  # in standard deviations of the results so far
TRUST = 3.0  # in standard errors: how much better another move must look than the baseline's
SOFTNESS = 4.0  # at the horizon, the lead that makes a seat e times as likely to win
ROOT = 0
_HASH_FACTOR, _HASH_MASK, _HASH_GRAIN = 1_000_003, (1 << 42) - 1, 1024


class _Path(Record):
    length: int
    nodes: Longs = array(HORIZON)
    actions: Longs = array(HORIZON)
    movers: Longs = array(HORIZON)
    results: Doubles = array(MAX_SEATS)


_PATH = _Path.dtype


@kernel
def _find_node(engine: Engine, state: Longs, keys: Longs) -> tuple[int, bool]:
    """The slot for the mover's view, and whether it is new. The root has a slot of its own."""
    key = table_of(state).mover + 1
    steps.look(engine, state, key - 1)
    for index in range(engine.features):
        key = (key * _HASH_FACTOR + int(engine.seen[index] * _HASH_GRAIN)) & _HASH_MASK
    key += 1  # 0 marks a free slot
    slot = key % (len(keys) - 1) + 1
    while keys[slot] and keys[slot] != key:
        slot = slot % (len(keys) - 1) + 1
    new = keys[slot] == 0
    keys[slot] = key
    return slot, new


@kernel
def _select(visits: Doubles, totals: Doubles, advice: Doubles, mask: Mask, spread: float, dice: Longs) -> int:
    """UCB1 with a fading bias towards the baseline's advice. Untried actions come first, in random order."""
    tries = 1.0
    for action in range(len(mask)):
        tries += visits[action]
    chosen, best, start = 0, -math.inf, below(dice, len(mask))
    for offset in range(len(mask)):
        action = (start + offset) % len(mask)
        if mask[action]:
            if not visits[action]:
                return action
            optimism = EXPLORATION * math.sqrt(math.log(tries)) + TRUST * advice[action]
            bound = totals[action] / visits[action] + optimism * spread / math.sqrt(visits[action])
            if bound > best:
                chosen, best = action, bound
    return chosen


@kernel
def _advise(baseline: int, engine: Engine, mask: Mask, advice: Doubles) -> None:
    """The baseline's weights for the view in `engine.seen`, with 1 for its likeliest moves."""
    consult(baseline, engine, mask, advice)
    highest = 0.0
    for weight in advice:
        highest = max(highest, weight)
    for action in range(len(advice)):
        advice[action] /= highest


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
def _extend(path: _Path, node: int, action: int, mover: int) -> None:
    path.nodes[path.length], path.actions[path.length], path.movers[path.length] = node, action, mover
    path.length += 1


@entry
def _search(
    engines: np.ndarray,
    resample: int,
    baseline: int,
    root: Longs,
    state: Longs,
    generators: Longs,
    dice: Longs,
    keys: Longs,
    visits: Doubles,
    totals: Doubles,
    advice: Doubles,
    mask: Mask,
    weights: Doubles,
) -> None:
    engine, table, searcher = engines[0], table_of(state), table_of(root).mover
    total = squares = 0.0
    steps.find_legal(engine, root, mask)
    steps.look(engine, root, searcher)
    _advise(baseline, engine, mask, advice[ROOT])
    for simulation in range(len(generators)):
        spread = math.sqrt(max(squares / simulation - (total / simulation) ** 2, 0.0)) + 1e-3 if simulation else 1.0
        path = scratch(_PATH)
        steps.find_legal(engine, root, mask)
        action = _select(visits[ROOT], totals[ROOT], advice[ROOT], mask, spread, dice)
        steps.copy_state(root, state)
        for word in range(WORDS):  # every first move meets the same deals in turn, so luck cancels between them
            table.rng[word] = generators[int(visits[ROOT, action]), word]
        call(resample, address_of(state), searcher)
        _extend(path, ROOT, action, searcher)
        in_tree = True
        for _ in range(HORIZON - 1):
            steps.advance(engine, state, action)
            if table.over:
                break
            steps.find_legal(engine, state, mask)
            if steps.count_legal(mask) == 1:
                action = steps.first_legal(mask)
                continue
            node, new = ROOT, True
            if in_tree:
                node, new = _find_node(engine, state, keys)
                if new:
                    _advise(baseline, engine, mask, advice[node])
            else:
                steps.look(engine, state, table.mover)
            if new:
                consult(baseline, engine, mask, weights)
                action = weighted(dice, weights)
            else:
                action = _select(visits[node], totals[node], advice[node], mask, spread, dice)
            if in_tree:
                _extend(path, node, action, table.mover)
            in_tree = not new
        _judge(engine, state, path.results[:])
        for depth in range(path.length):
            visits[path.nodes[depth], path.actions[depth]] += 1
            totals[path.nodes[depth], path.actions[depth]] += path.results[path.movers[depth]]
        total += path.results[searcher]
        squares += path.results[searcher] ** 2


@dataclass(frozen=True)
class Search:
    """Makes a searching agent for a seat."""

    playout: Baseline
    simulations: int = SIMULATIONS

    def __call__(self, seat: Seat) -> "SearchAgent":
        return SearchAgent(self, seat)


@dataclass(frozen=True)
class SearchAgent:
    search: Search
    seat: Seat

    def act(self, observation: Observation) -> int:
        legal = np.flatnonzero(observation["action_mask"])
        if not self.seat.legal_moves():
            raise BadInput(f"{self.seat.name} is not to move")
        if len(legal) == 1:
            return int(legal[0])
        world, simulations = self.seat.resample().position, self.search.simulations
        generators = many_seeded(int(self.seat.rng.integers(2**63)), simulations + 1)
        keys = np.zeros(2 * simulations + 2, np.int64)  # each simulation adds at most one node
        visits, totals, advice = np.zeros((3, len(keys), len(world.mask)))
        links = (world.engine, world.variant.link_resample(), self.search.playout.address)
        tree = (keys, visits, totals, advice, world.mask.copy(), np.zeros(len(world.mask)))
        _search(*links, world.state, world.state.copy(), generators[1:], generators[0], *tree)
        return int(max(legal, key=lambda action: (visits[ROOT, action], totals[ROOT, action])))
