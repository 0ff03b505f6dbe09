"""The expert at Kings: each choice is valued by who is likely to drink for it, and how much that seat matters."""

import math

from pubzoo.agents.baselines.kings.challenge import value_challenges
from pubzoo.agents.baselines.kings.simple import seats_at
from pubzoo.agents.baselines.parts.choosing import choose_best
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.pointers import scratch
from pubzoo.envs.core.records import Doubles, Mask, Record, array
from pubzoo.envs.kings import state as s
from pubzoo.envs.kings.mini_games import FINGERS
from pubzoo.envs.kings.view import View

RIVAL_RANGE = 1.3  # the lead that makes a rival e times as dangerous, over the root of the cards left
WIT_TO_COME = 0.094  # the drinks a card that a clumsy seat is expected to take for its wit
WORD_ROUND = 16  # answers looked ahead
GAMBLE = 0.02  # what doubled drinks are worth for each drink behind


class Stakes(Record):
    by_place: Doubles = array(s.SEATS)  # the worth of a drink there: -1 for one's own, and 1 over all rivals
    behind: float


STAKES = Stakes.dtype


@kernel
def weigh_seats(view: View, stakes: Stakes) -> None:
    worth, spread = stakes.by_place, RIVAL_RANGE * math.sqrt(view.cards_left + 1)
    best, total = -math.inf, 0.0
    for place in range(1, seats_at(view)):
        player = view.players[place]
        to_come = WIT_TO_COME * view.cards_left * (player.clumsiness[s.WIT] - 1)
        worth[place] = player.rival.lead - to_come - 1e6 * player.lost
        best = max(best, worth[place])
    for place in range(1, seats_at(view)):
        worth[place] = math.exp((worth[place] - best) / spread)
        total += worth[place]
    worth[0], stakes.behind = -1, best
    for place in range(1, seats_at(view)):
        share = worth[place] / total
        worth[0] += share * view.players[place].drinks_with_viewer
        worth[place] = share - view.players[place].viewer_drinks_with


@kernel
def value_aims(view: View, worth: Doubles, values: Doubles) -> None:
    for place in range(1, seats_at(view)):
        player, chance = view.players[place], 1.0
        if view.phase[s.ASKING]:
            chance = player.clumsiness[s.WIT] * (1 - player.wariness)
        elif view.phase[s.PICKING]:
            chance = player.clumsiness[s.WIT]
        elif view.phase[s.MATING] and player.drinks_with_viewer:
            chance = 0.5  # a new mate is worth more than an old one
        values[s.AIM + place - 1] = chance * worth[place]


@kernel
def value_word(view: View, worth: Doubles, word: int) -> float:
    value, going = 0.0, 1.0
    for answer in range(WORD_ROUND):
        place, usual = (
            answer % seats_at(view),
            view.model.word_slip[word] + view.model.word_step * (answer - 1),
        )
        if answer == 0:
            usual = view.model.word_slip[word] * view.model.opening_share
        fails = min(usual * view.players[place].clumsiness[s.WIT], 1.0)
        value += going * fails * worth[place]
        going *= 1 - fails
    return value


@kernel
def value_statement(view: View, worth: Doubles, statement: int) -> float:
    """A finger counts for more, the fewer its owner has left."""
    value = 0.0
    for place in range(seats_at(view)):
        player = view.players[place]
        value += worth[place] * player.has_done[statement] * (FINGERS + 1 - player.fingers) ** 2
    return value


@kernel
def value_rules(view: View, stakes: Stakes, values: Doubles) -> None:
    for place in range(seats_at(view)):
        values[s.MAKE_RULE + s.SOCIAL_RULE] += stakes.by_place[place]
        slip = view.model.forbidden_slip * view.players[place].clumsiness[s.WIT]
        values[s.MAKE_RULE + s.WORD_RULE] += stakes.by_place[place] * slip
    values[s.MAKE_RULE + s.DOUBLE_RULE] = GAMBLE * stakes.behind / math.sqrt(view.cards_left + 1)


@kernel
def value_send(view: View, worth: Doubles, place: int, send: int) -> float:
    return worth[place] * view.model.drive_slip[send] * view.players[place].clumsiness[s.REFLEX]


@kernel
def value_drive(view: View, worth: Doubles, values: Doubles) -> None:
    left, right = 1, seats_at(view) - 1
    values[s.VROOM_LEFT], values[s.VROOM_RIGHT] = (
        value_send(view, worth, left, 0),
        value_send(view, worth, right, 0),
    )
    values[s.VROOM] = values[s.VROOM_LEFT if view.clockwise else s.VROOM_RIGHT]
    values[s.SKERT] = value_send(view, worth, right if view.clockwise else left, s.SKERT - s.VROOM)
    values[s.BEEP] = value_send(view, worth, seats_at(view) // 2, s.BEEP - s.VROOM)


@kernel
def drinks_spared(view: View, place: int) -> float:
    """By one more toilet card. A seat not yet in need has about an even chance of wanting it."""
    player = view.players[place]
    need = view.model.need_drinks * view.cards_left / view.seats
    return need * (0.7 if player.needy else 0.25 / max(player.toilet_cards, 1.0) ** 2)


@kernel
def value_trades(view: View, worth: Doubles, values: Doubles) -> None:
    for place in range(1, seats_at(view)):
        if view.players[place].draws:
            gain = worth[place] * (view.offer - drinks_spared(view, place))
            values[s.ACCEPT] = gain - drinks_spared(view, 0)
        for drinks in range(1, s.MOST_OFFERED + 1):
            # A refusal gains nothing, and a higher offer is more often taken.
            values[s.OFFER + (place - 1) * s.MOST_OFFERED + drinks - 1] = (drinks_spared(view, 0) - drinks) * drinks


@kernel
def expert(view: View, mask: Mask, weights: Doubles) -> None:
    """Times its challenge to move the pop onto a rival, reads traits from slips, and aims at the likeliest winner."""
    stakes = scratch(STAKES)
    weigh_seats(view, stakes)
    worth = stakes.by_place[:]
    if view.phase[s.CHALLENGING]:
        value_challenges(view, worth, weights)
    elif view.phase[s.DRAWING]:
        for place in range(len(mask) - s.DRAW_FROM_RING):
            weights[s.DRAW_FROM_RING + place] = view.ring[place]
    elif view.phase[s.CHOOSING_WORD]:
        for word in range(s.WORDS):
            weights[s.WORD + word] = value_word(view, worth, word)
    elif view.phase[s.NEVER]:
        for statement in range(s.STATEMENTS):
            weights[s.SAY_NEVER + statement] = value_statement(view, worth, statement)
    elif view.phase[s.RULING]:
        value_rules(view, stakes, weights)
    elif view.phase[s.WATERFALL]:
        weights[s.STOP] = 1
    elif view.phase[s.STARTING_DRIVE] or view.phase[s.DRIVING]:
        value_drive(view, worth, weights)
    elif view.phase[s.POURING]:  # a full cup is a gamble, which suits a seat that is behind
        weights[s.POUR + (s.MOST_POURED - 1) * (stakes.behind > 0)] = 1
    elif view.phase[s.OFFERING] or view.phase[s.BARGAINING]:
        value_trades(view, worth, weights)
    else:
        value_aims(view, worth, weights)
    choose_best(mask, weights)
