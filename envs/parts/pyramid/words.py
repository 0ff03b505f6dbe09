"""A pyramid game in words: its moves and its table."""

from pubzoo.envs.core.options import Options
from pubzoo.envs.core.scene import Piece, Place, Row, Scene, card, pile, rank_counts, seat_name
from pubzoo.envs.parts.drinks import aimed_moves
from pubzoo.envs.parts.hands import cards_in
from pubzoo.envs.parts.pyramid import state as s
from pubzoo.envs.parts.pyramid.state import PyramidOptions, State
from pubzoo.envs.parts.questions import ANSWER_NAMES, QUESTION_NAMES, QUESTIONS


def moves(options: Options, seats: list[str], context: int) -> list[str]:
    return [*ANSWER_NAMES, "hold", "lay", *aimed_moves("give", seats)]


def _pyramid_rows(state: State, options: PyramidOptions) -> list[Row]:
    pieces = iter([card(number) for number in state.pyramid[: state.turned]] + [Piece("back")] * s.MOST_CARDS)
    rows = [
        Row(f"Worth {drinks}", [next(pieces) for _ in range(options.rows - row)])
        for row, drinks in enumerate(options.row_drinks)
    ]
    return rows[::-1]


def scene(state: State, options: PyramidOptions, viewer: int) -> Scene:
    table, quiz = state.table, state.quiz

    def place(seat: int) -> Place:
        player = state.players[seat]
        seen = state.open_hands or seat == viewer
        pieces = [card(number) for number in cards_in(player.hand)] if seen else [Piece("back")] * player.hand.cards
        return Place(pieces, ["waits to ride"] if player.rides else [])

    question = QUESTION_NAMES[quiz.question] if quiz.question < QUESTIONS and not table.over else ""
    if state.stage == s.CLIMBING:
        status, centre = "Lay a match, or hold.", _pyramid_rows(state, options)
    else:
        status, centre = question, [Row("Deck", pile(quiz.deck.left)), rank_counts("Left", quiz.by_rank)]
    if state.stage == s.RIDING and not table.over:
        status = f"{seat_name(table.mover)} rides the bus. {question}"
        centre.insert(0, Row("Right so far", [card(number) for number in quiz.turned[table.mover, : quiz.question]]))
    elif state.stage == s.DEALING and quiz.question:
        centre.insert(0, Row("In order", [card(number) for number in quiz.turned[table.mover, : quiz.question]]))
    if state.gift.decisions:
        status = f"{seat_name(table.mover)} has {state.gift.decisions} to hand out."
    return Scene(status, centre, [place(seat) for seat in range(options.players)])
