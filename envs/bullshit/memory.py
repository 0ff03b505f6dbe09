"""What a sharp player remembers in Bullshit, and dealing again what it cannot know."""

from pubzoo.envs.bullshit import state as s
from pubzoo.envs.bullshit.state import Memory, State
from pubzoo.envs.core.cards import RANK_COUNTS, RANKS, SUITS, draw, rank_of, refill_by_rank
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.pointers import scratch
from pubzoo.envs.core.records import Bytes, Record, array
from pubzoo.envs.core.rng import weighted


@kernel
def room_for_claim(state: State, viewer: int) -> int:
    """How many cards of the due rank the layer could have laid, for all that the viewer is sure of."""
    own = state.players[viewer]
    room = SUITS - own.hand[state.due] - own.laid[state.due]
    for seat in range(state.table.players):
        if seat != viewer and seat != state.layer:
            room -= state.memories[viewer].certain[seat, state.due]
    return room


@kernel
def remember_claim(state: State) -> None:
    """A play went unchallenged."""
    for memory in state.memories:
        memory.likely[state.layer, state.due] = max(memory.likely[state.layer, state.due] - state.play_size, 0)


@kernel
def _forget_laid_cards(state: State, memory: Memory, seat: int, in_pile: Bytes) -> None:
    """The pile leaves with this seat's cards in it. `in_pile` bounds each rank among those not turned up."""
    turned = seat == state.layer
    unseen = state.players[seat].in_pile - turned * state.play_size
    for rank in range(RANKS):
        gone = turned * state.play[rank] + min(unseen, in_pile[rank])
        memory.certain[seat, rank] = max(memory.certain[seat, rank] - gone, 0)
        memory.likely[seat, rank] = max(memory.likely[seat, rank] - turned * state.play[rank], 0)


class _Pile(Record):
    at_most: Bytes = array(RANKS)
    exactly: Bytes = array(RANKS)
    nothing: Bytes = array(RANKS)


_PILE = _Pile.dtype


@kernel
def _remember_taken(state: State, memory: Memory, taker: int, own: Bytes, own_play: bool) -> None:
    """`own` is what the one remembering laid in this pile."""
    takes_back = taker == state.layer
    for rank in range(RANKS):
        turned = 0 if own_play else state.play[rank]
        held = memory.certain[taker, rank]
        certain = own[rank] + (max(held, turned) if takes_back else held + turned)
        gained = max(own[rank], state.claimed[rank]) + (0 if takes_back else turned)
        memory.certain[taker, rank] = certain
        memory.likely[taker, rank] = max(min(memory.likely[taker, rank] + gained, SUITS), certain)


@kernel
def remember_pickup(state: State, taker: int) -> None:
    """Call it while the pile is still whole."""
    players, pile = state.table.players, scratch(_PILE)
    for rank in range(RANKS):
        pile.at_most[rank] = SUITS
        pile.exactly[rank] = -state.play[rank] * (taker != state.layer) - state.players[taker].laid[rank]
    for seat in range(players):
        for rank in range(RANKS):
            pile.exactly[rank] += state.players[seat].laid[rank]
    for onlooker in range(players + 1):
        viewer = onlooker if onlooker < players else s.PUBLIC
        memory = state.memories[viewer]
        for seat in range(players):
            if seat != taker and seat != viewer and state.players[seat].in_pile:
                _forget_laid_cards(state, memory, seat, pile.exactly if viewer == taker else pile.at_most)
        if viewer != taker:
            own = pile.nothing if viewer == s.PUBLIC else state.players[viewer].laid
            _remember_taken(state, memory, taker, own, viewer == state.layer)


@kernel
def _move_at_random(state: State, source: Bytes, target: Bytes, cards: int) -> None:
    for _ in range(cards):
        rank = weighted(state.table.rng, source)
        source[rank] -= 1
        target[rank] += 1


@kernel
def _deal_again(state: State, seat: int, certain: Bytes) -> None:
    player = state.players[seat]
    missing = player.cards + player.in_pile
    for rank in range(RANKS):
        player.hand[rank], player.laid[rank] = certain[rank], 0
        missing -= certain[rank]
    for _ in range(missing):
        player.hand[rank_of(draw(state.table, state.deck))] += 1
    playing = seat == state.layer
    _move_at_random(state, player.hand, player.laid, player.in_pile - playing * state.play_size)
    if playing:
        for rank in range(RANKS):
            state.play[rank] = 0
        _move_at_random(state, player.hand, state.play, state.play_size)
        for rank in range(RANKS):
            player.laid[rank] += state.play[rank]


@kernel
def resample(state: State, viewer: int) -> None:
    """The other seats keep only the public memory, since their own would show their cards."""
    own, known, public = state.players[viewer], state.memories[viewer], state.memories[s.PUBLIC]
    unknown = scratch(RANK_COUNTS).by_rank
    for rank in range(RANKS):
        unknown[rank] = SUITS - own.hand[rank] - own.laid[rank]
        for seat in range(state.table.players):
            unknown[rank] -= known.certain[seat, rank] * (seat != viewer)
    refill_by_rank(state.deck, unknown)
    for seat in range(state.table.players):
        if seat == viewer:
            continue
        _deal_again(state, seat, known.certain[seat])
        secrets, memory = state.players[seat].secrets, state.memories[seat]
        secrets.lies = secrets.free_plays = secrets.chosen_lies = 0
        secrets.doubtful_claims = secrets.suspicious_calls = 0
        for other in range(state.table.players):
            for rank in range(RANKS):
                memory.certain[other, rank] = public.certain[other, rank] * (other != seat)
                memory.likely[other, rank] = public.likely[other, rank] * (other != seat)
