"""A pyramid game in words: its moves and its table."""

from pubzoo.envs.core.cards import CARD_NAMES, rank_of
from pubzoo.envs.core.options import Options
from pubzoo.envs.core.scene import Piece, Place, Row, Scene, card, counted, pile, rank_counts, seat_name
from pubzoo.envs.parts.drinks import aimed_moves
from pubzoo.envs.parts.hands import cards_in
from pubzoo.envs.parts.pyramid import state as s
from pubzoo.envs.parts.pyramid.rules import rank_turned
from pubzoo.envs.parts.pyramid.state import PyramidOptions, State
from pubzoo.envs.parts.questions import ANSWER_NAMES, QUESTION_NAMES


def moves(options: Options, seats: list[str], context: int) -> list[str]:
    return [*ANSWER_NAMES, "hold", "lay", *aimed_moves("give", seats)]


def _pyramid_rows(state: State, options: PyramidOptions) -> list[Row]:
    turned = [
        card(number, live=place == state.turned - 1) for place, number in enumerate(state.pyramid[: state.turned])
    ]
    pieces = iter(turned + [Piece("back")] * s.MOST_CARDS)
    rows = [
        Row(f"Worth {counted(drinks, 'drink')}", [next(pieces) for _ in range(options.rows - row)], tier=True)
        for row, drinks in enumerate(options.row_drinks)
    ]
    return rows[::-1]


def _question_rows(state: State) -> list[Row]:
    mover, quiz = state.table.mover, state.quiz
    rows = [Row("Deck", pile(quiz.deck.left)), rank_counts("Left in the deck", quiz.by_rank)]
    if state.table.over:
        return rows
    turned = [card(number) for number in quiz.turned[mover, : quiz.question + (state.gift.decisions > 0)]]
    label = "Right so far" if state.stage == s.RIDING else f"{seat_name(mover)}'s cards, in order"
    return [Row(label, turned), *rows]


def _place(state: State, seat: int, viewer: int) -> Place:
    player = state.players[seat]
    notes = ["waits to ride the bus"] if player.rides else []
    if seat != viewer and not state.open_hands:
        return Place([Piece("back")] * player.hand.cards, notes)
    match = rank_turned(state) if state.stage == s.CLIMBING and seat == viewer else None
    return Place([card(held, move="lay" if rank_of(held) == match else "") for held in cards_in(player.hand)], notes)


def _status(state: State) -> str:
    mover, gift = seat_name(state.table.mover), state.gift
    if state.table.over:
        return ""
    if gift.decisions:
        return f"{mover} has {counted(gift.decisions * gift.drinks_each, 'drink')} to hand out."
    if state.stage == s.CLIMBING:
        live, worth = CARD_NAMES[state.pyramid[state.turned - 1]], counted(state.worth[state.turned - 1], "drink")
        return f"The live card is {live}. Lay one of its rank to hand out {worth}, or hold."
    question = QUESTION_NAMES[state.quiz.question]
    return f"{mover} rides the bus. {question}" if state.stage == s.RIDING else question


def scene(state: State, options: PyramidOptions, viewer: int) -> Scene:
    climbing = state.stage == s.CLIMBING
    centre = _pyramid_rows(state, options) if climbing else _question_rows(state)
    places = [_place(state, seat, viewer) for seat in range(options.players)]
    hand_decides = climbing and not state.open_hands and not state.gift.decisions
    return Scene(_status(state), centre, places, open_moves=not hand_decides)
