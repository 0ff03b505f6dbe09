"""Pyramid: five cards each, face down. The rest is the shared pyramid game."""

from pubzoo.envs.core.cards import draw, stack
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.events import event, only, tell
from pubzoo.envs.core.records import Bytes
from pubzoo.envs.core.table import seat_at
from pubzoo.envs.parts.hands import put
from pubzoo.envs.parts.pyramid.rules import audit, legal, resample, start_climbing, step
from pubzoo.envs.parts.pyramid.state import State
from pubzoo.envs.parts.questions import shuffle

__all__ = ["audit", "legal", "resample", "reset", "step"]

HAND_SIZE = 5
DEALT_TO = event("{seat} is dealt {what:card}")


@kernel
def reset(state: State, stacked: Bytes) -> None:
    table = state.table
    shuffle(state.quiz)
    stack(state.quiz.deck, stacked)
    for _ in range(HAND_SIZE):
        for place in range(table.players):
            seat, card = seat_at(table, table.first, place), draw(table, state.quiz.deck)
            put(state.players[seat].hand, card)
            tell(table, only(seat), DEALT_TO, seat, card)
    start_climbing(state)
