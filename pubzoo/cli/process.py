"""What keeps a command's work when its terminal closes, its pipe breaks or it is told to stop."""

import contextlib
import errno
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from types import FrameType
from typing import Any, TextIO

from pubzoo.processes import STOP_SIGNALS

_READER_GONE = (errno.EPIPE, errno.EIO, errno.EINVAL)  # a pipe, a terminal, a pipe on Windows


@contextlib.contextmanager
def stopping_like_ctrl_c() -> Iterator[None]:
    """SIGTERM and SIGHUP do what Ctrl-C does, so that `finally` blocks run."""
    received: list[int] = []

    def stop(number: int, frame: FrameType | None) -> None:
        received.append(number)
        if len(received) == 1:  # shells and `timeout` send theirs twice, and the second must not cut a save short
            ctrl_c = signal.getsignal(signal.SIGINT)
            (ctrl_c if callable(ctrl_c) else signal.default_int_handler)(signal.SIGINT, frame)

    in_charge = threading.current_thread() is threading.main_thread()
    numbers = [n for n in STOP_SIGNALS if in_charge and signal.getsignal(n) == signal.SIG_DFL]  # nohup's stays
    for number in numbers:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


class _Output:
    """A stream whose failure does not stop the work: what cannot be written is dropped."""

    def __init__(self, stream: TextIO, failures: list[OSError]) -> None:
        self._stream, self._failures = stream, failures

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._dropping():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._dropping():
            self._stream.flush()

    @contextlib.contextmanager
    def _dropping(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in _READER_GONE:
                self._failures.append(error)
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, self._stream.fileno())
            os.close(nowhere)


@contextlib.contextmanager
def lasting_output() -> Iterator[None]:
    """Printing cannot fail, whatever the code page and whoever stops reading. A full disk is reported at the end."""
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            with contextlib.suppress(io.UnsupportedOperation):  # input that has been read from already
                stream.reconfigure(errors="backslashreplace")
    failures: list[OSError] = []
    out: Any = _Output(sys.stdout or io.StringIO(), failures)
    errors: Any = _Output(sys.stderr or io.StringIO(), [])
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(errors):
        try:
            yield
        finally:
            out.flush()
    if failures:
        raise OSError(failures[0].errno, failures[0].strerror, "standard output")
