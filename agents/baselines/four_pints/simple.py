"""Simple ways to play 4 Pints, and the small choices that all the baselines share."""

import math

from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask
from pubzoo.envs.four_pints import state as s
from pubzoo.envs.four_pints.view import View


@kernel
def buying(beer: int) -> int:
    return s.BUY + beer * s.BEER_ACTIONS


@kernel
def beers_listed(mask: Mask) -> int:
    return (len(mask) - s.BUY) // s.BEER_ACTIONS


@kernel
def best_affordable(view: View, mask: Mask) -> int:
    """Buy the pint with the most points, or pass."""
    for beer in range(beers_listed(mask)):
        if mask[buying(beer)] and view.beers[beer].points == view.best_buy:
            return buying(beer)
    return s.PASS


@kernel
def handle_coins(view: View, mask: Mask) -> int:
    """Keep the highest coin; discard the lowest."""
    if view.phase[s.SETTLING]:
        for coin in range(s.MAX_COINS - 1, -1, -1):
            if mask[s.KEEP + coin]:
                return s.KEEP + coin
        return s.KEEP_NOTHING
    for coin in range(s.MAX_COINS - 1):
        if mask[s.DISCARD + coin]:
            return s.DISCARD + coin
    return s.DISCARD + s.MAX_COINS - 1


@kernel
def spill_loss(view: View, beer: int) -> float:
    return max(view.beers[beer].points - s.SPILLED_POINTS, 0.0)


@kernel
def spill_at(view: View, mask: Mask, place: int) -> tuple[int, float]:
    """The cheapest spill at one's own place, or the dearest at another's, and the points it costs."""
    chosen, cost = s.REMOVE_SPILLED + place, float(s.SPILLED_POINTS)
    for beer in range(beers_listed(mask)):
        action, loss = s.SPILL + beer * s.BEER_ACTIONS + place, spill_loss(view, beer)
        if mask[action] and (chosen < s.BUY or (loss > cost if place else loss < cost)):
            chosen, cost = action, loss
    return chosen, cost


@kernel
def spill_cost(view: View, beers: int, place: int) -> float:
    """The points lost to a spill: the cheapest at one's own place, the dearest at another's."""
    cost, found = min(view.players[place].spilled, 1.0), False
    for beer in range(beers):
        loss = spill_loss(view, beer)
        if view.beers[beer].upright[place] and (not found or (loss > cost if place else loss < cost)):
            cost, found = loss, True
    return cost


@kernel
def price(view: View, beer: int, halved: int) -> float:
    return math.floor(view.beers[beer].price / 2) if halved else view.beers[beer].price


@kernel
def tidy_up(view: View, mask: Mask) -> int:
    """Every decision but drawing, buying and elbowing."""
    if view.phase[s.SETTLING] or view.phase[s.DROPPING_COIN]:
        return handle_coins(view, mask)
    return spill_at(view, mask, 0)[0]


@kernel
def casual(view: View, mask: Mask, weights: Doubles) -> None:
    """Draws until it can afford a pint, buys it, and elbows at random."""
    if view.phase[s.CHOOSING]:
        purchase = best_affordable(view, mask)
        weights[s.DRAW if purchase == s.PASS and mask[s.DRAW] else purchase] = 1
    elif view.phase[s.ELBOWING_PINT]:
        for action in range(len(mask)):
            weights[action] = 1
    else:
        weights[tidy_up(view, mask)] = 1


@kernel
def rulebook(view: View, mask: Mask, weights: Doubles) -> None:
    """Follows the published advice: draws for the best pint, stops at two Drunk cards, elbows dear pints."""
    if view.phase[s.CHOOSING]:
        purchase = best_affordable(view, mask)
        content = purchase != s.PASS and view.best_buy == view.best_in_bar
        weights[purchase if content or view.one_from_bust or not mask[s.DRAW] else s.DRAW] = 1
    elif view.phase[s.ELBOWING_PINT]:
        chosen, most = 0, -math.inf
        for place in range(1, s.SEATS):
            action, cost = spill_at(view, mask, place)
            if mask[action] and cost > most:
                chosen, most = action, cost
        weights[chosen] = 1
    else:
        weights[tidy_up(view, mask)] = 1
