"""Drinks, which are penalty points, and handing them out."""

import math

from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.events import announce, event
from pubzoo.envs.core.records import Mask, Record
from pubzoo.envs.core.table import NOBODY, Table, seat_at

DRINKS = event("{seat} drinks {amount}")
SOCIAL = event("Everyone drinks {amount}")


def only_drinks(options: object) -> tuple[float, float]:
    """The `score_range` of a game that has no other points."""
    return -math.inf, 0


@kernel
def drink(table: Table, seat: int, drinks: int) -> None:
    if drinks:
        table.drinks[seat] += drinks
        table.scores[seat] -= drinks
        announce(table, DRINKS, seat, 0, drinks)


@kernel
def social(table: Table, drinks: int) -> None:
    for seat in range(table.players):
        table.drinks[seat] += drinks
        table.scores[seat] -= drinks
    announce(table, SOCIAL, NOBODY, 0, drinks)


class Gift(Record):
    """Drinks that the mover has yet to hand out."""

    decisions: int
    drinks_each: int


@kernel
def give(table: Table, gift: Gift, seat: int) -> None:
    drink(table, seat, gift.drinks_each)
    gift.decisions -= 1


@kernel
def allow_others(table: Table, first_action: int, mask: Mask) -> None:
    """Allow a move aimed at any other seat. `first_action` aims at the mover's left."""
    for place in range(1, table.players):
        mask[first_action + place - 1] = True


@kernel
def aimed_at(table: Table, first_action: int, action: int) -> int:
    return seat_at(table, table.mover, action - first_action + 1)


def aimed_moves(verb: str, seats: list[str]) -> list[str]:
    return [f"{verb} {seat}" for seat in seats[1:]]
