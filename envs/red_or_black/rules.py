"""The state and rules of Red or Black."""

from pubzoo.envs.core.cards import CARDS, forget_order, stack
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Bytes, Mask, Record
from pubzoo.envs.core.table import Table, places_from
from pubzoo.envs.parts import questions
from pubzoo.envs.parts.drinks import Gift, aimed_at, allow_others, give
from pubzoo.envs.parts.questions import ANSWERS, QUESTIONS, SUIT, Quiz

GIVE = ANSWERS  # + place - 1


class State(Record):
    table: Table
    gift: Gift
    quiz: Quiz


@kernel
def reset(state: State, stacked: Bytes) -> None:
    """Round k is for k drinks: all to one seat, but in the last round one at a time."""
    stakes = state.quiz.stakes
    for question in range(QUESTIONS):
        drinks = stakes.wrong[question] = question + 1
        stakes.gifts[question] = drinks if question == SUIT else 1
        stakes.drinks_a_gift[question] = 1 if question == SUIT else drinks
    questions.shuffle(state.quiz)
    stack(state.quiz.deck, stacked)


@kernel
def legal(state: State, mask: Mask) -> None:
    if state.gift.decisions:
        allow_others(state.table, GIVE, mask)
    else:
        questions.allow_answers(state.quiz, mask)


@kernel
def step(state: State, action: int) -> None:
    table = state.table
    if action >= GIVE:
        give(table, state.gift, aimed_at(table, GIVE, action))
    else:
        questions.answer_in_round(table, state.quiz, state.gift, action)
    if not state.gift.decisions:
        table.over = not questions.next_in_round(table, state.quiz)


@kernel
def resample(state: State, viewer: int) -> None:
    forget_order(state.quiz.deck)


@kernel
def audit(state: State) -> None:
    table = state.table
    questions.audit_count(state.quiz)
    turned = state.quiz.question * table.players + places_from(table, table.first, table.mover)
    assert state.quiz.deck.left + turned + (state.gift.decisions > 0) == CARDS
