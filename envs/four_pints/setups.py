"""A position of 4 Pints. The round's cards are gathered, and those that it names are taken from their decks."""

import unicodedata
from typing import Any, ClassVar, Literal, get_args

from pydantic import Field

from pubzoo.envs.core.cards import NO_CARD, add, clear, draw, stack
from pubzoo.envs.core.errors import check_range
from pubzoo.envs.core.events import announce, event
from pubzoo.envs.core.options import Settings
from pubzoo.envs.core.records import Bytes
from pubzoo.envs.core.scene import Piece, counted, seat_name
from pubzoo.envs.core.setups import CardName, Count, SeatNumber, Setup, card_number, require
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.four_pints import limits, rules
from pubzoo.envs.four_pints import state as s
from pubzoo.envs.four_pints.options import EVENT_NAMES, FourPintsOptions
from pubzoo.envs.four_pints.state import State
from pubzoo.envs.four_pints.words import card_names

Phase = Literal["choosing", "settling", "discarding", "stumbling", "slipping", "elbowing"]  # in the state's order
NO_COIN = "0"

SCORED = event("{seat} scored {amount} in round {what}")
HOLDS = event("{seat} holds {amount} × {what:card}")
HAS_SPILLED = event("{seat} has a spilled {what:card}")
DISCARDED = event("Discarded: {amount} × {what:card}")
GONE = event("{what:card} was spilled and removed")
OWES = event("{seat} owes £{amount}")
DECIDING = [event(f"{{seat}} is {phase}") for phase in get_args(Phase)]


class SeatSetup(Settings):
    pints: list[CardName] = Field([], description="Its upright pints")
    spilled: Count = Field(0, description="Its spilled pints")
    drunk: Count = Field(0, description="Its Drunk cards")
    happy_hours: Count = Field(0, description="Its Happy Hour cards")
    saved: CardName | None = Field(None, description="Its saved coin, or 0 for none; £1 unless it has gone bust")
    earlier_rounds: list[Count] = Field([], description="Its points in each earlier round")


