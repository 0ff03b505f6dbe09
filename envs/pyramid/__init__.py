"""Pyramid: match the pyramid from a hidden hand, or ride the bus."""

from dataclasses import replace
from functools import partial

from pubzoo.envs.core.options import seats
from pubzoo.envs.drivers.aec import make
from pubzoo.envs.parts.pyramid.game import pyramid_game
from pubzoo.envs.parts.pyramid.guide import pyramid_guide
from pubzoo.envs.parts.pyramid.state import Bus, PyramidOptions, RowDrinks
from pubzoo.envs.pyramid import rules


class HiddenPyramidOptions(PyramidOptions):
    rows = 4
    hand_size = rules.HAND_SIZE
    deal_stake = 0
    players: int = seats(2, 8)
    row_drinks: RowDrinks = (1, 2, 3, 4)
    bus: Bus = "questions"


DEAL = f"Everyone is dealt {rules.HAND_SIZE} cards, which the others cannot see. You want to be rid of them."
GAME = replace(
    pyramid_game("pyramid", 0, "Pyramid", HiddenPyramidOptions, rules, hands_in_view=1), guide=pyramid_guide(DEAL)
)
env = partial(make, GAME.id)
