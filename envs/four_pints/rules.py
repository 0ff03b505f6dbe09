"""The rules of 4 Pints."""

from pubzoo.envs.core.cards import NO_CARD, add, clear, copies_in, draw, forget_order, stack
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.events import announce
from pubzoo.envs.core.records import Bytes, Longs, Mask
from pubzoo.envs.core.table import NOBODY, left_of, seat_at
from pubzoo.envs.core.vectors import total, vector
from pubzoo.envs.four_pints import state as s
from pubzoo.envs.four_pints.state import PURCHASE_KINDS, Player, State

TIE_BREAK_RANGE = 1 << 32


@kernel
def price_of(state: State, beer: int) -> int:
    """Halved, and rounded down, during a Happy Hour."""
    return state.cards.price[beer] >> (state.happy_hours > 0)


@kernel
def value_of(state: State, card: int) -> int:
    """0 for an event card or NO_CARD."""
    return state.cards.value[card] if 0 <= card < s.MAX_COINS else 0


@kernel
def save(state: State, player: Player, coin: int) -> None:
    player.saved, player.saved_money = coin, value_of(state, coin)


@kernel
def money(state: State) -> int:
    return state.centre_money + state.players[state.table.mover].saved_money


@kernel
def upright_pints(player: Player) -> int:
    pints = 0
    for beer in range(s.MAX_BEERS):
        pints += player.upright[beer]
    return pints


@kernel
def has_pint(player: Player) -> bool:
    return player.spilled + upright_pints(player) > 0


@kernel
def opponent_has_pint(state: State) -> bool:
    for seat in range(state.table.players):
        if seat != state.table.mover and has_pint(state.players[seat]):
            return True
    return False


@kernel
def add_upright(state: State, seat: int, beer: int, pints: int) -> None:
    state.players[seat].upright[beer] += pints
    state.upright[beer, seat] = state.players[seat].upright[beer]


@kernel
def score(state: State, seat: int, points: int) -> None:
    state.players[seat].round_score += points
    state.table.scores[seat] += points


# Rounds


@kernel
def refill_bar(state: State) -> None:
    if state.beers_to_draw:
        card = draw(state.table, state.beer_deck)
        state.beers_to_draw -= 1
        state.unseen_beers[card - s.FIRST_BEER] -= 1
        state.bar[card - s.FIRST_BEER] += 1
        announce(state.table, s.TO_BAR, NOBODY, card)


@kernel
def gather_cards(state: State) -> None:
    """Start a round afresh: every card goes back to its deck, but for a £1 a seat."""
    clear(state.purchase_deck)
    clear(state.beer_deck)
    for card in range(PURCHASE_KINDS):
        state.in_deck[card] = state.cards.copies[card] - (state.table.players if card == s.ONE_POUND else 0)
        state.discards[card] = 0
        add(state.purchase_deck, card, state.in_deck[card])
    for beer in range(s.MAX_BEERS):
        state.bar[beer] = 0
        state.unseen_beers[beer] = state.cards.copies[s.FIRST_BEER + beer]
        add(state.beer_deck, s.FIRST_BEER + beer, state.unseen_beers[beer])
    state.beers_to_draw = state.beer_deck.left - s.SET_ASIDE[state.table.players]
    state.happy_hours = state.beers_spilled = 0
    for seat in range(state.table.players):
        player = state.players[seat]
        player.best_round = max(player.best_round, player.round_score)
        save(state, player, s.ONE_POUND)
        player.drunk = player.happy_hours = player.spilled = player.round_score = 0
        for beer in range(s.MAX_BEERS):
            player.upright[beer] = state.upright[beer, seat] = 0


@kernel
def open_round(state: State) -> None:
    state.table.mover = state.keg = seat_at(state.table, state.table.first, state.rounds_played)
    announce(state.table, s.ROUND_STARTS, state.keg, state.rounds_played + 1)
    for _ in range(s.BAR_SIZE):
        refill_bar(state)


# Turns


@kernel
def sober_up(state: State) -> None:
    mover = state.table.mover
    player = state.players[mover]
    if player.drunk:
        player.drunk -= 1
        state.discards[s.DRUNK] += 1
        announce(state.table, s.SOBERS, mover)
    if player.happy_hours:
        state.discards[s.HAPPY_HOUR] += player.happy_hours
        state.happy_hours -= player.happy_hours
        player.happy_hours = 0
        announce(state.table, s.HAPPY_HOUR_ENDS, mover)


