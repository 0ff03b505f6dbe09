"""Many tables waiting at once for text agents' replies."""

import functools
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from typing import Self

from pubzoo.agents.text.agent import Choice, Question, TextAgent

GRACE_SECONDS = 3  # for replies on their way to reach the transcript, after Ctrl-C


class Replies:
    """Questions are answered side by side, but handed back in the order asked, so no result depends on timing."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[int, Callable[[], Choice]]] = deque()
        self._unanswered: set[Future[Choice]] = set()
        self._slots: dict[TextAgent, threading.Semaphore] = {}

    def ask(self, row: int, agent: TextAgent, question: Question) -> None:
        if agent.at_once == 1:
            self._waiting.append((row, functools.partial(agent.choose, question)))
            return
        future, slots = Future[Choice](), self._slots.setdefault(agent, threading.Semaphore(agent.at_once))

        def answer() -> None:
            with slots:
                try:
                    if future.set_running_or_notify_cancel():
                        future.set_result(agent.choose(question))
                except BaseException as error:
                    future.set_exception(error)

        self._unanswered = {other for other in self._unanswered if not other.done()} | {future}
        self._waiting.append((row, future.result))
        # Not a ThreadPoolExecutor, whose threads would keep a stopped command alive for as long as a server hangs.
        threading.Thread(target=answer, daemon=True).start()

    def __iter__(self) -> Iterator[tuple[int, Choice]]:
        """Each table and its reply, once that has come. Questions asked meanwhile join the end."""
        while self._waiting:
            row, reply = self._waiting.popleft()
            yield row, reply()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, *_: object) -> None:
        """Replies on their way have been paid for."""
        running = [future for future in self._unanswered if not future.cancel()]
        wait(running, GRACE_SECONDS if kind is KeyboardInterrupt else None)
