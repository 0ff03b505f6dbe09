"""The expert at 4 Pints: expected points over the rest of the turn, from the cards counted."""

import math

from pubzoo.agents.baselines.four_pints.simple import beers_listed, buying, price, spill_at, spill_cost, tidy_up
from pubzoo.agents.baselines.parts.features import count
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.pointers import scratch
from pubzoo.envs.core.records import Doubles, Mask, Record, array
from pubzoo.envs.four_pints import state as s
from pubzoo.envs.four_pints.view import View

# The constants below suit the default card list. With dearer or richer beers, a "pound" and a "point" grow to match.
USUAL_TOP_PRICE, USUAL_TOP_POINTS = 7, 6
HORIZON = 12  # pounds still to be drawn that the plan tells apart
PERCENT = 100
USUAL_BEERS = 16  # in a round
MOST_BEHIND = 10.0  # a larger gap changes nothing more

# What things beyond this turn are worth, in points. Found by a search against the baselines and itself.
SAVED_POUND = 0.2
USUAL_SAVING = 2.0  # the pounds that a coin not yet drawn lets one keep
TWO_DRUNK = 0.71  # the cost of ending the turn with two Drunk cards
TWO_DRUNK_SPILL = 0.12  # and more for each point that the next Drunk card would spill
THREE_DRUNK = 2.3
PINT_FADES = 0.039  # the share of a pint's points lost for each beer still to come
REFILL = -0.21  # how much it counts that buying changes the Bar for the others
PURCHASE = 0.78  # a pint bought is one that no rival gets
EXPOSURE = 0.33  # a first dear pint draws elbows
ELBOW = 0.85  # a rival's lost points, against one's own
RIVAL_RANGE = 4.7  # the lead, with one round to go, that makes a rival e times as dangerous
NERVE = 0.017  # for each point behind, a draw is worth this much more


class Plan(Record):
    pound: float  # the card list's money in one of the plan's pounds
    point: float
    chance: Doubles = array(s.PURCHASE_KINDS)
    worth: Doubles = array(s.MAX_BEERS)  # of buying each beer
    threat: Doubles = array(s.SEATS)  # each rival's share of the danger
    behind: float  # the leading rival's lead, shrunk by the play that is left
    elbow_gain: float
    spill_loss: float
    saving: float  # a pound kept
    hangover: Doubles = array(s.LOSES_ALL + 1)  # by the Drunk cards held at the end of the turn
    lowest_coin: float
    highest_coin: float
    # By whether prices are halved, and pounds yet to be drawn; `value` also by Drunk cards held.
    stopping: Doubles = array(2, HORIZON)
    value: Doubles = array(2, s.LOSES_ALL, HORIZON)


PLAN = Plan.dtype


@kernel
def find_units(view: View, beers: int, plan: Plan) -> None:
    plan.pound = plan.point = 1
    for beer in range(beers):
        plan.pound = max(plan.pound, view.beers[beer].price / USUAL_TOP_PRICE)
        plan.point = max(plan.point, view.beers[beer].points / USUAL_TOP_POINTS)


@kernel
def weigh_rivals(view: View, plan: Plan) -> None:
    play_left = math.sqrt(view.rounds_left + (view.beers_to_draw + s.BAR_SIZE) / USUAL_BEERS)
    spread = RIVAL_RANGE * play_left * plan.point
    leader, total = -math.inf, 0.0
    for place in range(1, s.SEATS):
        if view.players[place].seated:
            leader = max(leader, view.players[place].lead)
    for place in range(1, s.SEATS):
        if view.players[place].seated:
            plan.threat[place] = math.exp((view.players[place].lead - leader) / spread)
            total += plan.threat[place]
    for place in range(1, s.SEATS):
        plan.threat[place] /= total
    plan.behind = min(max(leader / play_left, -MOST_BEHIND * plan.point), MOST_BEHIND * plan.point)


