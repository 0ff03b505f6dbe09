"""The crowd at Ninety-Nine."""

from pubzoo.agents.baselines.parts.aiming import AIMING_HABITS, value_targets_by_habit
from pubzoo.agents.baselines.parts.choosing import choose_softly
from pubzoo.agents.baselines.parts.habits import between, log_between, rate
from pubzoo.envs.core.cards import FOUR, KING, RANKS, TEN
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask
from pubzoo.envs.ninety_nine import state as s
from pubzoo.envs.ninety_nine.rules import total_after
from pubzoo.envs.ninety_nine.view import View

# What each further habit decides.
SLOPPINESS, PACE, KEEPS_KINGS, KEEPS_TENS, KEEPS_FOURS, ENDS, SQUEEZES, FORGIVES, SAVES_KING = range(
    AIMING_HABITS, AIMING_HABITS + 9
)
NEAR_LIMIT = 96  # from here on, the next seat may well be stuck


@kernel
def value_card(view: View, habits: Doubles, rank: int) -> float:
    total = total_after(int(view.total), rank)
    value = between(habits[PACE], -0.4, 1.2) * s.VALUES[rank]
    value -= 60 * rate(habits[KEEPS_KINGS], never=0.2, always=0.3) * (rank == KING)
    value -= 20 * rate(habits[KEEPS_TENS], never=0.25, always=0.2) * (rank == TEN)
    value -= 12 * rate(habits[KEEPS_FOURS], never=0.3, always=0.1) * (rank == FOUR)
    if total == s.LIMIT:
        return value + between(habits[ENDS], -8, 45)
    return value + between(habits[SQUEEZES], -5, 15) * (total >= NEAR_LIMIT)


@kernel
def crowd(view: View, habits: Doubles, mask: Mask, weights: Doubles) -> None:
    """Plays high or low, hoards or wastes Kings, Tens and Fours, and passes a beer on by lead or grudge, or never."""
    if view.owing:
        value_targets_by_habit(view, habits, weights, s.KING_AT)
        weights[s.KING_NOBODY] = 1e3 if habits[FORGIVES] > 0.85 else -1e3
        weights[s.DRINK] = 2e3 if habits[SAVES_KING] > 0.96 else -2e3
    else:
        for rank in range(RANKS):
            weights[s.PLAY + rank] = value_card(view, habits, rank) if mask[s.PLAY + rank] else 0.0
        weights[s.SKIP] = value_card(view, habits, FOUR)
    choose_softly(mask, weights, log_between(habits[SLOPPINESS] ** 2, 0.3, 30))