class FourPintsSetup(Setup):
    example: ClassVar = {
        "bar": ["Lager", "Ale", "Stout", "IPA"],
        "centre": [2, 1],
        "players": [{"drunk": 2, "pints": ["IPA"]}],
    }

    bar: list[CardName] | None = Field(None, description="The beers in the Bar; dealt by default")
    centre: list[CardName] | None = Field(None, description="The cards revealed this turn; by default a dealt coin")
    discards: list[CardName] = Field([], description="The discarded Purchase cards")
    players: list[SeatSetup] = Field([], description="The seats, from player_0 on")
    beers_to_draw: Count | None = Field(None, description="Beers still to come to the Bar; by default all that can")
    round: Count | None = Field(None, description="From 1; by default the one after the seats' `earlier_rounds`")
    keg: SeatNumber | None = Field(None, description="The seat that began this round; by default the mover")
    phase: Phase = Field("choosing", description="What the mover is deciding")
    owed: Count = Field(0, description="When settling: the price of the pint just bought")

    @classmethod
    def pieces(cls, options: FourPintsOptions) -> dict[str, list[Piece]]:
        beers = [Piece("pint", beer.name, counted(beer.points, "pt"), beer.name) for beer in options.cards.beers]
        coins = [Piece("coin", f"£{value}", move=str(value)) for value, copies in options.cards.money.items() if copies]
        events = {
            name: Piece("token", name, move=name)
            for name, (_, copies) in zip(EVENT_NAMES, options.cards.events, strict=True)
            if copies
        }
        revealed = [piece for name, piece in events.items() if name not in ("Drunk", "HappyHour")]
        return {
            "bar": beers,
            "pints": beers,
            "centre": coins + revealed,
            "discards": [*coins, *events.values()],
            "saved": [Piece("token", "none", move=NO_COIN), *coins],
        }

    @classmethod
    def ruled_out(cls, options: FourPintsOptions) -> dict[str, list[str]]:
        events = options.cards.events
        possible = {
            "discarding": events.drunk >= s.LOSES_COIN,
            "stumbling": events.drunk >= s.SPILLS_PINT,
            "slipping": events.slip and options.slip_spills,
            "elbowing": events.elbowing,
        }
        return {"phase": [phase for phase, can_be in possible.items() if not can_be]}

    def arrange(self, state: State, options: FourPintsOptions) -> None:
        seats = self.players + [SeatSetup()] * (options.players - len(self.players))
        require(len(seats) == options.players, f"it has {len(seats)} players, for {options.players} seats")
        rules.settle(state, NO_CARD)
        rules.gather_cards(state)
        cards = _Cards(state, options)
        self._arrange_rounds(state, options, seats)
        for seat, stated in enumerate(seats):
            self._arrange_seat(state, cards, seat, stated)
        self._arrange_turn(state, cards)
        self._arrange_beers(state, cards, seats)
        self._check_phase(state)
        announce(state.table, DECIDING[state.phase], self.mover)

    def _arrange_rounds(self, state: State, options: FourPintsOptions, seats: list[SeatSetup]) -> None:
        table, played = state.table, max(len(stated.earlier_rounds) for stated in seats)
        this_round = played + 1 if self.round is None else self.round
        state.rounds_played = check_range("round", this_round, 1, table.players) - 1
        require(played <= state.rounds_played, f"round {self.round} does not come after {counted(played, 'round')}")
        for number in range(played):
            points = sum(stated.earlier_rounds[number] for stated in seats if number < len(stated.earlier_rounds))
            most = limits.round_score(options)
            require(points <= most, f"round {number + 1} has {points} points, and all the beers are worth {most}")
        for seat, stated in enumerate(seats):
            table.scores[seat] = sum(stated.earlier_rounds)
            state.players[seat].best_round = max(stated.earlier_rounds, default=0)
            for number, points in enumerate(stated.earlier_rounds, 1):
                announce(table, SCORED, seat, number, points)
        state.keg = check_range("keg", self.mover if self.keg is None else self.keg, 0, table.players - 1)
        table.first, table.mover = (state.keg - state.rounds_played) % table.players, self.mover
        announce(table, s.ROUND_STARTS, state.keg, state.rounds_played + 1)

    def _arrange_seat(self, state: State, cards: "_Cards", seat: int, stated: SeatSetup) -> None:
        player, name, is_bust = state.players[seat], seat_name(seat), stated.drunk == s.LOSES_ALL
        require(stated.drunk <= s.LOSES_ALL, f"{name} cannot hold more than {s.LOSES_ALL} Drunk cards")
        require(not is_bust or seat != self.mover, f"with {s.LOSES_ALL} Drunk cards, {name}'s turn would be over")
        saved = (NO_COIN if is_bust else "1") if stated.saved is None else stated.saved.removeprefix("£")
        require(not is_bust or saved == NO_COIN, f"with {s.LOSES_ALL} Drunk cards, {name} has lost its saved coin")
        rules.save(state, player, NO_CARD if saved == NO_COIN else cards.named("coin", saved, range(s.MAX_COINS)))
        player.drunk, player.happy_hours = stated.drunk, stated.happy_hours
        state.happy_hours += stated.happy_hours
        held = {player.saved: int(player.saved != NO_CARD), s.DRUNK: stated.drunk, s.HAPPY_HOUR: stated.happy_hours}
        for beer in map(cards.beer, stated.pints):
            held[s.FIRST_BEER + beer] = held.get(s.FIRST_BEER + beer, 0) + 1
            rules.add_upright(state, seat, beer, 1)
            rules.score(state, seat, state.cards.points[beer])
        for card in sorted(filter(held.get, held)):
            cards.take(card, held[card])
            announce(state.table, HOLDS, seat, card, held[card])

    def _arrange_turn(self, state: State, cards: "_Cards") -> None:
        for name in self.discards:
            state.discards[cards.take(cards.purchase(name))] += 1
        for card in state.discards.nonzero()[0].tolist():
            announce(state.table, DISCARDED, NOBODY, card, state.discards[card])
        revealed = [cards.take(cards.purchase(name)) for name in self.centre or ()]
        stray = {s.DRUNK, s.HAPPY_HOUR}.intersection(revealed)
        require(not stray, "a Drunk or Happy Hour card is held by a seat, not in the centre")
        for card in [cards.dealt("coin", range(s.MAX_COINS))] if self.centre is None else revealed:
            state.centre[card] += 1
            state.centre_money += rules.value_of(state, card)
            announce(state.table, s.REVEALS, self.mover, card)
        cards.rebuild(state.purchase_deck, range(s.PURCHASE_KINDS))
        state.in_deck[:] = cards.left[: s.PURCHASE_KINDS]
        state.phase, state.owed = get_args(Phase).index(self.phase), self.owed
        if self.owed:
            announce(state.table, OWES, self.mover, 0, self.owed)

    def _arrange_beers(self, state: State, cards: "_Cards", seats: list[SeatSetup]) -> None:
        table, beers = state.table, range(s.FIRST_BEER, len(cards.left))
        require(len(self.bar or ()) <= s.BAR_SIZE, f"the Bar holds at most {s.BAR_SIZE} beers")
        bar = [cards.take(s.FIRST_BEER + cards.beer(name)) for name in self.bar or ()]
        for card in [cards.dealt("beer", beers) for _ in range(s.BAR_SIZE)] if self.bar is None else bar:
            state.bar[card - s.FIRST_BEER] += 1
            announce(table, s.TO_BAR, NOBODY, card)
        for seat, stated in enumerate(seats):
            for card in (cards.dealt("beer", beers) for _ in range(stated.spilled)):
                state.players[seat].spilled += 1
                rules.score(state, seat, min(s.SPILLED_POINTS, state.cards.points[card - s.FIRST_BEER]))
                announce(table, HAS_SPILLED, seat, card)
        most = sum(cards.left[s.FIRST_BEER :]) - s.SET_ASIDE[table.players]
        require(most >= 0, f"it uses {counted(-most, 'beer')} too many: {s.SET_ASIDE[table.players]} are set aside")
        to_draw = most if self.beers_to_draw is None else check_range("beers_to_draw", self.beers_to_draw, 0, most)
        is_full = state.bar.sum() == s.BAR_SIZE
        require(is_full or not to_draw, f"the Bar holds {s.BAR_SIZE} beers unless beers_to_draw is 0")
        for _ in range(most - to_draw):
            announce(table, GONE, NOBODY, cards.dealt("beer", beers))
        state.beers_to_draw, state.beers_spilled = to_draw, most - to_draw + sum(stated.spilled for stated in seats)
        state.unseen_beers[: len(beers)] = cards.left[s.FIRST_BEER :]
        cards.rebuild(state.beer_deck, beers)

    def _check_phase(self, state: State) -> None:
        mover, slips = state.players[self.mover], state.centre[s.SLIP]
        needs: dict[str, tuple[Any, str]] = {
            "discarding": (mover.drunk == s.LOSES_COIN and state.centre_money, "one Drunk card and a revealed coin"),
            "stumbling": (mover.drunk == s.SPILLS_PINT and rules.has_pint(mover), "two Drunk cards and a pint"),
            "slipping": (slips and state.slip_spills and rules.has_pint(mover), "slip_spills, a Slip and a pint"),
            "elbowing": (state.centre[s.ELBOWING] and rules.opponent_has_pint(state), "Elbowing and another's pint"),
        }
        met, need = needs.get(self.phase, (True, ""))
        require(met, f"the phase {self.phase} needs {need}")
        require(slips <= (self.phase in ("settling", "slipping")), "a Slip ends the turn: the phase is then settling")
        if self.owed:
            prices = [rules.price_of(state, beer) for beer in mover.upright.nonzero()[0].tolist()]
            require(self.phase == "settling" and not slips, "a price is owed only when settling for a pint")
            require(self.owed in prices, f"the mover has no pint that costs £{self.owed}")
            require(self.owed <= rules.money(state), f"the mover owes £{self.owed}, and has £{rules.money(state)}")

    def stack(self, state: State, options: FourPintsOptions, cards: Bytes) -> None:
        left = [*state.in_deck, *state.unseen_beers]
        for card in cards:
            left[card] -= 1
            require(left[card] >= 0, f"deck lists {card_names(options)[card]} more often than the decks hold it")
        stack(state.beer_deck, cards)
        stack(state.purchase_deck, cards)


