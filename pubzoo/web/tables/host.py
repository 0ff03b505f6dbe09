"""A table in play: it moves for the agents, at a pace that one can follow, and tells the open pages of each change."""

import asyncio
import contextlib
import operator
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any, Literal

from pubzoo.arena.journal import PRESENCE_SECONDS
from pubzoo.envs.core.errors import BadInput, plain
from pubzoo.envs.core.events import SPECTATOR
from pubzoo.envs.text.typed import read_moves
from pubzoo.web import limits
from pubzoo.web.tables.table import Table, is_forced
from pubzoo.web.threads import Result, in_thread

QUIET_SHARE = 0.5  # of the pace, after a move from which nothing followed
OUTCOME_SHARE = 2  # after one that turned cards up

Speed = Literal["play", "pause", "step", "skip"]


class Full(BadInput):
    """A table is open in as many pages as it takes."""


class Host:
    """Only the event loop changes the table, so it needs no lock. An agent's thread only reads it."""

    def __init__(self, table: Table, pace: float) -> None:
        self.table = table
        self.pages = Counter[int]()  # that are open, by viewer
        self._pace = pace
        self._changed = asyncio.Event()
        self._mover: asyncio.Task[None] | None = None
        self._share = 1.0  # of the pace, to wait before the next move
        self._speed: Speed = "play"

    def go_on(self) -> None:
        """Make the moves that wait for no person, and save the record once the game is over."""
        if self._mover is None or self._mover.done():
            self._mover = asyncio.create_task(self._move_until_a_choice())

    def play(self, viewer: int, at: int, move: str) -> None:
        """`move` is a move's name, or a whole play such as "lay 4, lay 4, done"."""
        self.table.check_turn(viewer, at)
        self._play(read_moves(self.table.env.position, move))
        self.go_on()

    def set_speed(self, viewer: int, speed: Speed) -> None:
        if viewer != SPECTATOR:
            raise BadInput("only a table of agents can be paused or hurried")
        self._speed = speed
        self.tell_pages()

    async def hint(self, viewer: int, at: int, find: Callable[[], Awaitable[Result]]) -> Result:
        """What `find` says of the viewer's choice. It is noted in the record before the viewer sees it."""
        self.table.check_turn(viewer, at)
        hint = await find()
        self.table.check_turn(viewer, at)  # again, since another page may have moved meanwhile
        self.table.note_hint()
        return hint

    async def keep_present(self, viewer: int) -> None:
        """Until cancelled, mark the viewer as being here, so that the game does not count as one that they left."""
        while True:
            with contextlib.suppress(OSError):  # a full disk is reported when it stops a move
                self.table.journal.presence(viewer).touch()
                self.table.note_arrival(viewer)
            await asyncio.sleep(PRESENCE_SECONDS / 3)

    def close_page(self, viewer: int) -> None:
        self.pages[viewer] -= 1
        if not self.pages[viewer]:
            with contextlib.suppress(OSError):
                self.table.journal.presence(viewer).unlink()

    async def views(self, viewer: int) -> AsyncIterator[dict[str, Any]]:
        """The table now, and after each change. A slow reader skips to the newest, and misses no line."""
        told, since = 0, self.table.at - 1
        while True:
            changed, view = self._changed, self.table.view(viewer, told, since)
            told, since = told + len(view["lines"]), view["at"]
            yield view | {"paused": self._speed == "pause"}
            await changed.wait()

    def _play(self, actions: Sequence[int], stand_in: bool = False) -> None:
        before = self.table.lines_told()
        self.table.play(actions, stand_in)
        eventful = self.table.lines_told() > before + len(actions)
        self._share = OUTCOME_SHARE if self.table.at in self.table.outcomes else 1 if eventful else QUIET_SHARE
        self._speed = "pause" if self._speed == "step" else self._speed
        self.tell_pages()

    def tell_pages(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    async def _move_until_a_choice(self) -> None:
        table, position = self.table, self.table.env.position
        while not table.over and not table.failure and (position.mover in table.agents or is_forced(position)):
            at, name = table.at, table.sitters[position.mover].name
            due = time.monotonic() + self._pace * self._share
            try:
                unanswered = table.invalid_replies(position.mover)
                action = await self._choose()
                await self._wait_until(due)
                if table.at == at:  # a person may have made the forced move first
                    self._play([action], stand_in=table.invalid_replies(position.mover) > unanswered)
            except BadInput as error:
                with contextlib.suppress(OSError):
                    table.note_failed_agent()
                self._stop(f"{name} failed", error)
            except OSError as error:
                self._stop("A move could not be saved", error)
        if table.over and not table.saved and not table.failure:
            try:
                await in_thread(table.save_record, "writing the record")
                self.tell_pages()
            except BadInput as error:
                self._stop("The record could not be saved", error)
            try:
                await in_thread(table.finish_bots, "a bot's finish()", limits.AGENT_SECONDS)
            except BadInput as error:
                self._report(error)

    async def _wait_until(self, due: float) -> None:
        await asyncio.sleep(0)  # the other tables' turn, however fast this one is
        while self._speed == "pause" or (self._speed == "play" and time.monotonic() < due):
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(None if self._speed == "pause" else due - time.monotonic()):
                    await self._changed.wait()

    async def _choose(self) -> int:
        env = self.table.env
        seat, legal = env.position.mover, list(env.legal_moves().values())
        if seat not in self.table.agents:
            return legal[0]
        agent, name = self.table.agents[seat], self.table.sitters[seat].name
        observation = env.observe(env.agent_selection)
        if self.table.answers_at_once(seat):
            return agent.act(observation)
        action = await in_thread(lambda: operator.index(agent.act(observation)), name, limits.AGENT_SECONDS)
        if action not in legal:
            raise BadInput(f"{name} chose an illegal action")
        return action

    def _report(self, error: Exception) -> None:
        """Only to the terminal, since an agent's error might name its cards."""
        print(f"pubzoo: table {self.table.journal.path.stem}: {plain(error)}", file=sys.stderr, flush=True)

    def _stop(self, what: str, error: Exception) -> None:
        self._report(error)
        self.table.failure = f"{what}, so this table has stopped. The server's terminal says why."
        self.tell_pages()
