"""Riding the bus, with either ending."""

from pubzoo.envs.core.cards import TEN, rank_of
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.events import announce, event
from pubzoo.envs.core.table import Table
from pubzoo.envs.parts.drinks import drink
from pubzoo.envs.parts.questions import COLOUR, QUESTIONS, Quiz, ask, shuffle, turn_up

BUS_CARDS = 10

RIDES = event("{seat} rides the bus")
TURNS = event("{seat} turns {what:card}")


@kernel
def board(table: Table, quiz: Quiz, rider: int) -> None:
    table.mover = rider
    shuffle(quiz)
    announce(table, RIDES, rider)


@kernel
def ride_ten_cards(table: Table, quiz: Quiz) -> None:
    for _ in range(BUS_CARDS):
        card = turn_up(table, quiz)
        announce(table, TURNS, table.mover, card)
        drink(table, table.mover, max(rank_of(card) - TEN, 0))


@kernel
def answer_on_bus(table: Table, quiz: Quiz, answer: int) -> bool:
    """Returns whether the ride goes on."""
    if ask(table, quiz, answer):
        quiz.question += 1
    else:
        drink(table, table.mover, quiz.question + 1)
        quiz.question = COLOUR
    return quiz.question < QUESTIONS and quiz.deck.left > 0