@kernel
def weigh_beers(view: View, beers: int, plan: Plan) -> None:
    unseen = unseen_points = dearest_owned = 0.0
    for beer in range(beers):
        shown = view.beers[beer]
        unseen += shown.unseen
        unseen_points += shown.unseen * shown.points
        dearest_owned = max(dearest_owned, shown.points * (shown.upright[0] > 0))
    for beer in range(beers):
        points = view.beers[beer].points
        plan.worth[beer] = points * (1 - min(PINT_FADES * view.beers_to_draw, 0.5))
        if not view.last_lap:
            plan.worth[beer] += REFILL * (points - unseen_points / unseen) + PURCHASE * plan.point
            plan.worth[beer] -= EXPOSURE * max(points - dearest_owned, 0.0)


@kernel
def size_up(view: View, beers: int, plan: Plan) -> None:
    find_units(view, beers, plan)
    weigh_rivals(view, plan)
    for place in range(1, s.SEATS):
        plan.elbow_gain = max(plan.elbow_gain, ELBOW * plan.threat[place] * spill_cost(view, beers, place))
    plan.spill_loss = spill_cost(view, beers, 0)
    weigh_beers(view, beers, plan)
    if not view.last_lap:  # otherwise this is the seat's last turn of the round
        plan.saving = SAVED_POUND * plan.point
        plan.hangover[s.SPILLS_PINT] = TWO_DRUNK * plan.point + TWO_DRUNK_SPILL * plan.spill_loss
        plan.hangover[s.LOSES_ALL] = THREE_DRUNK * plan.point
    for card in range(s.PURCHASE_KINDS):
        plan.chance[card] = view.next_card[card] / PERCENT
    plan.highest_coin = view.players[0].saved / plan.pound
    for coin in range(s.MAX_COINS):
        if view.centre[coin]:
            plan.lowest_coin = plan.lowest_coin or view.coin_value[coin] / plan.pound
            plan.highest_coin = max(plan.highest_coin, view.coin_value[coin] / plan.pound)


@kernel
def plan_stopping(view: View, beers: int, plan: Plan, halved: int, extra: int) -> float:
    coin = max(plan.highest_coin, min(extra, USUAL_SAVING))
    best = plan.saving * coin
    for beer in range(beers):
        spare = (view.money - price(view, beer, halved)) / plan.pound + extra
        if view.beers[beer].in_bar and spare >= 0:
            best = max(best, plan.worth[beer] + plan.saving * min(spare, coin, USUAL_SAVING))
    return best


@kernel
def after_drunk_card(view: View, plan: Plan, halved: int, drunk: int, extra: int) -> float:
    if drunk + 1 == s.LOSES_ALL:
        return -plan.hangover[s.LOSES_ALL]
    if drunk + 1 == s.SPILLS_PINT:
        return plan.value[halved, drunk + 1, extra] - plan.spill_loss
    if extra:
        return plan.value[halved, drunk + 1, extra - 1]
    now, richer = plan.value[halved, drunk + 1, 0], plan.value[halved, drunk + 1, 1]
    return now - plan.lowest_coin * max(richer - now, plan.saving)


@kernel
def value_of_drawing(view: View, plan: Plan, halved: int, drunk: int, extra: int) -> float:
    """Draw until a card changes the position. An Elbowing only adds its gain."""
    drawn = drunk - view.players[0].drunk
    drunk_chance = max(plan.chance[s.DRUNK] - drawn / max(view.deck_size, 1.0), 0.0)
    slipped = plan.saving * max(plan.highest_coin, min(extra, USUAL_SAVING)) - plan.hangover[drunk]
    total = drunk_chance + plan.chance[s.SLIP]
    value = drunk_chance * after_drunk_card(view, plan, halved, drunk, extra)
    value += plan.chance[s.SLIP] * (slipped - view.slip_spills * plan.spill_loss)
    value += plan.chance[s.ELBOWING] * plan.elbow_gain
    if not halved:
        total += plan.chance[s.HAPPY_HOUR]
        value += plan.chance[s.HAPPY_HOUR] * plan.value[1, drunk, extra]
    for coin in range(s.MAX_COINS):
        if plan.chance[coin]:
            # A coin of 1.25 pounds counts as one of 1 three times in four, and otherwise as one of 2.
            pounds = view.coin_value[coin] / plan.pound
            whole, rounds_up = count(pounds, HORIZON), pounds % 1
            for gain, share in ((whole, 1.0 - rounds_up), (whole + 1, 0.0 + rounds_up)):
                if gain and share:
                    total += plan.chance[coin] * share
                    value += plan.chance[coin] * share * plan.value[halved, drunk, min(extra + gain, HORIZON - 1)]
    return value / total if total else plan.stopping[halved, extra] + value


