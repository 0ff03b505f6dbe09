"""The crowd at Bullshit."""

import math

from pubzoo.agents.baselines.bullshit.simple import call_with_chance
from pubzoo.agents.baselines.bullshit.tracking import chance_of_lie, chance_unchallenged, is_impossible, needed_last
from pubzoo.agents.baselines.parts.choosing import logistic
from pubzoo.agents.baselines.parts.traits import between, log_between, rate
from pubzoo.envs.bullshit import state as s
from pubzoo.envs.bullshit.view import View
from pubzoo.envs.core.cards import RANKS
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask

# What each trait decides: for laying, then for calling.
PADS, PADS_UP_TO, PADS_UNTIL_PILE, PADS_A_LIE, WARINESS, SHEDS_WISELY, HOLDS_BACK, FINISHES_HONESTLY = range(8)
CALLS_BY, SUSPICION, MINDS_PILE, NOTICES, GUARDS, TRUST, EXPECTS_PADDING, SKILL = range(8, 16)

# What makes a seat call a claim in doubt, as the top of each way's range of the CALLS_BY trait. The rest count cards.
NEVER_CALLS, NO_DOUBTS, WHIM, SMALL_PILES, BIG_CLAIMS, REPUTATION = 0.06, 0.26, 0.47, 0.69, 0.77, 0.88
# And which certain lies it sees, by the NOTICES trait. The rest remember where cards went.
NOTICES_NONE, NOTICES_OWN_HAND = 0.15, 0.55
# By the SKILL trait. Were all traits independent, hardly any seat would be free of every bad one.
DOZY, SHARP = 0.06, 0.6


@kernel
def is_sharp(traits: Doubles) -> bool:
    """A sharp seat sheds wisely, sees every certain lie, and calls a claim in doubt only by counting."""
    return traits[SKILL] > SHARP


@kernel
def chance_of_padding(view: View, traits: Doubles) -> float:
    if view.play_size > between(traits[PADS_UP_TO], 1, 5):
        return 0.0
    if view.players[0].cards == 1 and (is_sharp(traits) or traits[FINISHES_HONESTLY] > 0.2):
        return 0.0
    pads = rate(traits[PADS], never=0.3, always=0.3)
    if is_sharp(traits):  # pads a big play less, and only with a card that would keep it waiting
        pads *= logistic(4 * (needed_last(view)[1] - traits[SHEDS_WISELY] * view.play_size**2 * 2))
    if view.lying:
        pads *= rate(traits[PADS_A_LIE], never=0.25, always=0.5)
    pads *= logistic(log_between(traits[PADS_UNTIL_PILE], 4, 400) - view.pile)
    return pads * chance_unchallenged(view) ** (8 * rate(traits[WARINESS], never=0.5, always=0.0))


@kernel
def shed(view: View, traits: Doubles, weights: Doubles, chance: float) -> None:
    """Share `chance` among the cards off rank: the one owed last, or any."""
    wisely = 1.0 if is_sharp(traits) else rate(traits[SHEDS_WISELY], never=0.4, always=0.4)
    off_rank = max(view.players[0].cards - view.hand[0], 1.0)
    for above in range(1, RANKS):
        weights[s.LAY + above] = chance * (1 - wisely) * view.hand[above] / off_rank
    weights[s.LAY + needed_last(view)[0]] += chance * wisely


@kernel
def lay(view: View, traits: Doubles, weights: Doubles) -> None:
    if view.hand[0]:
        holds_back = 0.0 if is_sharp(traits) else 0.4 * rate(traits[HOLDS_BACK], never=0.85, always=0.0)
        weights[s.LAY] = 1 - holds_back
        if view.play_size:
            weights[s.DONE] = holds_back
        else:
            shed(view, traits, weights, holds_back)
    else:
        lies = chance_of_padding(view, traits) if view.play_size else 1.0
        shed(view, traits, weights, lies)
        weights[s.DONE] = 1 - lies


@kernel
def call_by_counting(view: View, traits: Doubles) -> float:
    pads = min(log_between(traits[EXPECTS_PADDING], 0.03, 0.4) + view.layer_caught_rate**2, 0.95)
    lie = min(max(chance_of_lie(view, between(traits[TRUST], 0.2, 0.95), pads), 1e-6), 1 - 1e-6)
    needed = between(traits[SUSPICION], 4, -1) + between(traits[MINDS_PILE], 0.3, 2.5) * math.log(view.pile)
    return logistic(4 * (math.log(lie / (1 - lie)) - needed))


@kernel
def call_in_doubt(view: View, traits: Doubles) -> float:
    way, suspicion = traits[CALLS_BY], traits[SUSPICION]
    if way < NO_DOUBTS:
        return 0.0
    if way < WHIM:
        return rate(suspicion, never=0.0, always=0.08) ** 3
    if way < SMALL_PILES:
        return logistic(2 * (log_between(suspicion, 1.2, 9) - view.pile))
    dares = logistic(log_between(traits[MINDS_PILE], 100, 4) - view.pile)
    if way < BIG_CLAIMS:
        return dares * logistic(4 * (view.play_size - between(suspicion, 4, 1.5)))
    if way < REPUTATION:
        return dares * (0.04 + 0.96 * logistic(12 * (view.layer_caught_rate - between(suspicion, 1.1, 0.5))))
    return call_by_counting(view, traits)


@kernel
def chance_of_calling(view: View, traits: Doubles) -> float:
    if is_sharp(traits):
        if view.last_play or view.certain_lie:
            return 1.0
        return 0.0 if traits[CALLS_BY] < NO_DOUBTS else call_by_counting(view, traits)
    if traits[CALLS_BY] < NEVER_CALLS:
        return 0.0
    if view.last_play:
        return min(traits[SKILL] / DOZY, 1.0)
    if traits[NOTICES] > NOTICES_NONE and is_impossible(view):
        return 1.0
    if traits[NOTICES] > NOTICES_OWN_HAND and view.certain_lie:
        return 1.0
    guards = rate(traits[GUARDS], never=0.7, always=0.05) / view.layer_cards  # against a seat that is nearly out
    return max(call_in_doubt(view, traits), guards)


@kernel
def crowd(view: View, traits: Doubles, mask: Mask, weights: Doubles) -> None:
    """Pads never or always, sheds wisely or not, and calls never, on a whim, by the pile, by repute or by counting."""
    if view.asking:
        call_with_chance(weights, chance_of_calling(view, traits))
    else:
        lay(view, traits, weights)
