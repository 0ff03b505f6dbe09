"""The rules of Bullshit."""

import numpy as np

from pubzoo.envs.bullshit import state as s
from pubzoo.envs.bullshit.memory import pile_by_rank, remember_claim, remember_pickup
from pubzoo.envs.bullshit.memory import resample as resample
from pubzoo.envs.bullshit.state import State, is_lie
from pubzoo.envs.bullshit.statistics import audit_rates, count_answer, count_claim
from pubzoo.envs.core.cards import CARDS, RANKS, SUITS, draw, fresh_deck, rank_of, stack
from pubzoo.envs.core.compiled import kernel, widen
from pubzoo.envs.core.events import announce, only, tell
from pubzoo.envs.core.records import Bytes, Longs, Mask
from pubzoo.envs.core.table import left_of
from pubzoo.envs.core.vectors import Vector, least, reordered, store, vector

# For each rank, all the ranks from it upwards and round again.
RANKS_FROM = np.array([np.roll(range(RANKS), -rank) for rank in range(RANKS)], np.uint8)


@kernel
def rank_above_due(state: State, ranks: int) -> int:
    return widen(RANKS_FROM[state.due, ranks])


@kernel
def from_due(state: State, by_rank: Bytes) -> Vector:
    return reordered(by_rank, RANKS_FROM[state.due], RANKS)


@kernel
def next_in(state: State, seat: int) -> int:
    following = left_of(state.table, seat)
    while state.players[following].place:
        following = left_of(state.table, following)
    return following


@kernel
def clear(by_rank: Bytes) -> None:
    for rank in range(RANKS):
        by_rank[rank] = 0


@kernel
def take(state: State, seat: int, rank: int, cards: int) -> None:
    state.players[seat].hand[rank] += cards
    state.players[seat].cards += cards
    state.table.scores[seat] -= cards


@kernel
def lay(state: State, rank: int) -> None:
    player = state.players[state.layer]
    take(state, state.layer, rank, -1)
    player.laid[rank] += 1
    player.in_pile += 1
    state.play[rank] += 1
    state.play_size += 1
    state.pile_size += 1


@kernel
def claim(state: State) -> None:
    count_claim(state)
    announce(state.table, s.CLAIMS, state.layer, state.due, state.play_size)
    state.phase = s.ASKING
    state.table.mover = next_in(state, state.layer)


@kernel
def tell_found(state: State, loser: int, rank: int) -> None:
    cards = 0
    for seat in range(state.table.players):
        cards += state.players[seat].laid[rank]
    if cards:
        tell(state.table, only(loser), s.FINDS, loser, rank, cards)


@kernel
def pick_up(state: State, loser: int) -> None:
    table, taker, pile = state.table, state.players[loser], pile_by_rank(state)
    announce(table, s.PICKS_UP, loser, 0, state.pile_size)
    for rank in range(RANKS if table.log else 0):
        tell_found(state, loser, rank)
    table.drinks[loser] += 1
    remember_pickup(state, loser, pile)
    store(vector(taker.hand, RANKS) + pile, taker.hand)
    taker.cards += state.pile_size
    table.scores[loser] -= state.pile_size
    clear(state.claimed)
    for seat in range(table.players):
        clear(state.players[seat].laid)
        state.players[seat].in_pile = 0
    state.pile_size = 0


@kernel
def call(state: State) -> None:
    for rank in range(RANKS if state.table.log else 0):
        if state.play[rank]:
            announce(state.table, s.TURNED_UP, state.layer, rank, state.play[rank])
    pick_up(state, state.layer if is_lie(state) else state.table.mover)


@kernel
def end_play(state: State) -> None:
    table, layer = state.table, state.players[state.layer]
    if layer.cards == 0:
        state.seats_in -= 1
        layer.place = table.players - state.seats_in
        announce(table, s.IS_OUT, state.layer)
        table.over = not state.play_on or state.seats_in == s.LAST_TWO
    clear(state.play)
    state.play_size = 0
    state.phase = s.LAYING
    state.due = rank_above_due(state, 1)
    table.mover = state.layer = next_in(state, state.layer)


@kernel
def answer(state: State, calls: bool) -> None:
    table = state.table
    count_answer(state, calls)
    if calls:
        call(state)
    elif next_in(state, table.mover) == state.layer:
        state.claimed[state.due] += state.play_size
        remember_claim(state)
    else:
        table.mover = next_in(state, table.mover)
        return
    end_play(state)


@kernel
def reset(state: State, stacked: Bytes) -> None:
    table = state.table
    fresh_deck(state.deck)
    stack(state.deck, stacked)
    seat = state.layer = table.first
    state.seats_in = table.players
    for _ in range(CARDS):
        rank = rank_of(draw(table, state.deck))
        take(state, seat, rank, 1)
        tell(table, only(seat), s.DEALT_TO, seat, rank)
        seat = left_of(table, seat)


@kernel
def legal(state: State, mask: Mask) -> None:
    if state.phase == s.ASKING:
        mask[s.CALL] = mask[s.PASS] = True
        return
    store(least(from_due(state, state.players[state.layer].hand), 1), mask[s.LAY :])
    mask[s.DONE] = state.play_size > 0


@kernel
def step(state: State, action: int) -> None:
    if state.phase == s.ASKING:
        answer(state, action == s.CALL)
        return
    if action != s.DONE:
        lay(state, rank_above_due(state, action - s.LAY))
    if action == s.DONE or state.play_size == s.MOST_LAID or state.players[state.layer].cards == 0:
        claim(state)


@kernel
def standing(state: State, standings: Longs) -> None:
    """Those out stand in the order they went; the rest by fewest cards, but the last two share."""
    last_two = state.play_on and state.seats_in == s.LAST_TWO
    for seat in range(state.table.players):
        player = state.players[seat]
        if player.place:
            standings[seat] = s.SEATS + 1 - player.place
        elif last_two:
            standings[seat] = 0


@kernel
def audit(state: State) -> None:
    players, in_pile = state.table.players, 0
    for rank in range(RANKS):
        copies = 0
        for seat in range(players):
            player = state.players[seat]
            assert player.hand[rank] >= 0 and player.laid[rank] >= 0
            copies += player.hand[rank] + player.laid[rank]
            for viewer in range(players):
                certain = state.memories[viewer].certain[seat, rank]
                assert certain <= player.hand[rank] + player.laid[rank]
                assert viewer == seat or certain >= state.memories[s.PUBLIC].certain[seat, rank]
        assert copies == SUITS and state.play[rank] <= state.players[state.layer].laid[rank]
    for seat in range(players):
        player, cards, laid = state.players[seat], 0, 0
        for rank in range(RANKS):
            cards += player.hand[rank]
            laid += player.laid[rank]
        assert cards == player.cards == -state.table.scores[seat] and laid == player.in_pile
        audit_rates(player)
        in_pile += laid
    assert in_pile == state.pile_size
