"""Dealing the hands of Ninety-Nine again, in keeping with the reshuffles and with who had no play."""

from pubzoo.envs.core.cards import RANKS, SUITS, add, card_of, clear
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.pointers import scratch
from pubzoo.envs.core.records import Bytes, Doubles, Record, array
from pubzoo.envs.core.rng import below, weighted
from pubzoo.envs.core.table import seat_at
from pubzoo.envs.ninety_nine.state import HAND_SIZE, SEATS, Player, State
from pubzoo.envs.parts.hands import Hand, put

URGENCY = 50  # how much a card that must be in some hand is preferred


class _Dealing(Record):
    unseen: Bytes = array(RANKS)
    must_be_held: Bytes = array(RANKS)  # more than can be in the draw pile
    weights: Doubles = array(RANKS)
    hands: Bytes = array(SEATS, HAND_SIZE)
    suits_used: Bytes = array(RANKS)


_DEALING = _Dealing.dtype


@kernel
def is_blocked(player: Player, rank: int) -> bool:
    return (player.blocked_ranks >> rank) & 1 == 1


@kernel
def _deal_one(state: State, dealing: _Dealing, seat: int, slot: int, urgency: int) -> bool:
    player, total = state.players[seat], 0.0
    for rank in range(RANKS):
        allowed = slot >= player.blocked_cards or is_blocked(player, rank)
        dealing.weights[rank] = allowed * (dealing.unseen[rank] + urgency * max(dealing.must_be_held[rank], 0.0))
        total += dealing.weights[rank]
    if total:
        rank = dealing.hands[seat, slot] = weighted(state.table.rng, dealing.weights)
        dealing.unseen[rank] -= 1
        dealing.must_be_held[rank] -= 1
    return total > 0


@kernel
def _try_deal(state: State, viewer: int, dealing: _Dealing) -> bool:
    """Blocked cards first, since they have fewest choices. The true deal shows that some try can succeed."""
    table, own = state.table, state.players[viewer]
    for rank in range(RANKS):
        dealing.unseen[rank] = SUITS - own.hand.by_rank[rank] - state.played.by_rank[rank]
        dealing.must_be_held[rank] = dealing.unseen[rank] - (state.shuffled_in[rank] - own.drawn[rank])
    start = below(table.rng, table.players)
    for blocked in (True, False):
        for slot in range(HAND_SIZE):
            for place in range(table.players):
                seat = seat_at(table, start, place)
                due = seat != viewer and (slot < state.players[seat].blocked_cards) == blocked
                if due and not _deal_one(state, dealing, seat, slot, URGENCY):
                    return False
    for rank in range(RANKS):
        if dealing.must_be_held[rank] > 0:
            return False
    return True


@kernel
def _next_card(dealing: _Dealing, rank: int) -> int:
    dealing.suits_used[rank] += 1
    return card_of(rank, dealing.suits_used[rank] - 1)


@kernel
def _give_suits(dealing: _Dealing, hand: Hand) -> None:
    """No seat sees a suit, so they are handed out in order."""
    hand.bits = 0
    for rank in range(RANKS):
        for _ in range(hand.by_rank[rank]):
            hand.bits |= 1 << _next_card(dealing, rank)


@kernel
def resample(state: State, viewer: int) -> None:
    dealing = scratch(_DEALING)
    while not _try_deal(state, viewer, dealing):
        pass
    _give_suits(dealing, state.played)
    _give_suits(dealing, state.players[viewer].hand)
    for place in range(1, state.table.players):
        seat = seat_at(state.table, viewer, place)
        player = state.players[seat]
        player.hand.bits = player.hand.cards = 0
        for rank in range(RANKS):
            player.hand.by_rank[rank] = player.drawn[rank] = 0
        for slot in range(HAND_SIZE):
            put(player.hand, _next_card(dealing, dealing.hands[seat, slot]))
    clear(state.deck)
    for rank in range(RANKS):
        for _ in range(dealing.unseen[rank]):
            add(state.deck, _next_card(dealing, rank))
