"""Ride the Bus: four questions, a pyramid, and a bus for whoever is left holding most."""

from dataclasses import replace
from functools import partial

from pubzoo.envs.core.options import seats
from pubzoo.envs.drivers.aec import make
from pubzoo.envs.parts.guide import FOUR_QUESTIONS, paragraphs
from pubzoo.envs.parts.pyramid.game import pyramid_game
from pubzoo.envs.parts.pyramid.guide import pyramid_guide
from pubzoo.envs.parts.pyramid.state import Bus, PyramidOptions, RowDrinks
from pubzoo.envs.parts.questions import QUESTIONS
from pubzoo.envs.ride_the_bus import rules


class RideTheBusOptions(PyramidOptions):
    rows = 5
    hand_size = QUESTIONS
    deal_stake = rules.RIGHT_SUIT
    players: int = seats(2, 9)
    row_drinks: RowDrinks = (1, 2, 3, 4, 5)
    bus: Bus = "ten_cards"


DEAL = paragraphs(
    "First your hand is dealt face up, in four rounds. In each you answer a question about the next card, and then get "
    f"it. A wrong answer drinks {rules.WRONG_ANSWER}. If you guess the suit, you `give` {rules.RIGHT_SUIT} drinks to "
    "others, one at a time.",
    FOUR_QUESTIONS,
)
GAME = replace(
    pyramid_game("ride_the_bus", 0, "Ride the Bus", RideTheBusOptions, rules, hands_in_view=9),
    has_secrets=False,
    guide=pyramid_guide(DEAL),
)
env = partial(make, GAME.id)
