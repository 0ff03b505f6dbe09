"""The crowd at Ninety-Nine."""

from pubzoo.agents.baselines.parts.aiming import AIMING_TRAITS, value_targets_by_trait
from pubzoo.agents.baselines.parts.choosing import choose_softly
from pubzoo.agents.baselines.parts.traits import between, log_between, rate
from pubzoo.envs.core.cards import FOUR, KING, RANKS, TEN
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask
from pubzoo.envs.ninety_nine import state as s
from pubzoo.envs.ninety_nine.rules import total_after
from pubzoo.envs.ninety_nine.view import View

# What each further trait decides.
SLOPPINESS, PACE, KEEPS_KINGS, KEEPS_TENS, KEEPS_FOURS, ENDS, SQUEEZES, FORGIVES, SAVES_KING = range(
    AIMING_TRAITS, AIMING_TRAITS + 9
)
NEAR_LIMIT = 96  # from here on, the next seat may well be stuck


@kernel
def value_card(view: View, traits: Doubles, rank: int) -> float:
    total = total_after(int(view.total), rank)
    value = between(traits[PACE], -0.4, 1.2) * s.VALUES[rank]
    value -= 60 * rate(traits[KEEPS_KINGS], never=0.2, always=0.3) * (rank == KING)
    value -= 20 * rate(traits[KEEPS_TENS], never=0.25, always=0.2) * (rank == TEN)
    value -= 12 * rate(traits[KEEPS_FOURS], never=0.3, always=0.1) * (rank == FOUR)
    if total == s.LIMIT:
        return value + between(traits[ENDS], -8, 45)
    return value + between(traits[SQUEEZES], -5, 15) * (total >= NEAR_LIMIT)


@kernel
def crowd(view: View, traits: Doubles, mask: Mask, weights: Doubles) -> None:
    """Plays high or low, hoards or wastes Kings, Tens and Fours, and passes a beer on by lead or grudge, or never."""
    if view.owing:
        value_targets_by_trait(view, traits, weights, s.KING_AT)
        weights[s.KING_NOBODY] = 1e3 if traits[FORGIVES] > 0.85 else -1e3
        weights[s.DRINK] = 2e3 if traits[SAVES_KING] > 0.96 else -2e3
    else:
        for rank in range(RANKS):
            weights[s.PLAY + rank] = value_card(view, traits, rank) if mask[s.PLAY + rank] else 0.0
        weights[s.SKIP] = value_card(view, traits, FOUR)
    choose_softly(mask, weights, log_between(traits[SLOPPINESS] ** 2, 0.3, 30))
