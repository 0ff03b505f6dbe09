"""The rules of a pyramid game, from the end of the deal. Each game adds its own `reset`."""

from pubzoo.envs.core.cards import CARDS, RANKS, SUITS, clear, copies_in, draw, forget_order, rank_of
from pubzoo.envs.core.compiled import kernel, widen
from pubzoo.envs.core.events import announce
from pubzoo.envs.core.pointers import scratch
from pubzoo.envs.core.records import Mask
from pubzoo.envs.core.rng import below
from pubzoo.envs.core.table import NOBODY, places_from, seat_at
from pubzoo.envs.parts import bus, questions
from pubzoo.envs.parts.drinks import aimed_at, allow_others, give
from pubzoo.envs.parts.hands import Hand, add_hand, audit_hand, empty, holds, put, take_rank
from pubzoo.envs.parts.pyramid import state as s
from pubzoo.envs.parts.pyramid.state import Player, State

_HAND = Hand.dtype


@kernel
def pyramid_size(state: State) -> int:
    return state.rows * (state.rows + 1) // 2


@kernel
def _worth_face_down(state: State) -> int:
    drinks = 0
    for card in range(state.turned, pyramid_size(state)):
        drinks += state.worth[card]
    return drinks


@kernel
def rank_turned(state: State) -> int:
    return rank_of(state.pyramid[state.turned - 1])


@kernel
def burden(hand: Hand) -> int:
    """Orders hands by their size, and then by their ranks from the highest down."""
    weight = widen(hand.cards)
    for rank in range(RANKS - 1, -1, -1):
        weight = weight * (SUITS + 1) + hand.by_rank[rank]
    return weight


@kernel
def find_riders(state: State) -> None:
    table, heaviest = state.table, 0
    for seat in range(table.players):
        heaviest = max(heaviest, burden(state.players[seat].hand))
    for seat in range(table.players):
        player = state.players[seat]
        player.rides = heaviest > 0 and burden(player.hand) == heaviest
        for card in range(CARDS if table.log else 0):
            if holds(player.hand, card):
                announce(table, s.SHOWS, seat, card)
        empty(player.hand)
        empty(player.laid)
    for rank in range(RANKS):
        state.laid[rank] = 0
    if heaviest == 0:
        announce(table, s.NO_RIDER, NOBODY)
        questions.shuffle(state.quiz)
    state.stage = s.RIDING


@kernel
def next_ride(state: State) -> None:
    table = state.table
    for place in range(table.players):
        seat = seat_at(table, table.first, place)
        if state.players[seat].rides:
            state.players[seat].rides = False
            bus.board(table, state.quiz, seat)
            if state.bus_asks_questions:
                return
            bus.ride_ten_cards(table, state.quiz)
    table.over = True


@kernel
def ask_from(state: State, place: int) -> None:
    """Ask the next seat with cards, counting places from the first seat, and turn cards as each round ends."""
    table = state.table
    while True:
        for later in range(place, table.players):
            table.mover = seat_at(table, table.first, later)
            if state.players[table.mover].hand.cards:
                return
        if state.turned == pyramid_size(state):
            find_riders(state)
            next_ride(state)
            return
        card = state.pyramid[state.turned] = questions.turn_up(table, state.quiz)
        announce(table, s.TURNED, NOBODY, card, state.worth[state.turned])
        state.worth_to_come -= state.worth[state.turned]
        state.turned += 1
        place = 0


@kernel
def start_climbing(state: State) -> None:
    state.stage = s.CLIMBING
    state.worth_to_come = _worth_face_down(state)
    ask_from(state, state.table.players)


@kernel
def lay(state: State) -> None:
    player = state.players[state.table.mover]
    put(player.laid, take_rank(player.hand, rank_turned(state)))
    state.laid[rank_turned(state)] += 1
    state.gift.decisions, state.gift.drinks_each = state.worth[state.turned - 1], 1


@kernel
def step(state: State, action: int) -> None:
    table, quiz = state.table, state.quiz
    if action >= s.GIVE:
        give(table, state.gift, aimed_at(table, s.GIVE, action))
    elif action == s.LAY:
        lay(state)
    elif state.stage == s.DEALING:
        questions.answer_in_round(table, quiz, state.gift, action)
        put(state.players[table.mover].hand, quiz.turned[table.mover, quiz.question])
    elif state.stage == s.RIDING:
        if not bus.answer_on_bus(table, quiz, action):
            next_ride(state)
        return
    if state.gift.decisions:
        return
    if state.stage == s.CLIMBING:
        ask_from(state, places_from(table, table.first, table.mover) + (action == s.HOLD))
    elif not questions.next_in_round(table, quiz):
        start_climbing(state)


@kernel
def legal(state: State, mask: Mask) -> None:
    if state.gift.decisions:
        allow_others(state.table, s.GIVE, mask)
    elif state.stage == s.CLIMBING:
        mask[s.HOLD] = True
        mask[s.LAY] = state.players[state.table.mover].hand.by_rank[rank_turned(state)] > 0
    else:
        questions.allow_answers(state.quiz, mask)


@kernel
def _lay_again(state: State, player: Player, unseen: Hand) -> None:
    """The others saw the rank of each card laid, but not its suit."""
    player.laid.bits = 0
    for rank in range(RANKS):
        missing = player.laid.by_rank[rank]
        while missing:
            card = rank * SUITS + below(state.table.rng, SUITS)
            if holds(unseen, card):
                unseen.bits &= ~(1 << card)
                player.laid.bits |= 1 << card
                missing -= 1


@kernel
def resample(state: State, viewer: int) -> None:
    table, deck = state.table, state.quiz.deck
    if state.open_hands or state.stage == s.RIDING:
        forget_order(deck)
        return
    unseen = scratch(_HAND)
    for place in range(deck.left):
        unseen.bits |= 1 << widen(deck.cards[place])
    for place in range(1, table.players):
        player = state.players[seat_at(table, viewer, place)]
        unseen.bits |= player.hand.bits | player.laid.bits
    for place in range(1, table.players):
        _lay_again(state, state.players[seat_at(table, viewer, place)], unseen)
    clear(deck)
    add_hand(deck, unseen)
    for place in range(1, table.players):
        hand = state.players[seat_at(table, viewer, place)].hand
        cards = hand.cards
        empty(hand)
        for _ in range(cards):
            put(hand, draw(table, deck))


@kernel
def audit(state: State) -> None:
    assert state.stage == s.DEALING or state.worth_to_come == _worth_face_down(state)
    for rank in range(RANKS):
        laid = 0
        for seat in range(state.table.players):
            laid += state.players[seat].laid.by_rank[rank]
        assert laid == state.laid[rank]
    if state.stage == s.RIDING:
        questions.audit_count(state.quiz)
        return
    for seat in range(state.table.players):
        audit_hand(state.players[seat].hand)
        audit_hand(state.players[seat].laid)
    for card in range(CARDS):
        copies = copies_in(state.quiz.deck, card)
        for seat in range(state.table.players):
            copies += holds(state.players[seat].hand, card)
            copies += holds(state.players[seat].laid, card)
        for turned in range(state.turned):
            copies += state.pyramid[turned] == card
        assert copies == 1
