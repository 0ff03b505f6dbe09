"""The four questions, and the four rounds in which every seat answers them."""

import numpy as np

from pubzoo.envs.core.cards import (
    CARDS,
    CLUBS,
    DIAMONDS,
    HEARTS,
    RANKS,
    SPADES,
    SUITS,
    Deck,
    copies_in,
    draw,
    fresh_deck,
    rank_copies_in,
    rank_of,
    suit_of,
)
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.events import announce, event
from pubzoo.envs.core.records import Bytes, Floats, Ints, Mask, Record, array, feature, flag
from pubzoo.envs.core.table import MAX_SEATS, Table, left_of, places_from
from pubzoo.envs.core.vectors import show, total, vector
from pubzoo.envs.parts.drinks import Gift, drink

QUESTIONS = 4
COLOUR, HEIGHT, BETWEEN, SUIT = range(QUESTIONS)
QUESTION_NAMES = ["Red or black?", "Higher or lower?", "Inside or outside?", "Which suit?"]

ANSWER_NAMES = [
    "red",
    "black",
    "higher",
    "lower",
    "inside",
    "outside",
    "clubs",
    "diamonds",
    "hearts",
    "spades",
]
ANSWERS = len(ANSWER_NAMES)
RED, BLACK, HIGHER, LOWER, INSIDE, OUTSIDE, FIRST_SUIT = range(7)
FIRST_ANSWER = (RED, HIGHER, INSIDE, FIRST_SUIT, ANSWERS)  # by question

TURNS_RIGHT = event("{seat} turns {what:card}: right")
TURNS_WRONG = event("{seat} turns {what:card}: wrong")


class Stakes(Record):
    """By question, in the four rounds."""

    wrong: Ints = array(QUESTIONS)
    gifts: Ints = array(QUESTIONS)
    drinks_a_gift: Ints = array(QUESTIONS)


class Quiz(Record):
    question: int
    stakes: Stakes
    by_rank: Ints = array(RANKS)  # cards not yet turned up
    by_suit: Ints = array(SUITS)
    turned: Bytes = array(MAX_SEATS, QUESTIONS)
    deck: Deck


class QuizView(Record):
    question: Floats = flag("One-hot: the question in play", QUESTIONS)
    ranks: Floats = feature("The ranks of the mover's first two cards, from 1 for a Two", 2, unit=8, high=RANKS)
    chance: Floats = feature("The chance that each legal answer is right", ANSWERS, high=1)
    trails: Floats = feature(
        "How many fewer cards make it right than the likeliest answer", ANSWERS, unit=4, high=CARDS
    )
    by_rank: Floats = feature("Cards not yet seen, by rank", RANKS, unit=4, high=SUITS)
    by_suit: Floats = feature("Cards not yet turned up, by suit", SUITS, unit=16, high=RANKS)


@kernel
def shuffle(quiz: Quiz) -> None:
    fresh_deck(quiz.deck)
    quiz.question = COLOUR
    for rank in range(RANKS):
        quiz.by_rank[rank] = SUITS
    for suit in range(SUITS):
        quiz.by_suit[suit] = RANKS


@kernel
def turn_up(table: Table, quiz: Quiz) -> int:
    card = draw(table, quiz.deck)
    quiz.by_rank[rank_of(card)] -= 1
    quiz.by_suit[suit_of(card)] -= 1
    return card


@kernel
def suit_is_right(answer: int, suit: int) -> bool:
    if answer >= FIRST_SUIT:
        return suit == answer - FIRST_SUIT
    return ((suit == DIAMONDS) | (suit == HEARTS)) == (answer == RED)


@kernel
def rank_is_right(answer: int, rank: int, first: int, second: int) -> bool:
    if answer == HIGHER:
        return rank > first
    if answer == LOWER:
        return rank < first
    if answer == INSIDE:
        return (min(first, second) < rank) & (rank < max(first, second))
    return (rank < min(first, second)) | (rank > max(first, second))


# The two rules above as tables of 0 and 1: [answer, suit], and [answer - HIGHER, first rank, second rank, rank].
RIGHT_SUITS = np.fromfunction(np.vectorize(suit_is_right), (ANSWERS, SUITS), dtype=int).astype(np.int8)
RIGHT_RANKS = np.fromfunction(
    np.vectorize(lambda answer, first, second, rank: rank_is_right(HIGHER + answer, rank, first, second)),
    (FIRST_SUIT - HIGHER, RANKS, RANKS, RANKS),
    dtype=int,
).astype(np.int8)


