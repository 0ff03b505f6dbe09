"""The state, actions, events and options of Ninety-Nine."""

from pydantic import Field

from pubzoo.envs.core.cards import RANKS, Deck
from pubzoo.envs.core.events import event
from pubzoo.envs.core.options import Beer, Options, seats
from pubzoo.envs.core.records import Bits, Bytes, Record, array
from pubzoo.envs.core.table import Table
from pubzoo.envs.parts.hands import Hand

SEATS = 10
HAND_SIZE = 4
LIMIT = 99
TENS_SUBTRACT_FROM = 90
DOUBLE_SOCIALS = (69, 71)
VALUES = (2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10, 1)  # by rank

PLAY = 0  # + rank
SKIP, STUCK, DRINK, KING_NOBODY, KING_AT = range(RANKS, RANKS + 5)  # KING_AT + place - 1

DRAWS = event("{seat} draws a {what:rank}")
OPENS = event("A {what:rank} is turned up: the total is {amount}")
TOTAL = event("The total is {amount}")
RESHUFFLED = event("The draw pile is remade from the played cards")
OWES = event("{seat} owes a beer")


class Player(Record):
    hand: Hand
    # When a seat skips from need or is stuck, all learn that its hand had no play.
    blocked_ranks: Bits  # a bit a rank
    blocked_cards: int  # at least this many cards of those ranks are still in the hand
    draws: int  # since the draw pile was last made
    drawn: Bytes = array(RANKS)  # the same, by rank


class State(Record):
    table: Table
    beer: int
    free_skip: bool
    piles_left: int
    total: int
    owing: bool
    ender: int  # who made 99 or was stuck
    played: Hand
    shuffled_in: Bytes = array(RANKS)  # what the draw pile was last made from
    players: list[Player] = array(SEATS)
    deck: Deck


class NinetyNineOptions(Options):
    players: int = seats(4, SEATS)
    piles: int = Field(3, ge=1, le=1000, description="How many times the total reaches 99 or a seat is stuck")
    free_skip: bool = Field(False, description="A Four may skip at any time, not only when there is no play")
    beer: Beer = 10


def configure(state: State, options: NinetyNineOptions) -> None:
    state.piles_left, state.free_skip, state.beer = options.piles, options.free_skip, options.beer
