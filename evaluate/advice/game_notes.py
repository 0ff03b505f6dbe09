"""What the browser's coach found in one game. It is kept beside the record, so that each part is worked out once."""

from pathlib import Path

from pydantic import Field

from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import check_format, read_json
from pubzoo.envs.core.options import Settings

NOTES_FORMAT = 2
NOTES = "analysis"  # the folder, inside that of the records
_STILL_TRUE = ("format", "checksum", "measure", "losses")  # of format 1, whose outlook mixed the seats' views


class CostlyMove(Settings):
    """`loss` is against the `best` move."""

    move: int  # how many were made before it
    seat: int
    situation: list[str]
    played: str
    best: str
    habit: str
    loss: float
    loss_ci: tuple[float, float]


class Lineup(Settings):
    """Who was taken to play on: in the judged seat, and in the others, clockwise."""

    agent: str
    against: list[str]
    crowd_for: list[str]  # the seats of people, and of bots that cannot be rolled out


class SeatNotes(Settings):
    lineup: Lineup
    costly: list[CostlyMove]


class GameNotes(Settings):
    """Values are in the units of `measure`. Each part is by seat, and holds the seats that have been asked for."""

    format: int = NOTES_FORMAT
    checksum: str  # the record's
    measure: str
    # Every seat's value, before each move and at the end: as one seat saw it, and with all cards known.
    outlooks: dict[int, list[list[float]]] = Field(default_factory=dict)
    open_outlooks: dict[int, list[list[float]]] = Field(default_factory=dict)
    seats: dict[int, SeatNotes] = Field(default_factory=dict)
    losses: dict[int, float] = Field(default_factory=dict)  # of all the seat's choices, as `review` counts it


def notes_path(record: Path) -> Path:
    return record.parent / NOTES / record.name


def read_notes(record: Path, checksum: str) -> GameNotes | None:
    """None where there are none of this very game, or they are damaged: they can always be made again."""
    try:
        check_format(data := read_json(notes_path(record)), record.name, NOTES_FORMAT)
        if data["format"] == 1:
            data = {key: value for key, value in data.items() if key in _STILL_TRUE}
        notes = GameNotes.check(data, record.name)
    except BadInput:
        return None
    return notes if notes.checksum == checksum else None
