"""The options of 4 Pints, and the checks on a card list."""

import unicodedata
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from pubzoo.envs.core.cards import DECK_CAPACITY
from pubzoo.envs.core.files import CONFIGS
from pubzoo.envs.core.options import Format, Options, Settings, from_file, seats
from pubzoo.envs.four_pints.state import (
    BAR_SIZE,
    LOSES_ALL,
    MAX_BEERS,
    MAX_COINS,
    ONE_POUND,
    SEATS,
    SET_ASIDE,
    State,
)

MAX_AMOUNT = 1000
EVENT_NAMES = ["Drunk", "Elbowing", "Slip", "HappyHour"]

Copies = Annotated[int, Field(ge=0, le=DECK_CAPACITY, strict=True)]
Amount = Annotated[int, Field(ge=0, le=MAX_AMOUNT, strict=True)]


class BeerCard(Settings):
    name: str = Field(min_length=1, max_length=40)
    copies: int = Field(ge=1, le=DECK_CAPACITY, strict=True)
    price: Amount
    points: Amount

    @field_validator("name")
    @classmethod
    def _usable_in_moves(cls, name: str) -> str:
        name = " ".join(unicodedata.normalize("NFC", name).split())
        if not name or not name.isprintable():
            raise ValueError(f"{name!r} is blank or holds a control character")
        if name.isdecimal() or name.casefold() in map(str.casefold, [*EVENT_NAMES, "spilled"]):
            raise ValueError(f"{name!r} already names another card or move")
        return name


class EventCards(Settings):
    drunk: Copies
    elbowing: Copies
    slip: Copies
    happy_hour: Copies


class Cards(Settings):
    format: Format = 1
    beers: list[BeerCard] = Field(min_length=1, max_length=MAX_BEERS)
    money: dict[Annotated[int, Field(ge=1, le=MAX_AMOUNT)], Copies] = Field(max_length=MAX_COINS)
    events: EventCards

    @field_validator("money", mode="wrap")
    @classmethod
    def _lowest_first(cls, given: Any, parse: Any) -> dict[int, int]:
        money = parse(given)
        if len(money) < len(given):
            raise ValueError("a value is listed twice")
        return dict(sorted(money.items()))

    def copies(self) -> list[int]:
        """By card number."""
        coins = [*self.money.values()] + [0] * (MAX_COINS - len(self.money))
        return coins + [copies for _, copies in self.events] + [beer.copies for beer in self.beers]

    def check_playable(self, players: int) -> None:
        coins, beers = sum(self.money.values()), sum(beer.copies for beer in self.beers)
        purchases = sum(self.copies()) - beers
        if max(beers, purchases) > DECK_CAPACITY:
            raise ValueError(f"each deck may hold at most {DECK_CAPACITY} cards, not {max(beers, purchases)}")
        if len({beer.name.casefold() for beer in self.beers}) < len(self.beers):
            raise ValueError("two beers have the same name")
        if self.money.get(1, 0) < players:
            raise ValueError(f"each of {players} seats needs a £1 card, and there are {self.money.get(1, 0)}")
        # The mover has just discarded a Drunk card; the others can hold three each.
        held = min(coins, players) + min(self.events.drunk, LOSES_ALL * players - 1) + self.events.happy_hour
        if purchases <= held:
            raise ValueError("the seats could hold every Purchase card, leaving none to reveal")
        if beers <= (set_up := SET_ASIDE[players] + BAR_SIZE):
            raise ValueError(f"the set-up for {players} takes {set_up} Beer cards, and {beers} do not outlast it")
        pounds = sum(value * copies for value, copies in self.money.items())
        for beer in self.beers:
            if beer.price > pounds:
                raise ValueError(f"{beer.name} can never be afforded: it costs {beer.price} of £{pounds} in all")


class FourPintsOptions(Options):
    players: int = seats(2, SEATS)
    cards: Annotated[Cards, from_file(Cards)] = Field(
        CONFIGS / "four_pints_cards.toml",  # type: ignore[assignment]
        validate_default=True,
        description="A card list: a TOML file's path, or its contents",
    )
    slip_spills: bool = Field(False, description="A Slip first spills one of the seat's own pints")

    @model_validator(mode="after")
    def _playable(self) -> Self:
        self.cards.check_playable(self.players)
        return self


def configure(state: State, options: FourPintsOptions) -> None:
    cards, listed = state.cards, options.cards
    state.slip_spills = options.slip_spills
    cards.beers, cards.coins = len(listed.beers), len(listed.money)
    cards.value[: cards.coins] = list(listed.money)
    cards.price[: cards.beers] = [beer.price for beer in listed.beers]
    cards.points[: cards.beers] = [beer.points for beer in listed.beers]
    cards.copies[: len(listed.copies())] = listed.copies()


def deck(options: FourPintsOptions) -> list[int]:
    copies = options.cards.copies()
    copies[ONE_POUND] -= options.players
    return [card for card, count in enumerate(copies) for _ in range(count)]
