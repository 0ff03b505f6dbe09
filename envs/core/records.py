"""Annotated classes from which NumPy record types are derived, so that compiled code has named fields."""

import inspect
import math
import typing
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Long = Annotated[int, np.int64]
Bits = Annotated[int, "bits", np.int64]  # a set of small numbers
Bytes = Annotated[NDArray[Any], np.int8]
Ints = Annotated[NDArray[Any], np.int32]
Longs = Annotated[NDArray[Any], np.int64]
Floats = Annotated[NDArray[Any], np.float32]
Doubles = Annotated[NDArray[Any], np.float64]
Bools = Annotated[NDArray[Any], np.bool_]
Mask = Bytes

_SCALARS = {int: np.int32, float: np.float32, bool: np.bool_}


# One end of a feature's range, in the game's own units: a number, one for each element, or (options) -> either.
Bound = ArrayLike | Callable[[Any], ArrayLike]
Bounds = Bound | Mapping[str, Bound]  # for a nested record: by the name of its field
ROUNDING = 1.00001  # times a bound, for a feature that is worked out in 32-bit floats


@dataclass(frozen=True)
class Field:
    shape: tuple[int, ...] = ()
    meaning: str = ""
    unit: int = 1
    low: Bounds | None = None
    high: Bounds | None = None
    derived: bool = False


def array(*shape: int) -> Any:
    """Give a field its shape."""
    return Field(shape)


def derived(*shape: int) -> Any:
    """Declare a field of a state that follows from the others, such as a running count. `state()` leaves it out.

    The game's `audit` should check it, and its `resample` must bring it into line with what it deals.
    """
    return Field(shape, derived=True)


def feature(meaning: str, *shape: int, unit: int = 1, low: Bounds | None = None, high: Bounds | None = None) -> Any:
    """Declare a field of an observation. The flat vector holds it divided by `unit`.

    `low` and `high` are its range before that division, for the observation space. Each is a number, one for each
    element, or a function from the game's options to either. With `high` alone, the range starts at 0.
    For a nested record, a dict by field name gives the ends that the record cannot know by itself.
    """
    if unit.bit_count() != 1:
        raise ValueError("a unit must be a power of two, so that dividing by it loses nothing")
    return Field(shape, meaning, unit, low, high)


def flag(meaning: str, *shape: int) -> Any:
    """Declare a field of an observation that is 0 or 1."""
    return feature(meaning, *shape, high=1)


class Record:
    """Annotate fields with `int`, `float`, `bool`, an array alias, a Record or a `list` of Records."""

    dtype: ClassVar[np.dtype]
    bit_sets: ClassVar[set[str]]
    _aligned: ClassVar[Any]
    declared: ClassVar[dict[str, tuple[Any, Field]]]

    def __init_subclass__(cls) -> None:
        cls.declared, cls.bit_sets = {}, set()
        for name, hint in inspect.get_annotations(cls, eval_str=True).items():
            if hasattr(np.record, name):
                raise TypeError(f"{cls.__name__}.{name} would be hidden by an attribute of numpy.record")
            element = typing.get_args(hint)[-1] if typing.get_origin(hint) else _SCALARS.get(hint, hint)
            cls.declared[name] = element, getattr(cls, name, Field())
            if hint == Bits:
                cls.bit_sets.add(name)
        # A numpy.record type forgets its alignment, so the offsets come from a plain twin.
        cls._aligned = np.dtype(cls._formats("_aligned"), align=True)
        offsets = [cls._aligned.fields[name][1] for name in cls.declared]
        layout: Any = cls._formats("dtype") | {"offsets": offsets, "itemsize": cls._aligned.itemsize}
        cls.dtype = np.dtype((np.record, np.dtype(layout, align=True)))

    @classmethod
    def _formats(cls, nested: str) -> Any:
        formats = [
            (getattr(element, nested) if issubclass(element, Record) else element, field.shape)
            for element, field in cls.declared.values()
        ]
        return {"names": list(cls.declared), "formats": formats}

    @classmethod
    def blank(cls) -> tuple[np.ndarray, Self]:
        """A zeroed one-element array, which is what compiled code takes, and the record in it."""
        holder = np.zeros(1, cls.dtype)
        return holder, holder[0]

    @classmethod
    def numbers(cls) -> Iterator[tuple[str, int]]:
        """The path and unit of every number in the record, in order."""
        for name, (element, field) in cls.declared.items():
            for index in range(math.prod(field.shape)):
                path = f"{name}[{index}]" if field.shape else name
                if issubclass(element, Record):
                    yield from ((f"{path}.{inner}", unit) for inner, unit in element.numbers())
                else:
                    yield path, field.unit
