"""Ninety-Nine in the words of cards and habits."""

from typing import Any

import numpy as np

from pubzoo.agents.baselines.parts.advice import LEAD, SPREAD, aims
from pubzoo.agents.cards.words import Advice, Fact, Kind, Way
from pubzoo.envs.core.cards import FOUR, KING, RANKS, TEN
from pubzoo.envs.ninety_nine import state as s

PLAYS = range(s.PLAY, s.PLAY + RANKS)
VALUES, IS_SAVER = np.array(s.VALUES), np.isin(np.arange(RANKS), [FOUR, TEN, KING])
NEAR = s.TENS_SUBTRACT_FROM - max(s.VALUES)


def _totals(views: Any) -> Any:
    """[rows, ranks]: after playing each."""
    subtracts = (np.arange(RANKS) == TEN) & (views.total[:, None] >= s.TENS_SUBTRACT_FROM)
    return views.total[:, None] + np.where(subtracts, -VALUES, VALUES)


def _held(name: str, rank: int) -> Fact:
    return Fact(
        f"you hold {{}} {name}{{s}}", lambda views: views.hand[:, rank], f"you hold no {name}", f"you hold a {name}"
    )


def _at_the_total(view: Any) -> str:
    if view.total >= s.TENS_SUBTRACT_FROM:
        return f"at a total of {s.TENS_SUBTRACT_FROM} or more"
    return f"at a total in the {NEAR}s" if view.total >= NEAR else f"at a total under {NEAR}"


FACTS = [
    Fact("the total is {}", lambda views: views.total),
    Fact("the game has {} pile{s} to go", lambda views: views.piles_left),
    _held("King", KING),
    _held("Ten", TEN),
    _held("Four", FOUR),
    LEAD,
    SPREAD,
]
PLAYING = [
    Way(f"make {s.LIMIT}", PLAYS, lambda views: np.where(_totals(views) == s.LIMIT, 0, -np.inf)),
    Way(
        "play the highest card but a Four, Ten or King",
        PLAYS,
        lambda views: np.where(IS_SAVER, -np.inf, _totals(views)),
    ),
    Way(
        "play the lowest card but a Four, Ten or King",
        PLAYS,
        lambda views: np.where(IS_SAVER, -np.inf, -_totals(views)),
    ),
    Way("play a Ten", [s.PLAY + TEN]),
    Way("play a Four", [s.PLAY + FOUR]),
    Way("play a King", [s.PLAY + KING]),
    Way("skip", [s.SKIP]),
]
OWING = [
    Way("drink", [s.DRINK]),
    Way("cancel the beer", [s.KING_NOBODY]),
    *aims("pass the beer to", s.KING_AT, s.SEATS),
]

ADVICE = Advice(kinds=[Kind("playing", PLAYING, FACTS, situation=_at_the_total), Kind("owing", OWING, FACTS)])
