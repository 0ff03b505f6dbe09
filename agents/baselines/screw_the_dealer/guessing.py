"""Screw the Dealer as it is played at a table, and by exact odds."""

import math

from pubzoo.agents.baselines.parts.choosing import choose_best
from pubzoo.envs.core.cards import EIGHT, RANKS
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask
from pubzoo.envs.screw_the_dealer import rules as r
from pubzoo.envs.screw_the_dealer.view import View

# Found by a search against the baselines and itself.
RIVAL_RANGE = 8.0  # the lead that makes a rival e times as dangerous
SPITE = 1.0  # a dangerous dealer's drink, against one's own
KEEP_DEALING = 2.0  # the drinks that a dangerous dealer is expected to save by passing the deck
DEALING_COSTS = 5.0


@kernel
def casual(view: View, mask: Mask, weights: Doubles) -> None:
    """Guesses an Eight and then the middle of what the hint allows, stepping past closed-out ranks; never sneaks."""
    if view.phase[r.SNEAKING]:
        weights[r.STAY] = 1
        return
    middle = ranks = 0.0
    for rank in range(RANKS):
        middle += rank * view.allowed[rank]
        ranks += view.allowed[rank]
    for rank in range(RANKS):
        aim = EIGHT if view.phase[r.FIRST_GUESS] else middle / ranks
        weights[r.GUESS + rank] = -abs(rank - aim) - RANKS * (view.percent[rank] == 0)
    choose_best(mask, weights)


@kernel
def dealers_threat(view: View) -> float:
    """The dealer's share of the danger to the viewer's win."""
    total = 0.0
    for place in range(1, r.SEATS):
        rival = view.players[place].rival
        total += rival.seated * math.exp(min((rival.lead - view.dealer_lead) / RIVAL_RANGE, RANKS))
    return 1 / total


@kernel
def value_of_second_guess(view: View, guess: int, lowest: int, end: int, prize: float) -> float:
    """Summed over the ranks from `lowest` up to `end`, each weighed by its chance."""
    value, penalty = 0.0, view.closed_out_drinks * (view.unturned[guess] == 0)
    for rank in range(lowest, end):
        value += view.percent[rank] * (prize * (rank == guess) - r.difference(guess, rank) - penalty)
    return value


@kernel
def value_after_hint(view: View, lowest: int, end: int, prize: float) -> float:
    best = 0.0 if lowest == end else -math.inf
    for guess in range(lowest, end):
        best = max(best, value_of_second_guess(view, guess, lowest, end, prize))
    return best


@kernel
def value_guesses(view: View, at_once: float, at_second: float, values: Doubles) -> None:
    """Plan both guesses, given what it is worth to be right at the first and at the second."""
    for guess in range(RANKS):
        if view.phase[r.SECOND_GUESS]:
            value = value_of_second_guess(view, guess, 0, RANKS, at_second)
        else:
            value = view.percent[guess] * at_once - 100 * view.closed_out_drinks * (view.unturned[guess] == 0)
            value += value_after_hint(view, 0, guess, at_second) + value_after_hint(view, guess + 1, RANKS, at_second)
        values[r.GUESS + guess] = value


@kernel
def expert(view: View, mask: Mask, weights: Doubles) -> None:
    """Counts the cards, and plans both guesses by exact odds, valuing the dealer's drinks by its threat."""
    if view.phase[r.SNEAKING]:
        weights[r.SNEAK] = view.inattention * DEALING_COSTS - (1 - view.inattention) * view.sneak_drinks
    else:
        threat = dealers_threat(view)
        kept = KEEP_DEALING * (view.wins_running + 1) / r.WINS_TO_PASS
        at_once, at_second = threat * (SPITE * r.RIGHT_AT_ONCE + kept), threat * (SPITE * r.RIGHT_AT_SECOND + kept)
        value_guesses(view, at_once, at_second, weights)
    choose_best(mask, weights)
