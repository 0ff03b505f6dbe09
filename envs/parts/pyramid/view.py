"""What a seat sees in a pyramid game."""

from pubzoo.envs.core.cards import CARDS, RANKS, SUITS
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Floats, Record, feature, flag
from pubzoo.envs.core.table import clock, seat_at
from pubzoo.envs.core.vectors import show, total, vector
from pubzoo.envs.parts.pyramid import state as s
from pubzoo.envs.parts.pyramid.rules import pyramid_size, rank_turned
from pubzoo.envs.parts.pyramid.state import PyramidOptions, State
from pubzoo.envs.parts.questions import QuizView, show_question, yet_to_be_asked
from pubzoo.envs.parts.rivals import RivalView, best_rival_score, rival_feature, show_rival


def most_drinks(options: PyramidOptions) -> int:
    """The deal, every card of the others laid on the dearest row, and a ride of at most a drink a card."""
    laid = (options.players - 1) * options.hand_size
    return options.players * options.deal_stake + laid * dearest_row(options) + CARDS


def dearest_row(options: PyramidOptions) -> int:
    return max(options.row_drinks)


class PlayerView(Record):
    rival: RivalView = rival_feature("How it stands", most_drinks)
    cards: float = feature("Cards in its hand", unit=4, high=lambda options: options.hand_size)
    yet_to_be_asked: float = flag("1 if it comes after the mover, this time round")
    rides: float = flag("1 if it has a ride to come")


class HandView(Record):
    by_rank: Floats = feature("Its cards", RANKS, high=SUITS)


class View(Record):
    clock: float = feature("The share of `max_steps` used", high=1)
    stage: Floats = flag("One-hot: the deal, the pyramid, the bus", s.STAGES)
    bus_asks_questions: float = flag('1 with `bus="questions"`')
    to_give: float = feature(
        "Drinks that the mover has yet to hand out",
        unit=4,
        high=lambda options: max(options.deal_stake, dearest_row(options)),
    )
    cards_to_turn: float = feature(
        "Cards of the pyramid still face down", unit=8, high=lambda options: sum(range(options.rows + 1)) - 1
    )
    turned: float = feature("The rank just turned there, from 1 for a Two", unit=8, high=RANKS)
    worth: float = feature("Its drinks", unit=4, high=dearest_row)
    worth_to_come: float = feature("The mean drinks of the cards still face down", unit=4, high=dearest_row)
    matches: float = feature("The viewer's cards of that rank", high=SUITS - 1)
    unseen_matches: float = feature("Cards of that rank that the viewer has not seen", unit=2, high=SUITS - 1)
    unseen: float = feature("All the cards that it has not seen", unit=32, high=CARDS)
    quiz: QuizView = feature("The questions and the count")
    players: list[PlayerView] = feature("The seats, by place", s.SEATS)
    hands: list[HandView] = feature("The hands, by place; in Pyramid the vector has only the viewer's", s.SEATS)


@kernel
def show_pyramid(state: State, viewer: int, view: View) -> None:
    own, rank = state.players[viewer].hand, rank_turned(state)
    unseen = vector(state.quiz.by_rank, RANKS)
    if not state.open_hands:
        unseen = unseen - vector(own.by_rank, RANKS) - vector(state.laid, RANKS)
    show(unseen, view.quiz.by_rank)
    view.unseen = total(unseen)
    view.cards_to_turn = face_down = pyramid_size(state) - state.turned
    view.turned, view.worth = rank + 1, state.worth[state.turned - 1]
    view.worth_to_come = state.worth_to_come / max(face_down, 1)
    view.matches, view.unseen_matches = own.by_rank[rank], view.quiz.by_rank[rank]


@kernel
def observe(state: State, viewer: int, view: View) -> None:
    table = state.table
    view.clock = clock(table)
    view.stage[state.stage] = 1
    view.bus_asks_questions = state.bus_asks_questions
    view.to_give = state.gift.decisions
    if state.stage == s.CLIMBING:
        show_pyramid(state, viewer, view)
    else:
        show_question(table, state.quiz, view.quiz)
        view.unseen = total(vector(state.quiz.by_rank, RANKS))
    best = best_rival_score(table, viewer)
    for place in range(table.players):
        seat = seat_at(table, viewer, place)
        player, shown = state.players[seat], view.players[place]
        show_rival(table, viewer, seat, best, shown.rival)
        shown.cards, shown.rides = player.hand.cards, player.rides
        shown.yet_to_be_asked = yet_to_be_asked(table, seat)
        if state.open_hands or place == 0:
            show(player.hand.by_rank, view.hands[place].by_rank)
