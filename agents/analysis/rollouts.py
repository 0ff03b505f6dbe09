"""Short games from a position, in which the moves that are compared meet the same luck.

A move that draws one card more would shift all the luck after it. So each turn of a rollout gets new generators, one
for each verb, and the third `draw` of the next turn meets the same random number whatever came before.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pubzoo.agents.analysis.hooks import verb
from pubzoo.agents.checked import CheckedPolicy
from pubzoo.agents.networks.mlp import Compiled, Network, answer
from pubzoo.agents.policy import TRAITS, CompiledPolicy, Crowd, consult_with
from pubzoo.envs.core import engine as steps
from pubzoo.envs.core.compiled import entry, kernel
from pubzoo.envs.core.engine import NO_ACTION, Engine
from pubzoo.envs.core.records import Doubles, Floats, Longs, Mask, Record, array
from pubzoo.envs.core.rng import WORD_RANGE, WORDS, next_word, weighted
from pubzoo.envs.core.table import NOBODY, table_of

STREAMS = 8  # for the verbs, which share them if there are more
CHOOSING = STREAMS  # one more, for the agents' own chance


class _Rollout(Record):
    turns_left: int
    luck: Longs = array(WORDS)
    streams: Longs = array(STREAMS + 1, WORDS)


def new_generators(rng: np.random.Generator, count: int) -> Longs:
    return rng.integers(WORD_RANGE, size=(count, WORDS))


def with_new_luck(states: Longs, copies: int, rng: np.random.Generator) -> Longs:
    """So many of each state, with the same cards dealt and other cards to come."""
    states = states.repeat(copies, 0)
    states[:, :WORDS] = new_generators(rng, len(states))
    return states


def compiled_rules(policies: Sequence[CheckedPolicy | None]) -> Longs:
    """[policies, 2]: the address of each one's kernel, or 0 if it is none, and how many traits that takes."""
    rules = [policy and policy.policy for policy in policies]
    return np.array(
        [
            (rule.address, TRAITS * isinstance(rule, Crowd)) if isinstance(rule, CompiledPolicy) else (0, 0)
            for rule in rules
        ]
    )


@kernel
def rule_move(rule: Longs, traits: Doubles, engine: Engine, state: Longs, mask: Mask, weights: Doubles) -> None:
    """Have one of `compiled_rules` weigh the mover's actions."""
    address, count = rule[0], rule[1]
    steps.look(engine, state, table_of(state).mover)
    consult_with(address, traits[:count], engine, mask, weights)


@kernel
def _begin_turn(rollout: _Rollout) -> None:
    for stream in range(STREAMS + 1):
        for word in range(WORDS):
            rollout.streams[stream, word] = next_word(rollout.luck)


@kernel
def _play(engine: Engine, rollout: _Rollout, state: Longs, action: int, stream: Longs, last: int) -> bool:
    """Returns whether the rollout goes on."""
    table = table_of(state)
    mover = table.mover
    steps.copy_state(stream, table.rng)
    steps.advance(engine, state, action)
    steps.copy_state(table.rng, stream)
    if table.over or table.mover == mover:
        return not table.over
    _begin_turn(rollout)
    rollout.turns_left -= 1
    return rollout.turns_left > 0 or (last != NOBODY and table.mover != last)


class _Work(NamedTuple):
    """Rollouts that wait for a policy stand at the front of `rows`, and of the four arrays after it."""

    engines: np.ndarray
    streams: Longs  # each action's
    last: int
    rules: Longs  # by seat
    traits: Doubles  # [deals, seats, TRAITS], or one deal's where no seat has any
    rollouts: np.ndarray
    states: Longs
    rows: Longs
    movers: Longs
    observations: Floats
    masks: Mask
    probs: Doubles


