"""Blind Man's Bluff in the words of cards and habits."""

from typing import Any

import numpy as np

from pubzoo.agents.cards.words import Advice, Fact, Kind, Way, percentage
from pubzoo.envs.blind_mans_bluff.rules import BET, CALL, FOLD, HIGHEST_BET

BETS = range(BET, BET + HIGHEST_BET)


def _sizes(views: Any) -> Any:
    return np.tile(np.arange(HIGHEST_BET), (len(views), 1))


def _chance(view: Any) -> str:
    likely = "likely" if view.chance_lowest >= 1 / 2 else "maybe" if view.chance_lowest >= 1 / 5 else "hardly"
    return f"with {likely} the lowest card"


FACTS = [
    Fact("the lowest card in view is {}", lambda views: views.lowest.argmax(1) + 2, meaning=["J to A count 11 to 14."]),
    percentage("the chance that yours is lowest is {}", lambda views: 100 * views.chance_lowest),
    Fact("the bet is {}", lambda views: views.bet, "you open", "there is a bet"),
    Fact("a fold would cost {} drink{s}", lambda views: views.fold_cost),
    Fact("{} seats are still in", lambda views: views.seats_in),
    Fact(
        "you have bet or called {}", lambda views: views.players.matched[:, 0], "you have not bet yet", "you have bet"
    ),
]
WAYS = [
    Way("call", [CALL]),
    Way("fold", [FOLD]),
    Way("bet the least", BETS, lambda views: -_sizes(views)),
    Way("bet the most", BETS, _sizes),
    *(Way(f"bet {action - BET + 1}", [action]) for action in BETS),
]

ADVICE = Advice(kinds=[Kind("betting", WAYS, FACTS, situation=_chance)])
