"""What a seat sees in 4 Pints: everything but the order of the decks."""

import numpy as np

from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Floats, Record, feature, flag
from pubzoo.envs.core.table import clock, places_from, seat_at
from pubzoo.envs.core.vectors import reordered, show, total, vector
from pubzoo.envs.four_pints import limits
from pubzoo.envs.four_pints import state as s
from pubzoo.envs.four_pints.rules import money, price_of
from pubzoo.envs.four_pints.state import PURCHASE_KINDS, SEATS, State

# [players, viewer, place]: the seat there, or an empty one.
BY_PLACE = np.array(
    [
        [[*np.roll(range(players), -viewer), *range(players, SEATS)] for viewer in range(SEATS)]
        for players in range(SEATS + 1)
    ],
    np.uint8,
)


class PlayerView(Record):
    seated: float = flag("1 if the place is taken")
    to_move: float = flag("1 for the mover")
    keg: float = flag("1 for the holder of the Keg")
    lead: float = feature(
        "Its score minus the viewer's", unit=16, low=lambda options: -limits.game_score(options), high=limits.game_score
    )
    best_round: float = feature("Its best round, the one in play included", unit=32, high=limits.round_score)
    round_score: float = feature("Its score in this round", unit=32, high=limits.round_score)
    saved: float = feature("The value of its saved card", unit=4, high=limits.highest_coin)
    drunk: float = feature("Its Drunk cards", unit=2, high=s.LOSES_ALL)
    happy_hours: float = feature("Its Happy Hour cards", high=lambda options: options.cards.events.happy_hour)
    spilled: float = feature("Its spilled pints", unit=2, high=limits.beers)


class BeerView(Record):
    price: float = feature("The full price", unit=8, high=limits.dearest)
    points: float = feature("The points of an upright pint", unit=8, high=limits.best_points)
    in_bar: float = feature("Copies in the Bar", unit=2, high=s.BAR_SIZE)
    affordable: float = flag("1 if it is in the Bar and the mover's money covers it")
    unseen: float = feature("Copies in the Beer deck or set aside", unit=4, high=limits.copies_of_a_beer)
    upright: Floats = feature("Upright pints, by place", SEATS, unit=2, high=limits.copies_of_a_beer)


BEER_FEATURES = len(list(BeerView.numbers()))


class View(Record):
    clock: float = feature("The share of `max_steps` used", high=1)
    phase: Floats = flag("One-hot: choosing, settling, discarding, spilling drunk, slipping, elbowing", s.PHASES)
    rounds_left: float = feature("Rounds after this one", unit=2, high=lambda options: options.players - 1)
    beers_to_draw: float = feature(
        "Beer cards still to come to the Bar", unit=8, high=lambda options: limits.beers(options) - s.BAR_SIZE
    )
    last_lap: float = flag("1 once no Beer is left to draw")
    half_price: float = flag("1 while a Happy Hour is out")
    slip_spills: float = flag("The option of that name")
    money: float = feature("The mover's money: the centre and its saved card", unit=4, high=limits.money)
    owed: float = feature("The price of the pint just bought", unit=8, high=limits.dearest)
    best_buy: float = feature("The most points that the mover can buy now", unit=4, high=limits.best_points)
    best_in_bar: float = feature("The most points in the Bar", unit=4, high=limits.best_points)
    one_from_bust: float = flag("1 if the mover holds two Drunk cards")
    coin_value: Floats = feature("The value of each coin, lowest first", s.MAX_COINS, unit=8, high=limits.highest_coin)
    centre: Floats = feature("Coins in the centre", s.MAX_COINS, unit=2, high=limits.coins)
    deck_size: float = feature(
        "Cards in the Purchase deck", unit=32, high=lambda options: sum(limits.purchase_cards(options))
    )
    next_card: Floats = feature(
        "The percentage chance of each coin, Drunk, Elbowing, Slip and Happy Hour", PURCHASE_KINDS, unit=32, high=100
    )
    discards: Floats = feature("The discards, in the same order", PURCHASE_KINDS, unit=8, high=limits.purchase_cards)
    players: list[PlayerView] = feature("The seats, by place", SEATS)
    beers: list[BeerView] = feature("The beers; the vector has only those of the card list", s.MAX_BEERS)


@kernel
def show_players(state: State, viewer: int, view: View) -> None:
    table = state.table
    for place in range(table.players):
        seat = seat_at(table, viewer, place)
        player, shown = state.players[seat], view.players[place]
        shown.seated = 1
        shown.lead = table.scores[seat] - table.scores[viewer]
        shown.best_round = max(player.best_round, player.round_score)
        shown.round_score = player.round_score
        shown.saved = player.saved_money
        shown.drunk = player.drunk
        shown.happy_hours = player.happy_hours
        shown.spilled = player.spilled
    view.players[places_from(table, viewer, table.mover)].to_move = 1
    view.players[places_from(table, viewer, state.keg)].keg = 1


@kernel
def show_beers(state: State, viewer: int, view: View) -> None:
    pounds, best_in_bar, best_buy = money(state), 0, 0
    for beer in range(state.cards.beers):
        shown, points, on_offer = view.beers[beer], state.cards.points[beer], state.bar[beer] > 0
        affordable = on_offer & (price_of(state, beer) <= pounds)
        shown.price, shown.points, shown.affordable = state.cards.price[beer], points, affordable
        shown.in_bar, shown.unseen = state.bar[beer], state.unseen_beers[beer]
        show(reordered(state.upright[beer], BY_PLACE[state.table.players, viewer], SEATS), shown.upright)
        best_in_bar, best_buy = max(best_in_bar, points * on_offer), max(best_buy, points * affordable)
    view.money, view.best_in_bar, view.best_buy = pounds, best_in_bar, best_buy


@kernel
def show_purchase_cards(state: State, view: View) -> None:
    show(state.cards.value, view.coin_value)
    show(state.centre, view.centre)
    show(state.discards, view.discards)
    view.deck_size = cards = state.purchase_deck.left
    if cards:
        show(100 * vector(state.in_deck, PURCHASE_KINDS) / cards, view.next_card)
    else:
        discards = vector(state.discards, PURCHASE_KINDS)
        show(100 * discards / max(total(discards), 1), view.next_card)


@kernel
def observe(state: State, viewer: int, view: View) -> None:
    view.clock = clock(state.table)
    view.phase[state.phase] = 1
    view.rounds_left = state.table.players - 1 - state.rounds_played
    view.beers_to_draw = state.beers_to_draw
    view.last_lap = state.beers_to_draw == 0
    view.half_price = state.happy_hours > 0
    view.slip_spills = state.slip_spills
    view.owed = state.owed
    view.one_from_bust = state.players[state.table.mover].drunk == s.LOSES_ALL - 1
    show_purchase_cards(state, view)
    show_players(state, viewer, view)
    show_beers(state, viewer, view)
