"""Answering the four questions."""

from pubzoo.agents.baselines.parts.choosing import choose_any, choose_softly
from pubzoo.agents.baselines.parts.traits import log_between
from pubzoo.envs.core.cards import EIGHT, RANKS
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask
from pubzoo.envs.parts import questions as q
from pubzoo.envs.parts.questions import QuizView


@kernel
def answer_by_eye(quiz: QuizView, weights: Doubles) -> None:
    """From one's own cards alone."""
    if quiz.question[q.HEIGHT]:
        weights[q.HIGHER if quiz.ranks[0] - 1 <= EIGHT else q.LOWER] = 1
    elif quiz.question[q.BETWEEN]:
        weights[q.INSIDE if abs(quiz.ranks[0] - quiz.ranks[1]) > RANKS / 2 else q.OUTSIDE] = 1
    else:
        choose_any(weights, q.RED, q.ANSWERS)


@kernel
def value_answers(quiz: QuizView, values: Doubles) -> None:
    for answer in range(q.ANSWERS):
        values[answer] = quiz.chance[answer]


@kernel
def answer_by_trait(quiz: QuizView, care: float, mask: Mask, weights: Doubles) -> None:
    """As `care` goes from 0 to 1: at random, then by eye, then ever more surely by the odds."""
    if care < 0.05:
        choose_any(weights, q.RED, q.ANSWERS)
    elif care < 0.3:
        answer_by_eye(quiz, weights)
    else:
        value_answers(quiz, weights)
        choose_softly(mask, weights, log_between(care, 0.5, 0.0005))
