"""The time limit on users' agents, and knowing whose move it was when a worker died.

A `Clock` writes each call to a board that its worker shares with the parent. A late agent is interrupted by a signal.
If that does not stop it, the parent kills the worker. After any death the job is played again, and the call that was
on the board then fails without being made.
"""

import contextlib
import math
import numbers
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numba.core.compiler_lock import global_compiler_lock

from pubzoo.agents.checked import BotFailure, blame
from pubzoo.agents.user_bot import where_in_users_file
from pubzoo.envs.core.errors import BadInput
from pubzoo.workers.pool import in_a_worker

MOVE_SECONDS = 30.0
LOADING_SECONDS = 20  # more, to import an agent's file and to make the agent
KILL_SECONDS = 2  # after the signal has been ignored
STRIKES = 3  # stalls and deaths, after which an agent is out

# A job's places on the board. AGENT counts from 1, and is 0 between calls.
AGENT, CALL, LOADING, COMPILING, GAMES = range(PLACES := 5)


class Out(BotFailure):
    """An agent that has all its strikes is asked no more."""


class _Late(BaseException):
    """No Exception, which a bot might catch."""


def check_move_seconds(seconds: Any) -> float:
    if isinstance(seconds, bool) or not isinstance(seconds, numbers.Real) or not float(seconds) > 0:
        raise BadInput(f"move_seconds must be a number above 0, or inf for no limit, not {seconds!r:.80}")
    return float(seconds)


def untimed(name: str, method: Callable[..., Any], *arguments: Any, loading: bool = False) -> Any:
    """Stands for `Clock.ask` where there is no clock."""
    return method(*arguments)


class Clock:
    """One job's clock for the agents with these `names`. The jobs of one board share each agent's strikes."""

    def __init__(self, names: Sequence[str], seconds: float, board: np.ndarray, job: int) -> None:
        self._numbers, self._seconds, self._job = {name: n for n, name in enumerate(names)}, seconds, job
        self._calls = [0] * len(names)
        self._fatal: dict[tuple[int, int], str] = {}  # the cause, by agent and call
        self._seen, self._since, self._late, self._killed = [0] * GAMES, 0.0, False, list[int]()
        self._attach(board)

    def _attach(self, board: np.ndarray) -> None:
        first = len(self._calls) + PLACES * self._job
        self._board, self._strikes, self._places = board, board.data[: len(self._calls)], board.data[first:][:PLACES]

    def __getstate__(self) -> dict[str, Any]:
        board = getattr(self._board, "filename", None), len(self._board)
        return vars(self) | {"_board": board, "_strikes": None, "_places": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        path, size = state["_board"]  # another machine has no such file
        self._attach(np.memmap(path, np.int64, "r+") if path and Path(path).exists() else np.zeros(size, np.int64))

    def ask(self, name: str, method: Callable[..., Any], *arguments: Any, loading: bool = False) -> Any:
        """Call an agent's code. Whatever goes wrong is a BotFailure."""
        if (agent := self._numbers.get(name)) is None:
            return method(*arguments)
        call = self._calls[agent] = self._calls[agent] + 1
        if self._fatal and (agent, call) in self._fatal:
            raise BotFailure(name, self._fatal.pop((agent, call)))
        if self._strikes[agent] >= STRIKES and name in self.out():
            raise Out(name, "it has stalled or died too often")
        places, where, self._late = self._places, "", False
        places[CALL], places[LOADING], places[AGENT] = call, loading, agent + 1
        try:
            try:
                result = method(*arguments)
            finally:
                places[AGENT] = 0
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt) and not in_a_worker():  # a worker ignores Ctrl-C
                error.add_note(f"{name} was to move")
                raise
            if not self._late:
                raise blame(name, error) from error.__cause__ if isinstance(error, BotFailure) else error
            where = where_in_users_file(error)
        if self._late:
            self._strikes[agent] += STRIKES if loading else 1
            raise BotFailure(name, self._lateness(loading) + where)
        return result

    def _lateness(self, loading: int) -> str:
        if loading:
            return f"it took over {self._seconds + LOADING_SECONDS:g} s to load"
        return f"it took over {self._seconds:g} s for a move, which is the limit of --move-seconds"

    def out(self) -> set[str]:
        """The agents with all their strikes. One plays on until it has shown how it ended this job's worker."""
        pending = {agent for agent, _ in self._fatal}
        return {name for name, n in self._numbers.items() if self._strikes[n] >= STRIKES and n not in pending}

    def mover(self) -> str | None:
        return next((name for name, number in self._numbers.items() if number == self._places[AGENT] - 1), None)

    @property
    def games(self) -> int:
        """How many the job has played."""
        return self._places[GAMES]

    @games.setter
    def games(self, games: int) -> None:
        self._places[GAMES] = games

    def _overdue(self, slack: float = 0) -> bool:
        """A call is timed from when it is first seen, so making one costs no look at the time."""
        if (call := self._places[:GAMES].tolist()) != self._seen:
            self._seen, self._since = call, time.monotonic()
        allowed = self._seconds + LOADING_SECONDS * call[LOADING] + slack
        return bool(call[AGENT]) and time.monotonic() - self._since > allowed

    def _tick(self, *_: object) -> None:
        self._places[COMPILING] += bool(global_compiler_lock.is_locked())  # which starts the call's time anew
        if self._overdue():
            self._late = True
            raise _Late

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Only the main thread gets signals, and Windows has no timer. There, only a worker's agent can be stopped."""
        can_signal = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
        with contextlib.ExitStack() as restore:
            if self._numbers and can_signal and self._seconds < math.inf:
                tick = min(max(self._seconds / 10, 0.001), 1)
                restore.callback(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, self._tick))
                restore.callback(
                    signal.setitimer, signal.ITIMER_REAL, *signal.setitimer(signal.ITIMER_REAL, tick, tick)
                )
            yield

    def is_stuck(self) -> bool:
        """For the parent: whether to kill the job's worker."""
        stuck = self._overdue(KILL_SECONDS)
        self._killed = self._seen if stuck else self._killed
        return stuck

    def note_death(self, how: str) -> bool:
        """For the parent: whether an agent is to blame for the death of the job's worker."""
        call, killed, self._killed = self._killed or self._places.tolist(), bool(self._killed), []
        self._places[AGENT] = 0
        if call[AGENT]:
            cause = self._lateness(call[LOADING]) if killed else f"it ended its process ({how})"
            self._fatal[call[AGENT] - 1, call[CALL]] = cause
            self._strikes[call[AGENT] - 1] += STRIKES if call[LOADING] else 1
        return bool(call[AGENT])


@contextlib.contextmanager
def clocks(names: Sequence[str], seconds: float, jobs: int) -> Iterator[list[Clock]]:
    """A clock for each of so many jobs."""
    size = len(names) + PLACES * jobs
    with contextlib.ExitStack() as cleanup:
        board = np.zeros(size, np.int64)
        if names:
            folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="pubzoo-", ignore_cleanup_errors=True))
            board = np.memmap(Path(folder, "board"), np.int64, "w+", shape=size)
        yield [Clock(names, seconds, board, job) for job in range(jobs)]
