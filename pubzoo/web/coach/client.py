"""The coach, as the server sees it. Its work is done by another process, so that it never slows a table."""

import asyncio
import contextlib
import functools
import json
import pickle
from collections.abc import Callable, Coroutine
from typing import Any

from pubzoo.agents.loader import Against
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.episodes.position import Position
from pubzoo.envs.variant import Variant
from pubzoo.processes import Worker
from pubzoo.web.coach import worker
from pubzoo.web.coach.worker import Unfinished
from pubzoo.web.threads import in_thread
from pubzoo.workers.serialization import dumps

LEARNING_POLL_SECONDS = 0.5
NICENESS = 5


class Coach:
    """Calls take turns, and a game is analysed in slices. So a hint waits for one slice of each game at most."""

    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self._worker: Worker | None = None
        self._turn = asyncio.Lock()
        self._warmed: set[str] = set()
        self._tasks: set[asyncio.Task[None]] = set()

    async def start(self, app: object) -> None:
        if self.enabled:
            self.in_background(self.ask(worker.start))

    async def stop(self, app: object) -> None:
        self.enabled = False
        for task in self._tasks:
            task.cancel()
        if self._worker:
            self._worker.stop()

    def in_background(self, work: Coroutine[Any, Any, Any]) -> "asyncio.Task[None]":
        """Whoever needs an answer asks again, and is then told of any mistake."""

        async def quietly() -> None:
            with contextlib.suppress(BadInput, Unfinished):
                await work

        self._tasks.add(task := asyncio.create_task(quietly()))
        task.add_done_callback(self._tasks.discard)
        return task

    async def ask(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """Call one of the worker's functions. Raises Unfinished if it must be called again."""

        def ask() -> Any:
            # In a thread, so that it is no fork of the server.
            self._worker = self._worker or Worker(functools.partial(worker.answer, NICENESS))
            return pickle.loads(self._worker.ask(dumps((work, *arguments))))

        if not self.enabled:
            raise BadInput("this server was started with --no-coach")
        async with self._turn:
            reply = await in_thread(ask, "the coach")
        if isinstance(reply, BadInput | Unfinished):
            raise reply
        return reply

    async def values(self, position: Position, against: Against | None, played: str | None = None) -> dict[str, Any]:
        """What each of the mover's moves is worth, from what that seat knows."""
        return await self.ask(worker.values, position.variant, against, position.state.copy(), played)

    async def card(self, variant: Variant, kind: str | None) -> dict[str, Any]:
        return await self.ask(worker.card, variant, kind)

    async def learn(self, variant: Variant) -> None:
        """Returns once the analyser knows these options."""
        while self.enabled:
            try:
                return await self.ask(worker.prepare, variant, None)
            except Unfinished:
                await asyncio.sleep(LEARNING_POLL_SECONDS)

    def warm_up(self, variant: Variant, against: Against | None) -> None:
        """While a game is played, load what its analysis will need, or start to learn it."""
        key = json.dumps([variant.game.id, variant.option_values(), against])
        if self.enabled and key not in self._warmed:
            self._warmed.add(key)
            self.in_background(self.ask(worker.prepare, variant, against))
