"""The ring of fire. A set of places is a number with a bit for each."""

from pubzoo.envs.core.cards import CARDS
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.events import announce, event
from pubzoo.envs.kings.standing_rules import take_drinks
from pubzoo.envs.kings.state import State

WHOLE_RING = (1 << CARDS) - 1
BREAKS_CIRCLE = event("{seat} breaks the circle")


@kernel
def includes(places: int, place: int) -> bool:
    return (places >> place) & 1 == 1


@kernel
def turned(places: int, by: int) -> int:
    return (places >> by) | ((places & ((1 << by) - 1)) << (CARDS - by))


@kernel
def breaking_places(empty: int) -> int:
    """The picks that would open a new gap of three or more. Widening such a gap opens none."""
    one_after, one_before = turned(empty, 1), turned(empty, CARDS - 1)
    two_after, two_before = one_after & turned(empty, 2), one_before & turned(empty, CARDS - 2)
    beside_gap = (two_after & turned(empty, 3)) | (two_before & turned(empty, CARDS - 3))
    makes_three = two_after | two_before | (one_after & one_before)
    return makes_three & ~beside_gap & ~empty & WHOLE_RING


@kernel
def pick_from_ring(state: State, place: int) -> None:
    if includes(breaking_places(state.ring), place):
        announce(state.table, BREAKS_CIRCLE, state.drawer)
        take_drinks(state, state.drawer, state.house.beer)
    state.ring |= 1 << place
