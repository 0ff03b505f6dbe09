"""What a seat sees in Kings: its own traits, and of the others only what has happened at the table."""

import math

from pubzoo.envs.core.cards import CARDS, KING, RANKS, show
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Floats, Record, feature
from pubzoo.envs.core.table import clock, seat_at
from pubzoo.envs.kings import state as s
from pubzoo.envs.kings.can import known_strain
from pubzoo.envs.kings.ring import breaking_places, includes
from pubzoo.envs.kings.state import State
from pubzoo.envs.parts.rivals import RivalView, show_rival

PRIOR_SLIPS = 2.0  # how much evidence it takes to move the estimate of a trait halfway
UNIFORM_VARIANCE = 1 / 12


class CanView(Record):
    cards: float = feature("Cards under the tab", unit=8)
    touches: float = feature("Challenges that this can has taken", unit=2)
    put_back: float = feature("Cards put back after moves", unit=2)
    slack: float = feature("The mean limit, less the mean strain so far", unit=4)
    slack_spread: float = feature("The standard deviation of that")
    touch_strain: float = feature("The mean strain of a touch now")
    move_strain: float = feature("The mean strain of a move now", unit=2)
    move_spread: float = feature("The standard deviation of that")
    life: float = feature("The mean limit", unit=16)


class HouseView(Record):
    can: float = feature("1 with that option")
    ring_of_fire: float = feature("1 with that option")
    lasting_mates: float = feature("1 with that option")
    toilet_card: float = feature("1 with that option")
    drive: float = feature("1 with that option")
    time_to_shine: float = feature("1 with that option")
    kings_cup: float = feature("1 with that option")
    cup_rules: float = feature("1 with that option")
    moose: float = feature("1 with that option")


class ModelView(Record):
    word_slip: Floats = feature("The model's constant", s.WORDS)
    word_step: float = feature("The model's constant")
    opening_share: float = feature("The model's constant")
    forbidden_slip: float = feature("The model's constant")
    drive_slip: Floats = feature("The model's constant", s.SENDS)
    need_drinks: float = feature("The model's constant")


class PlayerView(Record):
    rival: RivalView = feature("How it stands; `best_rival` leaves out seats that have lost")
    draws: float = feature("1 if it is this seat's turn")
    girl: float = feature("1 for a girl")
    has_challenge: float = feature("1 while it has its challenge")
    lost: float = feature("1 if it popped the can in a challenge")
    question_master: float = feature("1 for the Question Master")
    wariness: float = feature("From 1, just asked, down to 0")
    drinks_with_viewer: float = feature("1 if it is the viewer's lasting mate")
    viewer_drinks_with: float = feature("1 if the viewer is its lasting mate")
    fingers: float = feature("Its fingers in Never Have I Ever", unit=2)
    had_a_go: float = feature("1 if it has had a go in this Moose")
    toilet_cards: float = feature("Its toilet cards")
    needy: float = feature("1 while it needs one")
    clumsiness: Floats = feature(
        "Its slips by reflex, wit and fitness over a middling seat's; the viewer's own is exact", s.TRAITS
    )
    has_done: Floats = feature("Each experience: 0 or 1 once known, and until then the base rate", s.STATEMENTS)


class View(Record):
    clock: float = feature("The share of `max_steps` used")
    phase: Floats = feature(
        "One-hot: the kind of decision, in the order of the phases in `envs/kings/state.py`", s.PHASES
    )
    house: HouseView = feature("The rules in play")
    beer: float = feature("The option of that name", unit=16)
    seats: float = feature("Seats at the table", unit=8)
    cards_left: float = feature("Cards not yet drawn", unit=32)
    kings_left: float = feature("Kings not yet drawn", unit=4)
    undrawn: Floats = feature("Cards not yet drawn, by rank", RANKS, unit=4)
    rule: Floats = feature("One-hot: the King's rule: social, double or word", s.RULES)
    cup: float = feature("Drinks in the cup", unit=8)
    offer: float = feature("The drinks offered for a toilet card", unit=2)
    count: float = feature("Beats so far in a Waterfall; signs in Moose", unit=4)
    clockwise: float = feature("1 if the Waterfall or Drive goes clockwise")
    turns_until_own: float = feature("Cards to be drawn before the viewer's", unit=4)
    traits: Floats = feature("The viewer's reflex, wit and fitness", s.TRAITS)
    can: CanView = feature("The can")
    model: ModelView = feature("Constants that bear on choices")
    players: list[PlayerView] = feature("The seats, by place", s.SEATS)
    ring: Floats = feature("With `ring_of_fire`: 1 for a safe pick, -1 for one that breaks the circle", CARDS)


