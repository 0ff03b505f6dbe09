"""What a seat sees in Ninety-Nine: its hand, the total and the cards played."""

from pubzoo.envs.core.cards import RANKS, SUITS, show
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Floats, Record, feature
from pubzoo.envs.core.table import clock, seat_at
from pubzoo.envs.ninety_nine.state import LIMIT, SEATS, State
from pubzoo.envs.parts.rivals import RivalView, best_rival_score, show_rival

NEAR = 32


class PlayerView(Record):
    rival: RivalView = feature("How it stands")
    ender: float = feature("1 if it made 99 or was stuck, while the beer is owed")
    blocked_cards: float = feature("Cards that it still holds from a hand that had no play", unit=4)


class View(Record):
    clock: float = feature("The share of `max_steps` used")
    beer: float = feature("The option of that name", unit=16)
    free_skip: float = feature("The option of that name")
    piles_left: float = feature("Piles to go, this one included", unit=2)
    owing: float = feature("1 while a beer is owed")
    total: float = feature("The total", unit=64)
    short: Floats = feature(f"One-hot: how far the total is short of 99, if by less than {NEAR}", NEAR)
    hand: Floats = feature("The viewer's cards", RANKS)
    unseen: Floats = feature("Cards in the other hands and the draw pile", RANKS, unit=4)
    may_draw: Floats = feature("At most these are in the draw pile", RANKS, unit=4)
    draw_pile: float = feature("Cards in the draw pile", unit=32)
    players: list[PlayerView] = feature("The seats, by place", SEATS)


@kernel
def observe(state: State, viewer: int, view: View) -> None:
    table, own, best = state.table, state.players[viewer], best_rival_score(state.table, viewer)
    view.clock = clock(table)
    view.beer, view.free_skip, view.piles_left = state.beer, state.free_skip, state.piles_left
    view.owing, view.total, view.draw_pile = state.owing, state.total, state.deck.left
    if LIMIT - state.total < NEAR:
        view.short[LIMIT - state.total] = 1
    show(own.hand.by_rank, view.hand)
    for rank in range(RANKS):
        unseen = SUITS - own.hand.by_rank[rank] - state.played.by_rank[rank]
        view.unseen[rank] = unseen
        view.may_draw[rank] = min(unseen, state.shuffled_in[rank] - own.drawn[rank])
    for place in range(table.players):
        seat, shown = seat_at(table, viewer, place), view.players[place]
        show_rival(table, viewer, seat, best, shown.rival)
        shown.ender = state.owing and seat == state.ender
        shown.blocked_cards = state.players[seat].blocked_cards
