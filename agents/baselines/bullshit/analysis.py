"""The analyser at Bullshit: its kinds of choice, and where it believes the hidden cards to be.

Of the claims that could be true, `resample` makes nearly all lies. So the cards are dealt again, by learned chances.
"""

from typing import Any

from pubzoo.agents.analysis.hooks import Hooks, Racing, Secrets, verb
from pubzoo.envs.bullshit import state as s
from pubzoo.envs.bullshit.memory import room_for_claim
from pubzoo.envs.bullshit.rules import rank_above_due
from pubzoo.envs.bullshit.state import State, is_lie
from pubzoo.envs.core.cards import RANKS, SUITS
from pubzoo.envs.core.compiled import kernel, widen
from pubzoo.envs.core.options import MAX_STEPS
from pubzoo.envs.core.pointers import scratch
from pubzoo.envs.core.records import Bytes, Doubles, Floats, Ints, Record, array
from pubzoo.envs.core.rng import happens, weighted
from pubzoo.envs.core.table import seat_at

SURE = 1e-6  # no chance is taken to be nearer to 0 or 1, so that every possible card can be dealt


class Hidden(Record):
    """Each [rank above the due one, n] asks: where there are n cards of that rank, is there one more?"""

    lie: float
    played: Floats = array(RANKS, SUITS)  # in a lie
    laid: Floats = array(s.SEATS - 1, RANKS, SUITS)  # by place from 1, before this play
    held: Floats = array(s.SEATS - 1, RANKS, SUITS)


class _Dealing(Record):
    free: Ints = array(RANKS)  # cards that any other seat could have
    unseen: Ints = array(RANKS)  # those, before any was dealt
    certain: Ints = array(s.SEATS, RANKS)  # a seat's known cards that are still to be placed
    unknown: Ints = array(s.SEATS)  # how many free cards it still takes
    weights: Doubles = array(RANKS)  # by rank above the due one


_DEALING = _Dealing.dtype


@kernel
def _tell_count(cards: int, answers: Floats) -> None:
    for had in range(min(cards + 1, SUITS)):
        answers[had] = cards > had


@kernel
def tell(state: State, hidden: Hidden) -> None:
    table, asked = state.table, state.phase == s.ASKING
    if asked and room_for_claim(state, table.mover) >= state.play_size:
        hidden.lie = is_lie(state)
    for above in range(RANKS):
        rank = rank_above_due(state, above)
        if asked and is_lie(state):
            _tell_count(state.play[rank], hidden.played[above])
        for place in range(1, table.players):
            seat = seat_at(table, table.mover, place)
            player = state.players[seat]
            _tell_count(player.laid[rank] - state.play[rank] * (seat == state.layer), hidden.laid[place - 1, above])
            _tell_count(player.hand[rank], hidden.held[place - 1, above])


@kernel
def _gather(state: State, dealing: _Dealing) -> None:
    """Take back the other seats' cards."""
    table = state.table
    for place in range(1, table.players):
        seat = seat_at(table, table.mover, place)
        player = state.players[seat]
        for rank in range(RANKS):
            dealing.certain[seat, rank] = state.memories[table.mover].certain[seat, rank]
            free = player.hand[rank] + player.laid[rank] - dealing.certain[seat, rank]
            dealing.unknown[seat] += free
            dealing.free[rank] += free
            dealing.unseen[rank] += free
            player.hand[rank] = player.laid[rank] = 0
            if seat == state.layer:
                state.play[rank] = 0


@kernel
def _within_reach(dealing: _Dealing, seat: int, rank: int) -> int:
    return dealing.certain[seat, rank] + min(dealing.free[rank], dealing.unknown[seat])


@kernel
def _take(dealing: _Dealing, seat: int, rank: int, cards: Bytes) -> None:
    cards[rank] += 1
    if dealing.certain[seat, rank]:
        dealing.certain[seat, rank] -= 1
    else:
        dealing.free[rank] -= 1
        dealing.unknown[seat] -= 1


@kernel
def _weigh(state: State, dealing: _Dealing, seat: int, chances: Floats, cards: Bytes) -> None:
    """The odds of one more card of each rank, less so as that rank's cards are dealt elsewhere."""
    for above in range(RANKS):
        rank, weight = rank_above_due(state, above), 0.0
        if _within_reach(dealing, seat, rank):
            had = widen(cards[rank])
            weight = (chances[above, had] + SURE) / (1 - chances[above, had] + SURE)
            if not dealing.certain[seat, rank]:
                weight *= min((dealing.free[rank] + had) / dealing.unseen[rank], 1)
        dealing.weights[above] = weight


@kernel
def _deal_cards(state: State, dealing: _Dealing, seat: int, count: int, chances: Floats, cards: Bytes) -> None:
    for _ in range(count):
        _weigh(state, dealing, seat, chances, cards)
        _take(dealing, seat, rank_above_due(state, weighted(state.table.rng, dealing.weights)), cards)


@kernel
def _deal_play(state: State, dealing: _Dealing, hidden: Hidden) -> None:
    layer, size = state.layer, state.play_size
    if _within_reach(dealing, layer, state.due) >= size and not happens(state.table.rng, hidden.lie):
        for _ in range(size):
            _take(dealing, layer, state.due, state.play)
        return
    _deal_cards(state, dealing, layer, size - 1, hidden.played, state.play)
    _weigh(state, dealing, layer, hidden.played, state.play)
    if not state.play[state.due] < size - 1:
        dealing.weights[0] *= SURE**3  # one card must be false, if any can be
    _take(dealing, layer, rank_above_due(state, weighted(state.table.rng, dealing.weights)), state.play)


@kernel
def deal(state: State, hidden: Hidden) -> None:
    """The play first, then the pile, then the hands from the smallest up, since the last must take what is left."""
    table, dealing = state.table, scratch(_DEALING)
    _gather(state, dealing)
    if state.phase == s.ASKING:
        _deal_play(state, dealing, hidden)
    for place in range(1, table.players):
        seat = seat_at(table, table.mover, place)
        player, playing = state.players[seat], seat == state.layer
        _deal_cards(
            state, dealing, seat, player.in_pile - playing * state.play_size, hidden.laid[place - 1], player.laid
        )
        for rank in range(RANKS):
            player.laid[rank] += playing * state.play[rank]
    for size in range(1, RANKS * SUITS):
        for place in range(1, table.players):
            seat = seat_at(table, table.mover, place)
            if state.players[seat].cards == size:
                _deal_cards(state, dealing, seat, size, hidden.held[place - 1], state.players[seat].hand)


def named(view: Any, hidden: Any) -> dict[str, float]:
    return {"lie": 1.0 if view.certain_lie else float(hidden.lie)} if view.asking else {}


def kind(played: str, instead: str) -> str:
    if verb(played) in ("call", "pass"):
        return "calling"
    return "how many to lay" if "done" in (played, instead) else "which card to lay"


# The game is a race that one card decides, which the values judge poorly. So its rollouts are long.
ANALYSIS = Hooks(
    kind=kind,
    secrets=Secrets(record=Hidden, tell=tell, deal=deal, named=named),
    laps=MAX_STEPS,  # to the end
    review_laps=9,
    racing=Racing(simulations=192, glance=0.01, laps=12, doubt=0.02, clear=1.2),
)
