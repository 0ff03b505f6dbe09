"""Typed settings, with one-line errors that name the cause and the valid choices."""

import os
import typing
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic.fields import FieldInfo

from pubzoo.envs.core.errors import BadInput, unknown
from pubzoo.envs.core.files import read_toml

USUAL_PLAYERS = 4
MAX_STEPS = 100_000
MAX_DRINKS_AT_ONCE = 1000

Reward = Literal["win", "margin", "score"]
Drinks = Annotated[int, Field(ge=0, le=MAX_DRINKS_AT_ONCE)]
Chance = Annotated[float, Field(ge=0, le=1)]
Beer = Annotated[Drinks, Field(description="The drinks that finishing a beer counts as")]


def _first_format(version: int) -> int:
    if version != 1:
        raise ValueError(f"this pubzoo reads format 1, not {version}; upgrade pubzoo")
    return version


Format = Annotated[int, AfterValidator(_first_format)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    counts_from: ClassVar[int] = 1  # the number that an error gives to a list's first item

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            for key in given:
                if key not in cls.model_fields:
                    raise unknown("option", key, cls.model_fields)
        return given

    @classmethod
    def check(cls, given: Any, where: object) -> Self:
        """Validate `given`. `where` names its source in any error."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise BadInput(f"{where}: {cls._explain(error.errors()[0])}") from None

    @classmethod
    def _explain(cls, problem: Any) -> str:
        path = ".".join(str(part + cls.counts_from if isinstance(part, int) else part) for part in problem["loc"])
        if problem["type"] == "value_error":
            return f"{path}: {problem['ctx']['error']}" if path else str(problem["ctx"]["error"])
        if problem["type"] == "missing":
            return f"{path} is missing"
        field = cls.model_fields.get(path)
        valid = valid_values(field) if field else ""
        wanted = f"must be {valid}" if valid else problem["msg"].replace("Input should", "must")
        return f"{path} {wanted}, not {problem['input']!r:.80}".strip()


def from_file(settings: type[Settings]) -> BeforeValidator:
    """For an option that takes a TOML file's path, or its contents."""
    return BeforeValidator(
        lambda given: settings.check(read_toml(given), given) if isinstance(given, str | os.PathLike) else given
    )


def valid_values(field: FieldInfo) -> str:
    """What a simple field accepts, in words; empty for other fields."""
    if typing.get_origin(field.annotation) is Literal:
        return " or ".join(map(repr, typing.get_args(field.annotation)))
    if field.annotation is bool:
        return "true or false"
    bounds = {key: getattr(rule, key) for rule in field.metadata for key in ("ge", "le") if hasattr(rule, key)}
    if len(bounds) == 2:
        return f"a {'whole ' if field.annotation is int else ''}number from {bounds['ge']} to {bounds['le']}"
    return ""


def seats(fewest: int, most: int) -> Any:
    return Field(min(max(USUAL_PLAYERS, fewest), most), ge=fewest, le=most, description="Seats at the table")


def reward(default: Reward) -> Any:
    return Field(default, description="What the rewards pay for")


class Options(Settings):
    """The options that every game has. A game's own class narrows `players` and adds the rest."""

    players: int = seats(2, 13)
    reward: Reward = reward("win")
    max_steps: int = Field(5000, ge=1, le=MAX_STEPS, description="Decisions before the game is truncated")

    @classmethod
    def player_counts(cls) -> range:
        fewest, most = cls.model_fields["players"].metadata
        return range(fewest.ge, most.le + 1)
