"""Further ways to play Ninety-Nine, which differ in what they keep and in where they send a beer."""

from pubzoo.agents.baselines.parts import aiming
from pubzoo.agents.baselines.parts.choosing import choose_best
from pubzoo.envs.core.cards import FOUR, KING, RANKS, TEN
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask
from pubzoo.envs.ninety_nine import state as s
from pubzoo.envs.ninety_nine.rules import total_after
from pubzoo.envs.ninety_nine.view import View

# Worths, against one point of a card's value.
KEEPS_KING, KEEPS, ENDS, LAST_RESORT = 60.0, 20.0, 40.0, -1e9


@kernel
def play_in_style(view: View, mask: Mask, weights: Doubles, pace: float, keeps: float, ends: float, aim: int) -> None:
    """`pace` is 1 to play high cards first and -1 for low. `keeps` is the worth of a Four or Ten, `ends` that of 99."""
    for rank in range(RANKS):
        kept = KEEPS_KING if rank == KING else keeps * (rank in (FOUR, TEN))
        makes_99 = total_after(int(view.total), rank) == s.LIMIT
        weights[s.PLAY + rank] = pace * s.VALUES[rank] - kept + ends * makes_99
    aiming.value_targets(view, aim, weights, s.KING_AT)
    weights[s.SKIP] = weights[s.DRINK] = weights[s.KING_NOBODY] = LAST_RESORT
    choose_best(mask, weights)


@kernel
def racer(view: View, mask: Mask, weights: Doubles) -> None:
    """Keeps only Kings, plays its highest card, makes 99 when it can, and sends a beer to whoever has drunk least."""
    play_in_style(view, mask, weights, 1.0, 0.0, ENDS, aiming.LEADER)


@kernel
def miser(view: View, mask: Mask, weights: Doubles) -> None:
    """Keeps Kings, Tens, Fours and low cards, never goes out of its way for 99, and sends a beer to anyone."""
    play_in_style(view, mask, weights, 1.0, KEEPS, 0.0, aiming.ANYONE)


@kernel
def creeper(view: View, mask: Mask, weights: Doubles) -> None:
    """Keeps Kings, Tens and Fours, plays its lowest card, and sends a beer to the seat nearest its own score."""
    play_in_style(view, mask, weights, -1.0, KEEPS, ENDS, aiming.CLOSEST)


@kernel
def neighbour(view: View, mask: Mask, weights: Doubles) -> None:
    """Keeps Kings, Tens, Fours and low cards, makes 99 when it can, and sends every beer to its left neighbour."""
    play_in_style(view, mask, weights, 1.0, KEEPS, ENDS, aiming.NEIGHBOUR)
