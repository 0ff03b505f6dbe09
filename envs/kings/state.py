"""The state, phases and actions of Kings."""

from pubzoo.envs.core.cards import RANKS, Deck
from pubzoo.envs.core.records import Bits, Bytes, Floats, Ints, Record, array, derived
from pubzoo.envs.core.table import Table

SEATS = 10
STATEMENTS = 10
WORDS = 3  # easy, middling, hard
SENDS = 3  # vroom, skert, beep
MOST_POURED = 4
MOST_OFFERED = 3

TRAITS = 3
REFLEX, WIT, FITNESS = range(TRAITS)

RULES = 3
SOCIAL_RULE, DOUBLE_RULE, WORD_RULE = range(RULES)
NO_RULE = -1

PHASES = 15
(
    CHALLENGING,
    DRAWING,
    GIVING,
    MATING,
    CHOOSING_WORD,
    NEVER,
    ASKING,
    RULING,
    WATERFALL,
    STARTING_DRIVE,
    DRIVING,
    POURING,
    PICKING,
    OFFERING,
    BARGAINING,
) = range(PHASES)
# Points in a turn at which no one is asked.
EFFECT_DONE, QUESTION_DONE, TRADE_DONE = range(PHASES, PHASES + 3)

PASS, TOUCH, MOVE, DRAW, ASK_NOBODY, STOP, GO, VROOM_LEFT, VROOM_RIGHT, OFFER_NOTHING, ACCEPT, REFUSE, AIM = range(13)
WORD = AIM + SEATS - 1  # AIM + place - 1 is give, mate, ask or pick, by the phase
SAY_NEVER = WORD + WORDS
MAKE_RULE = SAY_NEVER + STATEMENTS
VROOM, SKERT, BEEP, POUR = range(MAKE_RULE + RULES, MAKE_RULE + RULES + SENDS + 1)  # POUR + drinks - 1
OFFER = POUR + MOST_POURED  # + (place - 1) * MOST_OFFERED + drinks - 1
DRAW_FROM_RING = OFFER + (SEATS - 1) * MOST_OFFERED  # + place in the ring; only with that option


class Model(Record):
    """configs/kings_model.toml explains each."""

    trait_spread: float
    race_luck: float
    statements: int
    experiences: Floats = array(STATEMENTS)
    can_limit: Floats = array(2)
    touch_strain: float
    fall_chance: float
    put_back_strain: float
    word_slip: Floats = array(WORDS)
    word_step: float
    opening_share: float
    question_slip: float
    wariness_kept: float
    forbidden_slip: float
    waterfall_beats: int
    drive_slip: Floats = array(SENDS)
    push_up_slip: float
    moose_slip: float
    need_chance: float
    need_drinks: int


class HouseRules(Record):
    beer: int
    can: bool
    ring_of_fire: bool
    lasting_mates: bool
    toilet_card: bool
    drive: bool
    time_to_shine: bool
    kings_cup: bool
    cup_rules: bool
    moose: bool


class Can(Record):
    limit: float  # hidden
    touch_strain: float  # hidden
    cards: int
    touches: int
    put_back: int
    touched_cards: int  # the cards under the tab at each touch, added up


class Player(Record):
    traits: Floats = array(TRAITS)  # hidden
    slips: Floats = array(TRAITS)  # seen by all
    par: Floats = array(TRAITS)  # the slips that a middling seat would have had
    reputation: Floats = derived(TRAITS)  # its clumsiness, as those two suggest it
    beaten_by: Ints = array(TRAITS)  # a bit for each seat that was faster in a race
    has_done: Bytes = array(STATEMENTS)  # hidden until the statement is made
    girl: bool
    has_challenge: bool
    lost: bool
    needy: bool
    had_a_go: bool  # in Moose
    mates: int  # a bit for each seat that drinks when this one does
    fingers: int
    toilet_cards: int
    wariness: float


class State(Record):
    table: Table
    house: HouseRules
    phase: int
    drawer: int
    card: int
    in_mini_game: bool
    rule: int
    question_master: int
    cup: int
    direction: int  # in Waterfall and Drive: the places from one seat to the next
    count: int  # beats in Waterfall; signs in Moose
    offer: int
    ring: Bits  # a bit for each empty place
    can: Can
    undrawn: Ints = array(RANKS)
    said_now: Bytes = array(STATEMENTS)
    said_ever: Bytes = array(STATEMENTS)
    model: Model
    players: list[Player] = array(SEATS)
    deck: Deck
