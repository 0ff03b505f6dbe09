"""What a seat sees and remembers in Bullshit. Rank 0 of every list is the due rank."""

import numpy as np

from pubzoo.envs.bullshit import state as s
from pubzoo.envs.bullshit.memory import room_for_claim
from pubzoo.envs.bullshit.rules import from_due, rank_above_due
from pubzoo.envs.bullshit.state import Player, State, is_lie
from pubzoo.envs.core.cards import CARDS, RANKS, SUITS
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Floats, Record, feature, flag
from pubzoo.envs.core.table import clock, places_from, seat_at
from pubzoo.envs.core.vectors import reordered, show

COUNT_CAP = 64
MOST_CLAIMED = s.MOST_LAID * CARDS // RANKS  # a rank comes round only so often before the pile holds every card

# [seats still in, the rank that a seat owes next]: the ranks of its turns to come, and the turn of each rank.
RANKS_OWED = np.fromfunction(
    lambda seats, rank, turn: (rank + seats * turn) % RANKS, (s.SEATS + 1, RANKS, RANKS), dtype=np.uint8
)
TURNS_UNTIL = RANKS_OWED.argsort().astype(np.uint8)


class PlayerView(Record):
    playing: float = flag("1 if the place is taken and that seat is still in")
    to_move: float = flag("1 for the mover")
    laying: float = flag("1 for the seat whose play this is")
    cards: float = feature("Cards in its hand", unit=8, high=CARDS)
    in_pile: float = feature("Cards that it laid in this pile", unit=8, high=CARDS)
    call_rate: float = feature("Its calls, over the times it was asked", high=1)
    right_rate: float = feature("Its right calls, over its calls", high=1)
    caught_rate: float = feature("The times it was caught, over the times it was called", high=1)
    calls: float = feature(f"Its calls, up to {COUNT_CAP}", unit=32, high=COUNT_CAP)
    challenged: float = feature(f"The times it was called, up to {COUNT_CAP}", unit=32, high=COUNT_CAP)


class Remembered(Record):
    certain: Floats = feature(
        "At least these are in its hand or among its cards in the pile", RANKS, unit=2, high=SUITS
    )
    likely: Floats = feature("In its hand, if every claim not turned up was true", RANKS, unit=2, high=SUITS)


class View(Record):
    clock: float = feature("The share of `max_steps` used", high=1)
    play_on: float = flag("The option of that name")
    due: float = feature("The due rank, from 0 for Twos", unit=64, high=RANKS - 1)
    asking: float = flag("1 once the play is claimed")
    pile: float = feature("Cards in the pile", unit=16, high=CARDS)
    play_size: float = feature("Cards in this play", unit=2, high=s.MOST_LAID)
    claim: Floats = flag("The same, one-hot from 1", s.MOST_LAID)
    layer_cards: float = feature("Cards left in the layer's hand", unit=8, high=CARDS)
    last_play: float = flag("1 if that is none")
    layer_caught_rate: float = feature("The layer's `caught_rate`", high=1)
    layer_certain: float = feature("The layer's `certain` cards of the due rank", unit=2, high=SUITS)
    layer_likely: float = feature("The layer's `likely` cards of the due rank", unit=2, high=SUITS)
    others_likely: float = feature(
        "Those of the other seats, and the due rank's claims in the pile", unit=2, high=SUITS
    )
    room: float = feature("Cards of the due rank that are not certainly elsewhere", unit=2, high=SUITS)
    certain_lie: float = flag("1 if another seat claims more than that")
    lying: float = flag("1 if the viewer's own play holds a card off rank")
    hand: Floats = feature("The viewer's cards", RANKS, unit=2, high=SUITS)
    laid: Floats = feature("The viewer's own cards in the pile", RANKS, unit=2, high=SUITS)
    play: Floats = feature("The viewer's own cards in this play", RANKS, unit=2, high=s.MOST_LAID)
    claimed: Floats = feature("The earlier claims on this pile", RANKS, unit=2, high=MOST_CLAIMED)
    turns_until: Floats = feature("The viewer's turns before it owes each rank", RANKS, unit=8, high=RANKS - 1)
    owed: Floats = feature("The viewer's cards again, in the order it will owe them", RANKS, unit=2, high=SUITS)
    players: list[PlayerView] = feature("The seats, by place", s.SEATS)
    others: list[Remembered] = feature("What the viewer remembers of places 1 and on", s.SEATS - 1)


@kernel
def show_player(player: Player, shown: PlayerView) -> None:
    shown.playing = player.place == 0
    shown.cards = player.cards
    shown.in_pile = player.in_pile
    shown.call_rate, shown.right_rate, shown.caught_rate = player.call_rate, player.right_rate, player.caught_rate
    shown.calls = min(player.calls, COUNT_CAP)
    shown.challenged = min(player.challenged, COUNT_CAP)


@kernel
def show_ranks_owed(state: State, viewer: int, view: View) -> None:
    table = state.table
    plays_before = places_from(table, state.layer, viewer)
    if state.seats_in < table.players:
        for place in range(plays_before):
            plays_before -= state.players[seat_at(table, state.layer, place)].place > 0
    in_turn = RANKS_OWED[state.seats_in, rank_above_due(state, plays_before)]
    show(reordered(state.players[viewer].hand, in_turn, RANKS), view.owed)
    show(TURNS_UNTIL[state.seats_in, plays_before], view.turns_until)


@kernel
def show_claim(state: State, viewer: int, view: View) -> None:
    layer, memory, due = state.players[state.layer], state.memories[viewer], state.due
    own_play, others_play = viewer == state.layer, viewer != state.layer
    view.asking = state.phase == s.ASKING
    view.play_size = state.play_size
    view.claim[max(state.play_size - 1, 0)] = state.play_size > 0
    view.layer_cards, view.last_play, view.layer_caught_rate = layer.cards, layer.cards == 0, layer.caught_rate
    view.room = room = room_for_claim(state, viewer)
    show(from_due(state, state.play) * own_play, view.play)
    view.lying = own_play & is_lie(state)
    view.certain_lie = others_play & (room < state.play_size)
    view.layer_certain = others_play * memory.certain[state.layer, due]
    view.layer_likely = others_play * memory.likely[state.layer, due]
    elsewhere = state.claimed[due]
    for seat in range(state.table.players):
        elsewhere += memory.likely[seat, due] * ((seat != viewer) & (seat != state.layer))
    view.others_likely = min(elsewhere, SUITS)


@kernel
def observe(state: State, viewer: int, view: View) -> None:
    table, own, memory = state.table, state.players[viewer], state.memories[viewer]
    view.clock = clock(table)
    view.play_on = state.play_on
    view.due = state.due
    view.pile = state.pile_size
    show(from_due(state, own.hand), view.hand)
    show(from_due(state, own.laid), view.laid)
    show(from_due(state, state.claimed), view.claimed)
    for place in range(table.players):
        seat = seat_at(table, viewer, place)
        show_player(state.players[seat], view.players[place])
        if place:
            show(from_due(state, memory.certain[seat]), view.others[place - 1].certain)
            show(from_due(state, memory.likely[seat]), view.others[place - 1].likely)
    view.players[places_from(table, viewer, table.mover)].to_move = 1
    view.players[places_from(table, viewer, state.layer)].laying = 1
    show_claim(state, viewer, view)
    if own.place == 0:
        show_ranks_owed(state, viewer, view)
