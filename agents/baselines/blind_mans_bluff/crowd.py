"""The crowd at Blind Man's Bluff."""

from pubzoo.agents.baselines.blind_mans_bluff.betting import betting, boldness, highest_bet, shares_of_risk
from pubzoo.agents.baselines.parts.choosing import logistic
from pubzoo.agents.baselines.parts.traits import between, log_between, rate
from pubzoo.envs.blind_mans_bluff.rules import FOLD, SEATS
from pubzoo.envs.blind_mans_bluff.view import View
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask

# What each trait decides.
RAISES_BELOW, RAISE_SIZE, BLUFFS, TRAPS, FOLDS, FOLDS_ABOVE, READS_BETS, DECISIVENESS = range(8)


@kernel
def felt_risk(view: View, traits: Doubles, mask: Mask) -> float:
    """In even shares. A seat that reads the betting takes another's boldness as a sign of its own low card."""
    bold = 0
    for place in range(1, SEATS):
        bold += boldness(view, mask, place)
    return shares_of_risk(view) * (1 + 0.5 * rate(traits[READS_BETS], never=0.4, always=0.1)) ** bold


@kernel
def crowd(view: View, traits: Doubles, mask: Mask, weights: Doubles) -> None:
    """Raises by little or by all, bluffs never or always, folds never or readily, and reads the betting or not."""
    risk, decisiveness = felt_risk(view, traits, mask), log_between(traits[DECISIVENESS], 2, 30)
    raises = logistic(decisiveness * (between(traits[RAISES_BELOW], 0.1, 1.6) - risk))
    raises *= 1 - rate(traits[TRAPS], never=0.7, always=0.1)
    raises += (1 - raises) * rate(traits[BLUFFS], never=0.45, always=0.08) ** 2
    folds = 0.0
    if view.bet and traits[FOLDS] > 0.25:
        # Most who fold do so less when a fold saves less.
        dearness = view.fold_cost / view.bet * (traits[FOLDS] > 0.45)
        folds = logistic(decisiveness * (risk - between(traits[FOLDS_ABOVE], 0.8, 2.4) - 1.5 * dearness))
    size = 1 + rate(traits[RAISE_SIZE], never=0.2, always=0.45) * highest_bet(mask)
    weights[FOLD] = (1 - raises) * folds
    weights[betting(mask, max(view.bet, 1.0))] = (1 - raises) * (1 - folds)
    weights[betting(mask, max(view.bet, 1.0) + size)] += raises
