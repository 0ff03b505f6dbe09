"""The analysis of whole games. Only the parts that a page asks for are made, and each is kept beside its record."""

import asyncio
import contextlib
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pubzoo.agents.analysis.values import measure_of
from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.core.files import read_json, write_whole
from pubzoo.envs.episodes.record import read_record
from pubzoo.evaluate.advice.game_notes import NOTES_FORMAT, GameNotes, notes_path, read_notes
from pubzoo.web.coach import judging, worker
from pubzoo.web.coach.client import LEARNING_POLL_SECONDS, Coach
from pubzoo.web.coach.worker import Unfinished
from pubzoo.web.offer import Offer
from pubzoo.web.threads import in_thread

_KEPT = 100  # games' notes and jobs, in memory
_MAKERS: dict[str, worker.Part] = {
    "outlooks": judging.seats_outlook,
    "open_outlooks": judging.outlook_with_all_cards,
    "seats": judging.seat_notes,
    "losses": judging.loss,
}


class _Part(NamedTuple):
    key: str  # of the notes
    seat: int

    def of(self, notes: GameNotes) -> Any:
        return getattr(notes, self.key).get(self.seat)


@dataclass
class _Job:
    done: float = 0
    learning: float | None = None  # the share, while the analyser must first learn the table
    failure: str | None = None


def _keep(recent: OrderedDict[Any, Any], key: object, value: Any) -> Any:
    recent[key] = value
    recent.move_to_end(key)
    if len(recent) > _KEPT:
        recent.popitem(last=False)
    return value


def _people_in(record: dict[str, Any]) -> list[int]:
    return [seat for seat, sitter in enumerate(record.get("seats") or ()) if sitter["person"]]


class Studies:
    def __init__(self, coach: Coach, offer: Offer) -> None:
        self._coach, self._offer = coach, offer
        self._notes: OrderedDict[object, GameNotes] = OrderedDict()
        self._jobs: OrderedDict[object, _Job] = OrderedDict()
        self._catching_up: asyncio.Task[None] | None = None
        self._given_up: set[Path] = set()

    def view(self, record: dict[str, Any], path: Path | None, seat: int | None) -> dict[str, Any]:
        """All that one seat's view is told, so far; or with None, that of all cards. `path` is the record's, if any."""
        players, people = read_record(record)[0].players, _people_in(record)
        if seat is None:
            seats = sorted(range(players), key=lambda seat: seat not in people)
            outlook = _Part("open_outlooks", seats[0])
        else:
            seats = [check_range("seat", seat, 0, players - 1)]
            outlook = _Part("outlooks", seat)
        notes = self._notes_of(record, path)
        job = self._job(record, path, notes, (outlook, *(_Part("seats", seat) for seat in seats)))
        judged = [notes.seats[seat].model_dump() for seat in seats if seat in notes.seats]
        shown = {
            "measure": notes.measure,
            "outlook": outlook.of(notes) or [],
            "costly": [move for one in judged for move in one["costly"]],
            "lineup": judged[0]["lineup"] if judged else None,
        }
        return {
            "done": job.done,
            "learning": job.learning,
            "failure": job.failure,
            "notes": None if job.failure else shown,
        }

    def _notes_of(self, record: dict[str, Any], path: Path | None) -> GameNotes:
        """Those of an older format are made again."""
        key = (checksum := record["checksum"], path)
        notes = self._notes.get(key) or (read_notes(path, checksum) if path else None)
        if not notes or notes.format < NOTES_FORMAT:
            notes = GameNotes(checksum=checksum, measure=measure_of(read_record(record)[0]))
        return _keep(self._notes, key, notes)

    def _job(self, record: dict[str, Any], path: Path | None, notes: GameNotes, parts: tuple[_Part, ...]) -> _Job:
        key = (notes.checksum, path, parts)
        job, is_whole = self._jobs.get(key), all(part.of(notes) is not None for part in parts)
        if job and job.failure:
            return self._jobs.pop(key)  # told once, and then tried again
        if job and job.done < 1:
            return job
        if is_whole and (path is None or notes_path(path).exists()):
            return _Job(done=1)
        job = _keep(self._jobs, key, _Job())
        self._coach.in_background(self._work(job, record, path, notes, parts))
        return job

    async def _work(
        self, job: _Job, record: dict[str, Any], path: Path | None, notes: GameNotes, parts: Sequence[_Part]
    ) -> None:
        variant, seats = read_record(record)[0], record.get("seats")
        try:
            for number, part in enumerate(parts):
                against = await in_thread(partial(self._offer.against, seats, part.seat, variant), "trying the agents")
                asked = variant, against, record, _MAKERS[part.key], part.seat
                while part.of(notes) is None:
                    try:
                        getattr(notes, part.key)[part.seat] = await self._coach.ask(worker.study, *asked)
                    except Unfinished as unfinished:
                        job.learning = unfinished.share if unfinished.learning else None
                        job.done = (number + unfinished.share * (not unfinished.learning)) / len(parts)
                        await asyncio.sleep(LEARNING_POLL_SECONDS * unfinished.learning)
            if path:
                text = notes.model_dump_json()
                await in_thread(lambda: write_whole(notes_path(path), text), "keeping the analysis")
            job.done, job.learning = 1, None
        except BadInput as error:
            job.failure = str(error)

    def catch_up(self, records: Sequence[Path]) -> int:
        """Analyse the people of these records, a game at a time. Returns how many, without those that have failed."""
        records = [path for path in records if self._coach.enabled and path not in self._given_up]

        async def one_by_one() -> None:
            for path in records:
                with contextlib.suppress(BadInput):
                    record = read_json(path)
                    parts = tuple(_Part(key, seat) for seat in _people_in(record) for key in ("seats", "losses"))
                    await self._work(job := _Job(), record, path, self._notes_of(record, path), parts)
                    if not job.failure:
                        continue
                self._given_up.add(path)

        if records and (self._catching_up is None or self._catching_up.done()):
            self._catching_up = self._coach.in_background(one_by_one())
        return len(records)
