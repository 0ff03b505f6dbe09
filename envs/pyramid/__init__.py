"""Pyramid: match the pyramid from a hidden hand, or ride the bus."""

from functools import partial

from pubzoo.envs.aec import make
from pubzoo.envs.core.options import seats
from pubzoo.envs.parts.pyramid.game import pyramid_game
from pubzoo.envs.parts.pyramid.state import Bus, PyramidOptions, RowDrinks
from pubzoo.envs.pyramid import rules


class HiddenPyramidOptions(PyramidOptions):
    rows = 4
    players: int = seats(2, 8)
    row_drinks: RowDrinks = (1, 2, 3, 4)
    bus: Bus = "questions"


GAME = pyramid_game("pyramid", 0, "Pyramid", HiddenPyramidOptions, rules, hands_in_view=1)
env = partial(make, GAME.id)