@kernel
def _to_next_choice(work: _Work, row: int, action: int, place: int) -> bool:
    """Returns whether the rollout now waits at that place."""
    engine, rollout, state, mask = work.engines[0], work.rollouts[row], work.states[row], work.masks[place]
    while action == NO_ACTION or _play(
        engine, rollout, state, action, rollout.streams[work.streams[action]], work.last
    ):
        steps.find_legal(engine, state, mask)
        mover = table_of(state).mover
        if steps.count_legal(mask) == 1:
            action = steps.first_legal(mask)
        elif work.rules[mover, 0]:
            traits = work.traits[row * len(work.traits) // len(work.states), mover]
            rule_move(work.rules[mover], traits, engine, state, mask, work.probs[place])
            action = weighted(rollout.streams[CHOOSING], work.probs[place])
        else:
            steps.observe(engine, state, mover, work.observations[place])
            work.rows[place], work.movers[place] = row, mover
            return True
    return False


@entry
def _start(work: _Work, actions: Longs) -> int:
    waiting = 0
    for row in range(len(work.states)):
        _begin_turn(work.rollouts[row])
        waiting += _to_next_choice(work, row, actions[row], waiting)
    return waiting


@entry
def _play_on(work: _Work, answered: int) -> int:
    waiting = 0
    for place in range(answered):
        row = work.rows[place]
        action = weighted(work.rollouts[row].streams[CHOOSING], work.probs[place])
        waiting += _to_next_choice(work, row, action, waiting)
    return waiting


@entry
def _play_out(work: _Work, waiting: int, network: Compiled) -> None:
    """The default network needs no return to Python, which would take as long as a small batch's rollouts."""
    while waiting:
        answer(network, work.observations[:waiting], work.masks, work.probs)
        waiting = _play_on(work, waiting)


class Rollouts:
    """`policies` play on, by place from the seat that is judged. Any number of threads may use it at once."""

    def __init__(self, policies: Sequence[CheckedPolicy]) -> None:
        self._variant = variant = policies[0].variant
        self._rules = compiled_rules(policies)
        self._asked = {  # the places of each policy that is no kernel
            policy: np.array([policy is other for other in policies])
            for policy in policies
            if not isinstance(policy.policy, CompiledPolicy)
        }
        verbs = [verb(move) for move in variant.move_names(variant.game.state.blank()[1], 0)]
        self._streams = np.unique(verbs, return_inverse=True)[1] % STREAMS

    def _new_work(self, deals: Longs, each: int, turns: int, seat: int, last: int) -> _Work:
        variant, states, count = self._variant, deals.repeat(each, 0), len(deals) * each
        rollouts = np.empty(count, _Rollout.dtype)
        rollouts["turns_left"], rollouts["luck"] = turns, states[:, :WORDS]
        traits = np.zeros((1, variant.players, TRAITS))
        if self._rules[:, 1].any():  # each deal meets other members of the crowd
            traits = np.random.default_rng(deals[0, :WORDS]).random((len(deals), variant.players, TRAITS))
        observations = np.empty((count, variant.features), np.float32)
        masks = np.empty((count, variant.actions), np.int8)
        room = np.empty(count, np.int64), np.empty(count, np.int64), observations, masks, np.empty(masks.shape)
        seated = np.roll(self._rules, seat, 0), traits
        return _Work(variant.new_engine(), self._streams, last, *seated, rollouts, states, *room)

    def play(self, deals: Longs, actions: Longs, turns: int, seat: int, comes_round: bool) -> tuple[Longs, int]:
        """Each action on each deal: the states [deals × actions, words] at which they end, and the moves made.

        A rollout ends as a turn begins, after at least `turns`. If it `comes_round`, that turn is the seat's.
        NO_ACTION leaves the first move to the mover's policy. `actions` may also have a row for each deal.
        """
        each, named = actions.shape[-1], self._variant.named
        work = self._new_work(deals, each, turns, seat, seat if comes_round else NOBODY)
        waiting = _start(work, np.broadcast_to(actions, (len(deals), each)).flatten())
        match [checked.policy for checked in self._asked]:
            case [network] if type(network) is Network and network.temperature:
                _play_out(work, waiting, network.compiled(waiting))
            case _:
                while waiting:
                    self._answer(work, waiting, seat)
                    waiting = _play_on(work, waiting)
        return work.states, int(named(work.states).table.steps.sum() - each * named(deals).table.steps.sum())

    def _answer(self, work: _Work, waiting: int, seat: int) -> None:
        for policy, places in self._asked.items():
            if len(rows := np.flatnonzero(places[work.movers[:waiting] - seat])):
                work.probs[rows] = policy.answer(work.observations, work.masks, work.movers, rows)
