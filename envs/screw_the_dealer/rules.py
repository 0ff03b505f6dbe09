"""The state and rules of Screw the Dealer."""

from pubzoo.envs.core.cards import (
    ACE,
    NO_CARD,
    RANKS,
    SUITS,
    TEN,
    TWO,
    Deck,
    add,
    draw,
    forget_order,
    fresh_deck,
    rank_copies_in,
    rank_of,
    stack,
)
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.events import announce, event, only, tell
from pubzoo.envs.core.records import Bytes, Ints, Mask, Record, array
from pubzoo.envs.core.rng import happens
from pubzoo.envs.core.table import NOBODY, Table, left_of
from pubzoo.envs.parts.drinks import drink, social

SEATS = 10
RIGHT_AT_ONCE, RIGHT_AT_SECOND = 4, 2  # the dealer's drinks
WINS_TO_PASS = 3
DEALER_AND_GUESSER = 2

PHASES = 3
FIRST_GUESS, SECOND_GUESS, SNEAKING = range(PHASES)

GUESS = 0  # + rank
SNEAK, STAY = range(RANKS, RANKS + 2)

LOOKS = event("{seat} looks at the top card: {what:card}")
IS_TOLD = event("{seat} is told the card: {what:card}")
SAYS_HIGHER = event("{seat} says higher")
SAYS_LOWER = event("{seat} says lower")
FACE_UP = event("The card is {what:card}")
CLOSED_OUT = event("The {what:rank}s are closed out")
DEALS = event("{seat} now deals")
NOTICED = event("{seat} is noticed, and keeps the deck")


class State(Record):
    table: Table
    social: bool
    cheating: bool
    closed_out_drinks: int
    sneak_drinks: int
    inattention: float
    phase: int
    dealer: int
    guesser: int
    wins_running: int
    card: int  # in the dealer's hand, or NO_CARD
    told: bool
    lowest: int  # the ranks that the hint allows
    highest: int
    unturned: Ints = array(RANKS)
    deck: Deck


@kernel
def difference(guess: int, rank: int) -> int:
    """Jacks and above all count as ten."""
    return abs(min(guess, TEN) - min(rank, TEN))


@kernel
def knows_card(state: State, seat: int) -> bool:
    return state.card != NO_CARD and (seat == state.dealer or (state.told and seat == state.guesser))


@kernel
def guesser_is_told(state: State) -> bool:
    """It takes another guesser to tell it. The number is drawn at any table, so that the cards to come are the same."""
    unnoticed = happens(state.table.rng, state.inattention)
    return unnoticed and state.table.players > DEALER_AND_GUESSER


@kernel
def take_card(state: State) -> None:
    table = state.table
    state.card = draw(table, state.deck)
    state.told = guesser_is_told(state)
    state.phase, table.mover = FIRST_GUESS, state.guesser
    tell(table, only(state.dealer), LOOKS, state.dealer, state.card)
    if state.told:
        tell(table, only(state.guesser), IS_TOLD, state.guesser, state.card)


@kernel
def pass_deck(state: State) -> None:
    state.dealer = left_of(state.table, state.dealer)
    state.guesser = left_of(state.table, state.dealer)
    state.wins_running = 0
    announce(state.table, DEALS, state.dealer)


@kernel
def turn_card(state: State) -> None:
    table, rank = state.table, rank_of(state.card)
    state.unturned[rank] -= 1
    state.card, state.told, state.lowest, state.highest = NO_CARD, False, TWO, ACE
    if state.unturned[rank] == 0:
        announce(table, CLOSED_OUT, NOBODY, rank)
        if state.social:
            social(table, 1)


@kernel
def next_card(state: State) -> None:
    table = state.table
    if state.deck.left == 0:
        table.over = True
        return
    state.guesser = left_of(table, state.guesser)
    if state.guesser == state.dealer:
        state.guesser = left_of(table, state.dealer)
    if state.wins_running == WINS_TO_PASS:
        pass_deck(state)
    if state.cheating:
        state.phase, table.mover = SNEAKING, state.dealer
    else:
        take_card(state)


@kernel
def hint(state: State, guessed: int) -> None:
    higher = rank_of(state.card) > guessed
    state.lowest, state.highest = guessed + 1 if higher else TWO, ACE if higher else guessed - 1
    state.phase = SECOND_GUESS
    announce(state.table, SAYS_HIGHER if higher else SAYS_LOWER, state.dealer)


@kernel
def guess(state: State, guessed: int) -> None:
    table, rank = state.table, rank_of(state.card)
    if state.unturned[guessed] == 0:
        drink(table, state.guesser, state.closed_out_drinks)
    if guessed != rank and state.phase == FIRST_GUESS:
        hint(state, guessed)
        return
    announce(table, FACE_UP, NOBODY, state.card)
    if guessed == rank:
        drink(table, state.dealer, RIGHT_AT_ONCE if state.phase == FIRST_GUESS else RIGHT_AT_SECOND)
        state.wins_running = 0
    else:
        drink(table, state.guesser, difference(guessed, rank))
        state.wins_running += 1
    turn_card(state)
    next_card(state)


@kernel
def sneak(state: State) -> None:
    if happens(state.table.rng, state.inattention):
        pass_deck(state)
    else:
        announce(state.table, NOTICED, state.dealer)
        drink(state.table, state.dealer, state.sneak_drinks)


@kernel
def reset(state: State, stacked: Bytes) -> None:
    fresh_deck(state.deck)
    stack(state.deck, stacked)
    for rank in range(RANKS):
        state.unturned[rank] = SUITS
    state.dealer, state.guesser = state.table.first, left_of(state.table, state.table.first)
    state.lowest, state.highest = TWO, ACE
    take_card(state)


@kernel
def legal(state: State, mask: Mask) -> None:
    mask[SNEAK] = mask[STAY] = state.phase == SNEAKING
    for rank in range(RANKS):
        mask[GUESS + rank] = state.phase != SNEAKING


@kernel
def step(state: State, action: int) -> None:
    if state.phase != SNEAKING:
        guess(state, action - GUESS)
        return
    if action == SNEAK:
        sneak(state)
    take_card(state)


@kernel
def resample(state: State, viewer: int) -> None:
    in_hand, known = state.card != NO_CARD, knows_card(state, viewer)
    if in_hand and not known:
        add(state.deck, state.card)
    forget_order(state.deck)
    while in_hand and not known:
        state.card = draw(state.table, state.deck)
        if state.lowest <= rank_of(state.card) <= state.highest:
            break
        add(state.deck, state.card)
    if in_hand and viewer != state.guesser:
        state.told = guesser_is_told(state)


@kernel
def audit(state: State) -> None:
    for rank in range(RANKS):
        in_hand = state.card != NO_CARD and rank_of(state.card) == rank
        assert rank_copies_in(state.deck, rank) + in_hand == state.unturned[rank]
        assert not in_hand or state.lowest <= rank <= state.highest
