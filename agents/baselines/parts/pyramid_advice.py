"""Pyramid and Ride the Bus in the words of cards and habits."""

from typing import Any

from pubzoo.agents.baselines.parts.advice import LEAD, answering, giving
from pubzoo.agents.cards.words import Advice, Fact, Kind, Way, yes_or_no
from pubzoo.envs.core.scene import counted
from pubzoo.envs.parts.pyramid import state as s

IN_THE_PYRAMID = [
    Fact("the card is worth {} drink{s}", lambda views: views.worth),
    Fact("the pyramid has {} card{s} face down", lambda views: views.cards_to_turn, "it is the pyramid's last card"),
    Fact("you hold {} of its rank", lambda views: views.matches),
    Fact("its rank has {} unseen card{s}", lambda views: views.unseen_matches, "you have seen all of its rank"),
    Fact("you hold {} card{s}", lambda views: views.players.cards[:, 0]),
    Fact("the longest rival hand has {} card{s}", lambda views: views.players.cards[:, 1:].max(1)),
]
RIDING = yes_or_no("you are on the bus", "you are not on the bus", lambda views: views.stage[:, s.RIDING])


def _worth(view: Any) -> str:
    return f"on a card worth {counted(int(view.worth), 'drink')}"


ADVICE = Advice(
    kinds=[
        Kind("laying", [Way("lay", [s.LAY]), Way("hold", [s.HOLD])], [*IN_THE_PYRAMID, LEAD], situation=_worth),
        giving(s.GIVE, s.SEATS, [Fact("you have {} drink{s} to give", lambda views: views.to_give)]),
        answering([RIDING]),
    ]
)
