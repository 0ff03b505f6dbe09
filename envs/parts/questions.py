"""The four questions, and the four rounds in which every seat answers them."""

from pubzoo.envs.core.cards import (
    CARDS,
    DIAMONDS,
    HEARTS,
    RANKS,
    SUITS,
    Deck,
    copies_in,
    draw,
    fresh_deck,
    rank_copies_in,
    rank_of,
    show,
    suit_of,
)
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.events import announce, event
from pubzoo.envs.core.records import Bytes, Floats, Ints, Mask, Record, array, feature
from pubzoo.envs.core.table import MAX_SEATS, Table, left_of, places_from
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
    question: Floats = feature("One-hot: the question in play", QUESTIONS)
    ranks: Floats = feature("The ranks of the mover's first two cards, from 1 for a Two", 2, unit=8)
    chance: Floats = feature("The chance that each legal answer is right", ANSWERS)
    trails: Floats = feature("How many fewer cards make it right than the likeliest answer", ANSWERS, unit=4)
    by_rank: Floats = feature("Cards not yet seen, by rank", RANKS, unit=4)
    by_suit: Floats = feature("Cards not yet turned up, by suit", SUITS, unit=16)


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
    return (suit == DIAMONDS or suit == HEARTS) == (answer == RED)  # noqa: SIM109 (compiles faster)


@kernel
def rank_is_right(answer: int, rank: int, first: int, second: int) -> bool:
    if answer == HIGHER:
        return rank > first
    if answer == LOWER:
        return rank < first
    if answer == INSIDE:
        return (min(first, second) < rank) & (rank < max(first, second))
    return (rank < min(first, second)) | (rank > max(first, second))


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
def show_question(table: Table, quiz: Quiz, view: QuizView) -> None:
    show(quiz.by_rank, view.by_rank)
    show(quiz.by_suit, view.by_suit)
    if quiz.question == QUESTIONS:
        return
    view.question[quiz.question], most = 1, 0
    first, second = rank_of(quiz.turned[table.mover, 0]), rank_of(quiz.turned[table.mover, 1])
    view.ranks[0] = (first + 1) * (quiz.question > COLOUR)
    view.ranks[1] = (second + 1) * (quiz.question > HEIGHT)
    for answer in range(FIRST_ANSWER[quiz.question], FIRST_ANSWER[quiz.question + 1]):
        cards = 0
        if asks_rank(quiz.question):
            for rank in range(RANKS):
                cards += quiz.by_rank[rank] * rank_is_right(answer, rank, first, second)
        else:
            for suit in range(SUITS):
                cards += quiz.by_suit[suit] * suit_is_right(answer, suit)
        view.chance[answer], view.trails[answer] = cards / max(quiz.deck.left, 1), -cards
        most = max(most, cards)
    for answer in range(FIRST_ANSWER[quiz.question], FIRST_ANSWER[quiz.question + 1]):
        view.trails[answer] += most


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
    return quiz.question + (gift.decisions > 0 if seat == table.mover else not yet_to_be_asked(table, seat))
