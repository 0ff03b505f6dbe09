"""Card lists drawn at random, and the order of beers in which a policy for any list reads one."""

import random
from typing import Any

from pubzoo.envs.core.game import Levels
from pubzoo.envs.four_pints.options import Cards, FourPintsOptions
from pubzoo.envs.four_pints.state import BEER_ACTIONS, BUY, MAX_BEERS, SEATS
from pubzoo.envs.four_pints.view import BEER_FEATURES, View

NAMES = ["IPA", "Stout", "Porter", "Bitter", "Ale", "Cider", "Lager", "Mild"]
# The fewest and the most of each. Stored runs and the test set rest on these, and on the order of the draws.
BEERS, BEER_CARDS, FEWEST_COPIES = (3, MAX_BEERS), (14, 22), 1
CHEAPEST, DEAREST, POINTS_A_POUND, POINTS_LUCK = (1, 4), (6, 10), (0.6, 1.1), 0.8
COIN_CARDS, POUND_SHARE, HIGHER_COINS, HIGHER_VALUES = (20, 30), (0.4, 0.65), (1, 3), (3, 4, 5)
EVENTS = {"drunk": (4, 9), "elbowing": (1, 5), "slip": (0, 4), "happy_hour": (0, 2)}
MOST_POINTS = round(DEAREST[1] * POINTS_A_POUND[1] + POINTS_LUCK)
LEEWAY = 1.25  # a count this many times beyond its range is still close to the lists that are drawn
_FIRST_BEER_FEATURE = len(list(View.numbers())) - MAX_BEERS * BEER_FEATURES


def _shares(rng: random.Random, cards: int, weights: list[float]) -> list[int]:
    """Half the cards are shared by the weights, and the rest drawn by them."""
    copies = [max(int(cards / 2 * weight / sum(weights)), FEWEST_COPIES) for weight in weights]
    for kind in rng.choices(range(len(weights)), weights, k=cards - sum(copies)):
        copies[kind] += 1
    return copies


def _rank(price: int, points: int, copies: int) -> tuple[int, int, int]:
    """The best beer comes first, so that it has the same place in a list of any length."""
    return -points, -price, -copies


def _beers(rng: random.Random) -> list[dict[str, Any]]:
    count, cheapest, dearest = rng.randint(*BEERS), rng.randint(*CHEAPEST), rng.randint(*DEAREST)
    step, rate = (dearest - cheapest) / (count - 1), rng.uniform(*POINTS_A_POUND)
    between = [round(cheapest + step * (place + rng.uniform(-0.5, 0.5))) for place in range(1, count - 1)]
    prices = [cheapest, *between, dearest]
    points = sorted(max(round(price * rate + rng.uniform(-POINTS_LUCK, POINTS_LUCK)), 1) for price in prices)
    beers = zip(prices, points, _shares(rng, rng.randint(*BEER_CARDS), [1] * count), strict=True)
    ranked = zip(NAMES, sorted(beers, key=lambda beer: _rank(*beer)), strict=False)
    return [
        {"name": name, "copies": copies, "price": price, "points": worth} for name, (price, worth, copies) in ranked
    ]


def _money(rng: random.Random) -> dict[str, int]:
    """There is always a £1 and a £2, and a higher coin is the rarer."""
    cards, values = rng.randint(*COIN_CARDS), [2, *sorted(rng.sample(HIGHER_VALUES, rng.randint(*HIGHER_COINS) - 1))]
    pounds = max(round(cards * rng.uniform(*POUND_SHARE)), SEATS)
    copies = _shares(rng, cards - pounds, [1 / (value - 1) for value in values])
    return {"1": pounds} | dict(zip(map(str, values), copies, strict=True))


def draw(rng: random.Random) -> dict[str, Any]:
    events = {name: rng.randint(*limits) for name, limits in EVENTS.items()}
    cards = {"format": 1, "beers": _beers(rng), "money": _money(rng), "events": events}
    return {"cards": cards, "slip_spills": rng.random() < 0.5}


def order(options: FourPintsOptions) -> tuple[list[int], list[int]]:
    ranks = [_rank(beer.price, beer.points, beer.copies) for beer in options.cards.beers]
    beers = sorted(range(len(ranks)), key=ranks.__getitem__)

    def blocks(first: int, size: int) -> list[int]:
        return [*range(first), *(first + beer * size + place for beer in beers for place in range(size))]

    return blocks(_FIRST_BEER_FEATURE, BEER_FEATURES), blocks(BUY, BEER_ACTIONS)


def _counts(cards: Cards) -> dict[str, tuple[int, tuple[int, int]]]:
    """What a list has of each thing, and the range in drawn lists."""
    events = {f"{name.replace('_', ' ').title()} cards": (getattr(cards.events, name), EVENTS[name]) for name in EVENTS}
    return events | {
        "kinds of beer": (len(cards.beers), BEERS),
        "Beer cards": (sum(beer.copies for beer in cards.beers), BEER_CARDS),
        "pounds as the highest price": (max(beer.price for beer in cards.beers), DEAREST),
        "pounds as the lowest price": (min(beer.price for beer in cards.beers), CHEAPEST),
        "points for the best beer": (max(beer.points for beer in cards.beers), (3, MOST_POINTS)),
        "money cards": (sum(cards.money.values()), COIN_CARDS),
        "kinds of coin": (len(cards.money), (HIGHER_COINS[0] + 1, HIGHER_COINS[1] + 1)),
        "pounds as the highest coin": (max(cards.money), (2, HIGHER_VALUES[-1])),
    }


def unusual(options: FourPintsOptions) -> str | None:
    for words, (count, (fewest, most)) in _counts(options.cards).items():
        if not fewest // LEEWAY <= count <= -(-most * LEEWAY // 1):
            return f"this list has {count} {words}, where those had {fewest} to {most}"
    return None


LEVELS = Levels(option="cards", draw=draw, order=order, unusual=unusual)
