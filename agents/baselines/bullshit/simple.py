"""Simple ways to play Bullshit."""

from pubzoo.agents.baselines.bullshit.tracking import is_impossible
from pubzoo.envs.bullshit import state as s
from pubzoo.envs.bullshit.view import View
from pubzoo.envs.core.cards import RANKS
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask

CASUAL_PADS, CASUAL_CALLS_A_CARD = 0.1, 0.06
RECKLESS_PADS, RECKLESS_CALLS = 0.6, 0.35


@kernel
def lay_plainly(view: View, weights: Doubles, pads: float) -> None:
    """Lay every due card, or else any one card; then add any other with the chance `pads`."""
    if view.hand[0]:
        weights[s.LAY] = 1
        return
    lies = pads if view.play_size else 1.0
    weights[s.DONE] = 1 - lies
    for above in range(1, RANKS):
        weights[s.LAY + above] = lies * view.hand[above] / view.players[0].cards


@kernel
def call_with_chance(weights: Doubles, chance: float) -> None:
    weights[s.CALL], weights[s.PASS] = chance, 1 - chance


@kernel
def casual(view: View, mask: Mask, weights: Doubles) -> None:
    """Seldom pads a play; calls a last play, a claim that its own hand rules out, and big claims on a whim."""
    if not view.asking:
        lay_plainly(view, weights, CASUAL_PADS)
    elif view.last_play or is_impossible(view):
        weights[s.CALL] = 1
    else:
        call_with_chance(weights, CASUAL_CALLS_A_CARD * view.play_size)


@kernel
def honest(view: View, mask: Mask, weights: Doubles) -> None:
    """Lies only when forced; calls only certain lies and a last play."""
    if view.asking:
        weights[s.CALL if view.last_play or view.certain_lie else s.PASS] = 1
    else:
        lay_plainly(view, weights, 0.0)


@kernel
def reckless(view: View, mask: Mask, weights: Doubles) -> None:
    """Pads most of its plays, and calls about a third of all claims."""
    if view.asking:
        call_with_chance(weights, 1.0 if view.last_play or view.certain_lie else RECKLESS_CALLS)
    else:
        lay_plainly(view, weights, RECKLESS_PADS)


@kernel
def paranoid(view: View, mask: Mask, weights: Doubles) -> None:
    """Lies only when forced, and always calls."""
    if view.asking:
        weights[s.CALL] = 1
    else:
        lay_plainly(view, weights, 0.0)