@kernel
def asks_rank(question: int) -> bool:
    return HEIGHT <= question <= BETWEEN


@kernel
def ask(table: Table, quiz: Quiz, answer: int) -> bool:
    """Turn the mover's card. Returns whether the answer was right."""
    own, card = quiz.turned[table.mover], turn_up(table, quiz)
    if asks_rank(quiz.question):
        right = rank_is_right(answer, rank_of(card), rank_of(own[0]), rank_of(own[1]))
    else:
        right = suit_is_right(answer, suit_of(card))
    own[quiz.question] = card
    announce(table, TURNS_RIGHT if right else TURNS_WRONG, table.mover, card)
    return right


@kernel
def allow_answers(quiz: Quiz, mask: Mask) -> None:
    for answer in range(FIRST_ANSWER[quiz.question], FIRST_ANSWER[quiz.question + 1]):
        mask[answer] = True


@kernel
def answer_in_round(table: Table, quiz: Quiz, gift: Gift, answer: int) -> None:
    if ask(table, quiz, answer):
        gift.decisions = quiz.stakes.gifts[quiz.question]
        gift.drinks_each = quiz.stakes.drinks_a_gift[quiz.question]
    else:
        drink(table, table.mover, quiz.stakes.wrong[quiz.question])


@kernel
def next_in_round(table: Table, quiz: Quiz) -> bool:
    """Move on to the next seat. Returns False once the four rounds are over."""
    table.mover = left_of(table, table.mover)
    quiz.question += table.mover == table.first
    return quiz.question < QUESTIONS


@kernel
def yet_to_be_asked(table: Table, seat: int) -> bool:
    """In this time round the table."""
    return places_from(table, table.first, seat) > places_from(table, table.first, table.mover)


@kernel
def _right_by_rank(quiz: Quiz, answer: int, first: int, second: int) -> float:
    return total(vector(quiz.by_rank, RANKS) * vector(RIGHT_RANKS[answer - HIGHER, first, second], RANKS))


@kernel
def _right_by_suit(quiz: Quiz, answer: int) -> float:
    return total(vector(quiz.by_suit, SUITS) * vector(RIGHT_SUITS[answer], SUITS))


@kernel
def _show_odds(quiz: Quiz, first_answer: int, right_cards: tuple[float, ...], view: QuizView) -> None:
    most, left = max(right_cards), np.float32(max(quiz.deck.left, 1))
    for later in range(len(right_cards)):
        view.chance[first_answer + later] = right_cards[later] / left
        view.trails[first_answer + later] = most - right_cards[later]


@kernel
def show_question(table: Table, quiz: Quiz, view: QuizView) -> None:
    show(quiz.by_rank, view.by_rank)
    show(quiz.by_suit, view.by_suit)
    question = quiz.question
    if question == QUESTIONS:
        return
    view.question[question] = 1
    first, second = rank_of(quiz.turned[table.mover, 0]), rank_of(quiz.turned[table.mover, 1])
    view.ranks[0] = (first + 1) * (question > COLOUR)
    view.ranks[1] = (second + 1) * (question > HEIGHT)
    if asks_rank(question):
        answer = HIGHER if question == HEIGHT else INSIDE
        either = _right_by_rank(quiz, answer, first, second), _right_by_rank(quiz, answer + 1, first, second)
        _show_odds(quiz, answer, either, view)
    elif question == COLOUR:
        _show_odds(quiz, RED, (_right_by_suit(quiz, RED), _right_by_suit(quiz, BLACK)), view)
    else:
        left = view.by_suit
        _show_odds(quiz, FIRST_SUIT, (left[CLUBS], left[DIAMONDS], left[HEARTS], left[SPADES]), view)


@kernel
def audit_count(quiz: Quiz) -> None:
    """Where every card is in the deck or was turned up."""
    for card in range(CARDS):
        assert copies_in(quiz.deck, card) <= 1
    for rank in range(RANKS):
        assert rank_copies_in(quiz.deck, rank) == quiz.by_rank[rank]


@kernel
def cards_answered(table: Table, quiz: Quiz, gift: Gift, seat: int) -> int:
    """How many cards a seat has so far in the four rounds."""
    being_asked = (seat == table.mover) & (gift.decisions == 0)
    return quiz.question + 1 - (being_asked | yet_to_be_asked(table, seat))