class _Cards:
    """The cards that a position has not yet placed."""

    def __init__(self, state: State, options: FourPintsOptions) -> None:
        self._state, self._names = state, card_names(options)
        self._copies, self.left = options.cards.copies(), options.cards.copies()

    def named(self, kind: str, name: str, among: range) -> int:
        listed = [card for card in among if self._copies[card] or card >= s.MAX_COINS]
        name = unicodedata.normalize("NFC", name).removeprefix("£")
        name = "HappyHour" if name.casefold() == "happy hour" and s.HAPPY_HOUR in among else name
        return listed[card_number(kind, name, [self._names[card] for card in listed])]

    def purchase(self, name: str) -> int:
        return self.named("Purchase card", name, range(s.PURCHASE_KINDS))

    def beer(self, name: str) -> int:
        return self.named("beer", name, range(s.FIRST_BEER, len(self._copies))) - s.FIRST_BEER

    def take(self, card: int, copies: int = 1) -> int:
        self.left[card] -= copies
        name = f"£{self._names[card]}" if card < s.MAX_COINS else self._names[card]
        require(self.left[card] >= 0, f"it has more {name} cards than the game's {self._copies[card]}")
        return card

    def dealt(self, kind: str, among: range) -> int:
        deck = self._state.beer_deck  # as working space: it is rebuilt last
        self.rebuild(deck, among)
        require(deck.left, f"it needs more {kind}s than the game has")
        return self.take(int(draw(self._state.table, deck)))

    def rebuild(self, deck: Any, among: range) -> None:
        clear(deck)
        for card in among:
            add(deck, card, self.left[card])
