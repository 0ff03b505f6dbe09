"""Ride the Bus: four questions, a pyramid, and a bus for whoever is left holding most."""

from functools import partial

from pubzoo.envs.aec import make
from pubzoo.envs.core.options import seats
from pubzoo.envs.parts.pyramid.game import pyramid_game
from pubzoo.envs.parts.pyramid.state import Bus, PyramidOptions, RowDrinks
from pubzoo.envs.ride_the_bus import rules


class RideTheBusOptions(PyramidOptions):
    rows = 5
    players: int = seats(2, 9)
    row_drinks: RowDrinks = (1, 2, 3, 4, 5)
    bus: Bus = "ten_cards"


GAME = pyramid_game("ride_the_bus", 0, "Ride the Bus", RideTheBusOptions, rules, hands_in_view=9)
env = partial(make, GAME.id)
