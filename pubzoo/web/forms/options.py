"""A game's options as the page shows and sends them. Nothing that a page sends is ever opened as a path."""

import json
import tomllib
import typing
from collections.abc import Mapping
from typing import Any, Literal

import tomli_w
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.game import Game
from pubzoo.envs.core.options import valid_values
from pubzoo.envs.variant import Variant
from pubzoo.web import limits

# Every game has these, and few players need them, so they come last.
_FOR_RESEARCH = {
    "reward": "What the coach measures: the chance to win, the lead over the others, or your own score",
    "max_steps": "The game stops after so many moves",
}
_PLAINER = {
    "a valid integer": "a whole number",
    "greater than or equal to": "at least",
    "less than or equal to": "at most",
    "item": "row",
}


class BadField(BadInput):
    """A mistake that the page marks at a field of its form, which is named by its path: `cards.beers.0.price`."""

    def __init__(self, message: str, field: str) -> None:
        super().__init__(message)
        self.field = field


def controls(game: Game) -> list[dict[str, Any]]:
    """What the page needs to draw a field for each option."""
    fields = game.options.model_fields
    return [_control(game, name) for name in sorted(fields, key=lambda name: name in _FOR_RESEARCH)]


def _control(game: Game, name: str) -> dict[str, Any]:
    field = game.options.model_fields[name]
    control: dict[str, Any] = {"name": name, "help": _FOR_RESEARCH.get(name) or help_text(field)}
    if _takes_file(field) and game.levels and game.levels.option == name:
        usual = game.options().model_dump(mode="json")[name]
        return control | {"kind": "form", "default": usual, "parts": _parts(field.annotation)}
    if _takes_file(field):
        return control | {"kind": "file", "help": f"{help_text(field).partition(':')[0]}, as a TOML file"}
    control |= {"default": field.default}
    if choices := _words(field):
        return control | {"kind": "choice", "choices": choices}
    if field.annotation is bool:
        return control | {"kind": "flag"}
    if field.annotation not in (int, float):
        return control | {"kind": "list"}
    bounds = {key: getattr(rule, key) for rule in field.metadata for key in ("ge", "le") if hasattr(rule, key)}
    if name == "max_steps":
        bounds |= {"le": limits.MOVES_IN_A_GAME, "default": min(field.default, limits.MOVES_IN_A_GAME)}
    return control | {"kind": "number", "whole": field.annotation is int} | bounds


def _parts(model: Any) -> list[dict[str, Any]]:
    """Of a file that is filled in on the page: a list of rows, a table of numbers, or a group of fields."""

    def columns(inner: Any) -> list[dict[str, Any]]:
        return [{"name": name, "text": field.annotation is str} for name, field in inner.model_fields.items()]

    def part(name: str, field: FieldInfo) -> dict[str, Any]:
        most = next((rule.max_length for rule in field.metadata if hasattr(rule, "max_length")), None)
        if typing.get_origin(field.annotation) is list:
            return {"name": name, "kind": "rows", "most": most, "columns": columns(*typing.get_args(field.annotation))}
        if typing.get_origin(field.annotation) is dict:
            return {"name": name, "kind": "pairs", "most": most, "columns": [{"name": "value"}, {"name": "copies"}]}
        return {"name": name, "kind": "group", "columns": columns(field.annotation)}

    return [part(name, field) for name, field in model.model_fields.items() if name != "format"]


def help_text(field: FieldInfo) -> str:
    """Without any remark that quotes code."""
    return (field.description or "").partition("; `")[0].replace("`", "").replace("_", " ")


def _words(field: FieldInfo) -> list[Any]:
    return list(typing.get_args(field.annotation)) if typing.get_origin(field.annotation) is Literal else []


def _takes_file(field: FieldInfo | None) -> bool:
    return field is not None and isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel)


def read_form(game: Game, options: Mapping[str, Any]) -> Variant:
    """For an option that takes a TOML file, the page sends the file's text or its contents."""
    given = {name: _read(name, value, game.options.model_fields.get(name)) for name, value in options.items()}
    check_names_no_file(game, given)
    try:
        game.options.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadField(_advice(game, problem), ".".join(map(str, problem["loc"]))) from None
    variant = Variant(game.id, given)
    if variant.options.max_steps > limits.MOVES_IN_A_GAME:
        raise BadField(f"max steps must be at most {limits.MOVES_IN_A_GAME:,}", "max_steps")
    return variant


def _read(name: str, value: Any, field: FieldInfo | None) -> Any:
    if isinstance(value, list):
        return [item.casefold() if isinstance(item, str) else item for item in value]
    if not (isinstance(value, str) and _takes_file(field)):
        return value
    try:
        return json.loads(json.dumps(tomllib.loads(value), default=str, allow_nan=False))  # TOML has dates too
    except (ValueError, RecursionError) as error:
        raise BadField(f"the file for {name} is not TOML, so mend it and choose it again: {error}", name) from None


def read_file(game: Game, option: str, text: str) -> Any:
    """Only each value's own kind is checked. Whether the whole can be played depends on the other options."""
    if not _takes_file(field := game.options.model_fields.get(option)):
        raise BadInput(f"{option!r:.80} takes no file")
    model: Any = field and field.annotation
    try:
        return model.model_validate(_read(option, text, field)).model_dump(mode="json")
    except ValidationError as error:
        problem = error.errors()[0]
        cause = _advice(game, problem | {"loc": (option, *problem["loc"])})
        raise BadField(f"mend the file, and choose it again. {cause[0].upper()}{cause[1:]}", option) from None


def file_texts(variant: Variant) -> dict[str, str]:
    """The TOML of each option that takes a file."""
    fields = variant.game.options.model_fields
    return {name: tomli_w.dumps(value) for name, value in variant.option_values().items() if _takes_file(fields[name])}


def cause_of(problem: Any) -> str:
    """One of pydantic's errors, without its place."""
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    if problem["type"] == "missing" or problem["input"] in (None, ""):
        return "it is missing"
    wanted = problem["msg"].partition(", unable")[0].partition(", got")[0].partition(" after validation")[0]
    for theirs, ours in _PLAINER.items():
        wanted = wanted.replace(theirs, ours)
    return "it must " + wanted.partition(" should ")[2] if " should " in wanted else wanted


def _advice(game: Game, problem: Any) -> str:
    """What to do about one of pydantic's errors, in the words of the form."""
    name, *inside = problem["loc"] or [""]
    field, label = game.options.model_fields.get(name), name.replace("_", " ")
    cause = cause_of(problem)
    if _takes_file(field):
        where = [f"row {part + 1}" if isinstance(part, int) else part for part in inside if part != "[key]"]
        return f"{', '.join([label, *where]).replace('_', ' ')}: {cause}"
    if field is None or problem["type"] == "value_error":
        return cause.replace("_", " ")
    if valid_values(field):
        return f"{label} must be {valid_values(field)}"
    example = f"something like {', '.join(map(str, field.default))}" if field.default else help_text(field)
    return f"{label} cannot hold “{problem['input']!s:.40}”. Write {example}"


def check_names_no_file(game: Game, options: object) -> None:
    """Text is allowed only where an option lists its words, since any other text might be opened as a path."""
    fields = game.options.model_fields
    for name, value in options.items() if isinstance(options, Mapping) else ():
        if isinstance(value, str) and name in fields and not _words(fields[name]):
            raise BadInput(f"{name} must be {valid_values(fields[name]) or 'given in full'}, not {value!r:.80}")
