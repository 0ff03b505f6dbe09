"""Decks, and the 52 playing cards.

A deck is shuffled as it is drawn: each draw picks at random among the cards left. The order of the
cards to come is thus in no field, and cannot leak. Only cards stacked by `reset` have an order.
"""

from typing import Annotated

import numpy as np

from pubzoo.envs.core.compiled import kernel, widen
from pubzoo.envs.core.events import event, tell
from pubzoo.envs.core.pointers import scratch
from pubzoo.envs.core.records import Bytes, Ints, Record, array
from pubzoo.envs.core.rng import below
from pubzoo.envs.core.table import NOBODY, Table

RANK_NAMES = list("23456789TJQKA")
SUIT_NAMES = list("CDHS")
CARD_NAMES = [rank + suit for rank in RANK_NAMES for suit in SUIT_NAMES]
RANKS, SUITS, CARDS = len(RANK_NAMES), len(SUIT_NAMES), len(CARD_NAMES)
TWO, THREE, FOUR, FIVE, SIX, SEVEN, EIGHT, NINE, TEN, JACK, QUEEN, KING, ACE = range(RANKS)
CLUBS, DIAMONDS, HEARTS, SPADES = range(SUITS)
SUIT_BITS = 2  # a card's lowest bits are its suit
NO_CARD = -1
DECK_CAPACITY = 200

DEALT = event("{what:card}")
UNSEEN = 0  # the audience of DEALT: only `env.dealt()` reads it


class Deck(Record):
    left: int
    stacked: int  # this many, from the top, come in order
    cards: Bytes = array(DECK_CAPACITY)  # the top card is the last


class RankCounts(Record):
    by_rank: Ints = array(RANKS)


class _CardCounts(Record):
    by_card: Annotated[np.ndarray, np.uint8] = array(256)  # one for each value of a byte


RANK_COUNTS, _CARD_COUNTS = RankCounts.dtype, _CardCounts.dtype  # for `scratch`


@kernel
def rank_of(card: int) -> int:
    return card >> SUIT_BITS


@kernel
def suit_of(card: int) -> int:
    return card & (SUITS - 1)


@kernel
def card_of(rank: int, suit: int) -> int:
    return rank * SUITS + suit


@kernel
def clear(deck: Deck) -> None:
    for place in range(deck.left):
        deck.cards[place] = 0
    deck.left = deck.stacked = 0


@kernel
def add(deck: Deck, card: int, copies: int = 1) -> None:
    for _ in range(copies):
        deck.cards[deck.left] = card
        deck.left += 1


@kernel
def fresh_deck(deck: Deck, cards: int = CARDS) -> None:
    """Start again with the lowest so many playing cards."""
    for card in range(cards):
        deck.cards[card] = card
    deck.left, deck.stacked = cards, 0


@kernel
def refill_by_rank(deck: Deck, copies: Ints) -> None:
    """Make the deck hold so many of each rank, for games in which no seat sees a suit."""
    clear(deck)
    left = 0
    for rank in range(len(copies)):
        for suit in range(max(copies[rank], SUITS)):  # a steady count, which the processor foresees
            deck.cards[left + suit] = card_of(rank, suit) * (suit < copies[rank])
        left += max(copies[rank], 0)
    deck.left = left


@kernel
def forget_order(deck: Deck) -> None:
    """Sort the deck, so that it says which cards are left and nothing else."""
    deck.stacked = 0
    copies, card = scratch(_CARD_COUNTS).by_card, widen(deck.cards[0])
    for place in range(deck.left):
        copies[deck.cards[place]] += 1
        card = min(card, deck.cards[place])
    place, left = 0, deck.left
    while place < left:
        deck.cards[place] = card  # written over if there is no such card, which spares a branch
        for later in range(1, copies[card]):
            deck.cards[place + later] = card
        place, card = place + widen(copies[card]), card + 1


@kernel
def stack(deck: Deck, cards: Bytes) -> None:
    """Put on top, in order, those of `cards` that this deck holds. The rest keep their order."""
    for card in cards:
        top = deck.left - deck.stacked - 1
        found = top
        while found >= 0 and deck.cards[found] != card:
            found -= 1
        if found >= 0:
            for place in range(found, top):
                deck.cards[place] = deck.cards[place + 1]
            deck.cards[top] = card
            deck.stacked += 1


@kernel
def draw(table: Table, deck: Deck) -> int:
    place = below(table.rng, deck.left)  # also for a stacked card, so that stacking moves no other luck
    deck.left -= 1
    if deck.stacked:
        deck.stacked -= 1
        place = deck.left
    card = deck.cards[place]
    deck.cards[place] = deck.cards[deck.left]
    deck.cards[deck.left] = 0
    tell(table, UNSEEN, DEALT, NOBODY, card)
    return widen(card)


@kernel
def pick_rank(table: Table, by_rank: np.ndarray, cards: int) -> int:
    """The rank of a random one of `cards` cards, given how many there are of each rank."""
    place, rank = below(table.rng, cards), 0
    for lower in range(RANKS - 1):
        place -= by_rank[lower]
        rank += place >= 0
    return rank


@kernel
def copies_in(deck: Deck, card: int) -> int:
    copies = 0
    for place in range(deck.left):
        copies += deck.cards[place] == card
    return copies


@kernel
def rank_copies_in(deck: Deck, rank: int) -> int:
    copies = 0
    for place in range(deck.left):
        copies += rank_of(deck.cards[place]) == rank
    return copies
