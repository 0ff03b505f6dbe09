"""A process that answers bytes with bytes, and ends with its parent.

`multiprocessing` would run the user's script again in it, and cannot be used inside one of its own pools. `loky` starts
a new Python for each worker, which costs seconds where a fork costs hundredths, and one death fails all its jobs.
"""

import contextlib
import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, NoReturn

import numpy as np
import psutil

PARENT_CHECK_SECONDS = 0.2
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_THREADS = Path("/proc/self/task")
_ASKERS: set[int] = set()  # our own threads, which the system still lists for a moment after they end
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

# The pipes move out of the way first, so that nothing a job prints or reads can touch them.
FRESH_START = """
import os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path[:] = sys.argv[1:]
"""
_WORKER = f"""{FRESH_START}
import pickle
from pubzoo.processes import serve
serve(pickle.load(requests), requests, replies, pickle.load(requests))
"""

Answer = Callable[[bytes], bytes]


class Died(Exception):
    """The process ended before it answered. The message says how."""


def describe_exit(status: int) -> str:
    return f"exit status {status}" if status >= 0 else str(signal.strsignal(-status))


def end_with_parent(parent: int) -> None:
    """Have this process exit soon after `parent` does, even if that was killed. Windows gives no such notice."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(PARENT_CHECK_SECONDS)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


def serve(answer: Answer, requests: IO[bytes], replies: IO[bytes], parent: int) -> None:
    end_with_parent(parent)
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            reply = answer(pickle.load(requests))
            _flush_output()
            _send(reply, replies)


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _flush_output() -> None:
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with contextlib.suppress(OSError, ValueError):
            stream.flush()


class _Fork:
    """A copy of this process, with what `Worker` uses of Popen."""

    def __init__(self, answer: Answer) -> None:
        parent, (requests, to_child), (from_child, replies) = os.getpid(), os.pipe(), os.pipe()
        _flush_output()
        with warnings.catch_warnings(action="ignore"):  # about threads, which `Worker` counts itself
            self._pid = os.fork()
        if not self._pid:
            self._live(answer, requests, replies, parent)
        os.close(requests)
        os.close(replies)
        self.stdin, self.stdout = os.fdopen(to_child, "wb"), os.fdopen(from_child, "rb")
        self._status: int | None = None

    @staticmethod
    def _live(answer: Answer, requests: int, replies: int, parent: int) -> NoReturn:
        try:
            gc.freeze()  # the parent's garbage is the parent's to finalise
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            np.random.seed()  # or every copy would draw the same numbers
            if "torch" in sys.modules:
                sys.modules["torch"].seed()
            serve(answer, os.fdopen(requests, "rb"), os.fdopen(replies, "wb"), parent)
        finally:
            os._exit(1)

    def kill(self) -> None:
        if self._status is None:
            os.kill(self._pid, signal.SIGKILL)

    def wait(self) -> int:
        if self._status is None:
            self._status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        return self._status


def _fork_if_safe(answer: Answer) -> _Fork | None:
    """A fork is ready at once, but would inherit the locks of any other thread, such as JAX's, CUDA's or Jupyter's."""
    if threading.active_count() > 1 or not _THREADS.is_dir():
        return None
    fork = _Fork(answer)
    threads = {int(thread.name) for thread in _THREADS.iterdir()}  # afterwards, as OpenBLAS stops its own for a fork
    if threads - _ASKERS <= {threading.get_native_id()}:
        return fork
    _end(fork)
    return None


def _end(process: "_Fork | subprocess.Popen[bytes]") -> None:
    process.kill()
    process.wait()
    for pipe in filter(None, (process.stdin, process.stdout)):
        with contextlib.suppress(OSError):
            pipe.close()


@contextlib.contextmanager
def meanwhile(job: Callable[[], object]) -> Iterator[None]:
    """Have a fork do `job` while the block runs, if a fork is safe and has a core. It may fail, and nobody is told."""
    has_core = hasattr(os, "sched_getaffinity") and len(os.sched_getaffinity(0)) > 1

    def answer(_: bytes) -> bytes:
        job()
        return b""

    if not (fork := _fork_if_safe(answer) if has_core else None):
        yield
        return
    try:
        with contextlib.suppress(OSError):
            _send(b"", fork.stdin)
        yield
        with contextlib.suppress(EOFError):
            pickle.load(fork.stdout)
    finally:
        _end(fork)


@contextlib.contextmanager
def on_one_core() -> Iterator[set[int]]:
    """Keep this thread on its core, and give that core. It gives none where the system has no such call."""
    if not hasattr(os, "sched_setaffinity"):
        yield set()
        return
    if len(cores := os.sched_getaffinity(0)) == 1:
        yield cores
        return
    own = {psutil.Process().cpu_num()} & cores or cores
    os.sched_setaffinity(0, own)
    try:
        yield own
    finally:
        os.sched_setaffinity(0, cores)


class Worker:
    """One thread asks; any may `kill` or `stop` it. After a death, the next question starts a new process."""

    def __init__(self, answer: Answer) -> None:
        self._answer, self._lock, self.stopped = answer, threading.Lock(), False
        self._process: _Fork | subprocess.Popen[bytes] | None = _fork_if_safe(answer)

    def ask(self, request: bytes) -> bytes:
        _ASKERS.add(threading.get_native_id())
        messages: list[object] = [request]
        with self._lock:
            if self.stopped:
                raise Died("stopped")
            if self._process is None:
                command = [sys.executable, "-Pc", _WORKER, *map(str, sys.path)]
                pipe, environment = subprocess.PIPE, os.environ | ONE_THREAD
                self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment)
                messages[:0] = self._answer, os.getpid()
            process = self._process
        assert process.stdin and process.stdout
        try:
            for message in messages:
                _send(message, process.stdin)
            return pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            with self._lock:
                self._process = None
                _end(process)
                status = process.wait()
            raise Died(describe_exit(status)) from None

    def kill(self) -> None:
        with self._lock:
            if self._process:
                self._process.kill()

    def stop(self) -> None:
        with self._lock:
            self.stopped = True
            if self._process:
                _end(self._process)
