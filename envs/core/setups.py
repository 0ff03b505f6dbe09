"""A position, stated in a game's own words."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, get_args, get_origin

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field, model_validator

from pubzoo.envs.core.errors import BadInput, unknown
from pubzoo.envs.core.options import Format, Settings
from pubzoo.envs.core.records import Bytes
from pubzoo.envs.core.scene import Piece


def _no_flag(given: Any) -> Any:
    if isinstance(given, bool | np.bool_):
        raise ValueError(f"it must be a number, not {given}")
    return given


Count = Annotated[int, BeforeValidator(_no_flag), Field(ge=0, le=1_000_000)]
SeatNumber = Annotated[
    Count, BeforeValidator(lambda seat: seat.casefold().removeprefix("player_") if isinstance(seat, str) else seat)
]
CardName = Annotated[str, BeforeValidator(lambda card: str(card).strip())]  # so that a coin or a rank may be a number


def _spelled_as(word: Any, known: Iterable[Any]) -> Any:
    if not isinstance(word, str) or word in known:
        return word
    return next((own for own in known if str(own).casefold() == word.casefold()), word)


def _in_declared_case(given: Any, kind: Any) -> Any:
    """`given`, with its keys and its fixed choices spelled as the type `kind` has them."""
    if get_origin(kind) is Literal:
        return _spelled_as(given, [word for word in get_args(kind) if isinstance(word, str)])
    if isinstance(given, Mapping) and isinstance(kind, type) and issubclass(kind, BaseModel):
        fields, spelled = kind.model_fields, {}
        for typed, value in given.items():
            require((key := _spelled_as(typed, fields)) not in spelled, f"{key} is given twice")
            spelled[key] = _in_declared_case(value, fields[key].annotation) if key in fields else value
        return spelled
    for part in get_args(kind):
        if get_origin(kind) in (list, tuple) and isinstance(given, list | tuple):
            given = type(given)(_in_declared_case(item, part) for item in given)
        else:
            given = _in_declared_case(given, part)
    return given


class Setup(Settings):
    """A game's subclass adds its own keys, each with a default, and is named as `Game.position`."""

    example: ClassVar[dict[str, Any]] = {}
    by_seat: ClassVar[tuple[str, ...]] = ()  # the keys that hold a list of cards for each seat
    counts_from: ClassVar[int] = 0  # as seats do

    format: Format = 1
    mover: SeatNumber = Field(0, description="The seat that is to move")

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, given: Any) -> Any:
        return _in_declared_case(given, cls)

    @abstractmethod
    def arrange(self, state: Any, options: Any) -> None:
        """Turn a game that has just been dealt into this position, or raise BadInput with the cause.

        It is plain Python, and may call kernels. Take what is left out from `draw`, and `tell` or `announce` all
        that a seat can see of the result, since that is where its history begins.
        """

    @classmethod
    def pieces(cls, options: Any) -> dict[str, list[Piece]]:
        """For the browser: what can be clicked into each key that takes cards. A piece's `move` is its name here."""
        return {}

    @classmethod
    def ruled_out(cls, options: Any) -> dict[str, list[str]]:
        """For the browser: the fixed choices of each key that these options do not allow."""
        return {}

    def stack(self, state: Any, options: Any, cards: Bytes) -> None:
        """Make these the next cards to be drawn."""
        raise BadInput("this game takes no deck with it; state those cards in the position")


def card_number(kind: str, name: str, names: Sequence[str]) -> int:
    """The place of a card's name in a list of them, whatever its case."""
    folded = [known.casefold() for known in names]
    if name.casefold() not in folded:
        raise unknown(kind, name, names)
    return folded.index(name.casefold())


def require(holds: object, cause: str) -> None:
    """Refuse a position that no game could be in."""
    if not holds:
        raise BadInput(cause)
