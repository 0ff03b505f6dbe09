"""A table as someone sees it, described once for both the text and the picture."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from pubzoo.envs.core.cards import CARD_NAMES, RANK_NAMES

Shape = Literal["card", "back", "gap", "coin", "pint", "spilled", "token", "can"]


@dataclass(frozen=True)
class Piece:
    shape: Shape
    label: str = ""
    detail: str = ""


@dataclass(frozen=True)
class Row:
    label: str
    pieces: list[Piece]
    ring: bool = False  # drawn as a circle round its first piece


@dataclass(frozen=True)
class Place:
    """What lies in front of one seat."""

    pieces: list[Piece] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Scene:
    status: str
    centre: list[Row]
    places: list[Place]


def seat_name(seat: int) -> str:
    return f"player_{seat}"


def card(number: int) -> Piece:
    return Piece("card", CARD_NAMES[number])


def rank_cards(copies: Iterable[int]) -> list[Piece]:
    """Cards whose suits play no part, from the copies of each rank."""
    return [Piece("card", RANK_NAMES[rank]) for rank, count in enumerate(copies) for _ in range(count)]


def pile(cards: int) -> list[Piece]:
    """So many cards face down, as one piece."""
    return [Piece("back", str(cards))] if cards else []


def rank_counts(label: str, copies: Iterable[int]) -> Row:
    return Row(label, [Piece("token", RANK_NAMES[r], f"×{count}") for r, count in enumerate(copies) if count])


def describe(pieces: list[Piece]) -> str:
    def words(piece: Piece) -> str:
        if piece.shape == "back":
            return f"[{piece.label} face down]" if piece.label else f"[{piece.detail or '?'}]"
        if piece.shape == "gap":
            return "_"
        return f"{piece.label} ({piece.detail})" if piece.detail else piece.label

    return " ".join(map(words, pieces))
