"""A turn of Kings: challenges, the draw, the tab, the card's effect, and what stands from earlier cards."""

from pubzoo.envs.core.cards import (
    CARDS,
    NO_CARD,
    RANKS,
    SUITS,
    draw,
    forget_order,
    fresh_deck,
    rank_copies_in,
    rank_of,
    stack,
)
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.events import announce, event
from pubzoo.envs.core.records import Bytes, Longs, Mask
from pubzoo.envs.core.table import NOBODY, left_of
from pubzoo.envs.kings import can, cards, mini_games, ring, standing_rules
from pubzoo.envs.kings import state as s
from pubzoo.envs.kings.bodies import draw_person, reputation, resample_people
from pubzoo.envs.kings.state import State
from pubzoo.envs.parts.drinks import aimed_at, allow_others

BELOW_ANY_SCORE = 1 << 32
DRAWS = event("{seat} draws {what:card}")


@kernel
def ask_next_challenger(state: State, after: int) -> None:
    seat = left_of(state.table, after)
    while seat != state.drawer and not state.players[seat].has_challenge:
        seat = left_of(state.table, seat)
    state.table.mover = seat
    state.phase = s.DRAWING if seat == state.drawer else s.CHALLENGING


@kernel
def draw_card(state: State, action: int) -> None:
    state.card = draw(state.table, state.deck)
    rank = rank_of(state.card)
    state.undrawn[rank] -= 1
    announce(state.table, DRAWS, state.drawer, state.card)
    cards.interrupt_rule(state, rank)
    if action != s.DRAW:
        ring.pick_from_ring(state, action - s.DRAW_FROM_RING)
    if not cards.goes_under_tab_after(rank) and not cards.is_kept(state, rank):
        can.put_under_tab(state)
    cards.apply_card(state, rank)


@kernel
def carry_out_effect(state: State, phase: int, action: int) -> None:
    if phase == s.DRAWING:
        draw_card(state, action)
    elif phase == s.GIVING:
        standing_rules.take_drinks(state, aimed_at(state.table, s.AIM, action), 1)
    elif phase == s.MATING:
        standing_rules.choose_mate(state, aimed_at(state.table, s.AIM, action))
    elif phase == s.RULING:
        state.rule = action - s.MAKE_RULE
    elif phase == s.POURING:
        standing_rules.pour(state, action - s.POUR + 1)
    elif phase == s.CHOOSING_WORD:
        mini_games.go_round_with_word(state, action - s.WORD)
    elif phase == s.NEVER:
        mini_games.say_never(state, action - s.SAY_NEVER)
    elif phase == s.WATERFALL:
        mini_games.stop_or_go(state, action == s.STOP)
    elif phase == s.PICKING:
        mini_games.pick(state, aimed_at(state.table, s.AIM, action))
    else:
        mini_games.drive(state, action)


@kernel
def finish_turn(state: State) -> None:
    """Go on through the rest of the turn, until someone is to be asked."""
    table = state.table
    table.mover = state.drawer
    if state.phase == s.EFFECT_DONE:
        state.in_mini_game = False
        if cards.goes_under_tab_after(rank_of(state.card)):
            can.put_under_tab(state)
        state.phase = s.ASKING if state.question_master == state.drawer else s.QUESTION_DONE
    if state.phase == s.QUESTION_DONE:
        state.phase = s.OFFERING if state.house.toilet_card else s.TRADE_DONE
    if state.phase == s.TRADE_DONE:
        if state.house.toilet_card:
            standing_rules.feel_needs(state)
        standing_rules.obey_rule(state)
        table.over = state.deck.left == 0
        state.drawer = left_of(table, state.drawer)
        ask_next_challenger(state, state.drawer)


