"""The state and rules of Blind Man's Bluff."""

from pubzoo.envs.core.cards import (
    RANK_COUNTS,
    RANKS,
    SUITS,
    Deck,
    draw,
    fresh_deck,
    rank_copies_in,
    rank_of,
    refill_by_rank,
    stack,
)
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.events import all_but, announce, event, only, tell
from pubzoo.envs.core.pointers import scratch
from pubzoo.envs.core.records import Bytes, Mask, Record, array
from pubzoo.envs.core.table import NOBODY, Table, left_of, seat_at
from pubzoo.envs.parts.drinks import drink

SEATS = 10
HIGHEST_BET = 24
CALL, FOLD, BET = range(3)  # BET + drinks - 1

HAND_STARTS = event("Hand {what}: {seat} opens")
WEARS = event("{seat} has a {what:rank}")


class Player(Record):
    rank: int
    matched: int  # the last bet that it made or called
    folded_at: int  # the bet that it folded to; 0 while still in
    # For the training log.
    faced: int
    calls: int
    folds: int
    called_showdowns: int
    right_calls: int
    bets: int  # raises
    big_bets: int  # raises, and openings above 1
    bluffs: int  # big bets made with worse than an even share of the risk


class State(Record):
    table: Table
    max_bet: int
    hands: int
    ranks: int
    folds_cost_matched: bool
    hands_played: int
    opener: int
    bet: int
    seats_in: int
    shown: bool  # the last hand is over, and every seat has seen its card
    bettors: Bytes = array(HIGHEST_BET)  # who made each bet, or NOBODY
    players: list[Player] = array(SEATS)
    deck: Deck


@kernel
def deal_hand(state: State) -> None:
    table = state.table
    table.mover = state.opener
    state.bet, state.seats_in = 0, table.players
    for level in range(state.max_bet):
        state.bettors[level] = NOBODY
    announce(table, HAND_STARTS, state.opener, state.hands_played + 1)
    for place in range(table.players):
        seat = seat_at(table, state.opener, place)
        player = state.players[seat]
        player.rank = rank_of(draw(table, state.deck))
        player.matched = player.folded_at = 0
        tell(table, all_but(seat), WEARS, seat, player.rank)


@kernel
def fold_cost(state: State, player: Player) -> int:
    return max(player.matched, 1) if state.folds_cost_matched else state.bet


@kernel
def lowest_in_view(state: State, viewer: int) -> int:
    lowest = state.ranks - 1
    for place in range(1, state.table.players):
        other = state.players[seat_at(state.table, viewer, place)]
        lowest = min(lowest, other.rank + RANKS * (other.folded_at > 0))
    return lowest


@kernel
def chance_lowest(state: State, viewer: int, lowest: int) -> float:
    """That the viewer's card is no higher than `lowest`, the lowest in its view."""
    losing = SUITS * (lowest + 1)
    for place in range(1, state.table.players):
        losing -= state.players[seat_at(state.table, viewer, place)].rank <= lowest
    return losing / (state.ranks * SUITS - state.table.players + 1)


@kernel
def tally_bet(state: State, bet: int) -> None:
    bettor = state.table.mover
    player = state.players[bettor]
    player.bets += state.bet > 0
    if bet > 1:
        player.big_bets += 1
        player.bluffs += chance_lowest(state, bettor, lowest_in_view(state, bettor)) * state.seats_in > 1


@kernel
def showdown(state: State) -> None:
    table, lowest = state.table, RANKS
    for seat in range(table.players):
        player = state.players[seat]
        tell(table, only(seat), WEARS, seat, player.rank)
        lowest = min(lowest, player.rank + RANKS * (player.folded_at > 0))
    for seat in range(table.players):
        player = state.players[seat]
        if state.seats_in > 1 and not player.folded_at:
            called = state.bettors[state.bet - 1] != seat
            player.called_showdowns += called
            player.right_calls += called & (player.rank > lowest)
            drink(table, seat, state.bet * (player.rank == lowest))


@kernel
def end_hand(state: State) -> None:
    showdown(state)
    if state.hands_played + 1 == state.hands:
        state.table.over = state.shown = True
        return
    state.hands_played += 1
    state.opener = left_of(state.table, state.opener)
    fresh_deck(state.deck, state.ranks * SUITS)
    deal_hand(state)


@kernel
def reset(state: State, stacked: Bytes) -> None:
    state.opener = state.table.first
    fresh_deck(state.deck, state.ranks * SUITS)
    stack(state.deck, stacked)
    deal_hand(state)


@kernel
def legal(state: State, mask: Mask) -> None:
    mask[CALL] = mask[FOLD] = state.bet > 0
    for level in range(state.max_bet):
        mask[BET + level] = level >= state.bet


@kernel
def step(state: State, action: int) -> None:
    table = state.table
    player = state.players[table.mover]
    player.faced += state.bet > 0
    if action == FOLD:
        player.folded_at = state.bet
        player.folds += 1
        state.seats_in -= 1
        drink(table, table.mover, fold_cost(state, player))
    elif action == CALL:
        player.matched = state.bet
        player.calls += 1
    else:
        tally_bet(state, action - BET + 1)
        player.matched = state.bet = action - BET + 1
        state.bettors[state.bet - 1] = table.mover
    table.mover = left_of(table, table.mover)
    while state.players[table.mover].folded_at:
        table.mover = left_of(table, table.mover)
    if state.players[table.mover].matched == state.bet:
        end_hand(state)


@kernel
def resample(state: State, viewer: int) -> None:
    unseen = scratch(RANK_COUNTS).by_rank
    for rank in range(state.ranks):
        unseen[rank] = SUITS
    for seat in range(state.table.players):
        unseen[state.players[seat].rank] -= seat != viewer or state.shown
        state.players[seat].bluffs = 0  # the count depends on the viewer's card
    refill_by_rank(state.deck, unseen)
    if not state.shown:
        state.players[viewer].rank = rank_of(draw(state.table, state.deck))


@kernel
def audit(state: State) -> None:
    for rank in range(RANKS):
        copies = rank_copies_in(state.deck, rank)
        for seat in range(state.table.players):
            copies += state.players[seat].rank == rank
        assert copies == SUITS * (rank < state.ranks)
