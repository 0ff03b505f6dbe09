"""Further ways to play Screw the Dealer, which differ in how much they care to make the dealer drink."""

from pubzoo.agents.baselines.parts.choosing import choose_best
from pubzoo.agents.baselines.screw_the_dealer.guessing import value_guesses
from pubzoo.envs.core.cards import RANKS
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask
from pubzoo.envs.screw_the_dealer import rules as r
from pubzoo.envs.screw_the_dealer.view import View


@kernel
def guess_with_spite(view: View, mask: Mask, weights: Doubles, spite: float) -> None:
    """`spite` is the worth of a dealer's drink, against one's own. It never sneaks."""
    weights[r.STAY] = 1
    value_guesses(view, spite * r.RIGHT_AT_ONCE, spite * r.RIGHT_AT_SECOND, weights)
    choose_best(mask, weights)


@kernel
def cautious(view: View, mask: Mask, weights: Doubles) -> None:
    """Counts the cards, and guesses so as to drink least, whatever the dealer drinks."""
    guess_with_spite(view, mask, weights, 0.0)


@kernel
def spiteful(view: View, mask: Mask, weights: Doubles) -> None:
    """Counts the cards, and would take two drinks to give any dealer one."""
    guess_with_spite(view, mask, weights, 2.0)


@kernel
def leveller(view: View, mask: Mask, weights: Doubles) -> None:
    """Counts the cards, goes for a dealer that has drunk less than it has, and spares one that has drunk more."""
    guess_with_spite(view, mask, weights, 1.5 if view.dealer_lead > 0 else -0.3)


@kernel
def likeliest(view: View, mask: Mask, weights: Doubles) -> None:
    """Guesses the likeliest rank both times, the most central of equals, and sneaks whenever it may."""
    weights[r.SNEAK] = 1
    for rank in range(RANKS):
        weights[r.GUESS + rank] = 100 * view.percent[rank] - view.miss[rank]
    choose_best(mask, weights)
