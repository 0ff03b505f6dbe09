"""What a seat sees in Blind Man's Bluff: every card but its own, and all the betting of this hand."""

from pubzoo.envs.blind_mans_bluff.options import BluffOptions
from pubzoo.envs.blind_mans_bluff.rules import (
    HIGHEST_BET,
    SEATS,
    State,
    chance_lowest,
    fold_cost,
    lowest_in_view,
)
from pubzoo.envs.core.cards import RANKS, SUITS
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Floats, Record, feature, flag
from pubzoo.envs.core.table import NOBODY, clock, places_from, seat_at


def max_bet(options: BluffOptions) -> int:
    return options.max_bet


def most_drinks(options: BluffOptions) -> int:
    return options.hands * options.max_bet


class PlayerView(Record):
    playing: float = flag("1 if the place is taken and that seat has not folded")
    to_move: float = flag("1 for the mover")
    card: float = feature("Its rank, from 1 for a Two; 0 if unseen", unit=8, high=lambda options: options.ranks)
    matched: float = feature("The last bet that it made or called", unit=4, high=max_bet)
    folded_at: float = feature("The bet that it folded to, or 0", unit=4, high=max_bet)
    lead: float = feature(
        "Its score minus the viewer's", unit=8, low=lambda options: -most_drinks(options), high=most_drinks
    )


class BetView(Record):
    current: float = flag("1 if this is the bet to match")
    made_by: Floats = flag("One-hot: the place that made this bet, if any did", SEATS)


class View(Record):
    clock: float = feature("The share of `max_steps` used", high=1)
    seats: float = feature("Seats at the table", unit=8, high=lambda options: options.players)
    seats_in: float = feature("Seats that have not folded", unit=4, high=lambda options: options.players)
    ranks: float = feature("The option of that name", unit=16, high=lambda options: options.ranks)
    hands_left: float = feature("Hands after this one", unit=16, high=lambda options: options.hands - 1)
    folds_cost_matched: float = flag('1 with `fold_cost="matched"`')
    opener: float = feature("The place that opened", unit=8, high=lambda options: options.players - 1)
    bet: float = feature("The bet to match", unit=4, high=max_bet)
    fold_cost: float = feature("What a fold would drink", unit=4, high=max_bet)
    chance_lowest: float = feature(
        "The chance, from the cards alone, that no card still in is below the viewer's", high=1
    )
    lowest: Floats = flag("One-hot: the lowest rank among the others still in", RANKS)
    seen: Floats = feature("The others' cards, by rank", RANKS, high=lambda options: min(SUITS, options.players - 1))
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
    lowest = lowest_in_view(state, viewer)
    view.lowest[lowest], view.chance_lowest = 1, chance_lowest(state, viewer, lowest)
    for place in range(table.players):
        seat = seat_at(table, viewer, place)
        player, shown = state.players[seat], view.players[place]
        view.seen[player.rank] += place > 0
        shown.playing = player.folded_at == 0
        shown.card = player.rank + 1 if place or state.shown else 0
        shown.matched, shown.folded_at = player.matched, player.folded_at
        shown.lead = table.scores[seat] - table.scores[viewer]
    view.players[places_from(table, viewer, table.mover)].to_move = 1
    view.bets[max(state.bet - 1, 0)].current = state.bet > 0
    for level in range(state.max_bet):
        bettor = state.bettors[level]
        view.bets[level].made_by[places_from(table, viewer, bettor)] = bettor != NOBODY
