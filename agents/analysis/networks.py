"""The analyser's networks, and their file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from pubzoo.agents.stored import load_arrays, save_arrays
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.options import Settings
from pubzoo.envs.core.records import Floats, Longs
from pubzoo.envs.variant import Variant

NETWORKS_FORMAT = 1
NO_CLUES = np.zeros((0, 2), np.int64)
_PARTS = ("values", "beliefs")


class Recipe(Settings):
    """By default, about a minute of one core."""

    rounds: int = Field(60, ge=1, le=100_000)
    moves_a_round: int = 160_000
    value_layers: list[int] = [128, 128, 64]  # noqa: RUF012 (pydantic copies it)
    belief_layers: list[int] = [128, 128]  # noqa: RUF012


class Header(Settings):
    format: int
    game: str
    options: dict[str, Any]
    layout: str
    agent: str
    recipe: Recipe


@dataclass(frozen=True)
class Networks:
    values: dict[str, Floats]
    beliefs: dict[str, Floats]  # empty where no seat sees more than another
    clues: Longs  # what the outputs of weighed beliefs stand for


def save_networks(path: Path, networks: Networks, variant: Variant, agent: str, recipe: Recipe) -> None:
    """Weights are kept in 16 bits, which halves the file."""
    game = {"game": variant.game.id, "options": variant.option_values(), "layout": variant.layout}
    header = Header(format=NETWORKS_FORMAT, **game, agent=agent, recipe=recipe)
    arrays = {f"{part}.{name}": array for part in _PARTS for name, array in getattr(networks, part).items()}
    halved = {name: array.astype(np.float16) for name, array in arrays.items()}
    save_arrays(path, header.model_dump(), halved | {"clues": networks.clues})


def read_networks(path: Path) -> tuple[Header, Networks]:
    header, arrays = load_arrays(path, NETWORKS_FORMAT)
    parts: dict[str, dict[str, Floats]] = {part: {} for part in _PARTS}
    for key, array in arrays.items():
        if (part := key.partition("."))[0] in parts:
            parts[part[0]][part[2]] = array.astype(np.float32)
    if not parts["values"]:
        raise BadInput(f"{path} holds no networks for analysis")
    return Header.check(header, path), Networks(**parts, clues=arrays["clues"])
