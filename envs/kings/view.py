"""What a seat sees in Kings: its own traits, and of the others only what has happened at the table."""

import math

from pubzoo.envs.core.cards import CARDS, KING, RANKS, SUITS
from pubzoo.envs.core.compiled import kernel, widen
from pubzoo.envs.core.records import Floats, Record, feature, flag
from pubzoo.envs.core.table import NOBODY, clock, places_from, seat_at
from pubzoo.envs.core.vectors import show, vector
from pubzoo.envs.kings import limits
from pubzoo.envs.kings import state as s
from pubzoo.envs.kings.bodies import clumsiness
from pubzoo.envs.kings.can import known_strain
from pubzoo.envs.kings.mini_games import FINGERS
from pubzoo.envs.kings.ring import breaking_places, includes
from pubzoo.envs.kings.state import STATEMENTS, State
from pubzoo.envs.parts.rivals import BELOW_ANY_SCORE, RivalView, rival_feature, show_rival

UNIFORM_VARIANCE = 1 / 12


class CanView(Record):
    cards: float = feature("Cards under the tab", unit=8, high=limits.cards_under_tab)
    touches: float = feature("Challenges that this can has taken", unit=2, high=lambda options: options.players)
    put_back: float = feature("Cards put back after moves", unit=2, high=limits.cards_challenged)
    slack: float = feature(
        "The mean limit, less the mean strain so far", unit=4, low=limits.least_slack, high=limits.can_life
    )
    slack_spread: float = feature("The standard deviation of that", high=limits.slack_spread)
    touch_strain: float = feature("The mean strain of a touch now", high=limits.touch_strain)
    move_strain: float = feature("The mean strain of a move now", unit=2, high=limits.move_strain)
    move_spread: float = feature("The standard deviation of that", high=limits.move_spread)
    life: float = feature("The mean limit", unit=16, high=limits.can_life)


class HouseView(Record):
    can: float = flag("1 with that option")
    ring_of_fire: float = flag("1 with that option")
    lasting_mates: float = flag("1 with that option")
    toilet_card: float = flag("1 with that option")
    drive: float = flag("1 with that option")
    time_to_shine: float = flag("1 with that option")
    kings_cup: float = flag("1 with that option")
    cup_rules: float = flag("1 with that option")
    moose: float = flag("1 with that option")


class ModelView(Record):
    word_slip: Floats = feature("The model's constant", s.WORDS, high=1)
    word_step: float = feature("The model's constant", high=1)
    opening_share: float = feature("The model's constant", high=1)
    forbidden_slip: float = feature("The model's constant", high=1)
    drive_slip: Floats = feature("The model's constant", s.SENDS, high=1)
    need_drinks: float = feature("The model's constant", high=lambda options: options.model.need_drinks)


class PlayerView(Record):
    rival: RivalView = rival_feature("How it stands; `best_rival` leaves out seats that have lost", limits.drinks)
    draws: float = flag("1 if it is this seat's turn")
    girl: float = flag("1 for a girl")
    has_challenge: float = flag("1 while it has its challenge")
    lost: float = flag("1 if it popped the can in a challenge")
    question_master: float = flag("1 for the Question Master")
    wariness: float = feature("From 1, just asked, down to 0", high=1)
    drinks_with_viewer: float = flag("1 if it is the viewer's lasting mate")
    viewer_drinks_with: float = flag("1 if the viewer is its lasting mate")
    fingers: float = feature("Its fingers in Never Have I Ever", unit=2, high=FINGERS)
    had_a_go: float = flag("1 if it has had a go in this Moose")
    toilet_cards: float = feature("Its toilet cards", high=SUITS)
    needy: float = flag("1 while it needs one")
    clumsiness: Floats = feature(
        "Its slips by reflex, wit and fitness over a middling seat's; the viewer's own is exact",
        s.TRAITS,
        high=limits.clumsiness,
    )
    has_done: Floats = feature("Each experience: 0 or 1 once known, and until then the base rate", STATEMENTS, high=1)


