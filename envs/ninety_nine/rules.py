"""The rules of Ninety-Nine."""

import numpy as np

from pubzoo.envs.core import vectors
from pubzoo.envs.core.cards import (
    CARDS,
    FOUR,
    KING,
    RANKS,
    SUITS,
    TEN,
    copies_in,
    draw,
    fresh_deck,
    rank_copies_in,
    rank_of,
    stack,
)
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.events import announce, only, tell
from pubzoo.envs.core.records import Bytes, Mask
from pubzoo.envs.core.table import NOBODY, left_of, seat_at
from pubzoo.envs.core.vectors import least, store, vector
from pubzoo.envs.ninety_nine import state as s
from pubzoo.envs.ninety_nine.hidden import is_blocked
from pubzoo.envs.ninety_nine.hidden import resample as resample
from pubzoo.envs.ninety_nine.state import State
from pubzoo.envs.parts.drinks import aimed_at, allow_others, drink, social
from pubzoo.envs.parts.hands import add_hand, audit_hand, empty, holds, put, take_rank

VALUES = np.array(s.VALUES)


@kernel
def total_after(total: int, rank: int) -> int:
    subtracts = (rank == TEN) & (total >= s.TENS_SUBTRACT_FROM)
    return total - VALUES[rank] if subtracts else total + VALUES[rank]


# [total, rank]: 1 if that card may be played.
FITS = np.array(
    [[total_after(total, rank) <= s.LIMIT for rank in range(RANKS)] for total in range(s.LIMIT + 1)], np.int8
)


@kernel
def social_drinks(total: int) -> int:
    return 2 if total in s.DOUBLE_SOCIALS else int(total % 10 == 9)


@kernel
def remake_draw_pile(state: State) -> None:
    add_hand(state.deck, state.played)
    for rank in range(RANKS):
        state.shuffled_in[rank] = state.played.by_rank[rank]
        for seat in range(state.table.players):
            state.players[seat].drawn[rank] = 0
    for seat in range(state.table.players):
        state.players[seat].draws = 0
    empty(state.played)
    announce(state.table, s.RESHUFFLED, NOBODY)


@kernel
def draw_card(state: State, seat: int) -> None:
    if state.deck.left == 0:
        remake_draw_pile(state)
    card = draw(state.table, state.deck)
    put(state.players[seat].hand, card)
    state.players[seat].draws += 1
    state.players[seat].drawn[rank_of(card)] += 1
    tell(state.table, only(seat), s.DRAWS, seat, rank_of(card))


@kernel
def discard_and_draw(state: State, rank: int) -> None:
    player = state.players[state.table.mover]
    put(state.played, take_rank(player.hand, rank))
    player.blocked_cards -= (player.blocked_cards > 0) & is_blocked(player, rank)
    draw_card(state, state.table.mover)


@kernel
def show_no_play(state: State, stuck: bool) -> None:
    player = state.players[state.table.mover]
    player.blocked_ranks, player.blocked_cards = 0, s.HAND_SIZE
    for rank in range(RANKS):
        if not FITS[state.total, rank] and not (stuck and rank == FOUR):
            player.blocked_ranks |= 1 << rank


@kernel
def owe(state: State, seat: int) -> None:
    state.owing, state.table.mover = True, seat
    announce(state.table, s.OWES, seat)


@kernel
def play(state: State, rank: int) -> None:
    table = state.table
    state.total = total_after(state.total, rank)
    announce(table, s.TOTAL, NOBODY, 0, state.total)
    discard_and_draw(state, rank)
    if social_drinks(state.total):
        social(table, social_drinks(state.total))
    state.ender, table.mover = table.mover, left_of(table, table.mover)
    if state.total == s.LIMIT:
        owe(state, table.mover)


@kernel
def end_pile(state: State) -> None:
    state.owing, state.total = False, 0
    state.piles_left -= 1
    state.table.over = state.piles_left == 0
    state.table.mover = left_of(state.table, state.ender)


@kernel
def step(state: State, action: int) -> None:
    table = state.table
    if action < s.SKIP:
        play(state, action - s.PLAY)
    elif action == s.SKIP:
        if not state.free_skip:
            show_no_play(state, action == s.STUCK)
        discard_and_draw(state, FOUR)
        table.mover = left_of(table, table.mover)
    elif action == s.STUCK:
        show_no_play(state, action == s.STUCK)
        state.ender = table.mover
        owe(state, table.mover)
    elif action == s.DRINK:
        drink(table, table.mover, state.beer)
        end_pile(state)
    else:
        discard_and_draw(state, KING)
        if action == s.KING_NOBODY:
            end_pile(state)
        else:
            owe(state, aimed_at(table, s.KING_AT, action))


@kernel
def legal(state: State, mask: Mask) -> None:
    hand = state.players[state.table.mover].hand
    if state.owing:
        mask[s.DRINK] = True
        if hand.by_rank[KING]:
            mask[s.KING_NOBODY] = True
            allow_others(state.table, s.KING_AT, mask)
        return
    plays = least(vector(hand.by_rank, RANKS), vector(FITS[state.total], RANKS))
    store(plays, mask[s.PLAY :])
    no_play = vectors.total(plays) == 0
    mask[s.SKIP] = skips = (hand.by_rank[FOUR] > 0) & (state.free_skip | no_play)
    mask[s.STUCK] = no_play and not skips


@kernel
def reset(state: State, stacked: Bytes) -> None:
    table = state.table
    fresh_deck(state.deck)
    stack(state.deck, stacked)
    for rank in range(RANKS):
        state.shuffled_in[rank] = SUITS
    for _ in range(s.HAND_SIZE):
        for place in range(table.players):
            draw_card(state, seat_at(table, table.first, place))
    card = draw(table, state.deck)
    put(state.played, card)
    state.total = VALUES[rank_of(card)]
    announce(table, s.OPENS, NOBODY, rank_of(card), state.total)


@kernel
def audit(state: State) -> None:
    audit_hand(state.played)
    for card in range(CARDS):
        copies = copies_in(state.deck, card) + holds(state.played, card)
        for seat in range(state.table.players):
            copies += holds(state.players[seat].hand, card)
        assert copies == 1
    for seat in range(state.table.players):
        player, blocked = state.players[seat], 0
        audit_hand(player.hand)
        for rank in range(RANKS):
            blocked += player.hand.by_rank[rank] * is_blocked(player, rank)
            assert rank_copies_in(state.deck, rank) <= state.shuffled_in[rank] - player.drawn[rank]
        assert player.hand.cards == s.HAND_SIZE and blocked >= player.blocked_cards
    assert 0 <= state.total <= s.LIMIT
