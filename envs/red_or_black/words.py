"""Red or Black in words: its moves and its table."""

from pubzoo.envs.core.options import Options
from pubzoo.envs.core.scene import Place, Row, Scene, card, counted, pile, rank_counts, seat_name
from pubzoo.envs.parts.drinks import aimed_moves
from pubzoo.envs.parts.questions import ANSWER_NAMES, QUESTION_NAMES, QUESTIONS, cards_answered
from pubzoo.envs.red_or_black.rules import State


def moves(options: Options, seats: list[str], context: int) -> list[str]:
    return ANSWER_NAMES + aimed_moves("give", seats)


def _status(state: State) -> str:
    quiz, gift = state.quiz, state.gift
    if gift.decisions:
        return f"{seat_name(state.table.mover)} has {counted(gift.decisions * gift.drinks_each, 'drink')} to hand out."
    return "" if state.table.over else f"Round {quiz.question + 1} of {QUESTIONS}. {QUESTION_NAMES[quiz.question]}"


def scene(state: State, options: Options, viewer: int) -> Scene:
    table, quiz = state.table, state.quiz
    places = [
        Place([card(number) for number in quiz.turned[seat, : cards_answered(table, quiz, state.gift, seat)]])
        for seat in range(options.players)
    ]
    centre = [Row("Deck", pile(quiz.deck.left)), rank_counts("Left in the deck", quiz.by_rank)]
    return Scene(_status(state), centre, places, open_moves=True)
