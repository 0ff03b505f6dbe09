"""Ninety-Nine as it is played at a table, and by counting."""

from pubzoo.agents.baselines.parts.choosing import choose_any, choose_best
from pubzoo.envs.core.cards import FOUR, KING, RANKS, TEN
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask
from pubzoo.envs.ninety_nine import state as s
from pubzoo.envs.ninety_nine.rules import total_after
from pubzoo.envs.ninety_nine.view import View

# In beers. Found by a search against the baselines and itself.
KEEP_KING = 0.68
KEEP_TEN = 0.17
KEEP_FOUR = 0.095
KEEP_LOW = 0.15  # over the card's value
SPARE = 0.52  # the share of that which a second of the same rank is worth
ENDING = 0.36  # ending the pile at someone else's cost
LEADER = 0.16  # and more if that is the best rival
LEFT_ENDS = 0.34  # the same, by the next seat's hand
COMES_ROUND = 0.34  # leaving a total that the seat to the right may well turn into 99
USUAL_PLAY = 6.9


@kernel
def casual(view: View, mask: Mask, weights: Doubles) -> None:
    """Makes 99 when it can and otherwise plays its highest card; passes a beer to anyone if it has a King."""
    if view.owing:
        choose_any(weights, s.KING_AT if mask[s.KING_NOBODY] else s.DRINK, len(mask))
        return
    for rank in range(RANKS):
        weights[s.PLAY + rank] = total_after(int(view.total), rank) + 1
    choose_best(mask, weights)


@kernel
def worth_keeping(view: View, rank: int) -> float:
    special = KEEP_KING if rank == KING else KEEP_TEN if rank == TEN else KEEP_FOUR if rank == FOUR else 0.0
    return (special + KEEP_LOW / s.VALUES[rank]) * (SPARE if view.hand[rank] > 1 else 1.0)


@kernel
def chance_of_none(wanted: float, unseen: float) -> float:
    """That a hand holds none of so many unseen cards."""
    chance = 1.0
    for held in range(s.HAND_SIZE):
        chance *= max(1 - wanted / (unseen - held), 0.0)
    return chance


@kernel
def value_of_leaving(view: View, total: int) -> float:
    if total == s.LIMIT:
        return ENDING + LEADER * view.players[1].rival.best_rival
    unseen = enders = ways_out = seats = 0.0
    for rank in range(RANKS):
        unseen += view.unseen[rank]
        enders += view.unseen[rank] * (total_after(total, rank) == s.LIMIT)
        ways_out += view.unseen[rank] * (total_after(total, rank) <= s.LIMIT or rank == FOUR)
    for player in view.players:
        seats += player.rival.seated
    makes_99, stuck = 1 - chance_of_none(enders, unseen), chance_of_none(ways_out, unseen)
    value = makes_99 * (LEFT_ENDS + LEADER * view.players[2].rival.best_rival)
    value += stuck * (LEFT_ENDS + LEADER * view.players[1].rival.best_rival)
    short_at_right = s.LIMIT - total - USUAL_PLAY * (seats - 2)
    return value - COMES_ROUND * (1 - makes_99 - stuck) / (1 + ((short_at_right - USUAL_PLAY) / USUAL_PLAY) ** 2)


@kernel
def expert(view: View, mask: Mask, weights: Doubles) -> None:
    """Counts cards, keeps Fours, Tens and Kings for the nineties, and sends a beer to its best rival."""
    if view.owing:
        for place in range(1, s.SEATS):
            weights[s.KING_AT + place - 1] = 1 + view.players[place].rival.best_rival
    else:
        total = int(view.total)
        for rank in range(RANKS):
            if mask[s.PLAY + rank]:
                weights[s.PLAY + rank] = value_of_leaving(view, total_after(total, rank)) - worth_keeping(view, rank)
        if mask[s.SKIP]:
            weights[s.SKIP] = value_of_leaving(view, total) - worth_keeping(view, FOUR)
    choose_best(mask, weights)
