"""The mini-games. Each `start_` or move leaves `state.phase` at EFFECT_DONE unless someone is to be asked."""

import math

from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.events import announce, event
from pubzoo.envs.core.records import Mask
from pubzoo.envs.core.table import left_of, seat_at
from pubzoo.envs.kings import state as s
from pubzoo.envs.kings.bodies import lose_race, slips, speed
from pubzoo.envs.kings.standing_rules import take_drinks
from pubzoo.envs.kings.state import State

FINGERS = 3
PUSH_UPS = 20

SLOWEST = event("{seat} is the slowest")
ANSWERS = event("{seat} finds an answer")
FAILS = event("{seat} fails")
LOWERS_FINGER = event("{seat} lowers a finger, leaving {amount}")
FLOWS = event("The Waterfall flows towards {seat}")
PUSHES_UP = event("{seat} manages {amount} push-ups")
IS_LAST = event("{seat} is the last one picked")


@kernel
def fail(state: State, seat: int) -> None:
    announce(state.table, FAILS, seat)
    take_drinks(state, seat, 1)


# 4 Floor, 7 Heaven


@kernel
def race(state: State) -> None:
    slowest, least = 0, math.inf
    for seat in range(state.table.players):
        its_speed = speed(state, seat, s.REFLEX, state.table.players)
        if its_speed < least:
            slowest, least = seat, its_speed
    lose_race(state, slowest, s.REFLEX, (1 << state.table.players) - 1)
    announce(state.table, SLOWEST, slowest)
    take_drinks(state, slowest, 1)


# 9 Rhyme, 10 Categories


@kernel
def go_round_with_word(state: State, word: int) -> None:
    seat, chance = state.drawer, state.model.word_slip[word]
    failed = slips(state, seat, s.WIT, chance * state.model.opening_share)
    while not failed:
        announce(state.table, ANSWERS, seat)
        seat = left_of(state.table, seat)
        failed = slips(state, seat, s.WIT, chance)
        chance += state.model.word_step
    fail(state, seat)


# J Never Have I Ever


@kernel
def start_never(state: State) -> None:
    state.phase = s.NEVER
    for seat in range(state.table.players):
        state.players[seat].fingers = FINGERS


@kernel
def say_never(state: State, statement: int) -> None:
    table, fewest, unsaid = state.table, FINGERS, 0
    state.said_now[statement] = state.said_ever[statement] = True
    for seat in range(table.players):
        player = state.players[seat]
        if player.has_done[statement]:
            player.fingers -= 1
            announce(table, LOWERS_FINGER, seat, 0, player.fingers)
        fewest = min(fewest, player.fingers)
    for other in range(state.model.statements):
        unsaid += not state.said_now[other]
    if fewest and unsaid:
        state.phase, table.mover = s.NEVER, left_of(table, table.mover)
        return
    for seat in range(table.players):
        take_drinks(state, seat, int(state.players[seat].fingers == fewest))
        state.players[seat].fingers = 0
    for other in range(s.STATEMENTS):
        state.said_now[other] = False


# A Waterfall


@kernel
def drink_a_beat(state: State) -> None:
    """The mover and all after it drink. After each beat the mover, first of them, may stop."""
    table, seat = state.table, state.table.mover
    while True:
        take_drinks(state, seat, 1)
        seat = seat_at(table, seat, state.direction)
        if seat == state.drawer:
            break
    state.count += 1
    if state.count < state.model.waterfall_beats:
        state.phase = s.WATERFALL


@kernel
def start_waterfall(state: State) -> None:
    table = state.table
    state.direction, state.count = 1, 0
    left, right = left_of(table, state.drawer), seat_at(table, state.drawer, table.players - 1)
    if left != right:
        right_is_faster = speed(state, left, s.WIT, 2) < speed(state, right, s.WIT, 2)
        state.direction = table.players - 1 if right_is_faster else 1
        lose_race(state, left if right_is_faster else right, s.WIT, (1 << left) | (1 << right))
    announce(table, FLOWS, seat_at(table, state.drawer, state.direction))
    drink_a_beat(state)


@kernel
def stop_or_go(state: State, stops: bool) -> None:
    if stops:
        state.table.mover = seat_at(state.table, state.table.mover, state.direction)
        if state.table.mover == state.drawer:
            return
    drink_a_beat(state)


# 5 Drive


@kernel
def drive(state: State, action: int) -> None:
    table = state.table
    if action == s.VROOM_LEFT:
        state.direction = 1
    elif action == s.VROOM_RIGHT:
        state.direction = table.players - 1
    elif action == s.SKERT:
        state.direction = table.players - state.direction
    table.mover = seat_at(table, table.mover, table.players // 2 if action == s.BEEP else state.direction)
    if slips(state, table.mover, s.REFLEX, state.model.drive_slip[max(action - s.VROOM, 0)]):
        fail(state, table.mover)
    else:
        state.phase = s.DRIVING


# 9 Time to Shine


@kernel
def do_push_ups(state: State) -> None:
    short = 0
    for _ in range(PUSH_UPS):
        short += slips(state, state.drawer, s.FITNESS, state.model.push_up_slip)
    announce(state.table, PUSHES_UP, state.drawer, 0, PUSH_UPS - short)
    take_drinks(state, state.drawer, short)


# A Moose


@kernel
def start_moose(state: State) -> None:
    state.phase, state.count = s.PICKING, 1
    for seat in range(state.table.players):
        state.players[seat].had_a_go = seat == state.drawer


@kernel
def allow_picks(state: State, mask: Mask) -> None:
    for place in range(1, state.table.players):
        mask[s.AIM + place - 1] = not state.players[seat_at(state.table, state.table.mover, place)].had_a_go


@kernel
def pick(state: State, seat: int) -> None:
    state.players[seat].had_a_go = True
    if slips(state, seat, s.WIT, state.model.moose_slip * state.count):
        fail(state, seat)
    elif state.count + 1 == state.table.players:
        announce(state.table, IS_LAST, seat)
        take_drinks(state, seat, 1)
    else:
        state.count += 1
        state.phase, state.table.mover = s.PICKING, seat
