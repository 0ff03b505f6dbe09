"""A stated position as a form. A field is named by its path, such as `players.0.drunk`."""

import copy
import typing
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.setups import SeatNumber, Setup
from pubzoo.envs.drivers.aec import TableEnv
from pubzoo.envs.variant import Variant
from pubzoo.web.forms.options import BadField, cause_of, help_text
from pubzoo.web.frames import drawn_pieces


def _kinds(annotation: Any) -> Iterator[Any]:
    """Each type that an annotation is made of, with `list` once for each level of it."""
    yield typing.get_origin(annotation) or annotation
    if typing.get_origin(annotation) is not Literal:
        for part in typing.get_args(annotation)[: 1 if typing.get_origin(annotation) is typing.Annotated else None]:
            yield from _kinds(part)


def _setup(variant: Variant) -> type[Setup]:
    if variant.game.position is None:
        raise BadInput(f"{variant.game.title} has no words for a position. Look back on a game of it instead")
    return variant.game.position


def _fields(variant: Variant) -> dict[str, FieldInfo]:
    """A list of models has one for each seat."""
    fields: dict[str, FieldInfo] = {}
    for name, field in _setup(variant).model_fields.items():
        models = [kind for kind in _kinds(field.annotation) if isinstance(kind, type) and issubclass(kind, BaseModel)]
        for seat in range(variant.players * len(models)):
            fields |= {f"{name}.{seat}.{key}": inner for key, inner in models[0].model_fields.items()}
        if not models and name != "format":
            fields[name] = field
    return fields


def _is_seat(field: FieldInfo) -> bool:
    return typing.get_args(SeatNumber)[-1] in field.metadata or SeatNumber in typing.get_args(field.annotation)


def _holder(position: dict[str, Any], name: str) -> dict[str, Any]:
    """The part of a position in which a field's key would stand."""
    if "." not in name:
        return position
    seats, seat, _ = name.split(".")
    return dict(enumerate(position.get(seats, []))).get(int(seat), {})


def position_controls(variant: Variant) -> list[dict[str, Any]]:
    """What the page needs to draw each field. `depth` is 0 for one value, 1 for a list, and 2 for a list of lists."""
    setup = _setup(variant)
    pieces, ruled_out = setup.pieces(variant.options), setup.ruled_out(variant.options)

    def control(name: str, field: FieldInfo) -> dict[str, Any]:
        key, kinds = name.rpartition(".")[2], list(_kinds(field.annotation))
        words = typing.get_args(field.annotation) if Literal in kinds[:1] else ()
        return {
            "name": name,
            "help": help_text(field).replace("player 0", "Seat 0"),
            "kind": "seat" if _is_seat(field) else "choice" if words else "number" if int in kinds else "words",
            "depth": kinds.count(list),
            "by_seat": key in setup.by_seat,
            "choices": [word for word in words if word not in ruled_out.get(key, ())],
            "pieces": drawn_pieces(pieces.get(key, [])),
            "example": _holder(setup.example, name).get(key),
        }

    return [control(name, field) for name, field in _fields(variant).items()]


def _dealt(variant: Variant, position: Mapping[str, Any]) -> TableEnv:
    """What is left out is always dealt alike, so that a link shows one position."""
    env = TableEnv(variant)
    env.reset(seed=0, options={"position": position})
    return env


def _field_at_fault(variant: Variant, position: dict[str, Any], error: BadInput, edited: str | None) -> str:
    """The one without which the position stands, or else the one without which it fails in another way."""
    suspects = []
    for name in sorted(_fields(variant), key=lambda name: name != edited):
        without = copy.deepcopy(position)
        if _holder(without, name).pop(name.rpartition(".")[2], None) is not None:
            try:
                _dealt(variant, without)
                return name
            except BadInput as other:
                suspects += [name] * (str(other) != str(error))
    return suspects[0] if suspects else ""


def set_up(variant: Variant, position: dict[str, Any], edited: str | None = None) -> TableEnv:
    """A mistake names the field to mend."""
    try:
        _setup(variant).model_validate(position)
    except ValidationError as error:
        problem = error.errors()[0]
        path = ".".join(map(str, problem["loc"])) + "."
        field = next((name for name in _fields(variant) if path.startswith(f"{name}.")), "")
        raise BadField(cause_of(problem), field) from None
    try:
        return _dealt(variant, position)
    except BadInput as error:
        raise BadField(
            str(error).removeprefix("the position: "), _field_at_fault(variant, position, error, edited)
        ) from None
