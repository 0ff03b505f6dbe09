"""What a sharp player remembers in Bullshit, and dealing again what it cannot know."""

from pubzoo.envs.bullshit import state as s
from pubzoo.envs.bullshit.state import Memory, State
from pubzoo.envs.core.cards import RANK_COUNTS, RANKS, SUITS, draw, pick_rank, rank_of, refill_by_rank
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.pointers import scratch
from pubzoo.envs.core.records import Bytes
from pubzoo.envs.core.table import seat_at
from pubzoo.envs.core.vectors import Vector, greatest, least, store, total, vector


@kernel
def room_for_claim(state: State, viewer: int) -> int:
    """How many cards of the due rank the layer could have laid, for all that the viewer is sure of."""
    own = state.players[viewer]
    room = SUITS - own.hand[state.due] - own.laid[state.due]
    for seat in range(state.table.players):
        room -= state.memories[viewer].certain[seat, state.due] * ((seat != viewer) & (seat != state.layer))
    return room


@kernel
def remember_claim(state: State) -> None:
    """A play went unchallenged."""
    for memory in state.memories:
        memory.likely[state.layer, state.due] = max(memory.likely[state.layer, state.due] - state.play_size, 0)


@kernel
def pile_by_rank(state: State) -> Vector:
    pile = vector(state.players[0].laid, RANKS)
    for seat in range(1, state.table.players):
        pile = pile + vector(state.players[seat].laid, RANKS)
    return pile


@kernel
def _forget_laid_cards(state: State, seat: int, taker: int, face_down: Vector) -> None:
    """The pile leaves with this seat's cards in it. Only the taker learns what is `face_down` there."""
    is_layer = seat == state.layer
    turned_up = vector(state.play, RANKS) * is_layer
    unseen = state.players[seat].in_pile - is_layer * state.play_size
    for onlooker in range(state.table.players + 1):
        viewer = onlooker if onlooker < state.table.players else s.PUBLIC
        certain, likely = state.memories[viewer].certain[seat], state.memories[viewer].likely[seat]
        at_most = greatest(face_down, SUITS * (viewer != taker))
        store(greatest(vector(certain, RANKS) - turned_up - least(at_most, unseen), 0), certain)
        store(greatest(vector(likely, RANKS) - turned_up, 0), likely)


@kernel
def _remember_taken(state: State, memory: Memory, taker: int, own: Vector, turned_up: Vector) -> None:
    """`own` is what the one remembering laid in this pile, and `turned_up` the last play, unless that was its own."""
    held, is_new = vector(memory.certain[taker], RANKS), taker != state.layer
    certain = own + greatest(held + turned_up * is_new, turned_up)
    gained = greatest(own, vector(state.claimed, RANKS)) + turned_up * is_new
    store(certain, memory.certain[taker])
    store(greatest(least(vector(memory.likely[taker], RANKS) + gained, SUITS), certain), memory.likely[taker])


@kernel
def remember_pickup(state: State, taker: int, pile: Vector) -> None:
    """Call it while the pile is still whole."""
    table, play = state.table, vector(state.play, RANKS)
    face_down = pile - vector(state.players[taker].laid, RANKS) - play * (taker != state.layer)
    for place in range(1, table.players):
        seat = seat_at(table, taker, place)
        if state.players[seat].in_pile:
            _forget_laid_cards(state, seat, taker, face_down)
        own = vector(state.players[seat].laid, RANKS)
        _remember_taken(state, state.memories[seat], taker, own, play * (seat != state.layer))
    _remember_taken(state, state.memories[s.PUBLIC], taker, play * 0, play)


@kernel
def _move_at_random(state: State, source: Bytes, target: Bytes, cards: int) -> None:
    held = int(total(vector(source, RANKS)))
    for moved in range(cards):
        rank = pick_rank(state.table, source, held - moved)
        source[rank] -= 1
        target[rank] += 1


@kernel
def _deal_again(state: State, seat: int, certain: Bytes) -> None:
    player = state.players[seat]
    kept = vector(certain, RANKS)
    store(kept, player.hand)
    store(kept * 0, player.laid)
    for _ in range(player.cards + player.in_pile - int(total(kept))):
        player.hand[rank_of(draw(state.table, state.deck))] += 1
    playing = seat == state.layer
    _move_at_random(state, player.hand, player.laid, player.in_pile - playing * state.play_size)
    if playing:
        store(kept * 0, state.play)
        _move_at_random(state, player.hand, state.play, state.play_size)
        store(vector(player.laid, RANKS) + vector(state.play, RANKS), player.laid)


@kernel
def resample(state: State, viewer: int) -> None:
    """The other seats keep only the public memory, since their own would show their cards."""
    own, known, public = state.players[viewer], state.memories[viewer], state.memories[s.PUBLIC]
    unknown, copies = SUITS - vector(own.hand, RANKS) - vector(own.laid, RANKS), scratch(RANK_COUNTS).by_rank
    for seat in range(state.table.players):
        unknown = unknown - vector(known.certain[seat], RANKS) * (seat != viewer)
    store(unknown, copies)
    refill_by_rank(state.deck, copies)
    for seat in range(state.table.players):
        if seat == viewer:
            continue
        _deal_again(state, seat, known.certain[seat])
        secrets, memory = state.players[seat].secrets, state.memories[seat]
        secrets.lies = secrets.free_plays = secrets.chosen_lies = 0
        secrets.doubtful_claims = secrets.suspicious_calls = 0
        for other in range(state.table.players):
            store(vector(public.certain[other], RANKS) * (other != seat), memory.certain[other])
            store(vector(public.likely[other], RANKS) * (other != seat), memory.likely[other])
