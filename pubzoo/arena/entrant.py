"""An agent from a file that plays in processes of its own, and what stands for it at the referee's tables.

A process lasts one match, and is sent only what its seat may know. Where seats have secrets, each has its own.
"""

import base64
import contextlib
import functools
import itertools
import json
import os
import pickle
import sys
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from pubzoo.agents.checked import BotFailure
from pubzoo.agents.policy import MemoryPolicy, Turns
from pubzoo.agents.seat import Seat
from pubzoo.arena import entrant_side
from pubzoo.arena.clock import Clock, Ended
from pubzoo.arena.entrant_side import COMPILING, FAILURE, LOG_BYTES, QUESTION, RESULT
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Doubles, Floats, Mask
from pubzoo.envs.core.user_modules import known_sources
from pubzoo.envs.variant import Variant
from pubzoo.forkserver import ForkServer, Process
from pubzoo.processes import on_one_core

MOST_SERVERS = 3  # in one worker
LONGEST_REPLY = 50_000_000
LONGEST_CAUSE = 1200
QUESTIONS = ("legal_moves", "view", "history", "scores", "winners", "text", "rules_text", "prompt", "resample")
_NOTHING = object()
_SERVERS: dict[tuple[int, bytes], ForkServer] = {}  # by process and by what they prepare, the last used last


def _server(variant: Variant, libraries: tuple[str, ...]) -> ForkServer:
    """Entrants that import the same libraries share one."""
    prepare = functools.partial(entrant_side.prepare, variant, libraries)
    users_folders = {str(path.parent) for path, _ in known_sources().values()}
    key, path = (os.getpid(), pickle.dumps(prepare)), [own for own in map(str, sys.path) if own not in users_folders]
    _SERVERS[key] = server = _SERVERS.pop(key, None) or ForkServer(prepare, path)
    server.make_ready()
    return server


def close_servers(keep: int = 0) -> None:
    own = [key for key in _SERVERS if key[0] == os.getpid() and not _SERVERS[key].users]
    for key in own[: max(len(own) - keep, 0)]:
        _SERVERS.pop(key).close()


class EntrantProcess:
    """Its calls must be made under the clock. After a death or a stall, the next call starts another process."""

    def __init__(self, variant: Variant, clock: Clock, libraries: tuple[str, ...] = ()) -> None:
        self._server, self._clock = _server(variant, libraries), clock
        self._process: Process | None = None
        self._server.users += 1
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 (`close` closes it)
        self.first_requests: dict[object, tuple[Any, ...]] = {}  # what a new process is told, in order
        self._unsent: list[tuple[Any, ...]] = []
        self._ahead = 0
        self.seats: dict[int, Seat] = {}  # by the number that the process knows each by

    @property
    def is_asked(self) -> bool:
        """Whether answers to requests that were sent ahead are still to come."""
        return bool(self._ahead)

    def send_ahead(self, requests: list[tuple[Any, ...]]) -> None:
        """They go with the next call, which takes the first one's answer."""
        self._unsent, self._ahead = (requests, len(requests)) if self._process else ([], 0)

    def call(self, *request: Any) -> Any:
        """Without a request, it takes the next answer to those sent ahead."""
        requests, self._unsent = [request] if request else self._unsent, []
        self._ahead -= not request
        try:
            if not (process := self._process):
                self._clock.allow_loading()
                self._process = process = self._server.start(self._output)
                for earlier in list(self.first_requests.values()):
                    self._exchange(process, [earlier])
            return self._exchange(process, requests or _NOTHING)
        except BotFailure:
            raise
        except (OSError, EOFError, ValueError, LookupError, TypeError, RecursionError):
            raise Ended(self._end()) from None
        except BaseException:
            self._end()
            raise

    def _exchange(self, process: Process, message: Any) -> Any:
        self._clock.kill = process.kill
        try:
            while True:
                if message is not _NOTHING:
                    process.requests.write(pickle.dumps(message))
                    process.requests.flush()
                kind, *content = self._reply(process)
                if kind == RESULT:
                    return content[0]
                if kind != QUESTION:
                    raise BotFailure("", f"{content[0]!s:.{LONGEST_CAUSE}}") if kind == FAILURE else ValueError(kind)
                message = self._answer(*content)
        finally:
            self._clock.kill = None

    def _reply(self, process: Process) -> list[Any]:
        while not (line := process.replies.readline(LONGEST_REPLY))[:-1].isdigit():
            if (reply := json.loads(line))[0] != COMPILING:
                return reply
            self._clock.compiling(bool(reply[1]))
        return [RESULT, int(line)]

    def _answer(self, table: int, question: str, *arguments: Any) -> Any:
        try:
            answer = getattr(self.seats[table], QUESTIONS[QUESTIONS.index(question)])(*arguments)
        except BadInput as error:
            return error
        return answer.position if question == "resample" else answer

    def _end(self) -> str:
        self._clock.compiling(False)
        process, self._process, self._ahead = self._process, None, 0
        return process.end() if process else "it could not be started"

    def output(self) -> str:
        """What it has printed since the last look. It must not be answering a call."""
        if not os.fstat(self._output.fileno()).st_size:
            return ""
        self._output.seek(0)
        printed = self._output.read(LOG_BYTES + 1).decode(errors="replace")
        self._output.seek(0)
        self._output.truncate()
        return printed

    def close(self) -> None:
        self._end()
        self._output.close()
        self._server.users -= 1


