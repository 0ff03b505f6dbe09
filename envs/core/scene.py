"""A table as someone sees it, described once for the text, the picture and the browser."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from pubzoo.envs.core.cards import CARD_NAMES, RANK_NAMES

Shape = Literal["card", "back", "gap", "coin", "pint", "spilled", "token", "can"]


@dataclass(frozen=True)
class Piece:
    """One thing on the table. A card's label is its name or rank; a back's is how many cards it stands for."""

    shape: Shape
    label: str = ""
    detail: str = ""
    move: str = ""  # the move that a click on it makes, whenever the viewer may make that move
    live: bool = False  # what the game turns on just now: drawn highlighted
    risky: bool = False  # its move costs more than it seems to: the browser marks it


@dataclass(frozen=True)
class Row:
    """Pieces that lie together in the middle of the table."""

    label: str
    pieces: list[Piece]
    ring: bool = False  # drawn as a circle round its first piece
    tier: bool = False  # one of a stack of rows, such as a pyramid's; other rows may lie side by side


@dataclass(frozen=True)
class Place:
    """What lies in front of one seat."""

    pieces: list[Piece] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Scene:
    """All that one viewer sees: a sentence on where the game stands, the middle of the table, and a place a seat."""

    status: str
    centre: list[Row]
    places: list[Place]
    # Every seat can tell which moves the mover has. Only then does the browser play a forced move for a person,
    # since its speed would otherwise show that there was no choice.
    open_moves: bool = False
    most_chosen: int = 1  # how many pieces the mover may choose together, as one play


def seat_name(seat: int) -> str:
    return f"player_{seat}"


def counted(number: int, noun: str) -> str:
    """Such as "1 drink" or "2 drinks"."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def card(number: int, detail: str = "", move: str = "", live: bool = False) -> Piece:
    return Piece("card", CARD_NAMES[number], detail, move, live)


def rank_cards(copies: Iterable[int], verb: str = "") -> list[Piece]:
    """Cards whose suits play no part, from the copies of each rank. With a `verb`, each makes the move "verb rank"."""
    ranks = [RANK_NAMES[rank] for rank, count in enumerate(copies) for _ in range(count)]
    return [Piece("card", rank, move=verb and f"{verb} {rank}") for rank in ranks]


def pile(cards: int) -> list[Piece]:
    """So many cards face down, as one piece."""
    return [Piece("back", str(cards))] if cards else []


def rank_counts(label: str, copies: Iterable[int], verb: str = "") -> Row:
    """A token for each rank that has copies. With a `verb`, each makes the move "verb rank"."""
    counts = [(RANK_NAMES[rank], count) for rank, count in enumerate(copies) if count]
    return Row(label, [Piece("token", rank, f"×{count}", verb and f"{verb} {rank}") for rank, count in counts])


def describe(pieces: list[Piece]) -> str:
    def words(piece: Piece) -> str:
        if piece.shape == "back":
            return f"[{piece.label} face down]" if piece.label else f"[{piece.detail or '?'}]"
        if piece.shape == "gap":
            return "_"
        return f"{piece.label} ({piece.detail})" if piece.detail else piece.label

    return " ".join(map(words, pieces))
