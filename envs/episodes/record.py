"""Game records: versioned, self-contained JSON data."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.core.files import check_format
from pubzoo.envs.core.options import MAX_STEPS, Settings
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.episodes.chronicle import Chronicle, Deal
from pubzoo.envs.registry import stored_name
from pubzoo.envs.variant import Variant

RECORD_FORMAT = 4  # the newest that is read; a record is written in the oldest format that can hold it


class Sitter(Settings):
    """Who sat in one seat: a person, or an agent by its name."""

    name: str
    person: bool
    edition: str | None = None  # since format 3: a mark of the contents of an agent's file, which may be replaced


class Copied(Settings):
    """Some of a practice game's first moves, which other players made in another game."""

    until: int  # the number of the move after them
    seats: list[Sitter] | None = None  # who made them, where that is known


class _Stored(Settings):
    format: int
    game: str
    options: dict[str, Any]
    # In hexadecimal, since JSON tools that hold numbers as floats would round a 128-bit one.
    generator: Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
    first: int | None
    deck: list[str]
    moves: Annotated[list[str], Field(max_length=MAX_STEPS)]
    checksum: str
    # Format 2, which the browser table writes.
    seats: list[Sitter] | None = None
    hints: list[int] | None = None  # the moves, counted from 0, before which the mover saw a hint
    # Format 3.
    stand_ins: list[int] | None = None  # the moves that were random, since a language model named no legal one
    taken_over: int | None = None  # a practice game: a person played on from another game after so many moves
    position: dict[str, Any] | None = None  # the stated position that the game began from
    # Format 4.
    copied: list[Copied] | None = None  # who made the moves before `taken_over`, in order


def is_record(data: Any) -> bool:
    """Whether it is meant as one, sound or not. A folder of records may hold results and the like too."""
    return isinstance(data, dict) and "moves" in data and not data.keys().isdisjoint(("generator", "checksum"))


def copied_parts(record: Mapping[str, Any]) -> list[Copied]:
    """Before format 4, a practice game did not say who had made its first moves."""
    unknown = [{"until": record["taken_over"]}] if record.get("taken_over") else []
    return [Copied(**part) for part in record.get("copied") or unknown]


def _checksum(record: dict[str, Any], variant: Variant) -> str:
    """Covers the options as parsed, so that a tool which rewrites 1.0 as 1 does no harm."""
    options = {key: value for key, value in variant.option_values().items() if key in record["options"]}
    content = record | {"options": options, "checksum": ""}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def make_record(
    chronicle: Chronicle,
    seats: Sequence[Sitter] = (),
    hints: Sequence[int] = (),
    *,
    stand_ins: Sequence[int] = (),
    taken_over: int | None = None,
    copied: Sequence[Copied] = (),
) -> dict[str, Any]:
    variant, deal = chronicle.variant, chronicle.start
    if not isinstance(deal, Deal):
        raise BadInput("a resampled game has no record, since no deal led to it")
    position = chronicle.opening()
    moves = []
    for action in chronicle.actions:
        moves.append(position.move_name(action))
        position.play(action)
    record = {
        "format": 1,
        "game": variant.game.id,
        "options": variant.option_values(),
        "generator": deal.generator.astype(">u4").tobytes().hex(),
        "first": None if deal.first == NOBODY else deal.first,
        "deck": [variant.vocabulary["card"][card] for card in deal.stacked],
        "moves": moves,
    }
    if seats:
        record |= {"format": 2, "seats": [seat.model_dump(exclude_none=True) for seat in seats], "hints": list(hints)}
    if any(seat.edition for seat in seats):
        record |= {"format": 3}
    if deal.setup:
        record |= {"format": 3, "position": deal.setup.model_dump(mode="json", exclude_defaults=True)}
    if stand_ins:
        record |= {"format": 3, "stand_ins": list(stand_ins)}
    if taken_over is not None:
        record |= {"format": 3, "taken_over": taken_over}
    if copied:
        record |= {"format": 4, "copied": [part.model_dump(exclude_none=True) for part in copied]}
    return record | {"checksum": _checksum(record, variant)}


def read_record(record: Any) -> tuple[Variant, Deal, list[str]]:
    check_format(record, "the record", RECORD_FORMAT)
    stored = _Stored.check(record, "the record")
    variant = Variant(stored_name(stored.game, "the record"), stored.options)
    if stored.checksum != _checksum(stored.model_dump(exclude_unset=True), variant):
        raise BadInput("the record does not match its checksum: it was edited or damaged")
    for seats in [stored.seats, *(part.seats for part in stored.copied or ())]:
        if seats is not None and len(seats) != variant.players:
            raise BadInput(f"the record names {len(seats)} seats, and its game has {variant.players}")
    first = NOBODY if stored.first is None else check_range("first", stored.first, 0, variant.players - 1)
    generator = np.frombuffer(bytes.fromhex(stored.generator), ">u4").astype(np.int64)
    setup = None if stored.position is None else variant.stated_position(stored.position)
    return variant, Deal(generator, first, variant.stacked_cards(stored.deck), setup), stored.moves
