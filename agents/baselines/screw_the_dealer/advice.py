"""Screw the Dealer in the words of cards and habits."""

from typing import Any

import numpy as np

from pubzoo.agents.baselines.parts.advice import LEAD
from pubzoo.agents.cards.words import Advice, Fact, Kind, Way, percentage, yes_or_no
from pubzoo.envs.core.cards import RANKS
from pubzoo.envs.screw_the_dealer.rules import FIRST_GUESS, GUESS, SNEAK, STAY

GUESSES = range(GUESS, GUESS + RANKS)


def _off_the_middle(views: Any) -> Any:
    """[rows, ranks]: how much likelier the card is to lie on one side of each than on the other."""
    up_to = views.percent.cumsum(1)
    return np.abs(2 * up_to - views.percent - up_to[:, -1:]).round(2)


def _likeliest(views: Any) -> Any:
    return np.where(views.percent == views.percent.max(1, keepdims=True), -_off_the_middle(views), -np.inf)


FACTS = [
    yes_or_no("it is the first guess", "it is not the first guess", lambda views: views.phase[:, FIRST_GUESS]),
    Fact("the deck has {} card{s}", lambda views: views.cards_left),
    Fact("the dealer has won {} time{s} running", lambda views: views.wins_running, "the dealer has no run of wins"),
    percentage("the likeliest rank has a chance of {}", lambda views: views.percent.max(1)),
    Fact(
        "you have drunk {} more than the dealer",
        lambda views: views.dealer_lead,
        below="the dealer has drunk {} more than you",
    ),
    LEAD,
]
GUESSING = [
    Way("guess the likeliest rank", GUESSES, _likeliest),
    Way("guess the rank that misses by least", GUESSES, lambda views: -views.miss.round(4)),
    Way(
        "guess the middle of the cards left",
        GUESSES,
        lambda views: np.where(views.percent > 0, -_off_the_middle(views), -np.inf),
    ),
]

ADVICE = Advice(
    kinds=[
        Kind(
            "guessing",
            GUESSING,
            FACTS,
            situation=lambda view: f"at the {'first' if view.phase[FIRST_GUESS] else 'second'} guess",
        ),
        Kind("sneaking", [Way("sneak", [SNEAK]), Way("stay", [STAY])], FACTS),
    ]
)
