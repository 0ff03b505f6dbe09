"""Rules that outlast a turn: a King's rule, mates, the Question Master, the cup and the toilet card."""

from pubzoo.envs.core.cards import KING
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.events import announce, event
from pubzoo.envs.core.records import Mask
from pubzoo.envs.core.rng import happens
from pubzoo.envs.core.table import seat_at
from pubzoo.envs.kings import state as s
from pubzoo.envs.kings.bodies import slips
from pubzoo.envs.kings.state import State
from pubzoo.envs.parts.drinks import drink

SAYS_THE_WORD = event("{seat} says the forbidden word")
SLIPS_UP = event("{seat} answers the question")
ASKS_BACK = event("{seat} replies with a question")
EMPTIES_CUP = event("{seat} empties the cup")
NEEDS_TO_LEAVE = event("{seat} needs to leave the table")
SPENDS_CARD = event("{seat} spends a toilet card")


@kernel
def take_drinks(state: State, seat: int, drinks: int) -> None:
    """Every drink in Kings goes through here. A mate's own mates do not join in."""
    counted = drinks * (1 + (state.rule == s.DOUBLE_RULE and not state.in_mini_game))
    drink(state.table, seat, counted)
    mates = state.players[seat].mates
    for mate in range(state.table.players if mates else 0):
        drink(state.table, mate, counted * ((mates >> mate) & 1))


@kernel
def choose_mate(state: State, mate: int) -> None:
    """Both drink 1. A lasting mate that is picked again does not also drink along with the drawer."""
    state.players[state.drawer].mates &= ~(1 << mate)
    take_drinks(state, state.drawer, 1)
    take_drinks(state, mate, 1)
    if state.house.lasting_mates:
        state.players[state.drawer].mates |= 1 << mate


@kernel
def ask_question(state: State, seat: int) -> None:
    slipped = slips(state, seat, s.WIT, state.model.question_slip * (1 - state.players[seat].wariness))
    state.players[seat].wariness = 1
    announce(state.table, SLIPS_UP if slipped else ASKS_BACK, seat)
    take_drinks(state, seat, int(slipped))


@kernel
def crown(state: State) -> None:
    if not state.house.kings_cup:
        state.phase = s.RULING
    elif state.undrawn[KING]:
        state.phase = s.POURING
    else:
        announce(state.table, EMPTIES_CUP, state.drawer)
        take_drinks(state, state.drawer, state.cup)
        state.cup = 0


@kernel
def pour(state: State, drinks: int) -> None:
    state.cup += drinks
    if state.house.cup_rules:
        state.phase = s.RULING


@kernel
def obey_rule(state: State) -> None:
    """After each turn, when any mini-game is over."""
    for seat in range(state.table.players):
        state.players[seat].wariness *= state.model.wariness_kept
        if state.rule == s.SOCIAL_RULE:
            take_drinks(state, seat, 1)
        elif state.rule == s.WORD_RULE and slips(state, seat, s.WIT, state.model.forbidden_slip):
            announce(state.table, SAYS_THE_WORD, seat)
            take_drinks(state, seat, 1)


@kernel
def allow_offers(state: State, mask: Mask) -> None:
    mask[s.OFFER_NOTHING] = True
    for place in range(1, state.table.players):
        for drinks in range(s.MOST_OFFERED):
            has_card = state.players[seat_at(state.table, state.drawer, place)].toilet_cards > 0
            mask[s.OFFER + (place - 1) * s.MOST_OFFERED + drinks] = has_card


@kernel
def offer(state: State, action: int) -> None:
    state.offer = (action - s.OFFER) % s.MOST_OFFERED + 1
    state.table.mover = seat_at(state.table, state.drawer, (action - s.OFFER) // s.MOST_OFFERED + 1)
    state.phase = s.BARGAINING


@kernel
def bargain(state: State, accepted: bool) -> None:
    if accepted:
        state.players[state.table.mover].toilet_cards -= 1
        state.players[state.drawer].toilet_cards += 1
        take_drinks(state, state.drawer, state.offer)
    state.offer = 0


@kernel
def feel_needs(state: State) -> None:
    """A card is spent as soon as it is needed. Without one, the need costs drinks on the seat's own turns."""
    for seat in range(state.table.players):
        player = state.players[seat]
        if player.needy and not player.toilet_cards and seat == state.drawer:
            take_drinks(state, seat, state.model.need_drinks)
        if not player.needy and happens(state.table.rng, state.model.need_chance):
            player.needy = True
            announce(state.table, NEEDS_TO_LEAVE, seat)
        if player.needy and player.toilet_cards:
            player.needy = False
            player.toilet_cards -= 1
            announce(state.table, SPENDS_CARD, seat)
