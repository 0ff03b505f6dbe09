"""The can: its hidden limit, the cards under its tab, and the challenges."""

from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.events import announce, event
from pubzoo.envs.core.rng import happens, uniform
from pubzoo.envs.kings import state as s
from pubzoo.envs.kings.standing_rules import take_drinks
from pubzoo.envs.kings.state import State

UNDER_TAB = event("{seat} puts the card under the tab")
PUTS_BACK = event("{seat} puts back {amount} that fell out")
POPS = event("{seat} pops the can, and a fresh one comes")
HAS_LOST = event("{seat} has lost")


@kernel
def known_strain(state: State) -> float:
    return state.can.cards + state.can.put_back * state.model.put_back_strain


@kernel
def draw_limit(state: State, at_least: float) -> None:
    lowest = max(state.model.can_limit[0], at_least)
    state.can.limit = lowest + uniform(state.table.rng) * max(state.model.can_limit[1] - lowest, 0.0)


@kernel
def pops(state: State, seat: int) -> bool:
    can = state.can
    if known_strain(state) + can.touch_strain <= can.limit:
        return False
    announce(state.table, POPS, seat)
    take_drinks(state, seat, state.house.beer)
    can.touch_strain = can.cards = can.touches = can.put_back = can.touched_cards = 0
    draw_limit(state, 0.0)
    return True


@kernel
def put_under_tab(state: State) -> None:
    if state.house.can:
        state.can.cards += 1
        announce(state.table, UNDER_TAB, state.drawer)
        pops(state, state.drawer)


@kernel
def challenge(state: State, action: int) -> None:
    table, can = state.table, state.can
    state.players[table.mover].has_challenge = False
    can.touches += 1
    if action == s.TOUCH:
        can.touched_cards += can.cards
        can.touch_strain += uniform(table.rng) * state.model.touch_strain * can.cards
    else:
        fallen = 0
        for _ in range(can.cards):
            fallen += happens(table.rng, state.model.fall_chance)
        can.put_back += fallen
        announce(table, PUTS_BACK, table.mover, 0, fallen)
    if pops(state, table.mover):
        state.players[table.mover].lost = True
        announce(table, HAS_LOST, table.mover)


@kernel
def resample_can(state: State) -> None:
    """Any strain and limit with which the can has not popped."""
    room = state.model.can_limit[1] - known_strain(state)
    most = min(state.model.touch_strain * state.can.touched_cards, room)
    state.can.touch_strain = uniform(state.table.rng) * max(most, 0.0)
    draw_limit(state, known_strain(state) + state.can.touch_strain)
