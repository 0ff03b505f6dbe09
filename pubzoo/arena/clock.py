"""The time limit on users' agents, and knowing whose move it was when a worker died.

A call that ends after its deadline has failed, on every platform. The rest only saves waiting for it: a watcher ends
an entrant's process, or interrupts this one, and if that does not help, the parent kills the worker. For that, each
call is written to a board that the two share. After a death the job is played again, and the call that was on the
board then fails without being made.
"""

import _thread
import contextlib
import math
import numbers
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
from numba.core import event

from pubzoo.agents.checked import BotFailure, blame
from pubzoo.agents.user_bot import where_in_users_file
from pubzoo.envs.core.errors import BadInput
from pubzoo.workers.pool import in_a_worker

MOVE_SECONDS = 30.0
LOADING_SECONDS = 20  # more, to import an agent's file and to make the agent
COMPILING_SECONDS = 300  # more, at most, for what Numba compiles during a call
KILL_SECONDS = 2  # after an interruption has been ignored
STRIKES = 3  # stalls and deaths, after which an agent is out
_ALARM = signal.SIGALRM if hasattr(signal, "SIGALRM") else signal.SIGABRT

# A job's places on the board. AGENT counts from 1, and is 0 between calls.
AGENT, CALL, LOADING, DEADLINE = range(PLACES := 4)


class Stalled(BotFailure):
    """The agent was late, or its process ended."""

    strikes = 1


class StalledLoading(Stalled):
    strikes = STRIKES


class Out(BotFailure):
    """An agent that has all its strikes is asked no more."""


class Ended(Exception):
    """The agent's process ended during a call. The message says how."""


class _Late(BaseException):
    """No Exception, which a bot might catch."""


