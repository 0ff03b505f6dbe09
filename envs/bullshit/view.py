"""What a seat sees and remembers in Bullshit. Rank 0 of every list is the due rank."""

from pubzoo.envs.bullshit import state as s
from pubzoo.envs.bullshit.memory import room_for_claim
from pubzoo.envs.bullshit.rules import RANKS_FROM, next_in
from pubzoo.envs.bullshit.state import Player, State
from pubzoo.envs.core.cards import RANKS, SUITS
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Bytes, Floats, Record, feature
from pubzoo.envs.core.table import clock, places_from, seat_at

COUNT_CAP = 64


class PlayerView(Record):
    playing: float = feature("1 if the place is taken and that seat is still in")
    to_move: float = feature("1 for the mover")
    laying: float = feature("1 for the seat whose play this is")
    cards: float = feature("Cards in its hand", unit=8)
    in_pile: float = feature("Cards that it laid in this pile", unit=8)
    call_rate: float = feature("Its calls, over the times it was asked")
    right_rate: float = feature("Its right calls, over its calls")
    caught_rate: float = feature("The times it was caught, over the times it was called")
    calls: float = feature(f"Its calls, up to {COUNT_CAP}", unit=32)
    challenged: float = feature(f"The times it was called, up to {COUNT_CAP}", unit=32)


class Remembered(Record):
    certain: Floats = feature("At least these are in its hand or among its cards in the pile", RANKS, unit=2)
    likely: Floats = feature("In its hand, if every claim not turned up was true", RANKS, unit=2)


class View(Record):
    clock: float = feature("The share of `max_steps` used")
    play_on: float = feature("The option of that name")
    due: float = feature("The due rank, from 0 for Twos", unit=64)
    asking: float = feature("1 once the play is claimed")
    pile: float = feature("Cards in the pile", unit=16)
    play_size: float = feature("Cards in this play", unit=2)
    claim: Floats = feature("The same, one-hot from 1", s.MOST_LAID)
    layer_cards: float = feature("Cards left in the layer's hand", unit=8)
    last_play: float = feature("1 if that is none")
    layer_caught_rate: float = feature("The layer's `caught_rate`")
    layer_certain: float = feature("The layer's `certain` cards of the due rank", unit=2)
    layer_likely: float = feature("The layer's `likely` cards of the due rank", unit=2)
    others_likely: float = feature("Those of the other seats, and the due rank's claims in the pile", unit=2)
    room: float = feature("Cards of the due rank that are not certainly elsewhere", unit=2)
    certain_lie: float = feature("1 if another seat claims more than that")
    lying: float = feature("1 if the viewer's own play holds a card off rank")
    hand: Floats = feature("The viewer's cards", RANKS, unit=2)
    laid: Floats = feature("The viewer's own cards in the pile", RANKS, unit=2)
    play: Floats = feature("The viewer's own cards in this play", RANKS, unit=2)
    claimed: Floats = feature("The earlier claims on this pile", RANKS, unit=2)
    turns_until: Floats = feature("The viewer's turns before it owes each rank", RANKS, unit=8)
    owed: Floats = feature("The viewer's cards again, in the order it will owe them", RANKS, unit=2)
    players: list[PlayerView] = feature("The seats, by place", s.SEATS)
    others: list[Remembered] = feature("What the viewer remembers of places 1 and on", s.SEATS - 1)


@kernel
def show_from_due(state: State, counts: Bytes, shown: Floats) -> None:
    ranks = RANKS_FROM[state.due]
    for above in range(RANKS):
        shown[above] = counts[ranks[above]]


@kernel
def show_player(player: Player, shown: PlayerView) -> None:
    shown.playing = player.place == 0
    shown.cards = player.cards
    shown.in_pile = player.in_pile
    shown.call_rate = player.calls / max(player.asked, 1)
    shown.right_rate = player.right_calls / max(player.calls, 1)
    shown.caught_rate = player.caught / max(player.challenged, 1)
    shown.calls = min(player.calls, COUNT_CAP)
    shown.challenged = min(player.challenged, COUNT_CAP)


@kernel
def show_ranks_owed(state: State, viewer: int, view: View) -> None:
    above, seat = 0, state.layer
    while seat != viewer:
        above, seat = above + 1, next_in(state, seat)
    for turns in range(RANKS):
        view.turns_until[above] = turns
        view.owed[turns] = view.hand[above]
        above += state.seats_in
        above -= RANKS * (above >= RANKS)


@kernel
def show_claim(state: State, viewer: int, view: View) -> None:
    view.asking = state.phase == s.ASKING
    view.play_size = state.play_size
    if state.play_size:
        view.claim[state.play_size - 1] = 1
    view.layer_cards = state.players[state.layer].cards
    view.last_play = view.layer_cards == 0
    view.room = room_for_claim(state, viewer)
    place = places_from(state.table, viewer, state.layer)
    view.layer_caught_rate = view.players[place].caught_rate
    if place == 0:
        show_from_due(state, state.play, view.play)
        view.lying = view.play[0] < state.play_size
    else:
        view.certain_lie = view.room < state.play_size
        view.layer_certain = view.others[place - 1].certain[0]
        view.layer_likely = view.others[place - 1].likely[0]
    elsewhere = view.claimed[0] - view.layer_likely
    for other in view.others:
        elsewhere += other.likely[0]
    view.others_likely = min(elsewhere, SUITS)


@kernel
def observe(state: State, viewer: int, view: View) -> None:
    table, own, memory = state.table, state.players[viewer], state.memories[viewer]
    view.clock = clock(table)
    view.play_on = state.play_on
    view.due = state.due
    view.pile = state.pile_size
    show_from_due(state, own.hand, view.hand)
    show_from_due(state, own.laid, view.laid)
    show_from_due(state, state.claimed, view.claimed)
    for place in range(table.players):
        seat = seat_at(table, viewer, place)
        show_player(state.players[seat], view.players[place])
        view.players[place].to_move = seat == table.mover
        view.players[place].laying = seat == state.layer
        if place:
            show_from_due(state, memory.certain[seat], view.others[place - 1].certain)
            show_from_due(state, memory.likely[seat], view.others[place - 1].likely)
    show_claim(state, viewer, view)
    if own.place == 0:
        show_ranks_owed(state, viewer, view)
