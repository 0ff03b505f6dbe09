"""Further ways to play the two pyramid games, and their crowd."""

from pubzoo.agents.baselines.parts import aiming
from pubzoo.agents.baselines.parts.answers import answer_by_trait, value_answers
from pubzoo.agents.baselines.parts.choosing import choose_best, choose_softly, logistic
from pubzoo.agents.baselines.parts.traits import between, log_between, rate
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask
from pubzoo.envs.parts.pyramid import state as s
from pubzoo.envs.parts.pyramid.view import View

CARD_IN_DRINKS = 2.0  # how far behind `spotter` takes a rival to be, for each card that it holds
HOARDS_ABOVE = 0.5  # matches still to be expected in the pyramid

# What each further trait of the crowd decides.
SLOPPINESS, CARE, MINDS_CARDS, HOLDS, HOPES, FORGETS = range(aiming.AIMING_TRAITS, aiming.AIMING_TRAITS + 6)


@kernel
def matches_to_come(view: View) -> float:
    return view.unseen_matches * view.cards_to_turn / view.unseen


@kernel
def discount_cards(view: View, values: Doubles, drinks_a_card: float) -> None:
    """A rival that holds cards may ride the bus, and so is less worth a drink."""
    for place in range(1, aiming.places(view, values, s.GIVE)):
        values[s.GIVE + place - 1] -= drinks_a_card * view.players[place].cards * view.stage[s.CLIMBING]


@kernel
def play_in_style(view: View, mask: Mask, weights: Doubles, aim: int, drinks_a_card: float, holds: bool) -> None:
    if view.to_give:
        aiming.value_targets(view, aim, weights, s.GIVE)
        discount_cards(view, weights, drinks_a_card)
    elif view.stage[s.CLIMBING]:
        weights[s.HOLD if holds else s.LAY] = 1
    else:
        value_answers(view.quiz, weights)
    choose_best(mask, weights)


@kernel
def leveller(view: View, mask: Mask, weights: Doubles) -> None:
    """Answers by exact odds, lays every match at once, and aims at whoever has drunk least."""
    play_in_style(view, mask, weights, aiming.LEADER, 0.0, False)


@kernel
def neighbour(view: View, mask: Mask, weights: Doubles) -> None:
    """Answers by exact odds, lays every match at once, and gives every drink to its left neighbour."""
    play_in_style(view, mask, weights, aiming.NEIGHBOUR, 0.0, False)


@kernel
def spotter(view: View, mask: Mask, weights: Doubles) -> None:
    """Answers by exact odds, lays every match at once, and aims at a leader whose few cards keep it off the bus."""
    play_in_style(view, mask, weights, aiming.LEADER, CARD_IN_DRINKS, False)


@kernel
def hoarder(view: View, mask: Mask, weights: Doubles) -> None:
    """Answers by exact odds, holds a match that may well come again, and aims at the seat nearest its own score."""
    play_in_style(view, mask, weights, aiming.CLOSEST, 0.0, matches_to_come(view) > HOARDS_ABOVE)


@kernel
def crowd(view: View, traits: Doubles, mask: Mask, weights: Doubles) -> None:
    """Answers at random, by eye or by the odds, lays at once or hoards, and aims by lead, cards held or grudge."""
    if view.to_give:
        aiming.value_targets_by_trait(view, traits, weights, s.GIVE)
        discount_cards(view, weights, 5 * rate(traits[MINDS_CARDS], never=0.4, always=0.0))
        choose_softly(mask, weights, log_between(traits[SLOPPINESS], 0.1, 10))
    elif view.stage[s.CLIMBING]:
        hopes = logistic(12 * (matches_to_come(view) - between(traits[HOPES], 0.1, 1)))
        holds = rate(traits[HOLDS], never=0.45, always=0.35) * hopes
        lays = (1 - holds) * (1 - 0.5 * rate(traits[FORGETS], never=0.92, always=0.0)) * mask[s.LAY]
        weights[s.LAY], weights[s.HOLD] = lays, 1 - lays
    else:
        answer_by_trait(view.quiz, traits[CARE], mask, weights)


STYLES = [leveller, neighbour, spotter, hoarder]
ON_THE_PANEL = ("expert", "casual", "leveller", "neighbour", "spotter", "hoarder")