@kernel
def take_purchase_card(state: State) -> int:
    if state.purchase_deck.left == 0:
        for card in range(PURCHASE_KINDS):
            add(state.purchase_deck, card, state.discards[card])
            state.in_deck[card], state.discards[card] = state.discards[card], 0
        announce(state.table, s.RESHUFFLED, NOBODY)
    card = draw(state.table, state.purchase_deck)
    state.in_deck[card] -= 1
    announce(state.table, s.REVEALS, state.table.mover, card)
    return card


@kernel
def reveal(state: State) -> bool:
    """Reveal a card and apply it. Returns whether the turn goes on."""
    player = state.players[state.table.mover]
    card = take_purchase_card(state)
    state.phase = s.CHOOSING
    if card == s.DRUNK:
        player.drunk += 1
        if player.drunk == s.LOSES_COIN and state.centre_money:
            state.phase = s.DROPPING_COIN
        elif player.drunk == s.SPILLS_PINT and has_pint(player):
            state.phase = s.STUMBLING
        elif player.drunk == s.LOSES_ALL:
            announce(state.table, s.BUSTS, state.table.mover)
            settle(state, NO_CARD)
            return False
    elif card == s.HAPPY_HOUR:
        player.happy_hours += 1
        state.happy_hours += 1
    else:
        state.centre[card] += 1
        state.centre_money += value_of(state, card)
        if card == s.ELBOWING and opponent_has_pint(state):
            state.phase = s.ELBOWING_PINT
        elif card == s.SLIP:
            state.phase = s.SLIPPING if state.slip_spills and has_pint(player) else s.SETTLING
    return True


@kernel
def buy(state: State, beer: int) -> None:
    state.owed = price_of(state, beer)
    state.bar[beer] -= 1
    add_upright(state, state.table.mover, beer, 1)
    score(state, state.table.mover, state.cards.points[beer])
    refill_bar(state)
    state.phase = s.SETTLING


@kernel
def spill(state: State, seat: int, beer: int) -> None:
    """Turn an upright pint over or, with NO_CARD, remove a spilled one. A beer of no points scores none spilled."""
    player = state.players[seat]
    if beer == NO_CARD:
        player.spilled -= 1
        score(state, seat, -min(s.SPILLED_POINTS, player.round_score))  # all its pints are spilled ones
    else:
        add_upright(state, seat, beer, -1)
        player.spilled += 1
        state.beers_spilled += 1
        score(state, seat, min(s.SPILLED_POINTS - state.cards.points[beer], 0))
    state.phase = s.SETTLING if state.phase == s.SLIPPING else s.CHOOSING


@kernel
def settle(state: State, kept: int) -> None:
    """Discard the centre and the saved card, but for the coin that is kept."""
    player = state.players[state.table.mover]
    for card in range(PURCHASE_KINDS):
        state.discards[card] += state.centre[card]
        state.centre[card] = 0
    if player.saved != NO_CARD:
        state.discards[player.saved] += 1
    if kept != NO_CARD:
        state.discards[kept] -= 1
    save(state, player, kept)
    state.centre_money = state.owed = 0


@kernel
def pass_turn(state: State) -> None:
    table = state.table
    table.mover = left_of(table, table.mover)
    if table.mover == state.keg and state.beers_to_draw == 0:
        if state.rounds_played + 1 == table.players:
            table.over = True
            return
        state.rounds_played += 1
        gather_cards(state)
        open_round(state)
    sober_up(state)


