"""What a seat sees in Ninety-Nine: its hand, the total and the cards played."""

from pubzoo.envs.core.cards import CARDS, RANKS, SUITS
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Floats, Record, feature, flag
from pubzoo.envs.core.table import clock, places_from, seat_at
from pubzoo.envs.core.vectors import least, show, vector
from pubzoo.envs.ninety_nine.state import HAND_SIZE, LIMIT, SEATS, State
from pubzoo.envs.parts.rivals import RivalView, best_rival_score, rival_feature, show_rival

NEAR = 32


class PlayerView(Record):
    rival: RivalView = rival_feature("How it stands", lambda options: options.piles * options.beer)
    ender: float = flag("1 if it made 99 or was stuck, while the beer is owed")
    blocked_cards: float = feature("Cards that it still holds from a hand that had no play", unit=4, high=HAND_SIZE)


class View(Record):
    clock: float = feature("The share of `max_steps` used", high=1)
    beer: float = feature("The option of that name", unit=16, high=lambda options: options.beer)
    free_skip: float = flag("The option of that name")
    piles_left: float = feature("Piles to go, this one included", unit=2, high=lambda options: options.piles)
    owing: float = flag("1 while a beer is owed")
    total: float = feature("The total", unit=64, high=LIMIT)
    short: Floats = flag(f"One-hot: how far the total is short of 99, if by less than {NEAR}", NEAR)
    hand: Floats = feature("The viewer's cards", RANKS, high=SUITS)
    unseen: Floats = feature("Cards in the other hands and the draw pile", RANKS, unit=4, high=SUITS)
    may_draw: Floats = feature("At most these are in the draw pile", RANKS, unit=4, high=SUITS)
    draw_pile: float = feature(
        "Cards in the draw pile", unit=32, high=lambda options: CARDS - HAND_SIZE * options.players
    )
    players: list[PlayerView] = feature("The seats, by place", SEATS)


@kernel
def observe(state: State, viewer: int, view: View) -> None:
    table, own, best = state.table, state.players[viewer], best_rival_score(state.table, viewer)
    view.clock = clock(table)
    view.beer, view.free_skip, view.piles_left = state.beer, state.free_skip, state.piles_left
    view.owing, view.total, view.draw_pile = state.owing, state.total, state.deck.left
    short = LIMIT - state.total
    view.short[min(short, NEAR - 1)] = short < NEAR
    hand = vector(own.hand.by_rank, RANKS)
    unseen = SUITS - hand - vector(state.played.by_rank, RANKS)
    show(hand, view.hand)
    show(unseen, view.unseen)
    show(least(unseen, vector(state.shuffled_in, RANKS) - vector(own.drawn, RANKS)), view.may_draw)
    for place in range(table.players):
        seat, shown = seat_at(table, viewer, place), view.players[place]
        show_rival(table, viewer, seat, best, shown.rival)
        shown.blocked_cards = state.players[seat].blocked_cards
    view.players[places_from(table, viewer, state.ender)].ender = state.owing
