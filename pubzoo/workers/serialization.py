"""Jobs, results and errors as bytes, for another process or machine."""

import itertools
import pickle
import traceback
from typing import Any

import cloudpickle

from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.user_modules import Sources, add_sources, known_sources
from pubzoo.envs.registry import Listing, own_listings

MOST_CAUSES = 10


class _Payload:
    def __init__(self, content: Any) -> None:
        self._content = cloudpickle.dumps(content)

    def __reduce__(self) -> tuple[Any, ...]:
        return _open, (known_sources(), own_listings(), self._content)


def _open(sources: Sources, listings: list[Listing], content: bytes) -> Any:
    """Unpickling the listings has registered the user's own games."""
    add_sources(sources)
    return pickle.loads(content)


def dumps(content: Any) -> bytes:
    """For `pickle.loads`. Classes and functions from a notebook or from `FILE.py:Class` travel with their code."""
    return pickle.dumps(_Payload(content))


class SentError:
    """Unpickles as the error itself, with its causes and a note of where it arose. Pickle alone drops both."""

    def __init__(self, error: BaseException) -> None:
        self._chain = [_portable(error)]
        while error.__cause__ and len(self._chain) <= MOST_CAUSES:
            error = error.__cause__
            self._chain.append(_portable(error))

    def __reduce__(self) -> tuple[Any, ...]:
        return _linked, (self._chain,)


def _portable(error: BaseException) -> BaseException:
    try:
        copy = pickle.loads(cloudpickle.dumps(error))
    except Exception:
        copy = None
    if copy is None or str(copy) != str(error):  # as when its class takes arguments of its own
        copy = (BadInput if isinstance(error, BadInput) else RuntimeError)(f"{type(error).__name__}: {error}")
    copy.add_note("In a worker:\n" + "".join(traceback.format_tb(error.__traceback__)).rstrip())
    return copy


def _linked(chain: list[BaseException]) -> BaseException:
    for error, cause in itertools.pairwise(chain):
        error.__cause__ = cause
    return chain[0]
