"""Further ways to bet at Blind Man's Bluff. Risks are in even shares: at 1, every seat is as likely to be lowest."""

import math

from pubzoo.agents.baselines.blind_mans_bluff.betting import betting, highest_bet, shares_of_risk
from pubzoo.envs.blind_mans_bluff.rules import FOLD
from pubzoo.envs.blind_mans_bluff.view import View
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask

NEVER = math.inf


@kernel
def bet_by_risk(view: View, mask: Mask, raises_below: float, folds_above: float, bluffs_above: float) -> int:
    """A raise or a bluff is the highest bet. Otherwise it stays in as cheaply as it can, or folds."""
    risk = shares_of_risk(view)
    if risk < raises_below or (risk > bluffs_above and view.bet < highest_bet(mask)):
        return betting(mask, float(highest_bet(mask)))
    return FOLD if view.bet > 1 and risk > folds_above else betting(mask, max(view.bet, 1.0))


@kernel
def blind_caller(view: View, mask: Mask, weights: Doubles) -> None:
    """Looks at no card: opens with the least, and calls everything."""
    weights[bet_by_risk(view, mask, 0.0, NEVER, NEVER)] = 1


@kernel
def maniac(view: View, mask: Mask, weights: Doubles) -> None:
    """Makes the highest bet whatever it sees, and never folds."""
    weights[bet_by_risk(view, mask, NEVER, NEVER, NEVER)] = 1


@kernel
def sniper(view: View, mask: Mask, weights: Doubles) -> None:
    """Makes the highest bet whenever the cards favour it, and never bluffs or folds."""
    weights[bet_by_risk(view, mask, 1.0, NEVER, NEVER)] = 1


@kernel
def rock(view: View, mask: Mask, weights: Doubles) -> None:
    """Raises only when it sees a very low card, and folds to a raise when the cards are against it."""
    weights[bet_by_risk(view, mask, 0.5, 1.4, NEVER)] = 1


@kernel
def polariser(view: View, mask: Mask, weights: Doubles) -> None:
    """Makes the highest bet with its best hands and with its worst, and calls with those between."""
    weights[bet_by_risk(view, mask, 0.7, NEVER, 1.6)] = 1
