"""Further ways to play 4 Pints, which differ in when they stop and in whom they elbow."""

import math

from pubzoo.agents.baselines.four_pints.lookahead import PLAN, draw_or_stop
from pubzoo.agents.baselines.four_pints.simple import best_affordable, spill_at, tidy_up
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.pointers import scratch
from pubzoo.envs.core.records import Doubles, Mask
from pubzoo.envs.four_pints import state as s
from pubzoo.envs.four_pints.view import View

LEFT, RIGHT, LEADER, LAGGARD, DEAREST = range(5)
GAMBLERS_NERVE = 0.5  # the points that it thinks any draw is worth beyond the odds


@kernel
def appeal(view: View, aim: int, place: int, cost: float) -> float:
    if aim == LEFT:
        return -place
    if aim == RIGHT:
        return place
    if aim == DEAREST:
        return cost
    return view.players[place].lead if aim == LEADER else -view.players[place].lead


@kernel
def elbow_or_tidy(view: View, mask: Mask, aim: int) -> int:
    """Every decision but drawing and buying. An elbow takes the dearest pint of the seat that it aims at."""
    if not view.phase[s.ELBOWING_PINT]:
        return tidy_up(view, mask)
    chosen, most = 0, -math.inf
    for place in range(1, s.SEATS):
        action, cost = spill_at(view, mask, place)
        if mask[action] and appeal(view, aim, place, cost) > most:
            chosen, most = action, appeal(view, aim, place, cost)
    return chosen


@kernel
def play_by_odds(view: View, mask: Mask, aim: int, nerve: float) -> int:
    return draw_or_stop(view, mask, scratch(PLAN), nerve) if view.phase[s.CHOOSING] else elbow_or_tidy(view, mask, aim)


@kernel
def play_by_rule(view: View, mask: Mask, aim: int, content_with: float) -> int:
    """Buy a pint worth that share of the Bar's best, or any with a Drunk card held. Never risk a bust for a better."""
    if not view.phase[s.CHOOSING]:
        return elbow_or_tidy(view, mask, aim)
    purchase = best_affordable(view, mask)
    content = purchase != s.PASS and (view.best_buy >= content_with * view.best_in_bar or view.players[0].drunk > 0)
    return purchase if content or view.one_from_bust or not mask[s.DRAW] else s.DRAW


@kernel
def neighbour(view: View, mask: Mask, weights: Doubles) -> None:
    """Stops as `expert` does, and always elbows its left neighbour, or the nearest on that side with a pint."""
    weights[play_by_odds(view, mask, LEFT, 0.0)] = 1


@kernel
def gambler(view: View, mask: Mask, weights: Doubles) -> None:
    """Counts the deck but draws on when the odds are a little against it, and elbows the dearest pint."""
    weights[play_by_odds(view, mask, DEAREST, GAMBLERS_NERVE)] = 1


@kernel
def leveller(view: View, mask: Mask, weights: Doubles) -> None:
    """Draws for the best pint while sober, takes any once it holds a Drunk card, and always elbows the leader."""
    weights[play_by_rule(view, mask, LEADER, 1.0)] = 1


@kernel
def bully(view: View, mask: Mask, weights: Doubles) -> None:
    """Stops as `leveller` does, and elbows whoever is last."""
    weights[play_by_rule(view, mask, LAGGARD, 1.0)] = 1


@kernel
def timid(view: View, mask: Mask, weights: Doubles) -> None:
    """Buys the first pint that it can afford, never risks a bust, and always elbows to its right."""
    weights[play_by_rule(view, mask, RIGHT, 0.0)] = 1
