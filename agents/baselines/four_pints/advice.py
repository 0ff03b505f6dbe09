"""4 Pints in the words of cards and habits."""

from typing import Any

import numpy as np

from pubzoo.agents.cards.words import Advice, Direction, Fact, Kind, Way, lead, percentage, yes_or_no
from pubzoo.envs.four_pints import state as s

BUYS = [s.BUY + beer * s.BEER_ACTIONS for beer in range(s.MAX_BEERS)]
# [place, beer], with the removal of a spilled pint last
SPILLS = np.array([[buy + 1 + place for buy in BUYS] + [s.REMOVE_SPILLED + place] for place in range(s.SEATS)])
KEEPS, DISCARDS = (range(first, first + s.MAX_COINS) for first in (s.KEEP, s.DISCARD))
ABOVE_ANY_PINT, LONGEST_ODDS = 1000, 10
GOOD = "Good cards are coins that would buy a better pint, and Elbowings once a rival has an upright pint."
BAD = "Bad cards are Slips, and Drunk cards if you hold one already."
DRUNK_CARDS = ["no Drunk card", "one Drunk card", "two Drunk cards"]


def _drunk(views: Any) -> Any:
    return views.players.drunk[..., 0]


def _rivals_leads(views: Any) -> Any:
    return np.where(views.players.seated[..., 1:] == 1, views.players.lead[..., 1:], -np.inf)


def _spill_costs(views: Any) -> Any:
    """The points lost by spilling the cheapest of the mover's pints."""
    upright = np.where(views.beers.upright[:, :, 0] > 0, views.beers.points, np.inf).min(1)
    return np.where(upright < np.inf, np.maximum(upright - s.SPILLED_POINTS, 0), views.players.spilled[:, 0] > 0)


