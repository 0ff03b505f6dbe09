"""The coach, as the server sees it. Its work is done by another process, so that it never slows a table."""

import asyncio
import contextlib
import pickle
from collections import OrderedDict
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pubzoo.envs.aec import TableEnv
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import read_json, write_whole
from pubzoo.envs.position import Position
from pubzoo.envs.record import read_record
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.game_notes import GameNotes, notes_path, read_notes
from pubzoo.processes import Worker
from pubzoo.web import coaching
from pubzoo.web.coaching import Learning
from pubzoo.web.threads import in_thread
from pubzoo.workers.serialization import dumps

LEARNING_POLL_SECONDS = 0.5
_STUDIES_KEPT = 100


@dataclass
class Study:
    """One game's analysis, so far."""

    done: float = 0
    learning: float | None = None  # the share, while the analyser must first learn the game's options
    notes: GameNotes | None = None
    failure: str | None = None
    task: "asyncio.Task[None] | None" = None

    def as_json(self) -> dict[str, Any]:
        notes = self.notes and self.notes.model_dump()
        return {"done": self.done, "learning": self.learning, "failure": self.failure, "notes": notes}


class Coach:
    """Calls take turns, and a game is analysed in slices. So a hint waits for one slice of each game at most."""

    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self._worker: Worker | None = None
        self._turn = asyncio.Lock()
        self._studies: OrderedDict[str, Study] = OrderedDict()  # by the record's checksum
        self._warmed: set[tuple[str, str]] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._catching_up: asyncio.Task[None] | None = None
        self._given_up: set[Path] = set()

    async def stop(self, app: object) -> None:
        self.enabled = False
        for task in self._tasks:
            task.cancel()
        if self._worker:
            self._worker.stop()

    def _in_background(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    async def _ask(self, work: Callable[..., Any], variant: Variant, argument: Any) -> Any:
        def ask() -> Any:
            self._worker = self._worker or Worker(coaching.answer)  # in a thread, so that it is no fork of the server
            return pickle.loads(self._worker.ask(dumps((work, variant, argument))))

        if not self.enabled:
            raise BadInput("this server was started with --no-coach")
        async with self._turn:
            reply = await in_thread(ask, "the coach")
        if isinstance(reply, BadInput):
            raise reply
        return reply

    async def values(self, position: Position) -> dict[str, Any]:
        """What each of the mover's moves is worth, from what that seat knows, or else how far learning has come."""
        reply = await self._ask(coaching.values, position.variant, position.state.copy())
        return {"learning": reply.share} if isinstance(reply, Learning) else reply

    async def _ask_about_a_deal(self, variant: Variant) -> dict[str, Any]:
        env = TableEnv(variant)
        await in_thread(lambda: env.reset(seed=0), "the deal")  # which may have to compile
        return await self.values(env.position)

    async def learn(self, variant: Variant) -> None:
        """Returns once the analyser knows these options."""
        while self.enabled and "learning" in await self._ask_about_a_deal(variant):
            await asyncio.sleep(LEARNING_POLL_SECONDS)

    def warm_up(self, variant: Variant) -> None:
        """While a game is played, load what its analysis will need, or start to learn it."""

        async def analyse_a_deal() -> None:
            with contextlib.suppress(BadInput):  # whoever needs an answer is told
                await self._ask_about_a_deal(variant)

        if self.enabled and (key := (variant.game.id, variant.options.model_dump_json())) not in self._warmed:
            self._warmed.add(key)
            self._in_background(analyse_a_deal())

    def study(self, record: dict[str, Any], path: Path | None) -> Study:
        """Begin on a game, unless that is done. `path` is the record's, if it is one of the folder's."""
        variant, checksum = read_record(record)[0], record["checksum"]
        if path and (notes := read_notes(path, checksum)):
            return Study(done=1, notes=notes)
        study = self._studies.get(checksum)
        if study is None or (path and study.done == 1):  # its notes are not beside this record
            study = self._studies[checksum] = Study()
            study.task = self._in_background(self._go_through(study, variant, record, path))
            if len(self._studies) > _STUDIES_KEPT:
                self._forget_oldest()
        elif study.failure:
            del self._studies[checksum]  # told once, and then tried again
        return study

    def _forget_oldest(self) -> None:
        ended = (checksum for checksum, study in self._studies.items() if study.task and study.task.done())
        self._studies.pop(next(ended, ""), None)

    async def _go_through(self, study: Study, variant: Variant, record: dict[str, Any], path: Path | None) -> None:
        done, notes = 0.0, None
        try:
            while done < 1:
                study.done, study.notes = done, notes
                reply = await self._ask(coaching.study, variant, record)
                study.learning = reply.share if isinstance(reply, Learning) else None
                if isinstance(reply, Learning):
                    await asyncio.sleep(LEARNING_POLL_SECONDS)
                else:
                    done, notes = reply
            if path and notes:
                await in_thread(lambda: write_whole(notes_path(path), notes.model_dump_json()), "keeping the analysis")
            study.done, study.notes = done, notes
        except BadInput as error:
            study.failure = str(error)

    def catch_up(self, records: Sequence[Path]) -> int:
        """Analyse these records, one at a time. Returns how many that is, without those that have failed."""
        records = [path for path in records if self.enabled and path not in self._given_up]

        async def one_by_one() -> None:
            for path in records:
                with contextlib.suppress(BadInput):
                    study = self.study(read_json(path), path)
                    if study.task:
                        await asyncio.wait([study.task])
                    if not study.failure:
                        continue
                self._given_up.add(path)

        if records and (self._catching_up is None or self._catching_up.done()):
            self._catching_up = self._in_background(one_by_one())
        return len(records)
