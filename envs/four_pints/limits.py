"""The most that a card list allows of each thing that a view counts."""

from pubzoo.envs.four_pints.options import FourPintsOptions
from pubzoo.envs.four_pints.state import MAX_COINS, PURCHASE_KINDS


def dearest(options: FourPintsOptions) -> int:
    return max(beer.price for beer in options.cards.beers)


def best_points(options: FourPintsOptions) -> int:
    return max(beer.points for beer in options.cards.beers)


def copies_of_a_beer(options: FourPintsOptions) -> int:
    return max(beer.copies for beer in options.cards.beers)


def beers(options: FourPintsOptions) -> int:
    return sum(beer.copies for beer in options.cards.beers)


def round_score(options: FourPintsOptions) -> int:
    return sum(beer.copies * beer.points for beer in options.cards.beers)


def game_score(options: FourPintsOptions) -> int:
    return options.players * round_score(options)


def highest_coin(options: FourPintsOptions) -> int:
    return max(options.cards.money)


def money(options: FourPintsOptions) -> int:
    return sum(value * copies for value, copies in options.cards.money.items())


def coins(options: FourPintsOptions) -> list[int]:
    return options.cards.copies()[:MAX_COINS]


def purchase_cards(options: FourPintsOptions) -> list[int]:
    return options.cards.copies()[:PURCHASE_KINDS]
