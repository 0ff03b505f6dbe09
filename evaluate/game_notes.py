"""What the browser's coach found in one game. It is kept beside the record, so that each game is analysed once."""

from pathlib import Path

from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import check_format, read_json
from pubzoo.envs.core.options import Settings

NOTES_FORMAT = 1
NOTES = "analysis"  # the folder, inside that of the records


class CostlyMove(Settings):
    move: int  # how many were made before it
    seat: int
    situation: str
    played: str
    meaning: str  # of that move
    best: str
    loss: float
    loss_ci: tuple[float, float]


class GameNotes(Settings):
    """Values are in the units of `measure`, with `agent` playing on in every seat."""

    format: int = NOTES_FORMAT
    checksum: str  # the record's
    agent: str
    measure: str
    outlook: list[list[float]]  # each seat's value, before each move and at the end
    costly: list[CostlyMove]
    losses: dict[int, float]  # by seat: what all its choices cost beside the agent's, as `review` counts it


def notes_path(record: Path) -> Path:
    return record.parent / NOTES / record.name


def read_notes(record: Path, checksum: str) -> GameNotes | None:
    """None where there are none of this very game, or they are damaged: they can always be made again."""
    try:
        check_format(data := read_json(notes_path(record)), record.name, NOTES_FORMAT)
        notes = GameNotes.check(data, record.name)
    except BadInput:
        return None
    return notes if notes.checksum == checksum else None
