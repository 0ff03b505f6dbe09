"""Errors that are the caller's to mend. The command line prints these as one line."""

import contextlib
import difflib
import operator
from collections.abc import Iterable

import numpy as np


class BadInput(ValueError):
    """A name, value or file that pubzoo cannot use. The message names the cause."""


class IllegalMove(BadInput):
    """An action that the mask forbids. The game is unchanged."""


def unknown(kind: str, given: object, valid: Iterable[str]) -> BadInput:
    """The error for a name that is not among `valid`. It gives the nearest one, or all of them if none is near."""
    names = {name.casefold(): name for name in valid}
    nearest = difflib.get_close_matches(f"{given!s:.80}".casefold(), names, n=1)
    advice = f"did you mean {names[nearest[0]]!r}?" if nearest else f"choose from: {', '.join(names.values())}"
    return BadInput(f"unknown {kind} {given!r:.80}; {advice}")


def check_range(name: str, value: object, low: int, high: int) -> int:
    """Return `value` as an int, if it is a whole number from `low` to `high`."""
    with contextlib.suppress(TypeError):
        if not isinstance(value, bool) and low <= (number := operator.index(value)) <= high:  # type: ignore[arg-type]
            return number
    raise BadInput(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r:.80}")


def check_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise BadInput(f"{name} must be True or False, not {value!r:.80}")
    return bool(value)


def plain(text: object) -> str:
    """Text with its control characters spelled out, so that it cannot drive a terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in str(text))


def missing_extra(feature: str, extra: str) -> BadInput:
    return BadInput(f'{feature} needs the {extra} extra: in the checkout, run pip install ".[{extra}]"')