@kernel
def show_can(state: State, view: CanView) -> None:
    can, model = state.can, state.model
    view.cards, view.touches, view.put_back = can.cards, can.touches, can.put_back
    most_by_touches, width = model.touch_strain * can.touched_cards, model.can_limit[1] - model.can_limit[0]
    view.life = model.can_limit[0] + width / 2
    view.slack = view.life - known_strain(state) - most_by_touches / 2
    view.slack_spread = math.sqrt(UNIFORM_VARIANCE * (width * width + most_by_touches * most_by_touches))
    view.touch_strain = model.touch_strain * can.cards / 2
    view.move_strain = model.put_back_strain * can.cards * model.fall_chance
    view.move_spread = model.put_back_strain * math.sqrt(can.cards * model.fall_chance * (1 - model.fall_chance))


@kernel
def show_options(state: State, view: View) -> None:
    house, model, shown = state.house, state.model, view.model
    rules = view.house
    rules.can, rules.ring_of_fire, rules.lasting_mates = house.can, house.ring_of_fire, house.lasting_mates
    rules.toilet_card, rules.drive, rules.time_to_shine = house.toilet_card, house.drive, house.time_to_shine
    rules.kings_cup, rules.cup_rules, rules.moose = house.kings_cup, house.cup_rules, house.moose
    view.beer = house.beer
    show(model.word_slip, shown.word_slip)
    show(model.drive_slip, shown.drive_slip)
    shown.word_step, shown.opening_share = model.word_step, model.opening_share
    shown.forbidden_slip, shown.need_drinks = model.forbidden_slip, model.need_drinks


@kernel
def show_player(state: State, viewer: int, seat: int, shown: PlayerView) -> None:
    player = state.players[seat]
    shown.draws, shown.question_master = seat == state.drawer, seat == state.question_master
    shown.girl, shown.has_challenge, shown.lost = player.girl, player.has_challenge, player.lost
    shown.wariness, shown.fingers = player.wariness, player.fingers
    shown.drinks_with_viewer = includes(state.players[viewer].mates, seat)
    shown.viewer_drinks_with = includes(player.mates, viewer)
    shown.had_a_go = player.had_a_go and state.phase == s.PICKING
    shown.toilet_cards, shown.needy = player.toilet_cards, player.needy
    for trait in range(s.TRAITS):
        if seat == viewer:
            shown.clumsiness[trait] = 1 + state.model.trait_spread * (1 - 2 * player.traits[trait])
        else:
            shown.clumsiness[trait] = (player.slips[trait] + PRIOR_SLIPS) / (player.par[trait] + PRIOR_SLIPS)
    for statement in range(s.STATEMENTS):
        known = (seat == viewer) | state.said_ever[statement]
        shown.has_done[statement] = player.has_done[statement] if known else state.model.experiences[statement]


@kernel
def show_players(state: State, viewer: int, view: View) -> None:
    table, best = state.table, -(1 << 62)
    for seat in range(table.players):
        if seat != viewer and not state.players[seat].lost:
            best = max(best, table.scores[seat])
    for place in range(table.players):
        seat, shown = seat_at(table, viewer, place), view.players[place]
        show_rival(table, viewer, seat, best, shown.rival)
        show_player(state, viewer, seat, shown)
        shown.rival.best_rival *= 1 - shown.lost
        if seat == state.drawer and place:
            view.turns_until_own = table.players - place


@kernel
def observe(state: State, viewer: int, view: View) -> None:
    view.clock = clock(state.table)
    view.phase[state.phase] = 1
    view.seats, view.cards_left, view.kings_left = state.table.players, state.deck.left, state.undrawn[KING]
    show(state.undrawn, view.undrawn)
    if state.rule != s.NO_RULE:
        view.rule[state.rule] = 1
    view.cup, view.offer = state.cup, state.offer
    if state.in_mini_game:
        view.count, view.clockwise = state.count, state.direction == 1
    show(state.players[viewer].traits, view.traits)
    show_options(state, view)
    show_can(state, view.can)
    show_players(state, viewer, view)
    if state.house.ring_of_fire:
        breaking = breaking_places(state.ring)
        for place in range(CARDS):
            view.ring[place] = 0 if includes(state.ring, place) else -1 if includes(breaking, place) else 1
