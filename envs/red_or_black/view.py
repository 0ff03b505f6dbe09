"""What a seat sees in Red or Black: everything but the order of the deck."""

from pubzoo.envs.core.cards import RANKS, rank_of
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Floats, Record, feature, flag
from pubzoo.envs.core.table import MAX_SEATS, clock, seat_at
from pubzoo.envs.parts.questions import QUESTIONS, QuizView, cards_answered, show_question, yet_to_be_asked
from pubzoo.envs.parts.rivals import RivalView, best_rival_score, rival_feature, show_rival
from pubzoo.envs.red_or_black.rules import State

DRINKS_A_SEAT = sum(range(QUESTIONS + 1))  # that its four answers take or give


class PlayerView(Record):
    rival: RivalView = rival_feature("How it stands", lambda options: DRINKS_A_SEAT * options.players)
    yet_to_be_asked: float = flag("1 if it comes after the mover in this round")
    ranks: Floats = feature("The ranks of its first two cards, from 1 for a Two", 2, unit=8, high=RANKS)


class View(Record):
    clock: float = feature("The share of `max_steps` used", high=1)
    gifts: float = feature("The mover's `give` decisions to come", unit=4, high=QUESTIONS)
    drinks_a_gift: float = feature("The drinks of each", unit=2, high=QUESTIONS - 1)
    quiz: QuizView = feature("The questions and the count")
    players: list[PlayerView] = feature("The seats, by place", MAX_SEATS)


@kernel
def observe(state: State, viewer: int, view: View) -> None:
    table, best = state.table, best_rival_score(state.table, viewer)
    view.clock = clock(table)
    view.gifts = state.gift.decisions
    view.drinks_a_gift = state.gift.drinks_each * (state.gift.decisions > 0)
    show_question(table, state.quiz, view.quiz)
    for place in range(table.players):
        seat, shown = seat_at(table, viewer, place), view.players[place]
        show_rival(table, viewer, seat, best, shown.rival)
        shown.yet_to_be_asked = yet_to_be_asked(table, seat)
        answered = cards_answered(table, state.quiz, state.gift, seat)
        for card in range(len(shown.ranks)):
            shown.ranks[card] = (rank_of(state.quiz.turned[seat, card]) + 1) * (card < answered)
