"""Work that may be slow, or may be a user's own code, done where it cannot hold up the other tables."""

import asyncio
import concurrent.futures
import threading
from collections.abc import Callable
from typing import TypeVar

from pubzoo.envs.core.errors import BadInput

Result = TypeVar("Result")


async def in_thread(work: Callable[[], Result], what: str, seconds: float | None = None) -> Result:
    """However `work` fails, the result is a BadInput about `what`.

    Each call has a thread of its own, which does not keep the process alive: in a pool, a few bots that
    never return would stop every table, and Ctrl-C as well.
    """
    future: concurrent.futures.Future[Result] = concurrent.futures.Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BadInput as error:
            future.set_exception(error)
        except BaseException as error:  # a bot may even call sys.exit
            future.set_exception(BadInput(f"{what} failed: {type(error).__name__}: {error}"))

    threading.Thread(target=run, daemon=True).start()
    try:
        return await asyncio.wait_for(asyncio.wrap_future(future), seconds)
    except TimeoutError:
        raise BadInput(f"{what} took more than {seconds} seconds") from None
