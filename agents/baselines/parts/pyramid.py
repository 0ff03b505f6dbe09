"""The baselines of the two pyramid games."""

import math

from pubzoo.agents.baselines.parts.aiming import places
from pubzoo.agents.baselines.parts.answers import answer_by_eye, value_answers
from pubzoo.agents.baselines.parts.choosing import choose_any, choose_best
from pubzoo.agents.baselines.parts.features import count
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.pointers import scratch
from pubzoo.envs.core.records import Doubles, Mask, Record, array
from pubzoo.envs.parts.pyramid import state as s
from pubzoo.envs.parts.pyramid.view import View

# Four equally likely rides, in drinks, from a lucky one to an unlucky one.
TEN_CARD_RIDES, QUESTION_RIDES = (3.0, 6.0, 9.0, 12.5), (3.0, 14.0, 30.0, 50.0)
WRONG_SUIT = 0.75
WHOLE_PYRAMID = 15.0  # cards

# Found by a search against the baselines and itself.
RIVAL_RANGE = 0.4  # the lead at the end that makes a seat e times as likely to win
RANGE_TO_COME = 0.25  # and more for the root of the cards still to turn
RIDE_WEIGHT = 0.4  # a drink on the bus, against one already taken
CARD_ODDS = 2.0  # each card in hand multiplies the odds of riding by this, and by up to twice this at the end
DRINK_GIVEN = 1.0  # a drink handed out, against one taken
LEAST_RISK = 0.1  # of riding
SHELTER = 0.2  # as a share of a ride: a seat that holds cards looks like the rider, so rivals aim elsewhere
FAR_AHEAD = 30.0  # in ranges; more changes nothing


class Outlook(Record):
    spread: float
    seats: int
    odds: Doubles = array(s.SEATS)  # of winning, before the bus
    rides: Doubles = array(s.SEATS)  # the chance of being the rider


OUTLOOK = Outlook.dtype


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
def likely_rides(view: View) -> tuple[float, ...]:
    return QUESTION_RIDES if view.bus_asks_questions else TEN_CARD_RIDES


@kernel
def size_up(view: View, outlook: Outlook) -> None:
    to_turn = view.cards_to_turn if view.stage[s.CLIMBING] else WHOLE_PYRAMID
    outlook.spread = RIVAL_RANGE + RANGE_TO_COME * math.sqrt(to_turn)
    card_odds, total = CARD_ODDS * (1 + 2 / (2 + to_turn)), 0.0
    for player in view.players:
        if player.rival.seated:
            lead = player.rival.lead - WRONG_SUIT * player.yet_to_be_asked * view.stage[s.DEALING]
            outlook.odds[outlook.seats] = math.exp(min(max(lead / outlook.spread, -FAR_AHEAD), FAR_AHEAD))
            outlook.rides[outlook.seats] = card_odds ** (player.cards * view.stage[s.CLIMBING])
            total += outlook.rides[outlook.seats]
            outlook.seats += 1
    for place in range(outlook.seats):
        outlook.rides[place] /= total


@kernel
def gain_by_giving(view: View, outlook: Outlook, target: int) -> float:
    """A drink helps most where the win lies between the viewer and the target, over all riders and rides."""
    gain = 0.0
    for drinks in likely_rides(view):
        slowed = math.exp(-RIDE_WEIGHT * drinks / outlook.spread)
        for rider in range(outlook.seats):
            total = 0.0
            for place in range(outlook.seats):
                total += outlook.odds[place] * (slowed if place == rider else 1)
            contest = outlook.odds[0] * outlook.odds[target] * (slowed if rider in (0, target) else 1)
            gain += outlook.rides[rider] * contest / total**2
    return gain


@kernel
def gain_by_holding(view: View, outlook: Outlook) -> float:
    """The rank may come again in a dearer row; if it does not, the card counts towards the bus."""
    missed = 1.0
    for turned in range(count(view.cards_to_turn, s.MOST_CARDS)):
        missed *= max(1 - view.unseen_matches / (view.unseen - turned), 0.0)
    drinks_given = (1 - missed) * view.worth_to_come - view.worth
    ride = sum(likely_rides(view)) / len(likely_rides(view))
    shelter = SHELTER * (missed < 1 and outlook.seats > 2)
    return DRINK_GIVEN * drinks_given + ride * (shelter - missed * max(outlook.rides[0], LEAST_RISK))


@kernel
def expert(view: View, mask: Mask, weights: Doubles) -> None:
    """Answers by exact odds, holds a match when that should pay, and aims at whoever stands in the way of its win."""
    outlook = scratch(OUTLOOK)
    size_up(view, outlook)
    if view.to_give:
        for place in range(1, min(outlook.seats, places(view, weights, s.GIVE))):
            weights[s.GIVE + place - 1] = math.log(gain_by_giving(view, outlook, place))
    elif view.stage[s.CLIMBING]:
        weights[s.HOLD] = gain_by_holding(view, outlook)
    else:
        value_answers(view.quiz, weights)
    choose_best(mask, weights)
