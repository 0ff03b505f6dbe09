"""A game's options as the page shows and sends them. Nothing that a page sends is ever opened as a path."""

import tomllib
import typing
from collections.abc import Mapping
from typing import Any, Literal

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


def controls(game: Game) -> list[dict[str, Any]]:
    """What the page needs to draw a field for each option."""
    fields = game.options.model_fields
    return [_control(name, fields[name]) for name in sorted(fields, key=lambda name: name in _FOR_RESEARCH)]


def _control(name: str, field: FieldInfo) -> dict[str, Any]:
    control = {"name": name, "help": _FOR_RESEARCH.get(name) or help_text(field)}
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


def help_text(field: FieldInfo) -> str:
    """Without any remark that quotes code."""
    return (field.description or "").partition("; `")[0].replace("`", "").replace("_", " ")


def _words(field: FieldInfo) -> list[Any]:
    return list(typing.get_args(field.annotation)) if typing.get_origin(field.annotation) is Literal else []


def _takes_file(field: FieldInfo | None) -> bool:
    return field is not None and isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel)


def read_form(game: Game, options: Mapping[str, Any]) -> Variant:
    """For an option that takes a TOML file, the page sends the file's text."""
    given = {name: _read(name, value, game.options.model_fields.get(name)) for name, value in options.items()}
    check_names_no_file(game, given)
    try:
        game.options.model_validate(given)
    except ValidationError as error:
        raise BadInput(_advice(game, error.errors()[0])) from None
    variant = Variant(game.id, given)
    if variant.options.max_steps > limits.MOVES_IN_A_GAME:
        raise BadInput(f"max steps must be at most {limits.MOVES_IN_A_GAME:,}")
    return variant


def _read(name: str, value: Any, field: FieldInfo | None) -> Any:
    if isinstance(value, list):
        return [item.casefold() if isinstance(item, str) else item for item in value]
    if not (isinstance(value, str) and _takes_file(field)):
        return value
    try:
        return tomllib.loads(value)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"the file for {name} is not TOML, so mend it or choose another: {error}") from None


def _advice(game: Game, problem: Any) -> str:
    """What to do about one of pydantic's errors, in the words of the form."""
    name, *inside = problem["loc"] or [""]
    field, label = game.options.model_fields.get(name), name.replace("_", " ")
    cause = (
        str(problem["ctx"]["error"]) if problem["type"] == "value_error" else problem["msg"].partition(", unable")[0]
    )
    if _takes_file(field):
        where = " ".join(f"number {part + 1}" if isinstance(part, int) else part for part in inside)
        return f"mend the file for {label}{f', at {where}' * bool(where)}: {cause}"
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
