"""The analyser's networks, and their file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from pubzoo.agents.networks.arrays_file import load_arrays, save_arrays
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.options import Settings
from pubzoo.envs.core.records import Floats, Longs
from pubzoo.envs.variant import Variant

NETWORKS_FORMAT = 2
NO_CLUES = np.zeros((0, 2), np.int64)
AGENT, CROWD = 0, 1  # the first two of a cast
_PARTS = ("values", "beliefs")


class Recipe(Settings):
    """By default, about a minute of one core."""

    rounds: int = Field(60, ge=1, le=100_000)
    moves_a_round: int = 160_000
    value_layers: list[int] = [128, 128, 64]  # noqa: RUF012 (pydantic copies it)
    belief_layers: list[int] = [128, 128]  # noqa: RUF012


class Scope(Settings):
    """The tables that a pair of networks knows."""

    cast: list[str]  # the agents that may sit there
    seats: int  # of the largest
    features: int  # of the widest
    spread: float = 1  # the unit of the margins that the value network gives

    @property
    def width(self) -> int:
        return self.features + (len(self.cast) - 1) * self.seats

    def inputs(self, variant: Variant, observations: Floats, members: Longs) -> Floats:
        """An observation, and who sits at each place from its viewer: `members` is [rows, players], of the cast."""
        inputs = np.zeros((len(observations), self.width), np.float32)
        inputs[:, : variant.features] = observations if variant.in_order else observations[:, variant.order[0]]
        rows, places = np.nonzero(members != AGENT)
        inputs[rows, self.features + (members[rows, places] - 1) * self.seats + places] = 1
        return inputs


class Header(Settings):
    format: int
    game: str
    options: dict[str, Any]
    layout: str
    recipe: Recipe
    scope: Scope
    marks: list[str] = []  # noqa: RUF012 (of the tables that a shipped file serves)


@dataclass(frozen=True)
class Networks:
    scope: Scope
    values: dict[str, Floats]  # it gives a value for each place, and then a margin for each
    beliefs: dict[str, Floats]  # empty where no seat sees more than another
    clues: Longs  # what the outputs of weighed beliefs stand for


def save_networks(
    path: Path, networks: Networks, variant: Variant, recipe: Recipe, marks: list[str] | None = None
) -> None:
    """Weights are kept in 16 bits, which halves the file."""
    game = {"game": variant.game.id, "options": variant.option_values(), "layout": variant.layout}
    header = Header(format=NETWORKS_FORMAT, **game, recipe=recipe, scope=networks.scope, marks=marks or [])
    arrays = {f"{part}.{name}": array for part in _PARTS for name, array in getattr(networks, part).items()}
    halved = {name: array.astype(np.float16) for name, array in arrays.items()}
    save_arrays(path, header.model_dump(), halved | {"clues": networks.clues})


def _from_format_1(header: dict[str, Any], parts: dict[str, dict[str, Floats]]) -> None:
    """It knew one agent at one table, read the features as they stood, and gave no margins."""
    variant, values = Variant(header["game"], header["options"]), parts["values"]
    header["scope"] = Scope(cast=[header.pop("agent")], seats=variant.players, features=variant.features)
    for layers in filter(None, parts.values()):
        layers["weight0"] = layers["weight0"][:, variant.order[0]]
    for name in (f"{kind}{len(values) // 2 - 1}" for kind in ("weight", "bias")):
        values[name] = np.concatenate([values[name], np.zeros_like(values[name])])


def read_networks(path: Path) -> tuple[Header, Networks]:
    given, arrays = load_arrays(path, NETWORKS_FORMAT)
    parts: dict[str, dict[str, Floats]] = {part: {} for part in _PARTS}
    for key, array in arrays.items():
        if (part := key.partition("."))[0] in parts:
            parts[part[0]][part[2]] = array.astype(np.float32)
    if not parts["values"]:
        raise BadInput(f"{path} holds no networks for analysis")
    if given["format"] == 1:
        _from_format_1(given, parts)
    header = Header.check(given, path)
    return header, Networks(header.scope, **parts, clues=arrays["clues"])
