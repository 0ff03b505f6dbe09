"""The baselines of the two pyramid games."""

from pubzoo.agents.parts.answers import answer_by_eye, value_answers
from pubzoo.agents.parts.choosing import choose_any, choose_best
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask
from pubzoo.envs.parts.pyramid import state as s
from pubzoo.envs.parts.pyramid.view import View

# Drinks that a seat is expected to take on the bus, if it rides.
TEN_CARD_BUS, QUESTION_BUS = 7.7, 25.0
SURE_AFTER = 6.0  # with this many cards still to turn, a full hand says half as much about who will ride
WRONG_SUIT = 0.75
DRINK_GIVEN = 0.4  # a drink handed out, against one taken


@kernel
def casual(view: View, mask: Mask, weights: Doubles) -> None:
    """Answers from its own cards alone, lays every match at once, and gives drinks to anyone."""
    if view.to_give:
        choose_any(weights, s.GIVE, len(mask))
    elif view.stage[s.CLIMBING]:
        weights[s.LAY if mask[s.LAY] else s.HOLD] = 1
    else:
        answer_by_eye(view.quiz, weights)


@kernel
def bus_drinks(view: View) -> float:
    return QUESTION_BUS if view.bus_asks_questions else TEN_CARD_BUS


@kernel
def chance_to_ride(view: View, place: int) -> float:
    """A soft form of "has the most cards", which hardens as the pyramid is turned."""
    if not view.stage[s.CLIMBING]:
        return 0.0
    steepness, total = 2 + SURE_AFTER / (1 + view.cards_to_turn / 2), 0.0
    for player in view.players:
        total += player.rival.seated * steepness**player.cards
    return steepness ** view.players[place].cards / total


@kernel
def gain_by_holding(view: View) -> float:
    """The rank may come again in a dearer row; if it does not, the card counts towards the bus."""
    missed = 1.0
    for turned in range(int(view.cards_to_turn)):
        missed *= max(1 - view.unseen_matches / (view.unseen - turned), 0.0)
    drinks_given = (1 - missed) * view.worth_to_come - view.worth
    return DRINK_GIVEN * drinks_given - missed * bus_drinks(view) * max(chance_to_ride(view, 0), 0.1)


@kernel
def expert(view: View, mask: Mask, weights: Doubles) -> None:
    """Answers by exact odds, holds a match only when that should pay, and aims at the likeliest winner."""
    if view.to_give:
        for place in range(1, len(mask) - s.GIVE + 1):
            player = view.players[place]
            to_come = WRONG_SUIT * player.yet_to_be_asked * view.stage[s.DEALING]
            weights[s.GIVE + place - 1] = player.rival.lead - to_come - bus_drinks(view) * chance_to_ride(view, place)
    elif view.stage[s.CLIMBING]:
        weights[s.HOLD] = gain_by_holding(view)
    else:
        value_answers(view.quiz, weights)
    choose_best(mask, weights)
