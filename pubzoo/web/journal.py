"""A table's file: how the game began, and then a line for each play and each hint, written before anyone sees it."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import check_format, write_whole
from pubzoo.envs.core.options import Settings

JOURNAL_FORMAT = 1
SUFFIX = ".jsonl"


class Opening(Settings):
    format: int = JOURNAL_FORMAT
    record: dict[str, Any]  # before the first move
    viewers: dict[str, int]  # by the SHA-256 of each link's secret


class Entry(Settings):
    at: int  # the moves made before it
    moves: list[str] = []  # noqa: RUF012 (pydantic copies it)
    hint: bool = False


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path

    def begin(self, opening: Opening) -> None:
        write_whole(self.path, opening.model_dump_json())

    def append(self, entry: Entry) -> None:
        # The line break comes first, so that a line cut short by a kill or a full disk never spoils the next.
        with self.path.open("a", encoding="utf-8") as file:
            file.write("\n" + entry.model_dump_json(exclude_defaults=True))

    def opening(self) -> Opening:
        with self.path.open("rb") as file:
            try:
                data = json.loads(file.readline())
            except ValueError:
                raise BadInput(f"{self.path.name} is damaged") from None
        check_format(data, self.path.name, JOURNAL_FORMAT)
        return Opening.check(data, self.path.name)

    def entries(self) -> Iterator[Entry]:
        """A line that was cut short is passed over: no one was told of its move."""
        for line in self.path.read_bytes().splitlines()[1:]:
            with contextlib.suppress(ValueError):
                yield Entry.model_validate_json(line)
