"""The crowd at Screw the Dealer."""

from pubzoo.agents.baselines.parts.choosing import choose_softly
from pubzoo.agents.baselines.parts.traits import between, log_between, rate
from pubzoo.envs.core.cards import RANKS
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask
from pubzoo.envs.screw_the_dealer import rules as r
from pubzoo.envs.screw_the_dealer.view import View

# What each trait decides.
SLOPPINESS, SPLITS_AT, SPITE, MINDS_LEAD, FORGETS_CLOSED, SNEAKS = range(6)
A_DRINK = 100  # values are in hundredths of a drink, since chances are percentages
OFF_CENTRE = 2.0  # what it costs that a first guess splits the cards one percent from where the seat likes


@kernel
def crowd(view: View, traits: Doubles, mask: Mask, weights: Doubles) -> None:
    """Opens low, central or high, guesses safe or for the kill, minds the dealer's lead or not, and may sneak."""
    if view.phase[r.SNEAKING]:
        weights[r.SNEAK] = rate(traits[SNEAKS], never=0.4, always=0.2)
        weights[r.STAY] = 1 - weights[r.SNEAK]
        return
    spite = between(traits[SPITE] ** 2, -0.2, 2)
    spite *= 1 + rate(traits[MINDS_LEAD], never=0.4, always=0.3) * min(max(view.dealer_lead / 10, -1), 1)
    closed_out = A_DRINK * view.closed_out_drinks * (traits[FORGETS_CLOSED] < 0.9)
    below = 0.0
    for rank in range(RANKS):
        chance = view.percent[rank]
        if view.phase[r.FIRST_GUESS] and not view.knows_card:
            off_centre = abs(below + chance / 2 - between(traits[SPLITS_AT], 25, 60))
            value = (1 + spite * r.RIGHT_AT_ONCE) * chance - OFF_CENTRE * off_centre
        else:
            value = spite * r.RIGHT_AT_SECOND * chance - A_DRINK * view.miss[rank]
        weights[r.GUESS + rank] = value - closed_out * (view.unturned[rank] == 0)
        below += chance
    choose_softly(mask, weights, log_between(traits[SLOPPINESS] ** 2, 1, 100))
