"""A set of playing cards, which keeps no trace of the order they came in."""

from pubzoo.envs.core.cards import CARDS, RANKS, SUITS, card_of, rank_of
from pubzoo.envs.core.compiled import kernel, widen
from pubzoo.envs.core.records import Bits, Bytes, Record, array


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
    card = widen(card_of(rank, 0))
    while not holds(hand, card):
        card += 1
    hand.bits &= ~(1 << card)
    hand.cards -= 1
    hand.by_rank[rank] -= 1
    return card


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
