"""The crowd at 4 Pints."""

from pubzoo.agents.baselines.four_pints.simple import (
    beers_listed,
    best_affordable,
    buying,
    price,
    spill_at,
    spill_cost,
    tidy_up,
)
from pubzoo.agents.baselines.parts.choosing import choose_any, logistic
from pubzoo.agents.baselines.parts.traits import between, log_between, rate
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask
from pubzoo.envs.four_pints import state as s
from pubzoo.envs.four_pints.view import View

# What each trait decides: for stopping and buying, then for elbowing.
COUNTS, CAUTION, AMBITION, FEARS_SPILL, FEARS_BUST, CHASES, SPRINTS, WAVERS, SNUBS, CARELESS = range(10)
AIMS_BY, AIMS_DEAR, FAVOURITE, AIMS_WILDLY = range(10, 14)

# Whom a seat elbows, as the top of each way's range of the AIMS_BY trait. The rest go for the leader.
ONE_PLACE, DEAREST_PINT, THE_LAST, THE_SOBER = 0.25, 0.45, 0.52, 0.58


@kernel
def gain_from_drawing(view: View, beers: int) -> float:
    """The points that one more card is likely to bring within reach, counting a part of the way as a part of them."""
    best = 0.0
    for beer in range(beers):
        short = price(view, beer, int(view.half_price)) - view.money
        if view.beers[beer].in_bar and short > 0:
            progress = view.next_card[s.HAPPY_HOUR]
            for coin in range(s.MAX_COINS):
                progress += view.next_card[coin] * min(view.coin_value[coin] / short, 1.0)
            best = max(best, progress * (view.beers[beer].points - view.best_buy))
    return best


@kernel
def draws_by_counting(view: View, traits: Doubles, beers: int) -> float:
    drunk, lasting = view.players[0].drunk, 0.0 if view.last_lap and traits[SPRINTS] > 0.25 else view.best_in_bar
    harm = 0.25 * view.best_buy
    if drunk == s.SPILLS_PINT - 1:
        harm = spill_cost(view, beers, 0) + between(traits[FEARS_SPILL], 0, 0.4) * lasting
    elif view.one_from_bust:
        harm = view.best_buy + between(traits[FEARS_BUST], 0, 0.6) * lasting
    loss = view.next_card[s.DRUNK] * harm + view.next_card[s.SLIP] * view.best_buy
    leader = max(view.players[1].lead, view.players[2].lead, view.players[3].lead)
    if leader > view.best_in_bar:
        loss *= 1 - 0.6 * rate(traits[CHASES], never=0.5, always=0.1)
    return 1.0 if gain_from_drawing(view, beers) > log_between(traits[CAUTION], 0.4, 3) * loss else 0.0


@kernel
def draws_by_feel(view: View, traits: Doubles) -> float:
    if view.best_buy and view.best_buy >= rate(traits[AMBITION], never=0.2, always=0.3) * view.best_in_bar:
        return 0.0
    nerve = between(traits[CAUTION], 3.5, 0) + (view.best_buy == 0) * traits[CHASES]  # in Drunk cards
    return logistic(6 * (nerve - view.players[0].drunk))


@kernel
def draw_or_stop(view: View, traits: Doubles, mask: Mask, weights: Doubles) -> None:
    draws = 0.0
    if mask[s.DRAW]:
        counts = traits[COUNTS] > 0.45
        draws = draws_by_counting(view, traits, beers_listed(mask)) if counts else draws_by_feel(view, traits)
        draws += rate(traits[WAVERS], never=0.8, always=0.0) * (0.5 - draws) * 0.6
    weights[s.DRAW] = draws
    snubs = rate(traits[SNUBS], never=0.88, always=0.03)  # buys any pint, not the best
    for beer in range(beers_listed(mask)):
        weights[buying(beer)] = (1 - draws) * snubs
    purchase = best_affordable(view, mask)
    weights[purchase] = 1 - draws


@kernel
def grudge(view: View, traits: Doubles, place: int) -> float:
    """How much the seat wants to elbow this place, in points."""
    way, rival = traits[AIMS_BY], view.players[place]
    if way < ONE_PLACE:
        return 2 * view.best_in_bar * (place == 1 + int(traits[FAVOURITE] * (s.SEATS - 1)))
    if way < DEAREST_PINT:
        return 0.0
    if way < THE_LAST:
        return -rival.lead
    if way < THE_SOBER:
        return -view.best_in_bar * rival.drunk
    return rival.lead


@kernel
def elbow(view: View, traits: Doubles, mask: Mask, weights: Doubles) -> None:
    wildly = rate(traits[AIMS_WILDLY], never=0.75, always=0.1)
    chosen, most = 0, 0.0
    for place in range(1, s.SEATS):
        action, cost = spill_at(view, mask, place)
        appeal = grudge(view, traits, place) + log_between(traits[AIMS_DEAR], 0.2, 5) * cost
        if mask[action] and (not chosen or appeal > most):
            chosen, most = action, appeal
    for action in range(len(mask)):
        weights[action] = wildly
    weights[chosen] = 1


@kernel
def crowd(view: View, traits: Doubles, mask: Mask, weights: Doubles) -> None:
    """Stops timidly or recklessly, by feel or by counting, and elbows one place, the leader, the last or anyone."""
    if view.phase[s.CHOOSING]:
        draw_or_stop(view, traits, mask, weights)
    elif view.phase[s.ELBOWING_PINT]:
        elbow(view, traits, mask, weights)
    elif traits[CARELESS] > 0.92:
        choose_any(weights, 0, len(mask))
    else:
        weights[tidy_up(view, mask)] = 1
