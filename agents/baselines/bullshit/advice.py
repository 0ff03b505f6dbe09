"""Bullshit in the words of cards and habits. Rank 0 of a view's lists is the due rank."""

from typing import Any

import numpy as np

from pubzoo.agents.cards.words import Advice, Fact, Kind, Way, percentage, yes_or_no
from pubzoo.envs.bullshit import state as s
from pubzoo.envs.core.cards import RANKS

FALSE_CARDS = range(s.LAY + 1, s.LAY + RANKS)
SMALL_PILE = 5
SOON = 4  # turns


def _under_the_play(views: Any) -> Any:
    return views.pile - views.play_size


def _still_to_ask(views: Any) -> Any:
    before_the_layer = views.players.laying[:, 1:].cumsum(1) == 0
    return (views.players.playing[:, 1:] * before_the_layer).sum(1)


def _turns_to_go(views: Any) -> Any:
    """Until the last rank in the hand has been owed."""
    return ((views.owed > 0) * np.arange(1, RANKS + 1)).max(1)


def _turns_to_first_gap(views: Any) -> Any:
    return (views.owed > 0).cumprod(1).sum(1)


def _least_needed(views: Any) -> Any:
    """The due rank, and then those that are owed last."""
    return np.where(np.arange(RANKS) == 0, RANKS, views.turns_until)


def _fewest_cards(views: Any) -> Any:
    return np.where(views.players.playing[:, 1:] == 1, views.players.cards[:, 1:], np.inf).min(1)


AT_THE_TABLE = [
    Fact("the pile under this play has {} card{s}", _under_the_play, "the pile was empty", "there was a pile already"),
    Fact("you hold {} card{s}", lambda views: views.players.cards[:, 0]),
    Fact("you hold {} rank{s}", lambda views: (views.hand > 0).sum(1)),
    Fact("you hold {} of the rank", lambda views: views.hand[:, 0], "you lack the rank", "you hold the rank"),
    Fact("the shortest rival hand has {} card{s}", _fewest_cards),
    Fact("you can play true for {} turn{s} running", _turns_to_first_gap, "you lack the rank that you owe next"),
    Fact(
        f"you lack {{}} of the next {SOON} ranks that you owe",
        lambda views: (views.owed[:, :SOON] == 0).sum(1),
        f"you hold the next {SOON} ranks that you owe",
    ),
    Fact("you will owe your last rank in {} turn{s}", _turns_to_go),
]
OF_A_CLAIM = [
    yes_or_no("the claim is impossible", "the claim is possible", lambda views: views.certain_lie),
    Fact(
        "the claimant has {} card{s} left", lambda views: views.layer_cards, "it is a last play", "it is no last play"
    ),
    Fact("the claim is of {} card{s}", lambda views: views.play_size),
    Fact(
        "you know the claimant to have had {} of the rank",
        lambda views: views.layer_certain,
        "you do not know that the claimant had the rank",
        "you know that the claimant had the rank",
    ),
    Fact(
        "earlier claims put {} of the rank in the claimant's hand",
        lambda views: views.layer_likely,
        "no earlier claim puts the rank in the claimant's hand",
        "earlier claims put the rank in the claimant's hand",
    ),
    Fact(
        "this claim with earlier ones and your hand makes {} of the rank",
        lambda views: views.play_size + views.hand[:, 0] + views.others_likely,
    ),
    Fact("{} other seat{s} may still call", _still_to_ask, "you are the last to be asked", "others may still call"),
    Fact("you will owe the rank in {} turn{s}", lambda views: views.turns_until[:, 0] + 1),
    Fact(
        "you will owe the rank {} turn{s} after your last rank",
        lambda views: np.maximum(views.turns_until[:, 0] + 1 - _turns_to_go(views), 0),
        "taking the rank would not put off your last turn",
        "taking the rank would put off your last turn",
    ),
    percentage("the claimant was caught in {} of its called plays", lambda views: 100 * views.layer_caught_rate),
    *AT_THE_TABLE,
]
OF_A_PLAY = [
    Fact("you have laid {} card{s}", lambda views: views.play_size, "you have laid nothing", "you have laid a card"),
    yes_or_no("your play is a lie already", "your play is true so far", lambda views: views.lying),
    percentage("the keenest rival has called {} of plays", lambda views: 100 * views.players.call_rate[:, 1:].max(1)),
    *AT_THE_TABLE,
]


def _on_the_pile(view: Any) -> str:
    cards = _under_the_play(view)
    return "on an empty pile" if not cards else f"on a {'small' if cards <= SMALL_PILE else 'large'} pile"


def _claim(view: Any) -> str:
    if view.last_play:
        return "on a last play"
    return "on an impossible claim" if view.certain_lie else f"on a possible claim {_on_the_pile(view)}"


def _play(view: Any) -> str:
    return f"in a {'false' if view.lying else 'true'} play {_on_the_pile(view)}"


ADVICE = Advice(
    kinds=[
        Kind("calling", [Way("call", [s.CALL]), Way("pass", [s.PASS])], OF_A_CLAIM, situation=_claim),
        Kind(
            "how many to lay",
            [Way("add a card", range(s.LAY, s.DONE), failing_that=_least_needed), Way("end the play", [s.DONE])],
            OF_A_PLAY,
            where=lambda views: views.play_size > 0,
            situation=_play,
        ),
        Kind(
            "which card to lay",
            [
                Way("lay the due rank", [s.LAY]),
                Way("lie with the rank that is owed last", FALSE_CARDS, lambda views: views.turns_until[:, 1:]),
                Way("lie with the rank that is owed soonest", FALSE_CARDS, lambda views: -views.turns_until[:, 1:]),
            ],
            OF_A_PLAY,
            situation=_on_the_pile,
        ),
    ]
)
