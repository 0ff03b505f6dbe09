"""Further ways to play Kings, which differ in when they challenge, whom they aim at and how hard they make things."""

from pubzoo.agents.baselines.kings.simple import aims, play_along
from pubzoo.agents.baselines.parts import aiming
from pubzoo.agents.baselines.parts.choosing import choose_best
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask
from pubzoo.envs.kings import state as s
from pubzoo.envs.kings.view import View

EASY_WORD, MIDDLING_WORD, HARD_WORD = range(s.WORDS)
SAFE_SLACK = 2.5  # in cards: a challenge seldom pops a can with more left in it


@kernel
def play_in_style(view: View, mask: Mask, weights: Doubles, challenge: int, aim: int, word: int, rule: int) -> None:
    if view.phase[s.CHALLENGING]:
        weights[challenge] = 1
    elif view.phase[s.CHOOSING_WORD]:
        weights[s.WORD + word] = 1
    elif view.phase[s.RULING]:
        weights[s.MAKE_RULE + rule] = 1
    elif aims(view):
        aiming.value_targets(view, aim, weights, s.AIM)
        weights[s.ASK_NOBODY] = -1e9
        choose_best(mask, weights)
    else:
        play_along(view, mask, weights)


@kernel
def leveller(view: View, mask: Mask, weights: Doubles) -> None:
    """Never challenges, picks easy words, makes the social rule, and aims at whoever has drunk least."""
    play_in_style(view, mask, weights, s.PASS, aiming.LEADER, EASY_WORD, s.SOCIAL_RULE)


@kernel
def neighbour(view: View, mask: Mask, weights: Doubles) -> None:
    """Never challenges, picks hard words, makes the word rule, and aims everything at its left neighbour."""
    play_in_style(view, mask, weights, s.PASS, aiming.NEIGHBOUR, HARD_WORD, s.WORD_RULE)


@kernel
def saboteur(view: View, mask: Mask, weights: Doubles) -> None:
    """Touches the can when it is due to pop on its own card, picks hard words, and aims at whoever has drunk least."""
    slack = view.can.slack
    due = slack > SAFE_SLACK and view.turns_until_own < slack < view.turns_until_own + 1.5
    play_in_style(view, mask, weights, s.TOUCH if due else s.PASS, aiming.LEADER, HARD_WORD, s.WORD_RULE)


@kernel
def jealous(view: View, mask: Mask, weights: Doubles) -> None:
    """Moves the can while it is half full, doubles the drinks, and aims at the seat nearest its own score."""
    early = view.can.slack > SAFE_SLACK and view.can.cards > view.can.life / 3
    play_in_style(view, mask, weights, s.MOVE if early else s.PASS, aiming.CLOSEST, MIDDLING_WORD, s.DOUBLE_RULE)