class OnCompiling(event.Listener):
    """Tells when Numba starts to compile or to load code, and when it stops."""

    def __init__(self, tell: Callable[[bool], None]) -> None:
        self._tell, self._depth = tell, 0

    def on_start(self, _: object) -> None:
        self._depth += 1
        if self._depth == 1:
            self._tell(True)

    def on_end(self, _: object) -> None:
        self._depth = max(self._depth - 1, 0)
        if not self._depth:
            self._tell(False)

    def listening(self) -> contextlib.AbstractContextManager[Any]:
        return event.install_listener("numba:compiler_lock", self)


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
        self._fatal: dict[tuple[int, int], Stalled] = {}  # by agent and call
        self._killed: list[float] = []  # the call for which the parent killed the worker
        self._compiling_since, self._compiled = 0.0, 0.0
        self.kill: Callable[[], None] | None = None  # ends the call, if another process is answering it
        self._attach(board)

    def _attach(self, board: np.ndarray) -> None:
        first, shared = len(self._calls) + PLACES * self._job, board.data
        self._board = board
        self._strikes: Any = shared[: len(self._calls)]
        self._places: Any = shared[first:][:PLACES]

    def __getstate__(self) -> dict[str, Any]:
        board = getattr(self._board, "filename", None), len(self._board)
        return vars(self) | {"_board": board, "_strikes": None, "_places": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        path, size = state["_board"]  # another machine has no such file
        self._attach(np.memmap(path, float, "r+") if path and Path(path).exists() else np.zeros(size))

    def ask(self, name: str, method: Callable[..., Any], *arguments: Any, loading: bool = False) -> Any:
        """Call an agent's code. Whatever goes wrong is a BotFailure."""
        if (agent := self._numbers.get(name)) is None:
            return method(*arguments)
        call = self._calls[agent] = self._calls[agent] + 1
        if self._fatal and (agent, call) in self._fatal:
            raise self._fatal.pop((agent, call))
        if self._strikes[agent] >= STRIKES and all(agent != other for other, _ in self._fatal):
            raise Out(name, "it has stalled or died too often")
        places, self._compiled = self._places, 0.0
        places[DEADLINE] = monotonic() + self._seconds + LOADING_SECONDS * loading
        places[CALL], places[LOADING], places[AGENT] = call, loading, agent + 1
        try:
            try:
                result = method(*arguments)
            finally:
                places[AGENT] = 0
        except BaseException as error:
            raise self._failure(name, loading, error) from error.__cause__ if isinstance(error, BotFailure) else error
        if monotonic() > places[DEADLINE]:
            raise self._strike(name, loading)
        return result

    def _failure(self, name: str, loading: bool, error: BaseException) -> BotFailure:
        if isinstance(error, KeyboardInterrupt) and not in_a_worker():  # a worker ignores Ctrl-C
            error.add_note(f"{name} was to move")
            raise error
        if monotonic() > self._places[DEADLINE]:
            return self._strike(name, loading, where=where_in_users_file(error))
        if ended := next((cause for cause in (error, error.__cause__) if isinstance(cause, Ended)), None):
            return self._strike(name, loading, str(ended))
        return blame(name, error)

    def _strike(self, name: str, loading: bool, death: str = "", where: str = "") -> Stalled:
        if death:
            cause = f"it ended its process ({death})"
        elif loading:
            cause = f"it took over {self._seconds + LOADING_SECONDS:g} s to load{where}"
        else:
            cause = f"it took over {self._seconds:g} s for a move, which is the limit of --move-seconds{where}"
        failure = (StalledLoading if loading else Stalled)(name, cause)
        self._strikes[self._numbers[name]] += failure.strikes
        return failure

    def allow_loading(self) -> None:
        """For a call during which the agent must be loaded again."""
        self._places[DEADLINE] += LOADING_SECONDS * (not self._places[LOADING])

    def compiling(self, starts: bool) -> None:
        """That time is not charged to the agent."""
        left = COMPILING_SECONDS - self._compiled
        if starts and not self._compiling_since:
            self._compiling_since = monotonic()
            self._places[DEADLINE] += left
        elif self._compiling_since and not starts:
            took, self._compiling_since = min(monotonic() - self._compiling_since, left), 0.0
            self._compiled += took
            self._places[DEADLINE] -= left - took

    def mover(self) -> str | None:
        return next((name for name, number in self._numbers.items() if number == self._places[AGENT] - 1), None)

    def _overdue(self, slack: float = 0) -> bool:
        now = monotonic()  # first, since the next call may start meanwhile
        return bool(self._places[AGENT]) and now > self._places[DEADLINE] + slack

    def _interrupted(self, *_: object) -> None:
        if self._overdue() and not self.kill:
            raise _Late

    def _watch(self, over: threading.Event, interrupts: bool) -> None:
        while not over.wait(min(max(self._seconds / 10, 0.001), 1)):
            kill = self.kill
            if not self._overdue():
                continue
            if kill:
                kill()
            elif interrupts and hasattr(signal, "pthread_kill"):  # which also ends a sleep
                signal.pthread_kill(threading.main_thread().ident or 0, _ALARM)
            elif interrupts:
                _thread.interrupt_main(_ALARM)

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Only the main thread can be interrupted."""
        over, in_main = threading.Event(), threading.current_thread() is threading.main_thread()
        with contextlib.ExitStack() as restore:
            if self._numbers and self._seconds < math.inf:
                restore.enter_context(OnCompiling(self.compiling).listening())
                if in_main:
                    restore.callback(signal.signal, _ALARM, signal.signal(_ALARM, self._interrupted))
                (watcher := threading.Thread(target=self._watch, args=(over, in_main), daemon=True)).start()
                restore.callback(watcher.join)
                restore.callback(over.set)
            yield

    def is_stuck(self) -> bool:
        """For the parent: whether to kill the job's worker."""
        if stuck := self._overdue(KILL_SECONDS):
            self._killed = self._places.tolist()
        return stuck

    def note_death(self, how: str) -> bool:
        """For the parent: whether an agent is to blame for the death of the job's worker."""
        call, killed, self._killed = self._killed or self._places.tolist(), bool(self._killed), []
        self._places[AGENT] = 0
        if call[AGENT]:
            name = list(self._numbers)[agent := int(call[AGENT]) - 1]
            self._fatal[agent, int(call[CALL])] = self._strike(name, bool(call[LOADING]), "" if killed else how)
        return bool(call[AGENT])


@contextlib.contextmanager
def clocks(strikes: Mapping[str, int], seconds: float, jobs: int) -> Iterator[list[Clock]]:
    """A clock for each of so many jobs. `strikes` names the agents to time, with those that they have already."""
    size = len(strikes) + PLACES * jobs
    with contextlib.ExitStack() as cleanup:
        board = np.zeros(size)
        if strikes:
            folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="pubzoo-", ignore_cleanup_errors=True))
            board = np.memmap(Path(folder, "board"), float, "w+", shape=size)
        board[: len(strikes)] = list(strikes.values())
        yield [Clock(list(strikes), seconds, board, job) for job in range(jobs)]
