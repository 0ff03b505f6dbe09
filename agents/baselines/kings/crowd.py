"""The crowd at Kings."""

from pubzoo.agents.baselines.kings.simple import aims, play_along
from pubzoo.agents.baselines.parts.aiming import AIMING_TRAITS, value_targets_by_trait
from pubzoo.agents.baselines.parts.choosing import choose_any, choose_softly, logistic
from pubzoo.agents.baselines.parts.traits import between, log_between, rate
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask
from pubzoo.envs.kings import state as s
from pubzoo.envs.kings.view import View

# What each further trait decides.
SLOPPINESS, HUNTS, CHALLENGES, WAITS, MOVES, WORD, RULE, GOES_ON, PRIES, CARELESS = range(
    AIMING_TRAITS, AIMING_TRAITS + 10
)


@kernel
def challenge(view: View, traits: Doubles, weights: Doubles) -> None:
    """Never, on a whim, or when the can looks due to pop near the seat's own card."""
    eagerness, can = rate(traits[CHALLENGES], never=0.3, always=0.3), view.can
    if traits[WAITS] < 0.2:
        dares = 0.1 * eagerness**2
    else:
        due = abs(can.slack - view.turns_until_own - 0.75) < 0.75
        dares = eagerness * due * logistic(4 * (can.slack - between(traits[WAITS], 1, 4)))
    moves = rate(traits[MOVES], never=0.5, always=0.2)
    weights[s.PASS], weights[s.TOUCH], weights[s.MOVE] = 1 - dares, dares * (1 - moves), dares * moves


@kernel
def aim(view: View, traits: Doubles, mask: Mask, weights: Doubles) -> None:
    value_targets_by_trait(view, traits, weights, s.AIM)
    if view.phase[s.ASKING] or view.phase[s.PICKING]:
        for place in range(1, s.SEATS):
            slips = view.players[place].clumsiness[s.WIT] * (1 - view.players[place].wariness)
            weights[s.AIM + place - 1] += 20 * rate(traits[HUNTS], never=0.4, always=0.1) * slips
    weights[s.ASK_NOBODY] = -1e9
    choose_softly(mask, weights, log_between(traits[SLOPPINESS], 0.1, 20))


@kernel
def pry(view: View, mask: Mask, weights: Doubles) -> None:
    """Say what the others have most likely done, and the seat itself has not."""
    for statement in range(s.STATEMENTS):
        weights[s.SAY_NEVER + statement] = -view.seats * view.players[0].has_done[statement]
        for place in range(1, s.SEATS):
            weights[s.SAY_NEVER + statement] += view.players[place].has_done[statement]
    choose_softly(mask, weights, 0.1)


@kernel
def crowd(view: View, traits: Doubles, mask: Mask, weights: Doubles) -> None:
    """Challenges never, on a whim or on time, aims by lead, grudge or clumsiness, and has a pet word and rule."""
    if view.phase[s.CHALLENGING]:
        challenge(view, traits, weights)
    elif traits[CARELESS] > 0.95:
        choose_any(weights, 0, len(mask))
    elif aims(view):
        aim(view, traits, mask, weights)
    elif view.phase[s.CHOOSING_WORD]:
        choose_any(weights, s.WORD, s.SAY_NEVER)
        weights[s.WORD + int(traits[WORD] * s.WORDS)] = 20
    elif view.phase[s.RULING]:
        choose_any(weights, s.MAKE_RULE, s.MAKE_RULE + s.RULES)
        weights[s.MAKE_RULE + int(traits[RULE] * s.RULES)] = 20
    elif view.phase[s.WATERFALL]:
        weights[s.GO] = 0.9 * rate(traits[GOES_ON], never=0.65, always=0.1)
        weights[s.STOP] = 1 - weights[s.GO]
    elif view.phase[s.NEVER] and traits[PRIES] > 0.4:
        pry(view, mask, weights)
    else:
        play_along(view, mask, weights)
