"""Short games from a position, in which the moves that are compared meet the same luck.

A move that draws one card more would shift all the luck after it. So each turn of a rollout gets new generators, one
for each verb, and the third `draw` of the next turn meets the same random number whatever came before.
"""

from typing import NamedTuple

import numpy as np

from pubzoo.agents.analysis.hooks import verb
from pubzoo.agents.checked import CheckedPolicy
from pubzoo.agents.mlp import Compiled, Network, answer
from pubzoo.envs.core import engine as steps
from pubzoo.envs.core.compiled import entry, kernel
from pubzoo.envs.core.engine import NO_ACTION, Engine
from pubzoo.envs.core.records import Doubles, Floats, Longs, Mask, Record, array
from pubzoo.envs.core.rng import WORD_RANGE, WORDS, next_word, weighted
from pubzoo.envs.core.table import NOBODY, table_of

STREAMS = 8  # for the verbs, which share them if there are more
CHOOSING = STREAMS  # one more, for the agent's own chance


class _Rollout(Record):
    turns_left: int
    luck: Longs = array(WORDS)
    streams: Longs = array(STREAMS + 1, WORDS)


def new_generators(rng: np.random.Generator, count: int) -> Longs:
    return rng.integers(WORD_RANGE, size=(count, WORDS))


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
    """Rollouts that wait for the agent stand at the front of `rows`, and of the three arrays after it."""

    engines: np.ndarray
    streams: Longs  # each action's
    last: int
    rollouts: np.ndarray
    states: Longs
    rows: Longs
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
        if steps.count_legal(mask) > 1:
            steps.observe(engine, state, table_of(state).mover, work.observations[place])
            work.rows[place] = row
            return True
        action = steps.first_legal(mask)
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
def _play_out(work: _Work, waiting: int, network: Compiled) -> int:
    """The default network needs no return to Python, which would take as long as a small batch's rollouts."""
    choices = 0
    while waiting:
        answer(network, work.observations[:waiting], work.masks, work.probs)
        choices, waiting = choices + waiting, _play_on(work, waiting)
    return choices


class Rollouts:
    """`agent` plays every seat. Any number of threads may use it at once."""

    def __init__(self, agent: CheckedPolicy) -> None:
        self._agent, variant = agent, agent.variant
        verbs = [verb(move) for move in variant.move_names(variant.game.state.blank()[1], 0)]
        self._streams = np.unique(verbs, return_inverse=True)[1] % STREAMS

    def _new_work(self, states: Longs, turns: int, last: int) -> _Work:
        variant, count = self._agent.variant, len(states)
        rollouts = np.empty(count, _Rollout.dtype)
        rollouts["turns_left"], rollouts["luck"] = turns, states[:, :WORDS]
        observations, masks = (
            np.empty((count, variant.features), np.float32),
            np.empty((count, variant.actions), np.int8),
        )
        room = np.empty(count, np.int64), observations, masks, np.empty(masks.shape)
        return _Work(variant.new_engine(), self._streams, last, rollouts, states, *room)

    def play(self, deals: Longs, actions: Longs, turns: int, last: int) -> tuple[Longs, int]:
        """Each action on each deal: the states [deals × actions, words] at which they end, and the choices made.

        A rollout ends as a turn begins, after at least `turns`. Unless `last` is NOBODY, the turn must be that seat's.
        NO_ACTION leaves the first move to the agent. `actions` may also have a row for each deal.
        """
        agent, each = self._agent, actions.shape[-1]
        work = self._new_work(deals.repeat(each, 0), turns, last)
        waiting, choices = _start(work, np.broadcast_to(actions, (len(deals), each)).flatten()), len(work.states)
        if type(agent.policy) is Network and agent.policy.temperature:
            return work.states, choices + _play_out(work, waiting, agent.policy.compiled(waiting))
        while waiting:
            work.probs[:waiting] = agent.answer(work.observations, work.masks, work.rows, np.arange(waiting))
            choices, waiting = choices + waiting, _play_on(work, waiting)
        return work.states, choices
