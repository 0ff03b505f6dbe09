"""What a seat sees in Screw the Dealer: the cards turned, the hint, and the card if it knows it."""

import numpy as np

from pubzoo.envs.core.cards import ACE, CARDS, RANKS, SUITS, TWO, rank_of
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import ROUNDING, Floats, Record, feature, flag
from pubzoo.envs.core.table import clock, places_from, seat_at
from pubzoo.envs.core.vectors import show, total, vector
from pubzoo.envs.parts.rivals import RivalView, best_rival_score, rival_feature, show_rival
from pubzoo.envs.screw_the_dealer.options import DealerOptions
from pubzoo.envs.screw_the_dealer.rules import PHASES, SEATS, WINS_TO_PASS, State, difference, knows_card

WORST_MISS = difference(TWO, ACE)
AT_LEAST = np.triu(np.ones((RANKS, RANKS), np.float32))  # [rank]: 1 for it and each rank above
AT_MOST = np.tril(np.ones((RANKS, RANKS), np.float32))


def longest_lead(options: DealerOptions) -> int:
    """At every card, two closed-out guesses and the worst miss, or a sneak. Socials fall on all alike."""
    return CARDS * (2 * options.closed_out_drinks + WORST_MISS + options.cheating * options.sneak_drinks)


class PlayerView(Record):
    rival: RivalView = rival_feature("How it stands", longest_lead)
    deals: float = flag("1 for the dealer")


class View(Record):
    clock: float = feature("The share of `max_steps` used", high=1)
    phase: Floats = flag("One-hot: first guess, second guess, sneaking", PHASES)
    closed_out_drinks: float = feature(
        "The option of that name", unit=4, high=lambda options: options.closed_out_drinks
    )
    sneak_drinks: float = feature("The option of that name", unit=4, high=lambda options: options.sneak_drinks)
    inattention: float = feature("The option of that name; 0 without `cheating`", high=1)
    cards_left: float = feature("Cards not yet face up", unit=32, high=CARDS)
    wins_running: float = feature("The dealer's run of wins", unit=2, high=WINS_TO_PASS)
    dealer_lead: float = feature(
        "The dealer's `lead`", unit=8, low=lambda options: -longest_lead(options), high=longest_lead
    )
    knows_card: float = flag("1 if the viewer has looked at the card, or been told it")
    unturned: Floats = feature("Cards not yet face up, by rank", RANKS, unit=4, high=SUITS)
    allowed: Floats = flag("1 for each rank that the hint allows", RANKS)
    percent: Floats = feature(
        "The percentage chance of each rank, for all that the viewer knows", RANKS, unit=16, high=100
    )
    miss: Floats = feature(
        "The drinks to expect from each rank as a second guess", RANKS, unit=2, high=WORST_MISS * ROUNDING
    )
    players: list[PlayerView] = feature("The seats, by place", SEATS)


@kernel
def show_chances(state: State, viewer: int, view: View) -> None:
    unturned = vector(state.unturned, RANKS)
    allowed = vector(AT_LEAST[state.lowest], RANKS) * vector(AT_MOST[state.highest], RANKS)
    view.cards_left = total(unturned)
    show(unturned, view.unturned)
    show(allowed, view.allowed)
    if knows_card(state, viewer):
        view.knows_card, view.percent[rank_of(state.card)] = 1, 100
    else:
        possible = unturned * allowed
        show(100 * possible / max(total(possible), 1), view.percent)


@kernel
def show_misses(view: View) -> None:
    """A guess one rank higher is further from the cards passed, and nearer to the rest."""
    drinks = passed = whole = np.float64(0)
    for rank in range(RANKS):
        drinks += np.float64(view.percent[rank]) * difference(TWO, rank)
        whole += view.percent[rank]
    for guess in range(RANKS):
        view.miss[guess] = drinks * 0.01
        if difference(guess, guess + 1):
            passed += view.percent[guess]
            drinks += passed - (whole - passed)


@kernel
def observe(state: State, viewer: int, view: View) -> None:
    table, best = state.table, best_rival_score(state.table, viewer)
    view.clock = clock(table)
    view.phase[state.phase] = 1
    view.closed_out_drinks, view.sneak_drinks = state.closed_out_drinks, state.sneak_drinks
    view.inattention = state.inattention
    view.wins_running = state.wins_running
    view.dealer_lead = table.scores[state.dealer] - table.scores[viewer]
    show_chances(state, viewer, view)
    show_misses(view)
    for place in range(table.players):
        seat = seat_at(table, viewer, place)
        show_rival(table, viewer, seat, best, view.players[place].rival)
    view.players[places_from(table, viewer, state.dealer)].deals = 1
