"""The state, cards, actions and events of 4 Pints."""

from typing import Annotated

import numpy as np

from pubzoo.envs.core.cards import Deck
from pubzoo.envs.core.events import event
from pubzoo.envs.core.records import Ints, Record, array, derived
from pubzoo.envs.core.table import Table

SEATS = 4
MAX_COINS = 6
MAX_BEERS = 8
BAR_SIZE = 4
SET_ASIDE = (0, 0, 6, 3, 0)  # by the number of players
SPILLED_POINTS = 1
LOSES_COIN, SPILLS_PINT, LOSES_ALL = 1, 2, 3  # by the Drunk cards held

# Cards. The coins come first, from the lowest value up; the beers come last.
ONE_POUND = 0
DRUNK, ELBOWING, SLIP, HAPPY_HOUR, FIRST_BEER = range(MAX_COINS, MAX_COINS + 5)
PURCHASE_KINDS = FIRST_BEER

PHASES = 6
CHOOSING, SETTLING, DROPPING_COIN, STUMBLING, SLIPPING, ELBOWING_PINT = range(PHASES)

# Actions. Each beer has a block of its own at the end, so a short card list has fewer actions.
DRAW, PASS, KEEP_NOTHING, KEEP = range(4)  # + coin
DISCARD = KEEP + MAX_COINS  # + coin
REMOVE_SPILLED = DISCARD + MAX_COINS  # + place
BUY = REMOVE_SPILLED + SEATS  # + beer * BEER_ACTIONS
SPILL = BUY + 1  # + beer * BEER_ACTIONS + place
BEER_ACTIONS = 1 + SEATS

ROUND_STARTS = event("Round {what}: {seat} holds the Keg")
TO_BAR = event("{what:card} comes to the Bar")
SOBERS = event("{seat} discards a Drunk card")
HAPPY_HOUR_ENDS = event("{seat} discards Happy Hour")
RESHUFFLED = event("The Purchase deck is remade from its discards")
REVEALS = event("{seat} reveals {what:card}")
BUSTS = event("{seat} holds three Drunk cards and loses all its money")

Counts = Annotated[np.ndarray, np.uint8]  # of cards, of which a deck holds at most 200


class Player(Record):
    saved: int  # a coin, or NO_CARD
    saved_money: int = derived()  # its value
    drunk: int
    happy_hours: int
    spilled: int
    round_score: int
    best_round: int  # among the finished ones
    upright: Ints = array(MAX_BEERS)


class CardList(Record):
    beers: int
    coins: int
    value: Ints = array(MAX_COINS)
    price: Ints = array(MAX_BEERS)
    points: Ints = array(MAX_BEERS)
    copies: Ints = array(FIRST_BEER + MAX_BEERS)


class State(Record):
    table: Table
    slip_spills: bool
    phase: int
    rounds_played: int
    keg: int
    owed: int  # the price of the pint just bought
    happy_hours: int
    beers_to_draw: int
    beers_spilled: int  # this round, the removed ones included
    centre_money: int = derived()
    upright: Counts = derived(MAX_BEERS, SEATS)  # the players' pints again, a row for each beer
    cards: CardList
    bar: Ints = array(MAX_BEERS)
    unseen_beers: Ints = array(MAX_BEERS)
    centre: Ints = array(PURCHASE_KINDS)
    in_deck: Ints = array(PURCHASE_KINDS)
    discards: Ints = array(PURCHASE_KINDS)
    players: list[Player] = array(SEATS)
    purchase_deck: Deck
    beer_deck: Deck  # the cards set aside are those never drawn from it
