"""New processes that hold nothing of this one's memory, and are quick to start.

A server is a fresh Python that has loaded what they all need, and forks a copy of itself for each. The one in
`multiprocessing` would run the user's script again in every copy. Where there is no fork, each is a fresh Python.
"""

import contextlib
import gc
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import IO, Any, NoReturn

from pubzoo.processes import FRESH_START, ONE_THREAD, describe_exit

# Called once, it loads what is shared. It returns what each process then runs, on its requests and replies.
Prepare = Callable[[], Callable[[IO[bytes], IO[bytes]], None]]

_FORK, _WAIT, _NUMBER_BYTES = b"f", b"w", 8
_SERVER = """
import pickle, signal, socket, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = sys.argv[1:]
from pubzoo.forkserver import serve
serve(socket.socket(fileno=0))
"""
_ALONE = f"""{FRESH_START}
import pickle
pickle.load(requests)()(requests, replies)
"""


def _send_number(line: socket.socket, number: int) -> None:
    line.sendall(number.to_bytes(_NUMBER_BYTES, signed=True))


def _receive_number(line: socket.socket) -> int:
    if len(data := line.recv(_NUMBER_BYTES, socket.MSG_WAITALL)) < _NUMBER_BYTES:
        raise ConnectionError("the fork server has ended")
    return int.from_bytes(data, signed=True)


def _live(main: Callable[[IO[bytes], IO[bytes]], None], requests: int, replies: int, output: int) -> NoReturn:
    try:
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # in place of the server's line
        os.dup2(output, 1)
        os.dup2(output, 2)
        main(os.fdopen(requests, "rb"), os.fdopen(replies, "wb"))
    finally:
        os._exit(0)


def _kill(fork: int) -> None:
    """With any processes that it has started, which would hold its pipes open."""
    for kill in (os.kill, os.killpg):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            kill(fork, signal.SIGKILL)


def serve(line: socket.socket) -> None:
    """When its parent ends, even by a kill, it takes its forks with it."""
    forks: set[int] = set()
    try:
        main = pickle.loads(line.recv(_receive_number(line), socket.MSG_WAITALL))()
        gc.freeze()  # or a fork's first collection would copy every page
        _send_number(line, 0)
        while (request := socket.recv_fds(line, 1, 3))[0]:
            if request[0] == _WAIT:
                forks.remove(pid := _receive_number(line))
                _send_number(line, os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
                continue
            if not (pid := os.fork()):
                _live(main, *request[1])
            forks.add(pid)
            _send_number(line, pid)
            for descriptor in request[1]:
                os.close(descriptor)
    except ConnectionError:
        pass
    finally:
        for pid in forks:
            _kill(pid)
    os._exit(0)


class _Forked:
    """A server's fork, with what `Process` uses of Popen."""

    def __init__(self, line: socket.socket, output: IO[bytes]) -> None:
        (requests, to_fork), (from_fork, replies) = os.pipe(), os.pipe()
        self._line, self.stdin, self.stdout = line, os.fdopen(to_fork, "wb"), os.fdopen(from_fork, "rb")
        try:
            socket.send_fds(line, [_FORK], [requests, replies, output.fileno()])
        finally:
            os.close(requests)
            os.close(replies)
        self._pid: int | None = _receive_number(line)

    def kill(self) -> None:
        """Its number is nobody else's until the server has waited for it."""
        if pid := self._pid:
            _kill(pid)

    def wait(self) -> int:
        pid, self._pid = self._pid, None
        try:
            self._line.sendall(_WAIT)
            _send_number(self._line, pid or 0)
            return _receive_number(self._line)
        except OSError:
            return -signal.SIGKILL


class Process:
    def __init__(self, process: Any) -> None:
        self._process, self.requests, self.replies, self.kill = process, process.stdin, process.stdout, process.kill

    def end(self) -> str:
        """Returns how it ended."""
        self.kill()
        status = self._process.wait()
        for pipe in (self.requests, self.replies):
            with contextlib.suppress(OSError):
                pipe.close()
        return describe_exit(status)


class ForkServer:
    """`path` is the module search path of its processes."""

    def __init__(self, prepare: Prepare, path: Sequence[str]) -> None:
        self._prepare, self._path = pickle.dumps(prepare), list(path)
        self._server: subprocess.Popen[bytes] | None = None
        self.users = 0

    def _python(self, program: str, **streams: Any) -> "subprocess.Popen[bytes]":
        same_each_time = ONE_THREAD | {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-Pc", program, *self._path]
        return subprocess.Popen(command, env=os.environ | same_each_time, **streams)

    def make_ready(self) -> None:
        if not hasattr(os, "fork") or (self._server and self._server.poll() is None):
            return
        self.close()
        self._line, theirs = socket.socketpair()
        with theirs:
            self._server = self._python(_SERVER, stdin=theirs, stdout=subprocess.DEVNULL, start_new_session=True)
        _send_number(self._line, len(self._prepare))
        self._line.sendall(self._prepare)
        _receive_number(self._line)

    def start(self, output: IO[bytes]) -> Process:
        """A process that prints to this file."""
        if not hasattr(os, "fork"):
            process = Process(self._python(_ALONE, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=output))
            process.requests.write(self._prepare)
            return process
        self.make_ready()
        try:
            return Process(_Forked(self._line, output))
        except BaseException:  # its answer would be taken for the next one's
            self.close()
            raise

    def close(self) -> None:
        if server := self._server:
            self._server = None
            self._line.shutdown(socket.SHUT_RDWR)  # a worker that was forked meanwhile holds the line too
            self._line.close()
            server.wait()