@dataclass(frozen=True, eq=False)
class Entrant:
    """`maker` is a pickle from the entrant's own process, which only its later ones open."""

    maker: bytes = field(repr=False)
    libraries: tuple[str, ...]
    process: Any = None

    @staticmethod
    def described(found: dict[str, Any]) -> "Entrant":
        kind = EntrantPolicy if found["batched"] else EntrantBot
        return kind(base64.b64decode(found["maker"]), tuple(map(str, found["libraries"])))

    @contextlib.contextmanager
    def started(self, variant: Variant, clock: Clock, seed: int) -> Iterator[Self]:
        """`seed` is for bots that draw from `random` or `np.random`."""
        # The two only take turns, and waking a process on another core takes several times as long.
        with contextlib.closing(EntrantProcess(variant, clock, self.libraries)) as process, on_one_core() as cores:
            process.first_requests["load"] = "load", self.maker, seed, cores
            yield replace(self, process=process)


class EntrantBot(Entrant):
    _tables = itertools.count()

    def __call__(self, seat: Seat) -> "SeatedEntrant":
        return SeatedEntrant(self.process, next(self._tables), seat)


class SeatedEntrant:
    def __init__(self, process: EntrantProcess, table: int, seat: Seat) -> None:
        self.process, self._table, self._seat = process, table, seat
        process.seats[table] = seat
        self._call_and_keep("seat", seat.name, seat.rng.bit_generator.state)

    def _call_and_keep(self, request: str, *arguments: Any) -> None:
        """So that if the process ends at another table, this one's game can go on with a new bot."""
        self.process.first_requests.pop((request, self._table), None)
        self.process.call(request, self._table, *arguments)
        self.process.first_requests[request, self._table] = request, self._table, *arguments

    def reset(self) -> None:
        self._call_and_keep("reset", self._seat.rng.bit_generator.state)

    def turn(self) -> tuple[Any, ...]:
        return "act", self._table, *self._seat._turn()

    def answer(self) -> Any:
        """Its move, for which `ask_ahead` has asked. If that process has ended since, a new one is asked."""
        return self.process.call() if self.process.is_asked else self.process.call(*self.turn())

    def finish(self) -> None:
        self.process.call("finish", self._table)


def ask_ahead(movers: dict[int, Any]) -> Collection[int]:
    """Of the tables that wait for these bots, those that are to move next.

    Waking a process costs more than a simple bot's move. So one is sent all its turns at once: the one with the most.
    """
    by_process: dict[EntrantProcess | None, list[int]] = {}
    for row, mover in movers.items():
        by_process.setdefault(mover.process if type(mover) is SeatedEntrant else None, []).append(row)
    process = None if None in by_process else max(by_process, key=lambda own: len(by_process[own]))
    if process:
        process.send_ahead([movers[row].turn() for row in by_process[process]])
    return by_process[process]


class EntrantPolicy(Entrant, MemoryPolicy):
    def allocate(self, tables: int, players: int, rng: np.random.Generator) -> None:
        self.process.call(*(request := ("allocate", tables, players, int(rng.integers(2**63)))))
        self.process.first_requests["allocate"] = request

    def probabilities_at(self, observations: Floats, masks: Mask, turns: Turns) -> Doubles:
        answer = self.process.call("probabilities", observations, masks, turns)
        return np.frombuffer(base64.b64decode(answer)).reshape(masks.shape)