@kernel
def look_ahead(view: View, beers: int, plan: Plan) -> float:
    """Work back from the richest, drunkest positions. Returns the value of drawing now."""
    dearest = 0.0
    for beer in range(beers):
        dearest = max(dearest, view.beers[beer].price * (view.beers[beer].in_bar > 0))
    enough = max(count((dearest - view.money) / plan.pound + USUAL_SAVING, HORIZON - 1), 1)
    drawing = 0.0
    for halved in range(1, count(view.half_price, 1) - 1, -1):
        if halved and not view.half_price and not plan.chance[s.HAPPY_HOUR]:
            continue
        for extra in range(enough + 1):
            plan.stopping[halved, extra] = plan_stopping(view, beers, plan, halved, extra)
        for drunk in range(s.LOSES_ALL - 1, count(view.players[0].drunk, s.LOSES_ALL) - 1, -1):
            for extra in range(enough, HORIZON):
                plan.value[halved, drunk, extra] = plan.stopping[halved, enough] - plan.hangover[drunk]
            for extra in range(enough - 1, -1, -1):
                drawing = value_of_drawing(view, plan, halved, drunk, extra)
                plan.value[halved, drunk, extra] = max(drawing, plan.stopping[halved, extra] - plan.hangover[drunk])
    return drawing


@kernel
def coin_kept(view: View, spare: float) -> float:
    kept = view.players[0].saved if view.players[0].saved <= spare else 0.0
    for coin in range(s.MAX_COINS):
        if view.centre[coin] and view.coin_value[coin] <= spare:
            kept = max(kept, view.coin_value[coin])
    return kept


@kernel
def draw_or_stop(view: View, mask: Mask, plan: Plan, nerve: float) -> int:
    """`nerve` is added to the value of drawing."""
    beers = beers_listed(mask)
    size_up(view, beers, plan)
    chosen, best = s.PASS, plan.saving * plan.highest_coin
    for beer in range(beers):
        if mask[buying(beer)]:
            spare = view.money - price(view, beer, count(view.half_price, 1))
            value = plan.worth[beer] + plan.saving * coin_kept(view, spare) / plan.pound
            if value >= best:
                chosen, best = buying(beer), value
    best -= plan.hangover[count(view.players[0].drunk, s.LOSES_ALL)]
    if mask[s.DRAW] and look_ahead(view, beers, plan) + NERVE * plan.behind + nerve * plan.point > best:
        return s.DRAW
    return chosen


@kernel
def elbow(view: View, mask: Mask, plan: Plan) -> int:
    find_units(view, beers_listed(mask), plan)
    weigh_rivals(view, plan)
    chosen, most = 0, -math.inf
    for place in range(1, s.SEATS):
        action, cost = spill_at(view, mask, place)
        if mask[action] and cost * plan.threat[place] > most:
            chosen, most = action, cost * plan.threat[place]
    return chosen


@kernel
def expert(view: View, mask: Mask, weights: Doubles) -> None:
    """Counts the deck, looks ahead over the whole turn, and elbows the rival whose loss helps it most."""
    plan = scratch(PLAN)
    if view.phase[s.CHOOSING]:
        weights[draw_or_stop(view, mask, plan, 0.0)] = 1
    elif view.phase[s.ELBOWING_PINT]:
        weights[elbow(view, mask, plan)] = 1
    else:
        weights[tidy_up(view, mask)] = 1
