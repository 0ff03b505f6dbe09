"""A set of playing cards, which keeps no trace of the order they came in."""

import numpy as np

from pubzoo.envs.core.cards import CARDS, CLUBS, RANKS, SUITS, Deck, card_of, rank_of
from pubzoo.envs.core.compiled import kernel, widen
from pubzoo.envs.core.records import Bits, Bytes, Record, array

ALL_SUITS = (1 << SUITS) - 1
LOWEST_SUIT = np.array([(suits & -suits).bit_length() - 1 for suits in range(ALL_SUITS + 1)], np.int8)  # of a set


class Hand(Record):
    bits: Bits
    cards: int
    by_rank: Bytes = array(RANKS)


@kernel
def holds(hand: Hand, card: int) -> bool:
    return (hand.bits >> card) & 1 == 1


@kernel
def put(hand: Hand, card: int) -> None:
    hand.bits |= 1 << widen(card)
    hand.cards += 1
    hand.by_rank[rank_of(card)] += 1


@kernel
def take_rank(hand: Hand, rank: int) -> int:
    """Take out a card of a rank that the hand holds."""
    clubs = widen(card_of(rank, CLUBS))
    card = clubs + LOWEST_SUIT[(hand.bits >> clubs) & ALL_SUITS]
    hand.bits &= ~(1 << card)
    hand.cards -= 1
    hand.by_rank[rank] -= 1
    return card


@kernel
def add_hand(deck: Deck, hand: Hand) -> None:
    """Add a hand's cards to a deck, the lowest first."""
    left = deck.left
    for card in range(CARDS):
        deck.cards[left] = card * holds(hand, card)  # with no branch; the places above the top hold 0
        left += holds(hand, card)
    deck.left = left


@kernel
def empty(hand: Hand) -> None:
    hand.bits = hand.cards = 0
    for rank in range(RANKS):
        hand.by_rank[rank] = 0


@kernel
def audit_hand(hand: Hand) -> None:
    cards = 0
    for rank in range(RANKS):
        copies = 0
        for suit in range(SUITS):
            copies += holds(hand, card_of(rank, suit))
        assert copies == hand.by_rank[rank]
        cards += copies
    assert cards == hand.cards


def cards_in(hand: Hand) -> list[int]:
    return [card for card in range(CARDS) if holds(hand, card)]
