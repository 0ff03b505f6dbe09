"""An observation as a dict of named fields, quickly enough for a bot to ask at every move."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pubzoo.envs.core.records import Floats, Record


def named_fields(view: type[Record], values: Floats) -> dict[str, Any]:
    """A view's numbers as nested dicts and lists. Whole ones become ints, and those left off the end are 0."""
    whole = values.astype(np.int64)
    numbers = whole.tolist()
    for index in (whole != values).nonzero()[0].tolist():
        numbers[index] = values.item(index)
    numbers += [0] * (view.dtype.itemsize // values.itemsize - len(values))
    return _builder(view)(numbers)  # type: ignore[arg-type]


@functools.cache
def _builder(view: type[Record]) -> Callable[[list[Any]], dict[str, Any]]:
    """One expression for the whole dict, which is several times quicker than a walk over the fields."""
    return eval(f"lambda numbers: {_expression(view, (), itertools.count())}")


def _expression(element: Any, shape: tuple[int, ...], places: Iterator[int]) -> str:
    if shape:
        return f"[{', '.join(_expression(element, shape[1:], places) for _ in range(shape[0]))}]"
    if not issubclass(element, Record):
        return f"numbers[{next(places)}]"
    fields = (
        f"{name!r}: {_expression(inner, field.shape, places)}" for name, (inner, field) in element.declared.items()
    )
    return f"{{{', '.join(fields)}}}"