def _short(views: Any) -> Any:
    """The pounds still needed for a better pint; infinite if the Bar has none."""
    beers = views.beers
    prices = np.where(views.half_price[:, None] == 1, beers.price // 2, beers.price)
    better = (beers.in_bar > 0) & (beers.points > views.best_buy[:, None])
    return np.where(better, prices, np.inf).min(1) - views.money


def _improving(views: Any) -> Any:
    return (views.next_card[:, : s.MAX_COINS] * (views.coin_value >= _short(views)[:, None])).sum(1)


def _good(views: Any) -> Any:
    return _improving(views) + views.next_card[:, s.ELBOWING] * views.beers.upright[:, :, 1:].any((1, 2))


def _bad(views: Any) -> Any:
    return views.next_card[:, s.SLIP] + views.next_card[:, s.DRUNK] * (_drunk(views) > 0)


def _share(cards: str, *kinds: int) -> Fact:
    return percentage(f"{cards} are {{}} of the deck", lambda views: views.next_card[:, kinds].sum(1))


STANDING = [
    lead(lambda views: -_rivals_leads(views).max(1), "point"),
    Fact("the game has {} more round{s}", lambda views: views.rounds_left, "it is the last round"),
    Fact("the Beer deck has {} card{s}", lambda views: views.beers_to_draw, "the Beer deck is empty"),
]
IN_A_TURN = [
    Fact("you hold {} Drunk card{s}", _drunk, "you hold no Drunk card", "you hold a Drunk card"),
    Fact("you can buy {} point{s}", lambda views: views.best_buy, "you can buy nothing", "you can buy a pint"),
    Fact(
        "the Bar's best is {} point{s} above what you can buy",
        lambda views: views.best_in_bar - views.best_buy,
        "you can buy the Bar's best",
        "you cannot buy the Bar's best",
    ),
    Fact("the Bar's best has {} point{s}", lambda views: views.best_in_bar),
    Fact("you have {}", lambda views: views.money, "you have no money", unit="£{}"),
    Fact(
        "a spill would cost you {} point{s}", _spill_costs, "a spill would cost you nothing", "you can lose by a spill"
    ),
    Fact(
        "your rivals' best pint has {} point{s}",
        lambda views: (views.beers.points * views.beers.upright[:, :, 1:].any(2)).max(1),
        "no rival has an upright pint",
        "a rival has an upright pint",
    ),
    yes_or_no("it is Happy Hour", "it is not Happy Hour", lambda views: views.half_price),
    Fact(
        "your risk is {}",
        lambda views: views.best_buy * views.next_card[:, [s.DRUNK, s.SLIP]].sum(1) / 100,
        step=0.1,
        meaning=["Your risk is the points that you can buy, times the share of Drunk cards and Slips in the deck."],
    ),
    Fact("the deck has {} card{s}", lambda views: views.deck_size, "the deck is used up", "the deck is not used up"),
    _share("Slips", s.SLIP),
    _share("Drunk cards", s.DRUNK),
    _share("Drunk cards and Slips", s.DRUNK, s.SLIP),
    _share("Elbowings", s.ELBOWING),
    percentage("coins that would buy a better pint are {} of the deck", _improving),
    percentage("bad cards are {} of the deck", _bad, meaning=(BAD,)),
    percentage(
        "good cards outnumber bad ones by {} of the deck",
        lambda views: _good(views) - _bad(views),
        some="bad cards do not outnumber good ones",
        below="bad cards outnumber good ones by {} of the deck",
        meaning=(GOOD, BAD),
    ),
    Fact(
        "the deck has {} good card{s} for each bad one",
        lambda views: np.minimum(_good(views) / np.maximum(_bad(views), 1e-9), LONGEST_ODDS),
        step=0.5,
        meaning=(GOOD, BAD),
    ),
    Fact(
        "the pint in reach is worth {} of the Bar's best",
        lambda views: 100 * np.where(views.best_in_bar > 0, views.best_buy / np.maximum(views.best_in_bar, 1), 1),
        unit="{}%",
        step=10,
    ),
    lead(
        lambda views: views.best_buy - _rivals_leads(views).max(1),
        "point",
        "after buying you would",
        "after buying you would",
    ),
    Fact(
        "the whole game has {} Beer card{s} to come",
        lambda views: np.minimum(views.beers_to_draw + s.BAR_SIZE * views.rounds_left, s.BAR_SIZE),  # and no higher
        "it is the game's last lap",
        "it is not the game's last lap",
    ),
    *STANDING,
]


def _points(views: Any) -> Any:
    """[rows, beers + 1], with a spilled pint, or no pint, last."""
    return np.pad(views.beers.points, ((0, 0), (0, 1)))


def _elbow(whom: str, rank: Any) -> Way:
    def by(views: Any) -> Any:
        return (ABOVE_ANY_PINT * rank(views)[:, :, None] + _points(views)[:, None]).reshape(-1, SPILLS[1:].size)

    return Way(f"spill {whom}", SPILLS[1:].flatten().tolist(), by)


def _with_drunk_cards(view: Any) -> str:
    return f"with {DRUNK_CARDS[min(int(_drunk(view)), len(DRUNK_CARDS) - 1)]}"


KINDS = [
    Kind(
        "stopping", [Way("draw", [s.DRAW]), Way("stop", [*BUYS, s.PASS], failing_that=_points)], IN_A_TURN, repeats=True
    ),
    Kind(
        "buying",
        [
            Way("buy the pint with most points", BUYS, lambda views: views.beers.points),
            Way("buy the cheapest pint", BUYS, lambda views: -views.beers.price),
            Way("pass", [s.PASS]),
        ],
        IN_A_TURN,
    ),
    Kind(
        "spilling",
        [
            _elbow("the leading rival's best pint", _rivals_leads),
            _elbow("the best pint of any rival", lambda views: np.zeros((len(views), s.SEATS - 1))),
            Way("spill the cheapest pint of one's own", SPILLS[0].tolist(), lambda views: -_points(views)),
            Way("spill the best pint of one's own", SPILLS[0].tolist(), _points),
        ],
        [
            *STANDING,
            Fact("the leading rival is {} point{s} ahead of the last", lambda views: _spread(_rivals_leads(views))),
        ],
    ),
    Kind(
        "coins",
        [
            Way("keep the highest coin", KEEPS, lambda views: views.coin_value),
            Way("keep the lowest coin", KEEPS, lambda views: -views.coin_value),
            Way("keep no coin", [s.KEEP_NOTHING]),
            Way("discard the lowest coin", DISCARDS, lambda views: -views.coin_value),
            Way("discard the highest coin", DISCARDS, lambda views: views.coin_value),
        ],
        IN_A_TURN,
    ),
]


def _spread(leads: Any) -> Any:
    return leads.max(1) - np.where(leads > -np.inf, leads, np.inf).min(1)


def _in_a_turn(options: Any, action: int) -> str:
    if action in BUYS[: len(options.cards.beers)]:
        name = options.cards.beers[BUYS.index(action)].name
        return f"buy {'an' if name[0].upper() in 'AEIOU' else 'a'} {name}"
    return {s.DRAW: "draw", s.PASS: "pass"}.get(action, "")


def direction(view: Any, options: Any, played: int, instead: int) -> Direction | None:
    did, better = _in_a_turn(options, played), _in_a_turn(options, instead)
    return Direction(did, better, _with_drunk_cards(view)) if did and better else None


ADVICE = Advice(kinds=KINDS, direction=direction)
