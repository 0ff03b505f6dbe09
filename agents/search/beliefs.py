"""Deals that fit what a seat has seen, each weighed by how likely it makes the other seats' latest moves.

The hidden cards are dealt again as they stood a lap ago. Each deal then replays the lap: a seat makes one of the moves
that would have looked the same to the viewer, and the deal is weighed by the guide's probability of doing so. A move
that showed the viewer something new, which hardly any deal would repeat, cuts the lap short.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from pubzoo.agents.search.guide import Guide
from pubzoo.envs.aec import TableEnv
from pubzoo.envs.chronicle import Chronicle
from pubzoo.envs.core import engine as steps
from pubzoo.envs.core.compiled import entry
from pubzoo.envs.core.pointers import address_of, call
from pubzoo.envs.core.records import Doubles, Floats, Longs, Mask
from pubzoo.envs.core.rng import WORD_RANGE, WORDS, weighted
from pubzoo.envs.core.table import table_of
from pubzoo.envs.position import observe_rows

MOST_MOVES = 48  # in a lap that is replayed
NOISE = 0.03  # the share of a seat's moves that are taken to be at random, so that no legal move is ruled out
TRIALS, LEAST_REPEATS = 16, 6  # a move is replayed if so many trial deals can repeat it


def new_rngs(rng: np.random.Generator, count: int) -> Longs:
    return rng.integers(WORD_RANGE, size=(count, WORDS))


@entry
def _deal_again(resample: int, source: Longs, viewer: int, rngs: Longs, states: Longs) -> None:
    for row in range(len(states)):
        steps.copy_state(source, states[row])
        for word in range(WORDS):
            table_of(states[row]).rng[word] = rngs[row, word]
        call(resample, address_of(states[row]), viewer)


@entry
def _replay(
    engines: np.ndarray, states: Longs, mover: int, alike: Mask, mask: Mask, probs: Doubles, weights: Doubles
) -> None:
    for row in range(len(states)):
        state, likelihood = states[row], 0.0
        steps.find_legal(engines[0], state, mask)
        if weights[row] and table_of(state).mover == mover:
            at_random = NOISE / max(steps.count_legal(mask), 1)
            for action in range(len(mask)):
                probs[row, action] = mask[action] * alike[action] * ((1 - NOISE) * probs[row, action] + at_random)
                likelihood += probs[row, action]
        weights[row] *= likelihood
        if weights[row]:
            steps.advance(engines[0], state, weighted(table_of(state).rng, probs[row]))


@dataclass(frozen=True)
class _Move:
    before: Longs  # the true state, which is only ever dealt again
    mover: int
    alike: Mask  # the actions that look the same to the viewer
    seen_after: Floats


class Beliefs:
    """One seat's. It follows the real game, but all that it gives out has been dealt again for that seat."""

    def __init__(self, env: TableEnv, seat: str, guide: Guide, rng: np.random.Generator) -> None:
        self._env, self._viewer, self._guide, self._rng = env, env.seat_number(seat), guide, rng
        self._game: Chronicle | None = None
        self._moves: deque[tuple[Longs, int, Longs]] = deque(maxlen=MOST_MOVES)  # before, action, after

    def deals(self, count: int) -> tuple[Longs, Doubles]:
        """States [count, words] of the position now, and the probability of each."""
        if lap := self._last_lap():
            states, weights = self._replayed(lap, count, weighing=True)
            if weights.any():
                return states, weights / weights.sum()
        return self._dealt_again(self._env.position.state, count), np.full(count, 1 / count)

    def _catch_up(self) -> None:
        game = self._env.chronicle
        if game is not self._game:
            self._game, self._followed = game, 0
            self._moves.clear()
            self._shadow = game.opening()
        for action in game.actions[self._followed :]:
            before = self._shadow.state.copy()
            self._shadow.play(action)
            self._moves.append((before, action, self._shadow.state.copy()))
        self._followed = len(game.actions)

    def _as_seen(self, before: Longs, action: int, after: Longs) -> _Move:
        variant = self._guide.variant
        record = before.view(variant.game.state.dtype)[0]
        mover = int(record.table.mover)
        names = variant.move_names(record, mover)
        heard = names if mover == self._viewer else [variant.game.overheard(name) for name in names]
        alike = np.array([name == heard[action] for name in heard], np.int8)
        return _Move(before, mover, alike, self._observed(after[None])[0])

    def _last_lap(self) -> list[_Move]:
        """As many whole turns as there are seats, from the first move of another seat that can be replayed."""
        self._catch_up()
        lap: deque[_Move] = deque()
        turns = 0
        for played in reversed(self._moves):
            move = self._as_seen(*played)
            turns += not lap or move.mover != lap[0].mover
            if turns > self._guide.variant.players or not self._repeats(move):
                break
            lap.appendleft(move)
        while lap and lap[0].mover == self._viewer:
            lap.popleft()
        return list(lap)

    def _repeats(self, move: _Move) -> bool:
        return bool(np.count_nonzero(self._replayed([move], TRIALS, weighing=False)[1]) >= LEAST_REPEATS)

    def _replayed(self, moves: list[_Move], count: int, weighing: bool) -> tuple[Longs, Doubles]:
        guide, states, weights = self._guide, self._dealt_again(moves[0].before, count), np.ones(count)
        for move in moves:
            asks = weighing and move.mover != self._viewer
            probs = guide.probabilities(states) if asks else np.zeros((count, len(move.alike)))
            _replay(guide.engine, states, move.mover, move.alike, move.alike.copy(), probs, weights)
        return states, weights * (self._observed(states) == moves[-1].seen_after).all(1)

    def _dealt_again(self, state: Longs, count: int) -> Longs:
        states = np.empty((count, len(state)), np.int64)
        _deal_again(self._guide.variant.link_resample(), state, self._viewer, new_rngs(self._rng, count), states)
        return states

    def _observed(self, states: Longs) -> Floats:
        observations = np.empty((len(states), self._guide.variant.features), np.float32)
        rows, seats = np.arange(len(states)), np.full(len(states), self._viewer)
        observe_rows(self._guide.engine, states, rows, seats, observations)
        return observations
