"""The expert at Bullshit."""

import math

from pubzoo.agents.baselines.bullshit.simple import call_with_chance
from pubzoo.agents.baselines.bullshit.tracking import chance_of_lie, chance_unchallenged, needed_last
from pubzoo.agents.baselines.parts.choosing import logistic
from pubzoo.envs.bullshit import state as s
from pubzoo.envs.bullshit.view import View
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask

# Found by a search against the baselines and itself.
TRUST = 0.55  # the chance that a card is where the claims put it
USUAL_PADDING = 0.12  # the chance that a seat adds a card to its play, before it has been seen to
CAUGHT_PADDING = 0.5  # and how that grows with the share of calls that caught it
CALL_BIAS = 2.5  # log-odds of a lie that a call needs, on a small pile
CALL_PILE = 1.8  # more for a larger pile
CALL_THREAT = 0.21  # less against a seat that is nearly out
CALL_OWN_HAND = 3.0  # more when one is nearly out oneself
CALL_LATER = 0.61  # more for each seat that could still call instead
PAD_BIAS = 0.041  # log-odds of adding a card to a play
PAD_PILE = -0.45
PAD_SIZE = 2.4
PAD_CALLERS = 5.6
PAD_UNNEEDED = 1.5  # more for a card that is owed long after the rest
PAD_FORCED = 1.9  # less when the play is a lie already
SHARPNESS = 3.0  # how little is left to chance, which keeps it from being read


@kernel
def doubt(view: View) -> float:
    """The expert's estimate of the chance that the claim is false."""
    return chance_of_lie(view, TRUST, min(USUAL_PADDING + CAUGHT_PADDING * view.layer_caught_rate**2, 0.9))


@kernel
def weigh_call(view: View) -> float:
    lie = doubt(view)
    if view.last_play or lie >= 1:
        return 1.0
    still_to_ask = 0.0
    for place in range(1, s.SEATS):
        if view.players[place].laying:
            break
        still_to_ask += view.players[place].playing
    needed = CALL_BIAS + CALL_PILE * math.log(view.pile) + CALL_LATER * still_to_ask
    needed += CALL_OWN_HAND / math.sqrt(view.players[0].cards) - CALL_THREAT / math.sqrt(view.layer_cards)
    return logistic(SHARPNESS * (math.log(max(lie, 1e-9) / (1 - lie)) - needed))


@kernel
def weigh_padding(view: View, turns_saved: float) -> float:
    unchallenged = chance_unchallenged(view)
    if view.players[0].cards == 1:  # a last play is always called
        return 0.0
    log_odds = PAD_BIAS - PAD_PILE * math.log(view.pile) - PAD_SIZE * (view.play_size - 1)
    log_odds += PAD_UNNEEDED * math.log(turns_saved) - PAD_CALLERS * (1 - unchallenged) - PAD_FORCED * view.lying
    return logistic(SHARPNESS * log_odds)


@kernel
def expert(view: View, mask: Mask, weights: Doubles) -> None:
    """Tracks cards, sheds those it will owe last, mixes in bluffs, and weighs each lie's chance against the pile."""
    if view.asking:
        call_with_chance(weights, weigh_call(view))
    elif view.hand[0]:
        weights[s.LAY] = 1
    else:
        above, turns_saved = needed_last(view)
        weights[s.LAY + above] = weigh_padding(view, turns_saved) if view.play_size else 1.0
        weights[s.DONE] = 1 - weights[s.LAY + above]
