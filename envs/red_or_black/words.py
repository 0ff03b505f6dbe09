"""Red or Black in words: its moves and its table."""

from pubzoo.envs.core.options import Options
from pubzoo.envs.core.scene import Place, Row, Scene, card, pile, rank_counts, seat_name
from pubzoo.envs.parts.drinks import aimed_moves
from pubzoo.envs.parts.questions import ANSWER_NAMES, QUESTION_NAMES, QUESTIONS, cards_answered
from pubzoo.envs.red_or_black.rules import State


def moves(options: Options, seats: list[str], context: int) -> list[str]:
    return ANSWER_NAMES + aimed_moves("give", seats)


def scene(state: State, options: Options, viewer: int) -> Scene:
    table, quiz, gift = state.table, state.quiz, state.gift
    status = f"Round {quiz.question + 1}: {QUESTION_NAMES[quiz.question]}" if quiz.question < QUESTIONS else ""
    if gift.decisions:
        status = f"{seat_name(table.mover)} has {gift.decisions * gift.drinks_each} to give."
    places = [
        Place([card(number) for number in quiz.turned[seat, : cards_answered(table, quiz, gift, seat)]])
        for seat in range(options.players)
    ]
    return Scene(status, [Row("Deck", pile(quiz.deck.left)), rank_counts("Left", quiz.by_rank)], places)