class View(Record):
    clock: float = feature("The share of `max_steps` used", high=1)
    phase: Floats = flag("One-hot: the kind of decision, in the order of the phases in `envs/kings/state.py`", s.PHASES)
    house: HouseView = feature("The rules in play")
    beer: float = feature("The option of that name", unit=16, high=lambda options: options.beer)
    seats: float = feature("Seats at the table", unit=8, high=lambda options: options.players)
    cards_left: float = feature("Cards not yet drawn", unit=32, high=CARDS)
    kings_left: float = feature("Kings not yet drawn", unit=4, high=SUITS)
    undrawn: Floats = feature("Cards not yet drawn, by rank", RANKS, unit=4, high=SUITS)
    rule: Floats = flag("One-hot: the King's rule: social, double or word", s.RULES)
    cup: float = feature("Drinks in the cup", unit=8, high=limits.FULL_CUP)
    offer: float = feature("The drinks offered for a toilet card", unit=2, high=s.MOST_OFFERED)
    count: float = feature(
        "Beats so far in a Waterfall; signs in Moose",
        unit=4,
        high=lambda options: max(options.model.waterfall_beats, options.players),
    )
    clockwise: float = flag("1 if the Waterfall or Drive goes clockwise")
    turns_until_own: float = feature(
        "Cards to be drawn before the viewer's", unit=4, high=lambda options: options.players - 1
    )
    traits: Floats = feature("The viewer's reflex, wit and fitness", s.TRAITS, high=1)
    can: CanView = feature("The can")
    model: ModelView = feature("Constants that bear on choices")
    players: list[PlayerView] = feature("The seats, by place", s.SEATS)
    ring: Floats = feature(
        "With `ring_of_fire`: 1 for a safe pick, -1 for one that breaks the circle", CARDS, low=-1, high=1
    )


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
    player, house = state.players[seat], state.house
    shown.girl, shown.has_challenge, shown.lost = player.girl, player.has_challenge, player.lost
    shown.wariness, shown.fingers = player.wariness, player.fingers
    if house.lasting_mates:
        shown.drinks_with_viewer = includes(state.players[viewer].mates, seat)
        shown.viewer_drinks_with = includes(player.mates, viewer)
    if house.moose:
        shown.had_a_go = player.had_a_go & (state.phase == s.PICKING)
    if house.toilet_card:
        shown.toilet_cards, shown.needy = player.toilet_cards, player.needy


@kernel
def show_people(state: State, viewer: int, view: View) -> None:
    """The viewer knows itself. Of the others it has their slips, and what Never Have I Ever has brought out."""
    own = state.players[viewer]
    show(own.traits, view.traits)
    show(own.has_done, view.players[0].has_done)
    for trait in range(s.TRAITS):
        view.players[0].clumsiness[trait] = clumsiness(state, own, trait)
    heard = vector(state.said_ever, STATEMENTS)
    base_rates = (1 - heard) * vector(state.model.experiences, STATEMENTS)
    for place in range(1, state.table.players):
        player, shown = state.players[seat_at(state.table, viewer, place)], view.players[place]
        show(player.reputation, shown.clumsiness)
        show(base_rates + heard * vector(player.has_done, STATEMENTS), shown.has_done)


@kernel
def show_players(state: State, viewer: int, view: View) -> None:
    table, best = state.table, BELOW_ANY_SCORE
    for seat in range(table.players):
        no_rival = (seat == viewer) | state.players[seat].lost
        best = max(best, widen(table.scores[seat]) + BELOW_ANY_SCORE * no_rival)
    for place in range(table.players):
        seat, shown = seat_at(table, viewer, place), view.players[place]
        show_rival(table, viewer, seat, best + BELOW_ANY_SCORE * state.players[seat].lost, shown.rival)
        show_player(state, viewer, seat, shown)
    view.players[places_from(table, viewer, state.drawer)].draws = 1
    view.players[places_from(table, viewer, state.question_master)].question_master = state.question_master != NOBODY


@kernel
def observe(state: State, viewer: int, view: View) -> None:
    view.clock = clock(state.table)
    view.phase[state.phase] = 1
    view.seats, view.cards_left, view.kings_left = state.table.players, state.deck.left, state.undrawn[KING]
    show(state.undrawn, view.undrawn)
    for rule in range(s.RULES):
        view.rule[rule] = rule == state.rule
    view.cup, view.offer = state.cup, state.offer
    view.count, view.clockwise = state.in_mini_game * state.count, state.in_mini_game & (state.direction == 1)
    view.turns_until_own = places_from(state.table, state.drawer, viewer)
    show_options(state, view)
    show_can(state, view.can)
    show_players(state, viewer, view)
    show_people(state, viewer, view)
    if state.house.ring_of_fire:
        breaking = breaking_places(state.ring)
        for place in range(CARDS):
            view.ring[place] = 0 if includes(state.ring, place) else -1 if includes(breaking, place) else 1
