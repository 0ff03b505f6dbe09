"""A stated position as a form of text fields, whose names and texts also make its link."""

import re
import typing
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from pubzoo.envs.aec import TableEnv
from pubzoo.envs.core.errors import BadInput, unknown
from pubzoo.envs.variant import Variant
from pubzoo.web.forms.options import help_text

_BETWEEN_LISTS = "/"


def _kinds(annotation: Any) -> Iterator[Any]:
    """Each type that an annotation is made of, with `list` once for each level of it."""
    yield typing.get_origin(annotation) or annotation
    if typing.get_origin(annotation) is not Literal:
        for part in typing.get_args(annotation)[: 1 if typing.get_origin(annotation) is typing.Annotated else None]:
            yield from _kinds(part)


def _depth(field: FieldInfo) -> int:
    return sum(kind is list for kind in _kinds(field.annotation))


def _fields(variant: Variant) -> dict[str, FieldInfo]:
    """A list of models has one for each seat, whose fields are named as `players.0.drunk`."""
    if variant.game.position is None:
        raise BadInput(f"{variant.game.title} has no words for a position. Look back on a game of it instead")
    fields: dict[str, FieldInfo] = {}
    for name, field in variant.game.position.model_fields.items():
        models = [kind for kind in _kinds(field.annotation) if isinstance(kind, type) and issubclass(kind, BaseModel)]
        for seat in range(variant.players * len(models)):
            fields |= {f"{name}.{seat}.{key}": inner for key, inner in models[0].model_fields.items()}
        if not models and name != "format":
            fields[name] = field
    return fields


def position_controls(variant: Variant) -> list[dict[str, Any]]:
    """What the page needs to draw each field, with its text in the game's example."""

    def control(name: str, field: FieldInfo) -> dict[str, Any]:
        example: Any = variant.game.position and variant.game.position.example
        for key in name.split("."):
            example = (
                (dict(enumerate(example)).get(int(key)) if key.isdecimal() else example.get(key)) if example else None
            )
        lists = f". Put {_BETWEEN_LISTS} between them, and write a number as “5 cards”" * (_depth(field) > 1)
        choices = typing.get_args(field.annotation) if typing.get_origin(field.annotation) is Literal else None
        return {
            "name": name,
            "help": help_text(field).replace("player 0", "seat 0") + lists,
            "choices": choices,
            "example": _written(example),
        }

    return [control(name, field) for name, field in _fields(variant).items()]


def _written(value: Any) -> str:
    if not isinstance(value, list):
        return "" if value is None else str(value)
    return (f" {_BETWEEN_LISTS} " if value and isinstance(value[0], list) else " ").join(map(_written, value))


def _read(text: str, depth: int) -> Any:
    if depth == 0:
        return text.strip()
    if depth == 1:
        return text.replace(",", " ").replace("£", "").split()
    counts = [(re.fullmatch(r"\s*(\d{1,9}) cards?\s*", part, re.I), part) for part in text.split(_BETWEEN_LISTS)]
    return [int(count[1]) if count else _read(part, 1) for count, part in counts]


def set_up(variant: Variant, texts: Mapping[str, str]) -> TableEnv:
    """An empty field is left out. What is left out is always dealt alike, so that a link shows one position."""
    fields, position = _fields(variant), dict[str, Any]()
    for name, text in texts.items():
        if name not in fields:
            raise unknown("field", name, fields)
        if not text.strip():
            continue
        match name.split("."):
            case [seats, seat, key]:
                place = position.setdefault(seats, [{} for _ in range(variant.players)])[int(seat)]
            case [key]:
                place = position
        place[key] = _read(text, _depth(fields[name]))
    env = TableEnv(variant)
    env.reset(seed=0, options={"position": position})
    return env
