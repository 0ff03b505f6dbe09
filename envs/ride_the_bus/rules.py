"""Ride the Bus: the hands are dealt by the four rounds, in view of all. The rest is the shared pyramid game."""

from pubzoo.envs.core.cards import stack
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Bytes
from pubzoo.envs.parts.pyramid.rules import audit, legal, resample, step
from pubzoo.envs.parts.pyramid.state import State
from pubzoo.envs.parts.questions import QUESTIONS, SUIT, shuffle

__all__ = ["audit", "legal", "resample", "reset", "step"]

WRONG_ANSWER = 1
RIGHT_SUIT = 5


@kernel
def reset(state: State, stacked: Bytes) -> None:
    stakes = state.quiz.stakes
    for question in range(QUESTIONS):
        stakes.wrong[question] = WRONG_ANSWER
    stakes.gifts[SUIT], stakes.drinks_a_gift[SUIT] = RIGHT_SUIT, 1
    state.open_hands = True
    shuffle(state.quiz)
    stack(state.quiz.deck, stacked)
