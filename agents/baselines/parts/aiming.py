"""Whom to aim a drink at, for any view whose `players` each have a `rival`."""

from typing import Any

from pubzoo.agents.baselines.parts.traits import between, rate
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles

LEADER, NEIGHBOUR, LAGGARD, CLOSEST, ANYONE = range(5)

# What a crowd's first traits decide. A game numbers its own from AIMING_TRAITS on.
AIMING_TRAITS = 4
MINDS_LEAD, MINDS_GAP, GRUDGE, FAVOURITE = range(AIMING_TRAITS)


@kernel
def places(view: Any, values: Doubles, first: int) -> int:
    """Those that have an action, and the viewer's. Two games that share a view may differ in their largest table."""
    return min(len(view.players), len(values) - first + 1)


@kernel
def value_targets(view: Any, aim: int, values: Doubles, first: int) -> None:
    """`first` is the action that aims at place 1."""
    for place in range(1, places(view, values, first)):
        lead, value = view.players[place].rival.lead, 0.0
        if aim == LEADER:
            value = lead
        elif aim == NEIGHBOUR:
            value = -place
        elif aim == LAGGARD:
            value = -lead
        elif aim == CLOSEST:
            value = -abs(lead)
        values[first + place - 1] = value


@kernel
def value_targets_by_trait(view: Any, traits: Doubles, values: Doubles, first: int) -> None:
    """A blend of going for the lead, for a close rival, and for one place whatever happens."""
    rivals = 0.0
    for place in range(1, len(view.players)):
        rivals += view.players[place].rival.seated
    by_lead = between(traits[MINDS_LEAD], -0.5, 2) * (traits[MINDS_LEAD] > 0.1 or traits[MINDS_GAP] > 0.5)
    by_gap = 2 * rate(traits[MINDS_GAP], never=0.6, always=0.0)
    grudge = 30 * rate(traits[GRUDGE], never=0.7, always=0.1) ** 2
    for place in range(1, places(view, values, first)):
        lead, favourite = view.players[place].rival.lead, place == 1 + int(traits[FAVOURITE] * rivals)
        values[first + place - 1] = by_lead * lead - by_gap * abs(lead) + grudge * favourite
