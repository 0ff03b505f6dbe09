"""Kings as it is played at a table."""

from pubzoo.agents.baselines.parts.choosing import choose_any
from pubzoo.agents.baselines.parts.features import count
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask
from pubzoo.envs.kings import state as s
from pubzoo.envs.kings.view import View

WHIM = 0.02  # the chance of a challenge, each time it is asked
RARELY = 1e-9  # only when nothing else is legal


@kernel
def seats_at(view: View) -> int:
    return max(count(view.seats, s.SEATS), 1)


@kernel
def aims(view: View) -> bool:
    """Whether the decision is to choose another seat."""
    return view.phase[s.GIVING] + view.phase[s.MATING] + view.phase[s.ASKING] + view.phase[s.PICKING] > 0


@kernel
def play_along(view: View, mask: Mask, weights: Doubles) -> None:
    """Any decision but the challenge, made without thought but without harm."""
    if view.phase[s.DRAWING] and not mask[s.DRAW]:
        for place in range(len(mask) - s.DRAW_FROM_RING):
            weights[s.DRAW_FROM_RING + place] = 1 if view.ring[place] > 0 else RARELY
    elif view.phase[s.NEVER]:
        for statement in range(s.STATEMENTS):
            weights[s.SAY_NEVER + statement] = RARELY if view.players[0].has_done[statement] else 1
    elif view.phase[s.WATERFALL]:
        weights[s.STOP] = 1
    elif view.phase[s.OFFERING] and not view.players[0].needy:
        weights[s.OFFER_NOTHING] = 1
    else:
        choose_any(weights, 0, len(mask))
        weights[s.ASK_NOBODY] = 0


@kernel
def casual(view: View, mask: Mask, weights: Doubles) -> None:
    """Touches the can on a whim, spares the ring, says what it has never done, stops early, and aims anywhere."""
    if view.phase[s.CHALLENGING]:
        weights[s.PASS], weights[s.TOUCH] = 1 - WHIM, WHIM
    else:
        play_along(view, mask, weights)