@kernel
def step(state: State, action: int) -> None:
    phase = state.phase
    if phase == s.CHALLENGING:
        if action != s.PASS:
            can.challenge(state, action)
        ask_next_challenger(state, state.table.mover)
    elif phase == s.ASKING:
        state.phase = s.QUESTION_DONE
        if action != s.ASK_NOBODY:
            standing_rules.ask_question(state, aimed_at(state.table, s.AIM, action))
    elif action >= s.OFFER and phase == s.OFFERING:
        standing_rules.offer(state, action)
    elif phase >= s.OFFERING:
        state.phase = s.TRADE_DONE
        standing_rules.bargain(state, action == s.ACCEPT)
    else:
        state.phase = s.EFFECT_DONE
        carry_out_effect(state, phase, action)
    if state.phase >= s.PHASES:
        finish_turn(state)


@kernel
def allow(mask: Mask, first: int, count: int) -> None:
    for action in range(first, first + count):
        mask[action] = True


@kernel
def legal(state: State, mask: Mask) -> None:
    phase = state.phase
    if phase == s.CHALLENGING:
        mask[s.PASS] = mask[s.TOUCH] = mask[s.MOVE] = True
    elif phase == s.DRAWING:
        mask[s.DRAW] = not state.house.ring_of_fire
        for place in range(CARDS * state.house.ring_of_fire):
            mask[s.DRAW_FROM_RING + place] = not ring.includes(state.ring, place)
    elif phase in (s.GIVING, s.MATING, s.ASKING):
        allow_others(state.table, s.AIM, mask)
        mask[s.ASK_NOBODY] = phase == s.ASKING
    elif phase == s.CHOOSING_WORD:
        allow(mask, s.WORD, s.WORDS)
    elif phase == s.NEVER:
        for statement in range(state.model.statements):
            mask[s.SAY_NEVER + statement] = not state.said_now[statement]
    elif phase == s.RULING:
        allow(mask, s.MAKE_RULE, s.RULES)
    elif phase == s.WATERFALL:
        mask[s.STOP] = mask[s.GO] = True
    elif phase == s.STARTING_DRIVE:
        mask[s.VROOM_LEFT] = mask[s.VROOM_RIGHT] = True
    elif phase == s.DRIVING:
        allow(mask, s.VROOM, s.SENDS)
    elif phase == s.POURING:
        allow(mask, s.POUR, s.MOST_POURED)
    elif phase == s.PICKING:
        mini_games.allow_picks(state, mask)
    elif phase == s.OFFERING:
        standing_rules.allow_offers(state, mask)
    else:
        mask[s.ACCEPT] = mask[s.REFUSE] = True


@kernel
def reset(state: State, stacked: Bytes) -> None:
    fresh_deck(state.deck)
    stack(state.deck, stacked)
    for rank in range(RANKS):
        state.undrawn[rank] = SUITS
    for seat in range(state.table.players):
        draw_person(state, seat)
        state.players[seat].has_challenge = state.house.can
        for trait in range(s.TRAITS):
            state.players[seat].reputation[trait] = reputation(state.players[seat], trait)
    can.draw_limit(state, 0.0)
    state.card, state.rule, state.question_master, state.drawer = (
        NO_CARD,
        s.NO_RULE,
        NOBODY,
        state.table.first,
    )
    ask_next_challenger(state, state.drawer)


@kernel
def standing(state: State, standings: Longs) -> None:
    """A seat that has lost cannot win, unless all have."""
    for seat in range(state.table.players):
        standings[seat] -= BELOW_ANY_SCORE * state.players[seat].lost


@kernel
def resample(state: State, viewer: int) -> None:
    forget_order(state.deck)
    can.resample_can(state)
    resample_people(state, viewer)


@kernel
def audit(state: State) -> None:
    for rank in range(RANKS):
        assert rank_copies_in(state.deck, rank) == state.undrawn[rank]
    empty_places = toilet_cards = 0
    for place in range(CARDS):
        empty_places += ring.includes(state.ring, place)
    for seat in range(state.table.players):
        assert state.players[seat].toilet_cards >= 0
        toilet_cards += state.players[seat].toilet_cards
        for trait in range(s.TRAITS):
            assert state.players[seat].reputation[trait] == reputation(state.players[seat], trait)
    drawn = CARDS - state.deck.left
    assert empty_places == drawn * state.house.ring_of_fire and state.can.cards + toilet_cards <= drawn
    assert can.known_strain(state) + state.can.touch_strain <= state.can.limit + 1e-4
