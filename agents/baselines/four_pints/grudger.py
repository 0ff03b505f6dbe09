"""A 4 Pints bot that pays back the seats that cross it.

The observation does not say who elbowed whom, but it does show who bought what. So the offence is to take its pint.
"""

import math

from pubzoo.agents.baselines.four_pints.lookahead import expert
from pubzoo.agents.baselines.four_pints.simple import beers_listed, spill_at
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Floats, Mask, Record, array
from pubzoo.envs.four_pints import state as s
from pubzoo.envs.four_pints.view import View


class Notes(Record):
    grudges: Floats = array(s.SEATS)  # by place, in points
    has_chosen: bool
    wanted: int  # the best beer in the Bar at its last choice
    held: Floats = array(s.SEATS)  # and each place's upright pints of that beer then


@kernel
def take_offence(view: View, notes: Notes) -> None:
    wanted = view.beers[notes.wanted]
    for place in range(1, s.SEATS):
        notes.grudges[place] += wanted.points * (wanted.upright[place] > notes.held[place])


@kernel
def eye_the_bar(view: View, beers: int, notes: Notes) -> None:
    for beer in range(beers):
        if view.beers[beer].in_bar and view.beers[beer].points == view.best_in_bar:
            notes.wanted = beer
    for place in range(1, s.SEATS):
        notes.held[place] = view.beers[notes.wanted].upright[place]


@kernel
def pay_back(view: View, mask: Mask, notes: Notes) -> int:
    """Spill the dearest pint of the seat that it resents most. Between equal grudges, the dearer pint goes."""
    chosen, most = 0, (-math.inf, 0.0)
    for place in range(1, s.SEATS):
        action, cost = spill_at(view, mask, place)
        if mask[action] and (float(notes.grudges[place]), cost) > most:
            chosen, most = action, (float(notes.grudges[place]), cost)
    return chosen


@kernel
def grudger(view: View, notes: Notes, mask: Mask, weights: Doubles) -> None:
    """Stops as `expert` does, and elbows whoever has most often bought the best pint in the Bar from under it."""
    if notes.has_chosen:
        take_offence(view, notes)
    notes.has_chosen = True
    eye_the_bar(view, beers_listed(mask), notes)
    if view.phase[s.ELBOWING_PINT]:
        weights[pay_back(view, mask, notes)] = 1
    else:
        expert(view, mask, weights)
