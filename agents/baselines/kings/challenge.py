"""When the expert at Kings takes its challenge: when that moves the pop from its own card to a rival's."""

import math

from pubzoo.agents.baselines.kings.simple import seats_at
from pubzoo.agents.baselines.parts.features import count
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles
from pubzoo.envs.kings import state as s
from pubzoo.envs.kings.view import View

# In beers. Found by a search against the baselines and itself.
LOSING = 3.7  # popping the can in the challenge
WORTH_A_CAN = 0.058  # keeping the challenge, for each can still to come
WORTH_ANYWAY = 0.009
FAR_OFF = 0.028  # for each card before the pop, since others may shift it back
SHARPNESS = 1.8  # of the logistic curve that stands in for the limit's distribution
HORIZON = 8  # cards


@kernel
def survives(slack: float, spread: float, cards: int) -> float:
    return 1 / (1 + math.exp(min(SHARPNESS * (cards - slack) / (spread + 0.01), 50.0)))


@kernel
def value_of_can(view: View, stakes: Doubles, strain: float, spread: float) -> float:
    """The worth of the next pop, after so much more strain. `stakes` is the worth of a drink at each place."""
    slack, seats = view.can.slack - strain, seats_at(view)
    whole = survives(view.can.slack, view.can.slack_spread, 0)
    spread = math.sqrt(spread**2 + view.can.slack_spread**2)
    standing = min(survives(slack, spread, 0), whole)
    value = -LOSING * (whole - standing) * (1 - view.players[0].lost)
    for cards in range(1, count(view.cards_left, HORIZON) + 1):
        still = min(survives(slack, spread, cards), standing)
        value += (standing - still) * stakes[(cards - 1 - count(view.turns_until_own, seats)) % seats]
        standing = still
    return value / whole


@kernel
def value_challenges(view: View, stakes: Doubles, values: Doubles) -> None:
    can = view.can
    if can.slack > HORIZON - 2:
        values[s.PASS] = 1
        return
    keeping = WORTH_ANYWAY + WORTH_A_CAN * view.cards_left / max(can.life, 1.0) + FAR_OFF * can.slack
    values[s.PASS] = value_of_can(view, stakes, 0.0, 0.0) + keeping
    values[s.TOUCH] = value_of_can(view, stakes, can.touch_strain, can.touch_strain / math.sqrt(3))
    values[s.MOVE] = value_of_can(view, stakes, can.move_strain, can.move_spread)
