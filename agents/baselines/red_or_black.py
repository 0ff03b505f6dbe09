"""The baselines of Red or Black."""

from pubzoo.agents.baselines.parts import aiming
from pubzoo.agents.baselines.parts.advice import answering, giving
from pubzoo.agents.baselines.parts.answers import answer_by_eye, answer_by_trait, value_answers
from pubzoo.agents.baselines.parts.choosing import choose_any, choose_best, choose_softly
from pubzoo.agents.baselines.parts.traits import log_between
from pubzoo.agents.baselines.roster import SHIPPED_NETWORKS, Roster
from pubzoo.agents.cards.words import Advice
from pubzoo.envs.core.cards import RANKS
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask
from pubzoo.envs.core.table import MAX_SEATS
from pubzoo.envs.parts import questions as q
from pubzoo.envs.red_or_black.rules import GIVE
from pubzoo.envs.red_or_black.view import PlayerView, View

LUCKY_SUIT = 1.0  # what a suit still to be named costs a rival that goes on to win: such rivals tend to hit it

# What each further trait of the crowd decides.
SLOPPINESS, CARE = range(aiming.AIMING_TRAITS, aiming.AIMING_TRAITS + 2)


@kernel
def casual(view: View, mask: Mask, weights: Doubles) -> None:
    """Answers from its own cards alone, and gives drinks to anyone."""
    if view.gifts:
        choose_any(weights, GIVE, len(mask))
    else:
        answer_by_eye(view.quiz, weights)


@kernel
def drinks_to_come(view: View, player: PlayerView) -> float:
    """What a rival is expected to drink for the questions that its cards already bear on."""
    asked_now, first, second = player.yet_to_be_asked, player.ranks[0], player.ranks[1]
    if view.quiz.question[q.SUIT]:
        return LUCKY_SUIT * asked_now
    if view.quiz.question[q.BETWEEN] and not asked_now:
        return 0.0
    gap = abs(first - second)
    wrong_between = 1 - max(gap - 1, RANKS - 1 - gap) / RANKS if second else 1 / 3
    wrong_height = 0.0 if second else 1 - max(first - 1, RANKS - first) / RANKS if first else 1 / 3
    return (q.BETWEEN + 1) * wrong_between + (q.HEIGHT + 1) * wrong_height + (first == 0) / 2


@kernel
def expert(view: View, mask: Mask, weights: Doubles) -> None:
    """Answers by exact odds, and aims at the rival that is expected to finish with fewest drinks."""
    value_answers(view.quiz, weights)
    for place in range(1, MAX_SEATS if view.gifts else 0):
        weights[GIVE + place - 1] = view.players[place].rival.lead - drinks_to_come(view, view.players[place])
    choose_best(mask, weights)


@kernel
def answer_and_aim(view: View, mask: Mask, weights: Doubles, aim: int) -> None:
    value_answers(view.quiz, weights)
    aiming.value_targets(view, aim, weights, GIVE)
    choose_best(mask, weights)


@kernel
def leveller(view: View, mask: Mask, weights: Doubles) -> None:
    """Answers by exact odds, and aims at whoever has drunk least."""
    answer_and_aim(view, mask, weights, aiming.LEADER)


@kernel
def neighbour(view: View, mask: Mask, weights: Doubles) -> None:
    """Answers by exact odds, and gives every drink to its left neighbour."""
    answer_and_aim(view, mask, weights, aiming.NEIGHBOUR)


@kernel
def jealous(view: View, mask: Mask, weights: Doubles) -> None:
    """Answers by exact odds, and aims at the seat nearest its own score."""
    answer_and_aim(view, mask, weights, aiming.CLOSEST)


@kernel
def bully(view: View, mask: Mask, weights: Doubles) -> None:
    """Answers by exact odds, and aims at whoever has drunk most."""
    answer_and_aim(view, mask, weights, aiming.LAGGARD)


@kernel
def crowd(view: View, traits: Doubles, mask: Mask, weights: Doubles) -> None:
    """Answers at random, by eye or by the odds, and aims by the lead, by the gap or by a grudge."""
    if view.gifts:
        aiming.value_targets_by_trait(view, traits, weights, GIVE)
        choose_softly(mask, weights, log_between(traits[SLOPPINESS], 0.1, 10))
    else:
        answer_by_trait(view.quiz, traits[CARE], mask, weights)


ADVICE = Advice(kinds=[giving(GIVE, MAX_SEATS), answering()])
BASELINES = [casual, expert]
STYLES = [leveller, neighbour, jealous, bully]
PANELS = [
    Roster(
        version=1,
        rule_based=("expert", "casual", "leveller", "neighbour", "jealous", "bully"),
        networks=SHIPPED_NETWORKS,
        distances={
            "expert": 0.1,
            "casual": 0.0,
            "leveller": 0.0,
            "neighbour": 0.0,
            "jealous": 0.0,
            "bully": 0.0,
            "pretrained:1": 0.08,
            "rival:1": 0.2,
        },
    )
]
