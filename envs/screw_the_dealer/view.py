"""What a seat sees in Screw the Dealer: the cards turned, the hint, and the card if it knows it."""

from pubzoo.envs.core.cards import RANKS, TWO, rank_of, show
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Floats, Record, feature
from pubzoo.envs.core.table import clock, seat_at
from pubzoo.envs.parts.rivals import RivalView, best_rival_score, show_rival
from pubzoo.envs.screw_the_dealer.rules import PHASES, SEATS, State, difference, knows_card


class PlayerView(Record):
    rival: RivalView = feature("How it stands")
    deals: float = feature("1 for the dealer")


class View(Record):
    clock: float = feature("The share of `max_steps` used")
    phase: Floats = feature("One-hot: first guess, second guess, sneaking", PHASES)
    closed_out_drinks: float = feature("The option of that name", unit=4)
    sneak_drinks: float = feature("The option of that name", unit=4)
    inattention: float = feature("The option of that name; 0 without `cheating`")
    cards_left: float = feature("Cards not yet face up", unit=32)
    wins_running: float = feature("The dealer's run of wins", unit=2)
    dealer_lead: float = feature("The dealer's `lead`", unit=8)
    knows_card: float = feature("1 if the viewer has looked at the card, or been told it")
    unturned: Floats = feature("Cards not yet face up, by rank", RANKS, unit=4)
    allowed: Floats = feature("1 for each rank that the hint allows", RANKS)
    percent: Floats = feature("The percentage chance of each rank, for all that the viewer knows", RANKS, unit=16)
    miss: Floats = feature("The drinks to expect from each rank as a second guess", RANKS, unit=2)
    players: list[PlayerView] = feature("The seats, by place", SEATS)


@kernel
def show_chances(state: State, viewer: int, view: View) -> None:
    cards = 0
    for rank in range(state.lowest, state.highest + 1):
        view.allowed[rank] = 1
        cards += state.unturned[rank]
    if knows_card(state, viewer):
        view.knows_card, view.percent[rank_of(state.card)] = 1, 100
        return
    percent_a_card = 100 / max(cards, 1)
    for rank in range(state.lowest, state.highest + 1):
        view.percent[rank] = state.unturned[rank] * percent_a_card


@kernel
def show_misses(view: View) -> None:
    """A guess one rank higher is further from the cards passed, and nearer to the rest."""
    drinks = passed = rest = 0.0
    for rank in range(RANKS):
        drinks += view.percent[rank] * difference(TWO, rank)
        rest += view.percent[rank]
    for guess in range(RANKS):
        view.miss[guess] = drinks / 100
        passed, rest = passed + view.percent[guess], rest - view.percent[guess]
        drinks += (passed - rest) * difference(guess, guess + 1)


@kernel
def observe(state: State, viewer: int, view: View) -> None:
    table, best = state.table, best_rival_score(state.table, viewer)
    view.clock = clock(table)
    view.phase[state.phase] = 1
    view.closed_out_drinks, view.sneak_drinks = state.closed_out_drinks, state.sneak_drinks
    view.inattention = state.inattention
    view.wins_running = state.wins_running
    view.dealer_lead = table.scores[state.dealer] - table.scores[viewer]
    show(state.unturned, view.unturned)
    for rank in range(RANKS):
        view.cards_left += state.unturned[rank]
    show_chances(state, viewer, view)
    show_misses(view)
    for place in range(table.players):
        seat = seat_at(table, viewer, place)
        show_rival(table, viewer, seat, best, view.players[place].rival)
        view.players[place].deals = seat == state.dealer
