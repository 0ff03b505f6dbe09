"""What a seat sees in Blind Man's Bluff: every card but its own, and all the betting of this hand."""

from pubzoo.envs.blind_mans_bluff.rules import (
    HIGHEST_BET,
    SEATS,
    State,
    chance_lowest,
    fold_cost,
    lowest_in_view,
)
from pubzoo.envs.core.cards import RANKS
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Floats, Record, feature
from pubzoo.envs.core.table import NOBODY, clock, places_from, seat_at


class PlayerView(Record):
    playing: float = feature("1 if the place is taken and that seat has not folded")
    to_move: float = feature("1 for the mover")
    card: float = feature("Its rank, from 1 for a Two; 0 if unseen", unit=8)
    matched: float = feature("The last bet that it made or called", unit=4)
    folded_at: float = feature("The bet that it folded to, or 0", unit=4)
    lead: float = feature("Its score minus the viewer's", unit=8)


class BetView(Record):
    current: float = feature("1 if this is the bet to match")
    made_by: Floats = feature("One-hot: the place that made this bet, if any did", SEATS)


class View(Record):
    clock: float = feature("The share of `max_steps` used")
    seats: float = feature("Seats at the table", unit=8)
    seats_in: float = feature("Seats that have not folded", unit=4)
    ranks: float = feature("The option of that name", unit=16)
    hands_left: float = feature("Hands after this one", unit=16)
    folds_cost_matched: float = feature('1 with `fold_cost="matched"`')
    opener: float = feature("The place that opened", unit=8)
    bet: float = feature("The bet to match", unit=4)
    fold_cost: float = feature("What a fold would drink", unit=4)
    chance_lowest: float = feature("The chance, from the cards alone, that no card still in is below the viewer's")
    lowest: Floats = feature("One-hot: the lowest rank among the others still in", RANKS)
    seen: Floats = feature("The others' cards, by rank", RANKS)
    players: list[PlayerView] = feature("The seats, by place", SEATS)
    bets: list[BetView] = feature("The bets from 1; the vector stops at `max_bet`", HIGHEST_BET)


@kernel
def observe(state: State, viewer: int, view: View) -> None:
    table = state.table
    view.clock = clock(table)
    view.seats, view.seats_in, view.ranks = table.players, state.seats_in, state.ranks
    view.hands_left = state.hands - 1 - state.hands_played
    view.folds_cost_matched = state.folds_cost_matched
    view.opener = places_from(table, viewer, state.opener)
    view.bet = state.bet
    view.fold_cost = fold_cost(state, state.players[viewer])
    view.lowest[lowest_in_view(state, viewer)] = 1
    view.chance_lowest = chance_lowest(state, viewer)
    for place in range(table.players):
        seat = seat_at(table, viewer, place)
        player, shown = state.players[seat], view.players[place]
        view.seen[player.rank] += place > 0
        shown.playing = player.folded_at == 0
        shown.to_move = seat == table.mover
        shown.card = player.rank + 1 if place or state.shown else 0
        shown.matched, shown.folded_at = player.matched, player.folded_at
        shown.lead = table.scores[seat] - table.scores[viewer]
    for level in range(state.bet):
        view.bets[level].current = level + 1 == state.bet
        if state.bettors[level] != NOBODY:
            view.bets[level].made_by[places_from(table, viewer, state.bettors[level])] = 1
