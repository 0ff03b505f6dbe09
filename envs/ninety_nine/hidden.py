"""Dealing the hands of Ninety-Nine again, in keeping with the reshuffles and with who had no play."""

from pubzoo.envs.core.cards import RANKS, SUITS, card_of, clear, pick_rank
from pubzoo.envs.core.compiled import kernel, widen
from pubzoo.envs.core.pointers import scratch
from pubzoo.envs.core.records import Bytes, Ints, Record, array
from pubzoo.envs.core.rng import below
from pubzoo.envs.core.table import seat_at
from pubzoo.envs.core.vectors import greatest, least, store, total, vector
from pubzoo.envs.ninety_nine.state import HAND_SIZE, SEATS, Player, State
from pubzoo.envs.parts.hands import Hand, add_hand, put

BLOCKED_SLOT, OLD_SLOT, FREE_SLOT = range(3)
STRICT_TRIES = 200  # strict dealing supposes that the blocked cards are the oldest, which can be false
URGENCY = 50  # how much a card that must be in some hand is preferred


class _Dealing(Record):
    unseen: Bytes = array(RANKS)
    must_be_held: Bytes = array(RANKS)  # more than can be in the draw pile
    kept_out: Bytes = array(RANKS)  # of the last reshuffle, and so in some hand then
    weights: Ints = array(RANKS)
    hands: Bytes = array(SEATS, HAND_SIZE)
    suits_used: Bytes = array(RANKS)


_DEALING, _HAND = _Dealing.dtype, Hand.dtype


@kernel
def is_blocked(player: Player, rank: int) -> bool:
    return (player.blocked_ranks >> rank) & 1 == 1


@kernel
def _limits(player: Player, slot: int) -> int:
    return BLOCKED_SLOT if slot < player.blocked_cards else OLD_SLOT if slot < HAND_SIZE - player.draws else FREE_SLOT


@kernel
def _deal_one(state: State, dealing: _Dealing, seat: int, slot: int, strict: bool) -> bool:
    player = state.players[seat]
    old = strict and slot < HAND_SIZE - player.draws
    weights = vector(dealing.unseen, RANKS) + URGENCY * greatest(vector(dealing.must_be_held, RANKS), 0)
    if old:
        weights = weights * least(greatest(vector(dealing.kept_out, RANKS), 0), 1)
    store(weights, dealing.weights)
    weight = int(total(weights))
    for rank in range(RANKS if slot < player.blocked_cards else 0):
        if not is_blocked(player, rank):
            weight -= dealing.weights[rank]
            dealing.weights[rank] = 0
    if weight:
        rank = dealing.hands[seat, slot] = pick_rank(state.table, dealing.weights, weight)
        dealing.unseen[rank] -= 1
        dealing.must_be_held[rank] -= 1
        dealing.kept_out[rank] -= old
    return weight > 0


@kernel
def _try_deal(state: State, viewer: int, dealing: _Dealing, strict: bool) -> bool:
    """Slots with fewest choices first. If `strict`, a card held since before the reshuffle was not in it."""
    table, own = state.table, state.players[viewer]
    for rank in range(RANKS):
        dealing.unseen[rank] = SUITS - own.hand.by_rank[rank] - state.played.by_rank[rank]
        dealing.must_be_held[rank] = dealing.unseen[rank] - (state.shuffled_in[rank] - own.drawn[rank])
        dealing.kept_out[rank] = SUITS - state.shuffled_in[rank] - max(own.hand.by_rank[rank] - own.drawn[rank], 0)
    start = below(table.rng, table.players)
    for limits in (BLOCKED_SLOT, OLD_SLOT, FREE_SLOT):
        for slot in range(HAND_SIZE):
            for place in range(table.players):
                seat = seat_at(table, start, place)
                due = seat != viewer and _limits(state.players[seat], slot) == limits
                if due and not _deal_one(state, dealing, seat, slot, strict):
                    return False
    for rank in range(RANKS):
        if dealing.must_be_held[rank] > 0:
            return False
    return True


@kernel
def _next_card(dealing: _Dealing, rank: int) -> int:
    dealing.suits_used[rank] += 1
    return widen(card_of(rank, dealing.suits_used[rank] - 1))


@kernel
def _give_suits(dealing: _Dealing, hand: Hand) -> None:
    """No seat sees a suit, so they are handed out in order."""
    hand.bits = 0
    for rank in range(RANKS):
        hand.bits |= ((1 << widen(hand.by_rank[rank])) - 1) << card_of(rank, widen(dealing.suits_used[rank]))
        dealing.suits_used[rank] += hand.by_rank[rank]


@kernel
def resample(state: State, viewer: int) -> None:
    dealing = scratch(_DEALING)
    tries = 0
    while not _try_deal(state, viewer, dealing, tries < STRICT_TRIES):  # the true deal shows that one can succeed
        tries += 1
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
    undealt = scratch(_HAND)
    for rank in range(RANKS):
        undealt.by_rank[rank] = dealing.unseen[rank]
    _give_suits(dealing, undealt)
    clear(state.deck)
    add_hand(state.deck, undealt)
