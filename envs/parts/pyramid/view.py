"""What a seat sees in a pyramid game."""

from pubzoo.envs.core.cards import RANKS, show
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Floats, Record, feature
from pubzoo.envs.core.table import clock, seat_at
from pubzoo.envs.parts.pyramid import state as s
from pubzoo.envs.parts.pyramid.rules import pyramid_size, rank_turned
from pubzoo.envs.parts.pyramid.state import State
from pubzoo.envs.parts.questions import QuizView, show_question, yet_to_be_asked
from pubzoo.envs.parts.rivals import RivalView, best_rival_score, show_rival


class PlayerView(Record):
    rival: RivalView = feature("How it stands")
    cards: float = feature("Cards in its hand", unit=4)
    yet_to_be_asked: float = feature("1 if it comes after the mover, this time round")
    rides: float = feature("1 if it has a ride to come")


class HandView(Record):
    by_rank: Floats = feature("Its cards", RANKS)


class View(Record):
    clock: float = feature("The share of `max_steps` used")
    stage: Floats = feature("One-hot: the deal, the pyramid, the bus", s.STAGES)
    bus_asks_questions: float = feature('1 with `bus="questions"`')
    to_give: float = feature("Drinks that the mover has yet to hand out", unit=4)
    cards_to_turn: float = feature("Cards of the pyramid still face down", unit=8)
    turned: float = feature("The rank just turned there, from 1 for a Two", unit=8)
    worth: float = feature("Its drinks", unit=4)
    worth_to_come: float = feature("The mean drinks of the cards still face down", unit=4)
    matches: float = feature("The viewer's cards of that rank")
    unseen_matches: float = feature("Cards of that rank that the viewer has not seen", unit=2)
    unseen: float = feature("All the cards that it has not seen", unit=32)
    quiz: QuizView = feature("The questions and the count")
    players: list[PlayerView] = feature("The seats, by place", s.SEATS)
    hands: list[HandView] = feature("The hands, by place; in Pyramid the vector has only the viewer's", s.SEATS)


@kernel
def show_pyramid(state: State, viewer: int, view: View) -> None:
    own, rank = state.players[viewer].hand, rank_turned(state)
    show(state.quiz.by_rank, view.quiz.by_rank)
    if not state.open_hands:
        for unturned in range(RANKS):
            view.quiz.by_rank[unturned] -= own.by_rank[unturned]
        for seat in range(state.table.players):
            for unturned in range(RANKS):
                view.quiz.by_rank[unturned] -= state.players[seat].laid.by_rank[unturned]
    view.cards_to_turn = pyramid_size(state) - state.turned
    view.turned, view.worth = rank + 1, state.worth[state.turned - 1]
    to_come = 0
    for later in range(state.turned, pyramid_size(state)):
        to_come += state.worth[later]
    view.worth_to_come = to_come / max(view.cards_to_turn, 1)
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
    for rank in range(RANKS):
        view.unseen += view.quiz.by_rank[rank]
    best = best_rival_score(table, viewer)
    for place in range(table.players):
        seat = seat_at(table, viewer, place)
        player, shown = state.players[seat], view.players[place]
        show_rival(table, viewer, seat, best, shown.rival)
        shown.cards, shown.rides = player.hand.cards, player.rides
        shown.yet_to_be_asked = yet_to_be_asked(table, seat)
        if state.open_hands or place == 0:
            show(player.hand.by_rank, view.hands[place].by_rank)
