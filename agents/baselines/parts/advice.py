"""The words of cards and habits that the drinking games share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pubzoo.agents.cards.words import Fact, Kind, Way, lead, percentage
from pubzoo.envs.parts.questions import ANSWERS

ASKED_FOR = ["a colour", "higher or lower", "inside or outside", "a suit"]


def _rivals(views: Any) -> Any:
    """[rows, places from 1]: the mover's drinks minus each rival's, or NaN for an empty place."""
    rivals = views.players.rival[:, 1:]
    return np.where(rivals.seated == 1, rivals.lead, np.nan)


LEAD = lead(lambda views: -np.nanmax(_rivals(views), 1), "drink")
SPREAD = Fact(
    "your rivals are {} drink{s} apart", lambda views: np.nanmax(_rivals(views), 1) - np.nanmin(_rivals(views), 1)
)


def aims(command: str, first: int, seats: int) -> list[Way]:
    """For moves aimed at another seat. `first` aims at the mover's left."""
    moves = range(first, first + seats - 1)
    return [
        Way(f"{command} the rival who has drunk least", moves, _rivals),
        Way(f"{command} the rival who has drunk most", moves, lambda views: -_rivals(views)),
        Way(f"{command} the seat on the left", moves, lambda views: np.tile(-np.arange(seats - 1), (len(views), 1))),
    ]


def giving(first: int, seats: int, facts: Sequence[Fact] = ()) -> Kind:
    return Kind("giving", aims("give to", first, seats), [LEAD, SPREAD, *facts])


def answering(facts: Sequence[Fact] = ()) -> Kind:
    ways = [
        Way("give the likeliest answer", range(ANSWERS), lambda views: views.quiz.chance),
        Way("give the least likely answer", range(ANSWERS), lambda views: -views.quiz.chance),
    ]
    own = [
        percentage("the likeliest answer has a chance of {}", lambda views: 100 * views.quiz.chance.max(1)),
        Fact("the question's number is {}", lambda views: views.quiz.question.argmax(1) + 1),
    ]
    return Kind(
        "answering",
        ways,
        [*own, LEAD, *facts],
        situation=lambda view: f"when asked for {ASKED_FOR[view.quiz.question.argmax()]}",
    )
