"""A browser table's file: how the game began, and then a line for all that happens, written before anyone sees it."""

import contextlib
import json
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pubzoo.agents.loader import SEARCH
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import check_format, write_whole
from pubzoo.envs.core.options import Settings
from pubzoo.envs.drivers.aec import replay
from pubzoo.envs.episodes.position import Position
from pubzoo.envs.episodes.record import Sitter, copied_parts, make_record
from pubzoo.envs.text.scenes import scene_of

JOURNAL_FORMAT = 2
TABLES = "tables"  # the folder of journals, inside that of the records
SUFFIX = ".jsonl"
PRESENCE_SECONDS = 60  # for which a seat's mark holds, so that a killed server leaves nobody seated for ever


class Opening(Settings):
    format: int = JOURNAL_FORMAT
    record: dict[str, Any]  # before the first move at this table
    viewers: dict[str, int]  # by the SHA-256 of each link's secret


class Entry(Settings):
    at: int  # the moves made before it
    moves: list[str] = []  # noqa: RUF012 (pydantic copies it)
    hint: bool = False
    # Since format 2.
    stand_in: bool = False  # a language model named no legal move, so this one is random
    stopped: bool = False  # an agent failed
    sat: int | None = None  # this seat's page was opened for the first time


class StandIn(NamedTuple):
    seat: int
    in_the_open: bool  # every seat could tell which moves it had


class Journal:
    def __init__(self, records: Path, name: str) -> None:
        self.path = records / TABLES / f"{name}{SUFFIX}"
        self.record_path = records / f"{name}.json"  # where the game is saved once it is over

    def begin(self, opening: Opening) -> None:
        write_whole(self.path, opening.model_dump_json())

    def append(self, entry: Entry) -> None:
        # The line break comes first, so that a line cut short by a kill or a full disk never spoils the next.
        with self.path.open("a", encoding="utf-8") as file:
            file.write("\n" + entry.model_dump_json(exclude_defaults=True))

    def presence(self, seat: int) -> Path:
        """An empty file, which the server touches again and again while that seat's page is open."""
        return self.path.with_name(f".{self.path.stem}.{seat}.open")

    def is_present(self, seat: int) -> bool:
        try:
            return time.time() - self.presence(seat).stat().st_mtime < PRESENCE_SECONDS
        except FileNotFoundError:
            return False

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


def _still_offered(sitter: Sitter) -> Sitter:
    """A stored table may seat the search by its earlier name."""
    is_search = not sitter.person and sitter.name.partition(":")[0] == "ismcts"
    return Sitter(name=SEARCH, person=False) if is_search else sitter


class JournalGame:
    """The game in a journal, brought to its last move. What is played here is written there first."""

    def __init__(self, journal: Journal) -> None:
        opening = journal.opening()
        self.journal, self.viewers = journal, opening.viewers
        self.env = replay(opening.record)
        self.sitters = [_still_offered(Sitter(**seat)) for seat in opening.record["seats"]]
        self.taken_over: int | None = opening.record.get("taken_over")
        self.copied = copied_parts(opening.record)
        self.hints: set[int] = set(opening.record.get("hints") or ())
        self._copied_stand_ins: list[int] = opening.record.get("stand_ins") or []
        self.stand_ins: dict[int, StandIn] = {}  # by the moves made before each
        self.stopped = False
        self.absent = set(self.viewers.values()) if opening.format > 1 else set()  # seats that have seen nothing yet
        for entry in journal.entries():
            self._take(entry)

    @property
    def at(self) -> int:
        """The moves made so far."""
        return len(self.env.chronicle.actions)

    def play(self, actions: Sequence[int], stand_in: bool = False) -> None:
        """Legal actions: one move, or a whole play of several. If it cannot be saved, none of it is played."""
        trial, moves = Position(self.env.variant, self.env.position.state), []
        for action in actions:
            moves.append(trial.move_name(action))
            trial.play(action)
        self._write(Entry(at=self.at, moves=moves, stand_in=stand_in))

    def note_hint(self) -> None:
        if self.at not in self.hints:
            self._write(Entry(at=self.at, hint=True))

    def note_arrival(self, viewer: int) -> None:
        if viewer in self.absent:
            self._write(Entry(at=self.at, sat=viewer))

    def note_failed_agent(self) -> None:
        self._write(Entry(at=self.at, stopped=True))

    def record(self) -> dict[str, Any]:
        return make_record(
            self.env.chronicle,
            self.sitters,
            sorted(self.hints),
            stand_ins=[*self._copied_stand_ins, *self.stand_ins],
            taken_over=self.taken_over,
            copied=self.copied,
        )

    def _write(self, entry: Entry) -> None:
        self.journal.append(entry)
        self._take(entry)

    def _take(self, entry: Entry) -> None:
        damaged = BadInput(f"{self.journal.path.name} is damaged after move {self.at}")
        if entry.at != self.at:
            raise damaged
        if entry.hint or entry.at in self.hints:  # a hint counts for the whole of the play that follows it
            self.hints.update(range(entry.at, entry.at + max(len(entry.moves), 1)))
        if entry.stand_in:
            position = self.env.position
            self.stand_ins[entry.at] = StandIn(position.mover, scene_of(position, position.mover).open_moves)
        self.stopped = entry.stopped or (self.stopped and not entry.moves)
        self.absent -= {entry.sat, self.env.position.mover if entry.moves else None}
        for move in entry.moves:
            if move not in (legal := self.env.legal_moves()):
                raise damaged
            self._step(legal[move])

    def _step(self, action: int) -> None:
        self.env.step(action)
