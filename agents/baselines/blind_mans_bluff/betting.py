"""Rule-based betting at Blind Man's Bluff."""

import math

from pubzoo.agents.baselines.parts.features import count
from pubzoo.envs.blind_mans_bluff.rules import BET, CALL, FOLD, SEATS
from pubzoo.envs.blind_mans_bluff.view import View
from pubzoo.envs.core.cards import RANKS, SUITS
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.pointers import scratch
from pubzoo.envs.core.records import Doubles, Mask, Record, array

CASUAL_RAISES_BELOW, CASUAL_FOLDS_ABOVE = 0.25, 0.7  # chances of being lowest
BLUFFS = 0.5

# The expert's model of the others. Found by a search against the baselines and itself.
BOLD_BELOW = 0.85  # a seat bets big when its risk is below this many even shares
BOLD_SHARPNESS = 3.8
NOISE = 0.3  # the share of its moves that say nothing
RAISE_SPARED = 0.63  # the chance that a seat still to act does not make the highest bet
FOLD_SHARE = 0.69  # the share of the stake that the others go on to drink after its fold
PRESSURE = 0.17  # the share of the highest bet that a raise wins from others' folds


class Belief(Record):
    by_rank: Doubles = array(RANKS)


BELIEF = Belief.dtype


@kernel
def highest_bet(mask: Mask) -> int:
    return len(mask) - BET


@kernel
def betting(mask: Mask, drinks: float) -> int:
    """Bet so much, or as near as is allowed; with no bet left, call."""
    action = BET + count(drinks, highest_bet(mask)) - 1
    return action if mask[action] else CALL


@kernel
def shares_of_risk(view: View) -> float:
    """The chance of being lowest, by the cards alone, over an even share of it."""
    return view.chance_lowest * view.seats_in


@kernel
def casual_action(view: View, mask: Mask) -> int:
    if view.chance_lowest < CASUAL_RAISES_BELOW or not view.bet:
        return betting(mask, view.bet + 1 + (view.chance_lowest < CASUAL_RAISES_BELOW))
    return FOLD if view.chance_lowest > CASUAL_FOLDS_ABOVE else CALL


@kernel
def casual(view: View, mask: Mask, weights: Doubles) -> None:
    """Raises by two when it sees a low card, folds when it sees only high ones, and otherwise calls."""
    weights[casual_action(view, mask)] = 1


@kernel
def bluffer(view: View, mask: Mask, weights: Doubles) -> None:
    """Plays as `casual` half the time, and otherwise makes the highest bet whatever it sees."""
    weights[casual_action(view, mask)] = 1 - BLUFFS
    weights[betting(mask, float(highest_bet(mask)))] += BLUFFS


@kernel
def boldness(view: View, mask: Mask, place: int) -> int:
    """1 if that seat bet above the least it could, -1 if it passed up the chance, and 0 if it had none."""
    signal = 0
    for level in range(count(view.bet, highest_bet(mask))):
        if view.bets[level].made_by[place]:
            signal = 1 if level else -1
    declined = view.players[place].matched or view.players[place].folded_at
    return -1 if signal == 0 and 0 < declined < highest_bet(mask) else signal


@kernel
def lowest_seen_by(view: View, place: int) -> float:
    """The lowest card still in that this place sees, apart from the viewer's."""
    lowest = view.ranks
    for other in range(1, SEATS):
        if other != place and view.players[other].playing:
            lowest = min(lowest, view.players[other].card)
    return lowest


@kernel
def risk_given_betting(view: View, mask: Mask) -> float:
    """Bayes' rule over the viewer's own rank, which every other seat has seen."""
    belief, ranks = scratch(BELIEF).by_rank, count(view.ranks, RANKS)
    for rank in range(ranks):
        belief[rank] = SUITS - view.seen[rank]
    for place in range(1, count(view.seats, SEATS)):
        signal, its_lowest = boldness(view, mask, place), lowest_seen_by(view, place)
        for rank in range(ranks if signal else 0):
            its_risk = min(its_lowest, rank + 1.0) / view.ranks * view.seats
            fitting = 1 / (1 + math.exp(signal * BOLD_SHARPNESS * (its_risk - BOLD_BELOW)))
            belief[rank] *= NOISE / 2 + (1 - NOISE) * fitting
    losing = total = 0.0
    lowest = lowest_seen_by(view, 0)
    for rank in range(RANKS):
        total += belief[rank]
        losing += belief[rank] * (rank + 1 <= lowest)
    return losing / total


@kernel
def value_of_staying(view: View, risk: float, stake: float) -> float:
    """The margin to expect from a showdown."""
    return stake * ((1 - risk) / (view.seats - 1) - risk)


@kernel
def expert(view: View, mask: Mask, weights: Doubles) -> None:
    """Takes the exact chance of being lowest, updates it by the betting, and plays for the best margin."""
    risk, highest = risk_given_betting(view, mask), float(highest_bet(mask))
    still_to_act = -1
    for player in view.players:
        still_to_act += player.playing > 0 and (player.matched < view.bet or not view.bet)
    least = max(view.bet, 1.0)
    stake = least + (highest - least) * (1 - RAISE_SPARED**still_to_act)
    chosen, best = CALL if view.bet else BET, value_of_staying(view, risk, stake)
    folding = FOLD_SHARE * stake / (view.seats - 1) * (view.seats_in > 2) - view.fold_cost
    if view.bet and folding > best:
        chosen, best = FOLD, folding
    # A raise also makes every later fold dear.
    raising = value_of_staying(view, risk, highest) + PRESSURE * highest * (view.seats_in - 1) / (view.seats - 1) ** 2
    weights[betting(mask, highest) if view.bet < highest and raising > best else chosen] = 1