@kernel
def play(state: State, action: int) -> None:
    """Play a move that reveals no card and ends no turn."""
    if action == s.PASS:
        state.phase = s.SETTLING
    elif action < s.REMOVE_SPILLED:
        state.centre[action - s.DISCARD] -= 1
        state.centre_money -= value_of(state, action - s.DISCARD)
        state.discards[action - s.DISCARD] += 1
        state.phase = s.CHOOSING
    elif action < s.BUY:
        spill(state, seat_at(state.table, state.table.mover, action - s.REMOVE_SPILLED), NO_CARD)
    elif (action - s.BUY) % s.BEER_ACTIONS == 0:
        buy(state, (action - s.BUY) // s.BEER_ACTIONS)
    else:
        beer, place = (action - s.SPILL) // s.BEER_ACTIONS, (action - s.SPILL) % s.BEER_ACTIONS
        spill(state, seat_at(state.table, state.table.mover, place), beer)


# The contract


@kernel
def reset(state: State, stacked: Bytes) -> None:
    gather_cards(state)
    stack(state.beer_deck, stacked)
    stack(state.purchase_deck, stacked)
    open_round(state)
    reveal(state)


@kernel
def step(state: State, action: int) -> None:
    if state.phase == s.SETTLING:
        settle(state, NO_CARD if action == s.KEEP_NOTHING else action - s.KEEP)
        pass_turn(state)
    elif action != s.DRAW:
        play(state, action)
        return
    while not state.table.over and not reveal(state):
        pass_turn(state)


@kernel
def allow_spills(state: State, place: int, mask: Mask) -> None:
    player = state.players[seat_at(state.table, state.table.mover, place)]
    for beer in range(state.cards.beers):
        mask[s.SPILL + beer * s.BEER_ACTIONS + place] = player.upright[beer] > 0
    mask[s.REMOVE_SPILLED + place] = player.spilled > 0 and upright_pints(player) == 0


@kernel
def legal(state: State, mask: Mask) -> None:
    if state.phase == s.CHOOSING:
        mask[s.DRAW] = state.purchase_deck.left > 0 or total(vector(state.discards, PURCHASE_KINDS)) > 0
        mask[s.PASS] = True
        pounds = money(state)
        for beer in range(state.cards.beers):
            mask[s.BUY + beer * s.BEER_ACTIONS] = (state.bar[beer] > 0) & (price_of(state, beer) <= pounds)
    elif state.phase == s.SETTLING:
        mask[s.KEEP_NOTHING] = True
        spare, saved = money(state) - state.owed, state.players[state.table.mover].saved
        for coin in range(state.cards.coins):
            held = (state.centre[coin] > 0) | (saved == coin)
            mask[s.KEEP + coin] = held & (state.cards.value[coin] <= spare)
    elif state.phase == s.DROPPING_COIN:
        for coin in range(state.cards.coins):
            mask[s.DISCARD + coin] = state.centre[coin] > 0
    elif state.phase == s.ELBOWING_PINT:
        for place in range(1, state.table.players):
            allow_spills(state, place, mask)
    else:
        allow_spills(state, 0, mask)


@kernel
def standing(state: State, standings: Longs) -> None:
    """A tie goes to the best single round."""
    for seat in range(state.table.players):
        player = state.players[seat]
        standings[seat] = standings[seat] * TIE_BREAK_RANGE + max(player.best_round, player.round_score)


@kernel
def resample(state: State, seat: int) -> None:
    forget_order(state.purchase_deck)
    forget_order(state.beer_deck)


@kernel
def audit(state: State) -> None:
    for card in range(PURCHASE_KINDS):
        assert copies_in(state.purchase_deck, card) == state.in_deck[card]
        assert state.centre[card] >= 0 and state.discards[card] >= 0
        found = state.in_deck[card] + state.centre[card] + state.discards[card]
        for seat in range(state.table.players):
            player = state.players[seat]
            found += (player.saved == card) + (card == s.DRUNK) * player.drunk
            found += (card == s.HAPPY_HOUR) * player.happy_hours
        assert found == state.cards.copies[card]
    pounds = 0
    for coin in range(s.MAX_COINS):
        pounds += state.centre[coin] * state.cards.value[coin]
    assert pounds == state.centre_money
    for seat in range(state.table.players):
        assert state.players[seat].saved_money == value_of(state, state.players[seat].saved)
    missing = 0
    for beer in range(s.MAX_BEERS):
        assert copies_in(state.beer_deck, s.FIRST_BEER + beer) == state.unseen_beers[beer]
        spilled = state.cards.copies[s.FIRST_BEER + beer] - state.unseen_beers[beer] - state.bar[beer]
        for seat in range(state.table.players):
            assert state.upright[beer, seat] == state.players[seat].upright[beer]
            spilled -= state.players[seat].upright[beer]
        assert spilled >= 0
        missing += spilled
    assert missing == state.beers_spilled
